package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/install"
)

// misnamedKeys maps names that scripts give to the event's keys to the real ones.
var misnamedKeys = map[string]string{
	"tool": "tool_name", "toolName": "tool_name",
	"input": "tool_input", "toolInput": "tool_input", "tool_args": "tool_input", "parameters": "tool_input",
	"tool_output": "tool_response", "tool_result": "tool_response",
	"user_prompt": "prompt", "userPrompt": "prompt",
}

// keyReads match the read of a top-level key: at the start of a jq filter, and
// from a variable that is called what an event is.
var keyReads = []pattern{
	lazy(`\bjq(?: +-\w+)* +["']?\.(\w+)`),
	lazy(`\b(?:data|event|payload|input|input_data|hook_?[iI]nput|hook_?[dD]ata)` +
		`(?:\.get\(["']|\[["']|\??\.)(\w+)`),
}

// checkKeys finds a hook that looks for a part of the event under a wrong name,
// and nowhere under the right one.
func (x *hookExam) checkKeys() {
	if x.adapted || x.has(borrows) {
		return
	}
	for _, s := range x.code {
		for _, reads := range keyReads {
			for _, at := range reads().FindAllStringSubmatchIndex(s.text, 100) {
				wrong := s.text[at[2]:at[3]]
				right := misnamedKeys[wrong]
				if !slices.Contains(x.spec.Fields, right) || x.has(lazy(`[."']`+right+`\b`)) {
					continue
				}
				x.reportIn(s, at[0], Finding{
					Severity: Fault, Kind: "unknown-key", Message: fmt.Sprintf("the event has no key %q", wrong),
					Cost: "the hook judges empty text", Remedy: fmt.Sprintf("read %q", right),
				})
			}
		}
	}
}

var (
	printsToStderr = lazy(`>\s*(&2|/dev/stderr)|\bstderr\b|console\.(error|warn)`)
	prints         = lazy(`(?m)^.*(\b(echo|printf|print|cat|puts|git|stdout)\b|console\.(log|info)).*$`)
)

// checkContext finds a hook on an event that takes context whose every line of
// output goes where the model does not read.
func (x *hookExam) checkContext() {
	if x.Event != hook.SessionStart && x.Event != hook.UserPromptSubmit || x.refuses() || x.has(exitsOne) {
		return
	}
	for _, s := range x.code {
		for _, line := range prints().FindAllString(s.text, -1) {
			if !printsToStderr().MatchString(line) {
				return
			}
		}
	}
	if s, at := x.find(printsToStderr); s != nil {
		x.reportIn(s, at[0], Finding{
			Severity: Advice, Kind: "ignored-answer", Message: "the hook prints only to standard error",
			Cost: "the model is told none of it", Remedy: "print to standard output, if it is meant as context",
		})
	}
}

// checkStateFile finds hooks in ~/.claude.json, which holds Claude Code's own
// state and is not read for them.
func (e *exam) checkStateFile() {
	path := stateFile(e.Settings)
	state := install.ReadJSON(path)
	if len(state.Get("hooks").Members())+len(state.Get("projects").Get(e.Settings.Project).Get("hooks").Members()) > 0 {
		e.add(Finding{
			Severity: Fault, Kind: string(settings.Misplaced), Path: path,
			Message: "Claude Code reads no hooks from this file",
			Cost:    neverRuns, Remedy: "move them to .claude/settings.json, in your home or in the project",
		})
	}
}

func stateFile(at settings.Locations) string {
	return filepath.Join(cmp.Or(at.Config, at.Home), ".claude.json")
}
