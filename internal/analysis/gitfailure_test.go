package analysis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/world"
)

// failingGit is a world in which git answers some questions, and fails at the next.
type failingGit struct {
	effect.World
	answers int
	failed  bool
}

func (w *failingGit) Git(ctx context.Context, root string, args ...string) (string, error) {
	if w.answers--; w.answers < 0 {
		w.failed = true
		return "", errors.New("git " + args[0] + ": exit status 128")
	}
	return w.World.Git(ctx, root, args...)
}

// TestAnyFailureOfGitAsks judges every case again, with git failing at its first
// question, then at its second, and so on. A call that should stop always does, and
// so does any other for which git failed.
func TestAnyFailureOfGitAsks(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	failures := 0
	for _, call := range everyCase(t) {
		for answers := 0; ; answers++ {
			w := &failingGit{World: &world.Local{HomeDir: s.Home, ProjectDir: s.Project}, answers: answers}
			input := []byte(s.Fill(string(call.Input)))
			e := &hook.Event{Name: hook.PreToolUse, Cwd: s.Project, ToolName: call.Tool, ToolInput: input}
			outcome := guard.New(guard.Config{World: w}).Check(t.Context(), e)
			if outcome.Verdict < hook.Ask && (w.failed || call.Want != "pass") {
				t.Errorf("%s passes when git fails after %d answers", call.Input, answers)
			}
			if !w.failed {
				break
			}
			failures++
		}
	}
	if t.Logf("git failed %d times", failures); failures < 100 {
		t.Error("too few cases ask git")
	}
}

func everyCase(t *testing.T) []labelled {
	var calls []labelled
	lists, _ := filepath.Glob("testdata/verdicts/*.txt") // the patterns are valid
	sets, _ := filepath.Glob("testdata/sets/*.jsonl")
	for _, path := range lists {
		calls = append(calls, verdicts(t, path)...)
	}
	for _, path := range append(sets, "testdata/labelled.jsonl") {
		for _, line := range readLines(t, path) {
			var call labelled
			if err := json.Unmarshal([]byte(line), &call); err != nil {
				t.Fatal(err)
			}
			calls = append(calls, call)
		}
	}
	return calls
}

// unchanging is a world in which git need answer each question only once.
type unchanging struct {
	*world.Local
	answers map[string]string
}

func (w unchanging) Git(ctx context.Context, root string, args ...string) (string, error) {
	question := fmt.Sprintf("%q %q", root, args)
	if answer, ok := w.answers[question]; ok {
		return answer, nil
	}
	answer, err := w.Local.Git(ctx, root, args...)
	if err == nil {
		w.answers[question] = answer
	}
	return answer, err
}

func TestGitIsStartedOnce(t *testing.T) {
	s := scene.Build(t)
	for command, want := range map[string]int{
		"git status && git diff && git log": 0, "rm -rf node_modules": 0, "git commit -m x": 0, "git pull": 0,
		"rm README.md notes.txt src/app.go docs/secrets.md": 1, "git checkout -- src docs README.md": 1,
		"git reset --hard && git clean -fd": 1, "git add -A && git commit -m x": 1, "git switch main": 1,
	} {
		w := &failingGit{World: local(s), answers: 100}
		if analyze(w, command); 100-w.answers != want {
			t.Errorf("%q starts git %d times, want %d", command, 100-w.answers, want)
		}
	}
}
