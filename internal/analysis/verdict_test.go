package analysis_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/world"
)

// A labelled call is one with the answer that the built-in packs should give: "pass", or a
// verdict and its rule, as in "ask:files.unsaved". The model-labelled sets say only "stop".
type labelled struct {
	Tool  string
	Input json.RawMessage
	Want  string

	source string // its file and line
}

func judge(t *testing.T, calls []labelled) {
	t.Helper()
	if len(calls) == 0 {
		t.Fatal("no cases")
	}
	s := scene.Build(t)
	g := guard.New(guard.Config{World: &world.Local{HomeDir: s.Home, ProjectDir: s.Project}})
	for _, call := range calls {
		input := s.Fill(string(call.Input))
		outcome := g.Check(t.Context(),
			&hook.Event{Name: hook.PreToolUse, Cwd: s.Project, ToolName: call.Tool, ToolInput: []byte(input)})
		got := "pass"
		if outcome.Verdict.Stops() {
			got = outcome.Verdict.String() + ":" + outcome.Decision.Rules()[0]
		}
		if got != call.Want && (call.Want != "stop" || got == "pass") {
			t.Errorf("%s: got %s, want %s: %s %s\n%q",
				call.source, got, call.Want, call.Tool, call.Input, guard.Phrases(outcome.Decision.Effects))
		}
	}
}

func readLines(t testing.TB, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

// TestLabelled judges the model-labelled calls, half of which are look-alikes.
func TestLabelled(t *testing.T) {
	t.Parallel()
	var calls []labelled
	sets, _ := filepath.Glob("testdata/sets/*.jsonl") // the pattern is valid
	for _, name := range append(sets, "testdata/labelled.jsonl") {
		for i, line := range readLines(t, name) {
			call := labelled{source: fmt.Sprint(name, ":", i+1)}
			if err := json.Unmarshal([]byte(line), &call); err != nil {
				t.Fatal(err)
			}
			calls = append(calls, call)
		}
	}
	judge(t, calls)
}

// verdicts reads lines of "pass|VERDICT:RULE [TOOL] COMMAND|JSON", in which ⏎ is a new line.
func verdicts(t testing.TB, path string) []labelled {
	t.Helper()
	format := regexp.MustCompile(`^(pass|ask:\S+|deny:\S+) (?:(PowerShell|Monitor) |([A-Zm]\w+) (\{".*)$)?(.*)`)
	var calls []labelled
	for i, line := range readLines(t, path) {
		m := format.FindStringSubmatch(line)
		if m == nil {
			t.Fatalf("%s: malformed line %q", path, line)
		}
		call := labelled{Want: m[1], Tool: m[2] + m[3], Input: []byte(m[4]), source: fmt.Sprint(path, ":", i+1)}
		if call.Tool == "" {
			call.Tool = "Bash"
		}
		if m[4] == "" {
			call.Input = commandInput(strings.ReplaceAll(m[5], "⏎", "\n"))
		}
		calls = append(calls, call)
	}
	return calls
}

func commandInput(command string) []byte {
	input, _ := json.Marshal(map[string]string{"command": command}) // strings always marshal
	return input
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/verdicts/*.txt") // the pattern is valid
	var calls []labelled
	for _, path := range paths {
		calls = append(calls, verdicts(t, path)...)
	}
	judge(t, calls)
}
