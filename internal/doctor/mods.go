package doctor

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/install"
)

// modPowers lists the events with which a mod can get in a guard's way, the
// gravest first. A mod has to spell out the events that it hears.
var modPowers = []struct {
	events pattern
	power  string
	held   bool // Pawl's own mod makes up for it
}{
	{modEvents(`settings\.read`), "can take hooks out of the settings", false},
	{modEvents(`classic\.(PostToolUse|\*)|\*`), "can keep hooks from seeing calls and their results", false},
	{modEvents(`tool\.(check|judge|\*)|classic\.(PreToolUse|PermissionRequest)`), "can approve tool calls", true},
}

func modEvents(names string) pattern {
	const quote = "['\"`]"
	return lazy(`\bon\(\s*` + quote + `(` + names + `)` + quote)
}

// checkMods names the mods that can overrule hooks. It is told whether Pawl
// guards Claude Code, and whether its own mod is in place.
func (e *exam) checkMods(guarded, protected bool) {
	for _, dir := range e.modFolders() {
		code := modCode(dir)
		if slices.ContainsFunc(code, func(s *source) bool { return install.IsScript(s.data) }) {
			continue // Pawl's own
		}
		for _, p := range modPowers {
			i := slices.IndexFunc(code, func(s *source) bool { return p.events().MatchString(s.text) })
			if i < 0 {
				continue
			}
			s := code[i]
			at := p.events().FindStringSubmatchIndex(s.text)
			f := Finding{
				Severity: Advice, Kind: "mod", Path: s.path, Line: 1 + strings.Count(s.text[:at[0]], "\n"),
				Message: fmt.Sprintf("the mod %s hears %s, so it %s", filepath.Base(dir), s.text[at[2]:at[3]], p.power),
				Cost:    failsOpen, Remedy: "remove the mod, unless you know that it leaves guards alone",
			}
			if p.held && protected {
				f.Cost = "Claude Code's own prompts can be skipped; Pawl's refusals and questions still hold"
				f.Remedy = ""
			} else if p.held && guarded {
				f.Severity, f.Remedy = Fault, "run `pawl install claude`, whose own mod keeps Pawl's verdicts in force"
			}
			e.add(f)
		}
	}
}

// modFolders returns the plugins that Claude Code would load code from.
func (e *exam) modFolders() []string {
	config := cmp.Or(e.Settings.Config, filepath.Join(e.Settings.Home, ".claude"))
	var dirs []string
	for _, session := range children(filepath.Join(config, "dev-mods")) {
		dirs = append(dirs, children(session)...)
	}
	dirs = append(dirs, children(filepath.Join(config, "skills"))...)
	dirs = append(dirs, children(filepath.Join(e.Settings.Project, ".claude", "skills"))...)

	const variable = "CLAUDE_CODE_PLUGIN_DIRS"
	listed := filepath.SplitList(e.Site.Getenv(variable))
	for _, f := range e.strict.Files {
		if f.PluginRoot != "" {
			dirs = append(dirs, f.PluginRoot)
		} else if !f.FromProject() {
			listed = append(listed, filepath.SplitList(f.Env[variable])...)
		}
	}
	for _, dir := range listed {
		if rest, ok := strings.CutPrefix(dir, "~"); ok {
			dir = filepath.Join(e.Settings.Home, rest)
		}
		dirs = append(append(dirs, dir), children(dir)...) // it may be a folder of plugins
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		return len(install.ReadJSON(filepath.Join(dir, "hooks", "hooks.json")).Get("modules").Items()) == 0
	})
}

// children returns the paths in a folder, and none if it cannot be read.
func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// maxModFiles is far more than any mod is made of.
const maxModFiles = 5000

var modSource = lazy(`\.[cm]?[jt]sx?$`)

// modCode returns the source files of a mod, but for its tests and type declarations.
func modCode(dir string) (code []*source) {
	// The separator makes the walk follow a link to the folder. What cannot be read is left out.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case len(code) >= maxModFiles:
			return filepath.SkipAll
		case err != nil:
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules"}, entry.Name()):
			return filepath.SkipDir
		case modSource().MatchString(path) && !strings.HasSuffix(path, ".d.ts") &&
			!strings.Contains(entry.Name(), ".test."):
			data, _ := install.ReadFile(path)
			code = append(code, &source{path: path, data: data, text: withoutComments(string(data))})
		}
		return nil
	})
	return code
}
