// Package setup installs Pawl in Claude, and finds what keeps it from running there.
package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/client/claude"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/install"
)

var events = []hook.Name{
	hook.PreToolUse, hook.PreSkillShellCommand, hook.PostToolUse, hook.PostToolUseFailure, hook.PostToolBatch,
	hook.UserPromptSubmit, hook.SessionStart, hook.SessionEnd, hook.SubagentStart, hook.Stop, hook.ConfigChange,
}

func home(s install.Site) string { return s.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// Agent describes how Pawl is installed in Claude.
func Agent() *install.Agent {
	return &install.Agent{
		Name: claude.Name, Title: "Claude Code", Command: "claude", Home: home,
		Files: func(s install.Site) install.Files {
			return install.Files{
				User:    filepath.Join(home(s), "settings.json"),
				Project: filepath.Join(s.Project, ".claude", "settings.json"),
				Managed: filepath.Join(s.UnderRoot(settings.ManagedDir()), "managed-settings.d", "pawl.json"),
			}
		},
		Format:    install.HooksFile{Events: install.SameNames(events...), Entry: entry, Accepts: accepts},
		Bundle:    mod,
		Fenced:    true,
		Obstacles: obstacles,
	}
}

// entry uses the exec form, which no shell, profile or prefix can alter.
// A hook that cannot start blocks tool calls, but leaves the person their prompt.
func entry(e wire.Alias, program string) any {
	h := install.Handler{
		Type:      "command",
		Command:   program,
		Args:      []string{},
		Timeout:   install.Seconds(e.Name),
		OnFailure: "block",
	}
	if e.Name == hook.UserPromptSubmit || e.Name == hook.PostToolBatch {
		h.OnFailure = ""
	}
	return install.Only(h)
}

func accepts(src install.Registration, data []byte) error {
	f := settings.Parse(settings.Source{Path: src.Path, Scope: settings.Scope(src.Scope)}, data, settings.Strict)
	if f.Void() {
		return fmt.Errorf(
			"the whole file is void for Claude Code, and the hook would be with it "+
				"(`pawl doctor` shows the cure): %s",
			voidCause(f),
		)
	}
	for _, name := range events {
		isOurs := func(h *settings.Hook) bool { return h.Event == name && h.Command == src.Program }
		if !slices.ContainsFunc(f.Hooks, isOurs) {
			return fmt.Errorf("the hook for %s would be dropped by Claude Code", name)
		}
	}
	return nil
}

func voidCause(f *settings.File) string {
	i := slices.IndexFunc(f.Problems, func(p settings.Problem) bool { return p.Loss == settings.LosesFile })
	return fmt.Sprintf("line %d: %s", f.Problems[i].Line, f.Problems[i].Message)
}

// loadSettings reads the settings as Claude Code does.
func loadSettings(s install.Site) *settings.Set {
	at := settings.Locations{
		Home:    s.Home,
		Config:  home(s),
		Project: s.Project,
		Managed: s.UnderRoot(settings.ManagedDir()),
	}
	set := at.Load(settings.Strict)
	// A plugin that the command line names is in no file.
	plugin := s.Getenv("CLAUDE_PLUGIN_ROOT")
	if plugin == "" || slices.ContainsFunc(set.Files, func(f *settings.File) bool { return f.PluginRoot == plugin }) {
		return set
	}
	at.Plugins = []string{plugin}
	return at.Load(settings.Strict)
}

// inForce returns why the settings would not start the hook program, at full
// strength, on every event that it needs.
func inForce(set *settings.Set, program string) error {
	for _, name := range events {
		hooks := slices.DeleteFunc(
			set.Hooks(),
			func(h *settings.Hook) bool { return h.Event != name || !install.IsHookProgram(h.Command) },
		)
		var flaws []error
		for _, h := range set.Distinct(hooks) {
			flaws = append(flaws, flaw(set, h, program))
		}
		switch {
		case len(flaws) == 0:
			return absence(set, name)
		case !slices.Contains(flaws, nil):
			return flaws[0]
		}
	}
	return nil
}

// flaw returns what makes a registered hook weaker than an installed one.
func flaw(set *settings.Set, h *settings.Hook, program string) error {
	var what string
	switch {
	case h.Async:
		what = "is async, so it cannot refuse"
	case h.Deadline() < install.Timeout(h.Event):
		what = "has a timeout shorter than Pawl's own deadline"
	case h.Event.GatesTool() && !h.FailClosed:
		what = `lacks "onFailure": "block"`
	case !h.Matcher.All() || h.If.String() != "":
		what = "is limited by a matcher or an if"
	case h.Args == nil:
		what = "goes through a shell"
	case len(h.Args) > 0 && !slices.Equal(h.Args, []string{claude.Name}):
		what = "has arguments that change its answers"
	case !startsProgram(set, h, program):
		what = "would start another program"
	default:
		return nil
	}
	return fmt.Errorf("the %s hook at %s %s", h.Event, h.Where(), what)
}

// startsProgram reports whether a hook's command leads to the given program.
// Any settings file can set the PATH on which a portable one is looked for.
func startsProgram(set *settings.Set, h *settings.Hook, program string) bool {
	if h.Command != install.Portable {
		return h.Command == program || sameProgram(h.Command, program)
	}
	for _, f := range set.Files {
		for _, dir := range filepath.SplitList(f.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, install.Portable)); err == nil {
				if !sameProgram(path, program) {
					return false
				}
				break
			} else if !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "$") {
				return false
			}
		}
	}
	return true
}

func sameProgram(a, b string) bool {
	var infos [2]os.FileInfo
	for i, name := range []string{a, b} {
		path, _ := exec.LookPath(name)
		infos[i], _ = os.Stat(path)
	}
	return infos[0] != nil && infos[1] != nil && os.SameFile(infos[0], infos[1])
}

// absence says why no hook runs for an event.
func absence(set *settings.Set, name hook.Name) error {
	for _, f := range set.Files {
		if by, key := set.DisabledBy(f); by != nil {
			return fmt.Errorf("%s in %s turns the hook off", key, by.Path)
		}
	}
	for _, f := range set.Files {
		if f.Void() && bytes.Contains(f.Data, []byte(install.Portable)) {
			return fmt.Errorf("%s is void for Claude Code, hooks and all: %s", f.Path, voidCause(f))
		}
	}
	return errors.New("no settings file registers the hook for " + string(name))
}

// Weakened returns why Claude Code's settings, as they now are on disk, no
// longer keep the hook program in force. It returns nil if they do, or if the
// file that changed is as a person's `pawl uninstall` left it.
func Weakened(s install.Site, changed, program string) error {
	if install.JustUninstalled(s, changed) {
		return nil
	}
	set := loadSettings(s)
	if !slices.Contains(set.Paths, changed) { // the client reads it, wherever it is
		if f := settings.Read(settings.Source{Path: changed, Scope: settings.Local}, settings.Strict); f != nil {
			set.Files = append(set.Files, f)
		}
	}
	return cmp.Or(inForce(set, program), unfenced(s, set, program))
}
