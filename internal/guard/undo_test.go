package guard

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/undo"
)

func TestTheScopeIsWhatACallCanTouch(t *testing.T) {
	m := newMachine(t, `limit = [{id = "cap", tool = "refund", field = "amount", max = 5}]`)
	short := strings.NewReplacer(m.Project, ".", m.Home, "~")
	for _, c := range []struct {
		event hook.Event
		want  string // targets, and then folders with a slash
	}{
		{m.shell("ls -l && git status && cat $FILE"), ""},
		{m.shell("echo a > /dev/null; echo b > /tmp/scratch-file"), ""},
		{m.call("Read", `{"file_path":"README.md"}`), ""},
		{m.call("mcp__billing__refund", `{"amount":1}`), ""},
		{m.call("mcp__tracker__list_issues", `{}`), ""},
		{m.call("mcp__editor__rename_symbol", `{}`), "./"},
		{m.write("src/app.go", ""), "./src/app.go"},
		{m.shell("sed -i s/a/b/ notes.txt ~/Documents/thesis.md"), "./notes.txt ~/Documents/thesis.md"},
		{m.shell("acme"), "./"},
		{m.shell("git branch topic"), "./"},
		{m.shell("docker run -v .:/src builder"), "./"},
		{m.shell("cd ../other-repo && acme"), "~/code/other-repo/ ./"},
		{m.shell("make -C ../other-repo"), "./ ~/code/other-repo/"},
		{m.shell("acme --out=$HOME/Documents/thesis.md /usr/share"), "~/Documents/thesis.md ./"},
	} {
		c.event.Cwd = m.Project
		scope := Open(m.Layout).Evaluate(t.Context(), &c.event).x.scope()
		got, want := map[string]bool{}, map[string]bool{}
		for _, target := range scope.Targets {
			got[filepath.ToSlash(short.Replace(target.Path))] = true
		}
		for _, folder := range scope.Folders {
			got[filepath.ToSlash(short.Replace(folder))+"/"] = true
		}
		for path := range strings.FieldsSeq(c.want) {
			want[path] = true
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%s %s: got %v, want %q", c.event.ToolName, c.event.ToolInput, got, c.want)
		}
	}
}

// ran plays a whole shell call that leaves the files as given. An empty text deletes one.
func (m *machine) ran(command string, files map[string]string) hook.Answer {
	m.Helper()
	e := m.shell(command)
	m.expect(e, hook.Pass)
	for name, text := range files {
		if scene.Write(m.T, m.Project, map[string]string{name: text}); text == "" {
			os.Remove(filepath.Join(m.Project, name))
		}
	}
	return m.send(succeeded(e, `{}`))
}

func (m *machine) steps() []*undo.Step {
	steps, err := Open(m.Layout).Undo.Steps(time.Time{})
	if err != nil {
		m.Fatal(err)
	}
	return steps
}

func TestIgnoredDataIsDeletedUnaskedOnlyIfWhollySaved(t *testing.T) {
	m := newMachine(t, "undo.max_mb = 1")
	m.contains(m.expect(m.shell("rm -r uploads"), hook.Pass).SystemMessage, "has saved the ignored data", "uploads")
	m.expect(m.shell("rm -r uploads notes.txt"), hook.Ask, "files.unsaved")
	scene.Write(t, m.Project, map[string]string{"uploads/film": strings.Repeat("x", 300<<10)})
	m.expect(m.shell("rm -r uploads"), hook.Ask, "files.ignored-data")

	off := newMachine(t, "undo.enabled = false")
	off.expect(off.shell("rm -r uploads"), hook.Ask, "files.ignored-data")
	off.ran("acme", map[string]string{"notes.txt": ""})
	if _, err := os.Stat(filepath.Join(off.State(), "undo")); err == nil {
		t.Error("there is a store, although undo is off")
	}
}

func TestIfSavingFailsOnlyAVisibleChangeToUnsavedWorkAsks(t *testing.T) {
	m := newMachine(t, "auto_approve = true")
	m.expect(m.shell("echo a >> README.md"), hook.Allow)
	os.RemoveAll(filepath.Join(m.State(), "undo", "v1", "objects"))
	scene.Write(t, m.State(), map[string]string{"undo/v1/objects": "in the way"})

	m.contains(m.expect(m.shell("echo a >> README.md"), hook.Pass).SystemMessage, "cannot save files for undo")
	if again := m.expect(m.shell("acme"), hook.Pass); again.SystemMessage != "" {
		t.Errorf("the person was told again: %s", again.SystemMessage)
	}
	m.expect(m.shell("echo a >> dist/bundle.js"), hook.Pass)
	m.expect(m.shell("echo a >> notes.txt"), hook.Ask, "undo.unsaved", "notes.txt")
}

func TestUnseenChangesCountLikeVisibleOnes(t *testing.T) {
	m := newMachine(t, `
rule = [
  {id = "frozen", verdict = "deny", deletes = "docs/**", reason = "They are published."},
  {id = "tested", verdict = "deny", runs = "ship", requires = {runs = "check"}, since = {writes = "src/**"}},
]
before_stop = [{id = "lint", run = "false", paths = "src/**"}]`)
	m.ran("check", nil)
	m.ran("acme", map[string]string{"README.md": m.read("README.md") + "more\n"})
	m.expect(m.shell("ship"), hook.Pass)
	m.expect(hook.Event{Name: hook.Stop}, hook.Pass)

	m.ran("check && acme", map[string]string{"src/made.go": "package app\n"})
	m.expect(m.shell("ship"), hook.Deny, "tested")
	m.expect(hook.Event{Name: hook.Stop}, hook.Deny, "lint")

	told := m.ran("acme", map[string]string{"docs/secrets.md": ""})
	m.contains(told.Context, "Its change to docs/secrets.md breaks the rule frozen. They are published.", "`pawl undo ")
	m.contains(told.SystemMessage, "It deleted docs/secrets.md.")
	m.contains(m.trail(), `"kind":"change"`, "deleted docs/secrets.md")
}

func TestNothingIsPutDownToACallThatDidNotRun(t *testing.T) {
	m := newMachine(t, "")
	declined := m.shell("acme")
	m.expect(declined, hook.Pass)
	refusal := hook.ToolCall{
		ToolName: "Bash", ToolUseID: declined.ToolUseID, ToolResponse: []byte(`"The user doesn't want to proceed"`),
	}
	m.send(hook.Event{Name: hook.PostToolBatch, ToolCalls: []hook.ToolCall{refusal}})
	m.client.Unattended = true
	m.expect(m.shell("acme && rm notes.txt"), hook.Deny)

	scene.Write(t, m.Project, map[string]string{"notes.txt": "the person's edit\n"})
	m.send(hook.Event{Name: hook.Stop})
	if steps := m.steps(); len(steps) > 0 {
		t.Errorf("recorded %+v", steps[0])
	}
}

func TestStartsJob(t *testing.T) {
	for command, want := range map[string]bool{
		"serve &": true, "(a&)": true, "a & b": true, "a && b": false, "a 2>&1": false,
		"a &> log": false, "a |& b": false,
		"curl 'h?a=1&b=2'": false,
	} {
		if startsJob(command) != want {
			t.Errorf("%s: want %v", command, want)
		}
	}
}

func TestUnseenCodeAsksUntilUnsavedWorkIsSafe(t *testing.T) {
	m := newMachine(t, "")
	m.ran("acme", nil)
	locks, _ := filepath.Glob(filepath.Join(m.State(), "undo", "v1", "folders", "*.lock"))
	var held []*flock.Flock // as by the process that makes a first checkpoint
	for _, path := range locks {
		lock := flock.New(path)
		if held = append(held, lock); lock.Lock() != nil {
			t.Fatal("cannot lock", path)
		}
	}
	for command, want := range map[string]hook.Verdict{"acme": hook.Ask, "git branch topic": hook.Pass} {
		e := m.shell(command)
		e.Cwd = m.Project
		g := Open(m.Layout)
		plan := g.Evaluate(t.Context(), &e)
		ctx, cancel := context.WithTimeout(t.Context(), 600*time.Millisecond)
		if a := g.Commit(ctx, plan); a.Verdict != want {
			t.Errorf("%s: got %v, %s", command, a.Verdict, a.Reason)
		} else if want == hook.Ask {
			m.contains(a.Reason, "undo.unsaved", "try again in a few seconds")
		}
		cancel()
	}
	for _, lock := range held {
		lock.Close()
	}
	m.expect(m.shell("acme"), hook.Pass)
}
