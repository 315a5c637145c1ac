package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/undo"
)

func TestANoticeOfQuestionsHearsOfNothingElse(t *testing.T) {
	m := newBareMachine(t, frozen+"\n"+`notify = [{ run = "echo >> told", on = "ask" }]`)
	m.expect(m.shell("ls"), hook.Pass)
	m.lacks(m.read("told"), "\n")
	m.expect(m.shell("launch"), hook.Ask)
	m.contains(m.read("told"), "launch")
}

func TestASharedRequestIsAnsweredOnTheServer(t *testing.T) {
	var shared, remote ledger.Approval
	shared.Shared, remote.Caller = true, "machine"
	m := machine{T: t}
	m.contains(new(exchange).howToApprove(shared), "--server")
	m.contains(new(exchange).howToApprove(remote), "--server")
	m.lacks(new(exchange).howToApprove(ledger.Approval{}), "--server")
}

func TestACallThatRanInABatchCanStillBeUndone(t *testing.T) {
	m := newBareMachine(t, "")
	e := m.shell("acme")
	m.expect(e, hook.Pass)
	scene.Write(t, m.Project, map[string]string{"notes.txt": "Changed\n"})
	ran := hook.ToolCall{ToolName: "Bash", ToolUseID: e.ToolUseID, ToolResponse: []byte(`"done"`)}
	m.send(hook.Event{Name: hook.PostToolBatch, ToolCalls: []hook.ToolCall{ran}})
	if m.send(stop); len(m.steps()) != 1 {
		t.Errorf("got %+v", m.steps())
	}
}

func TestTheRecordOfADeniedCallNamesNoAccountOfDuplicates(t *testing.T) {
	m := newBareMachine(t, limit+budget+"[[duplicate]]\nid = 'once'\ntool = 'refund'\nwindow = '1h'")
	m.expect(m.refund("750"), hook.Deny)
	if postings := m.lastRefusal().Money.Postings; len(postings) != 1 || postings[0].Change != "0" {
		t.Errorf("got %+v", postings)
	}
}

func TestWhatACommandNamesOutsideTheProjectIsSaved(t *testing.T) {
	m := newBareMachine(t, "")
	scene.Write(t, m.Home, map[string]string{"lib/a": "a"})
	lib := filepath.Join(m.Home, "lib")
	for command, want := range map[string]bool{"./build " + lib: true, "./build ../lib": true, "./build lib": false} {
		e := m.shell(command)
		e.Cwd = m.Project
		scope := Open(m.Layout).Evaluate(t.Context(), &e).x.scope()
		if slices.Contains(scope.Folders, lib) != want {
			t.Errorf("%s: got %+v", command, scope)
		}
	}
}

func TestAFailureToSaveIsNoReasonToAskAboutWhatIsNew(t *testing.T) {
	m := newBareMachine(t, "packs.files = 'off'")
	scene.Write(t, m.State(), map[string]string{"undo": "in the way"})
	scene.Write(t, m.Project, map[string]string{"data/a": "a"})
	for command, want := range map[string]hook.Verdict{
		"echo a >> notes.txt": hook.Ask, "rm notes.txt": hook.Ask, "rm -r data": hook.Ask,
		"echo a > new": hook.Pass, "rm absent": hook.Pass, "touch data": hook.Pass, "cat notes.txt; ./build": hook.Pass,
	} {
		m.expect(m.shell(command), want)
	}
}

func TestThePersonHearsOnceThatAChangeCannotBeRecorded(t *testing.T) {
	m := newBareMachine(t, "")
	x := Open(m.Layout).begin(&hook.Event{SessionID: "session"})
	x.tellEndFailed(os.ErrPermission)
	m.contains(x.SystemMessage, "could not record")
	x.SystemMessage = ""
	x.tellEndFailed(os.ErrPermission)
	m.lacks(x.SystemMessage, "could not record")
}

func TestABlockedPromptLeavesNoNotes(t *testing.T) {
	m := newBareMachine(t, `prompt = [{ id = "launch", matches = "launch" }]
rule = [{ id = "payee", verdict = "deny", tool = "pay", when = "not user_wrote(input.to)" }]`)
	m.expect(prompt("launch and pay bob"), hook.Deny)
	m.expect(m.call("pay", `{"to":"bob"}`), hook.Deny)
}

func TestAPromptThatCannotBeRememberedIsBlocked(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "payee", verdict = "deny", tool = "pay", when = "not `+
		`user_wrote(input.to)" }]`)
	scene.Write(t, filepath.Dir(m.State()), map[string]string{filepath.Base(m.State()): "in the way"})
	m.expect(prompt("pay bob"), hook.Deny, "pawl.fault")
}

func TestAnErrorTooLargeToRedactIsWithheld(t *testing.T) {
	e := hook.Event{Error: "redis://:made-up-pw-81Xq@h\n" + strings.Repeat("\n", maxRedacted)}
	if got := New(Config{}).RedactFailure(&e).UpdatedOutput; !strings.Contains(string(got), "withheld") {
		t.Errorf("got %.60s", got)
	}
}

func TestDeletingAFolderAppliesItsOwnPolicy(t *testing.T) {
	m := newBareMachine(t, "undo.enabled = false")
	scene.Write(t, m.Project, map[string]string{
		"api/pawl.toml": `rule = [{ id = "api", verdict = "deny", tool = "*" }]`,
	})
	m.expect(m.shell("rm -r api"), hook.Deny, "rule api")
	m.expect(m.shell("touch api"), hook.Pass)
}

func TestAStepThatIsOffTheRecordHasNoNumber(t *testing.T) {
	var step undo.Step
	New(Config{Audit: failsLate{}}).Recorder(t.Context())(&step)
	if step.Record != 0 {
		t.Errorf("it has the number %d", step.Record)
	}
}

// failsLate is a trail that numbers a record, and then cannot write it.
type failsLate struct{}

func (failsLate) Append(_ context.Context, r *audit.Record) error {
	r.Seq = 7
	return errors.New("the disk is full")
}

func TestAWaitingCallShowsOnlyItsQuestionsAsAsking(t *testing.T) {
	s := newTill(t, `rule = [{ id = "a", verdict = "ask", tool = "t" }, { id = "w", verdict = "watch", tool = "t" }]`)
	s.client.Unattended = true
	if rules := s.expect(s.call("t", `{}`), hook.Ask).Rules; rules[0].Action != "ask" || rules[1].Action != "watch" {
		t.Errorf("got %+v", rules)
	}
}
