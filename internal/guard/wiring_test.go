package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/policy"
)

func TestACallThatNeedsNoSavingNeverTouchesTheStore(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "no", verdict = "deny", runs = "acme" }]`)
	m.expect(m.shell("acme"), hook.Deny)
	m.expect(m.shell("cat notes.txt"), hook.Pass)
	if _, err := os.Stat(filepath.Join(m.State(), "undo")); err == nil {
		t.Error("there is a store")
	}
}

func TestAValueThatIsNotKnownMattersUnlessTheCallOnlyLooks(t *testing.T) {
	m := newMachine(t, "")
	g := Open(m.Layout)
	for command, unseen := range map[string]bool{
		`cat "$A"`: false, `touch a; cat "$A"`: true, `touch a; ls; cat "$A"`: true, `git branch a; cat "$A"`: true,
	} {
		e := m.shell(command)
		e.Cwd = m.Project
		if g.Evaluate(t.Context(), &e).x.scope().Expect.Unseen != unseen {
			t.Errorf("%s: want %v", command, unseen)
		}
	}
}

func TestAFormattersChangesAreOnRecord(t *testing.T) {
	m := newBareMachine(t, `format = [{ id = "f", run = "chmod 700", paths = "*.sh" }]`)
	m.wrote("a.sh", "a")
	m.send(stop)
	if steps := m.steps(); len(steps) != 2 || steps[1].Tool != "format" {
		t.Errorf("got %+v", steps)
	}
}

func TestABrokenPolicyBehindALinkCanBeReadAndMended(t *testing.T) {
	m := newBareMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"rules/real.toml": "rule = ["})
	if err := os.Symlink("rules/real.toml", filepath.Join(m.Project, "pawl.toml")); err != nil {
		t.Skip(err)
	}
	m.expect(m.shell("cat pawl.toml"), hook.Pass)
	m.expect(m.write("rules/real.toml", ""), hook.Ask, "This call may change it")
}

func TestAGuardOutsideATeamKeepsItsOwnLedger(t *testing.T) {
	m := newBareMachine(t, "")
	first := Open(m.Layout)
	if _, own := first.Ledger.(*ledger.Ledger); !own {
		t.Errorf("its ledger is a %T", first.Ledger)
	}
	if reopen(m.Layout, first).Redactor != first.Redactor {
		t.Error("the secret files are searched for again")
	}
}

func TestOpenCodeIsFencedOnlyThroughItsShellAndNeverTightly(t *testing.T) {
	m := newBareMachine(t, "")
	g := Open(m.Layout)
	for _, shell := range []string{"", "/bin/sh"} {
		t.Setenv(fence.ShellVariable, shell)
		if g.FencesAgent(openCode) != (shell != "") || g.FencesAgent("codex") {
			t.Errorf("with the shell %q, the wrong agents are fenced", shell)
		}
	}
	g.Fences = func(client string) bool { return client != "codex" }
	for client, want := range map[string]bool{"claude": fence.CanTighten, openCode: false, "codex": false} {
		e := m.shell("acme")
		e.Client.Name = client
		if g.Evaluate(t.Context(), &e).x.canTighten() != want {
			t.Errorf("%s: want %v", client, want)
		}
	}
}

func TestOnlyWhatCanBeLiftedIsOffered(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "no", verdict = "deny", runs = "acme" }]`)
	m.fenced()
	sealed := block(fence.Read, filepath.Join(m.Home, "sealed"))
	sealed.Sealed = true
	m.lacks(m.blocked("./a", sealed).SystemMessage, liftOffer)
	m.lacks(m.trail(), `"lift"`)

	m.blocked("acme", block(fence.Write, filepath.Join(m.Home, "out")))
	m.lacks(m.expect(m.shell("acme"), hook.Deny).Reason, reopenRule)
	lines := strings.Split(strings.TrimSpace(m.trail()), "\n")
	m.lacks(lines[len(lines)-1], reopenRule)
}

func TestRemarksNameOnlyTheRulesThatWereOverridden(t *testing.T) {
	s := newTill(t, limit+"over = \"ask\"\n")
	s.client.Unattended = true
	remarks := func() string {
		e := s.refund(750)
		e.Client = s.client
		outcome := s.guard.Judge(t.Context(), &e)
		if outcome.Approval.State == ledger.Pending {
			s.answer(s.guard.Data(outcome), time.Hour, "")
		}
		return fmt.Sprint(len(Remarks(&outcome.Decision).Overridden))
	}
	if got := remarks() + remarks(); got != "01" {
		t.Errorf("before and after the approval, got %s", got)
	}
	if r := Remarks(&policy.Decision{Findings: []policy.Finding{{Origin: &policy.Fault}}}); r.Overridden != nil {
		t.Errorf("got %+v", r)
	}
}
