// Package setup installs Pawl in Codex, and finds what keeps it from running there.
package setup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"encoding/json"
	"maps"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/codex"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/install"
)

const approval = "start `codex` and approve Pawl's hooks when it offers to review them, or under /hooks"

func home(s install.Site) string { return s.Folder("CODEX_HOME", ".codex") }

// Agent describes how Pawl is installed in Codex.
func Agent() *install.Agent {
	return &install.Agent{
		Name: codex.Name, Title: "Codex", Command: "codex", Home: home,
		Files: func(s install.Site) install.Files {
			const system = "/etc/codex/hooks.json"
			return install.Files{
				User:    filepath.Join(home(s), "hooks.json"),
				Project: filepath.Join(s.Project, ".codex", "hooks.json"),
				Managed: s.System(system, system, ""),
			}
		},
		Format: install.HooksFile{
			Events: install.SameNames(hook.PreToolUse, hook.PostToolUse, hook.UserPromptSubmit,
				hook.SessionStart, hook.SessionEnd, hook.SubagentStart, hook.Stop),
			Entry: entry, Accepts: accepts,
		},
		Obstacles: obstacles,
	}
}

// entry must keep its text from one release to the next: a person's
// approval covers exactly that text.
func entry(e wire.Alias, program string) any {
	status := ""
	if e.Name.GatesTool() {
		status = "2"
	}
	return install.Only(
		install.Handler{
			Type:    "command",
			Command: install.ShellLine(program, codex.Name, status),
			Timeout: install.Seconds(e.Name),
		},
	)
}

func accepts(src install.Registration, data []byte) error {
	if err := install.StrictJSON(src, data); err != nil {
		return err
	}
	var top map[string]json.RawMessage
	if err := json.Unmarshal(data, &top); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if key != "hooks" && key != "description" {
			return fmt.Errorf("the key %q makes Codex ignore the whole file", key)
		}
	}
	return nil
}

type config struct {
	Features struct{ Hooks *bool }
	Projects map[string]struct {
		TrustLevel string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
}

func obstacles(s install.Site, r install.Registration) (problems []install.Problem) {
	var user, project config
	for _, file := range []struct {
		dir    string
		config *config
	}{{home(s), &user}, {filepath.Join(s.Project, ".codex"), &project}} {
		path := filepath.Join(file.dir, "config.toml")
		data, _ := install.ReadFile(path)
		_ = toml.Unmarshal(data, file.config) // Codex itself reports a broken one
		if on := file.config.Features.Hooks; on != nil && !*on {
			problems = append(problems, install.SwitchedOff("features.hooks", path))
		}
	}
	if r.Scope == install.Project && user.Projects[s.Project].TrustLevel != "trusted" {
		problems = append(
			problems,
			install.Problem{
				Message: "the project is not trusted, so its hooks are skipped",
				Fix:     "start `codex` in the project and trust it",
			},
		)
	}
	if waiting := unapproved(&user, r); len(waiting) > 0 && r.Scope != install.Managed {
		problems = append(problems, install.Problem{
			Message: "these hooks are skipped, in silence, until a person approves them: " +
				strings.Join(waiting, ", "),
			Fix: approval,
		})
	}
	return problems
}

// unapproved lists the events whose hook a person has not approved as it stands.
// Codex keeps, under the hook's position, a digest of its entry.
func unapproved(config *config, r install.Registration) (events []string) {
	for _, list := range install.ReadJSON(r.Path).Get("hooks").Members() {
		for i, g := range list.Value.Items() {
			for j, h := range g.Get("hooks").Items() {
				if install.HookProgram(h.Get("command").Str(), true) == "" {
					continue
				}
				name := snakeCase(list.Key)
				entry := fmt.Sprintf(
					`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%s,"type":"command"}]}`,
					name, h.Get("command"), h.Get("timeout"))
				state := config.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", r.Path, name, i, j)]
				isDisabled := state.Enabled != nil && !*state.Enabled
				if isDisabled || state.TrustedHash != "sha256:"+install.Fingerprint([]byte(entry)) {
					events = append(events, list.Key)
				}
			}
		}
	}
	return events
}

func snakeCase(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
