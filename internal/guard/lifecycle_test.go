//go:build unix

package guard

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
)

func TestContext(t *testing.T) {
	m := newMachine(t, `context = [
	{ text = "Staging" },
	{ file = "README.md", on = "start" },
	{ run = "echo ran; cat .env", on = ["prompt"] },
	{ run = "echo oops >&2; exit 3" },
	{ text = "Mind the docs", paths = "docs/**" },
]`)
	start := m.send(hook.Event{Name: hook.SessionStart, Source: "startup"})
	m.contains(start.SystemMessage, "pawl.toml:5", "exit status 3 oops")
	for got, want := range map[string]string{
		start.Context: "Staging\n\n# app\n\nA small service.",
		m.send(hook.Event{Name: hook.SubagentStart}).Context: "Staging",
		m.wrote("docs/a.md", "").Context:                     "Mind the docs",
		m.wrote("docs/b.md", "").Context:                     "",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	m.send(hook.Event{Name: hook.SessionStart, Source: "compact"})
	m.contains(m.wrote("docs/c.md", "").Context, "Mind the docs")
	if got := m.send(prompt("hi")).Context; !strings.HasPrefix(got, "ran\n") || strings.Contains(got, "4Rt9") {
		t.Errorf("got %q", got)
	}
}

func TestALongContextCannotCrowdOutAShortOne(t *testing.T) {
	m := newMachine(t, `context = [{ text = "`+strings.Repeat("😀", 6000)+`" }, { text = "short" }]`)
	a := m.send(hook.Event{Name: hook.SessionStart})
	if n := len(utf16.Encode([]rune(a.Context))); n > 10_000 || n < 9_980 ||
		!strings.HasSuffix(a.Context, "[cut by Pawl]\n\nshort") {
		t.Errorf("%d units, ending %q", n, a.Context[len(a.Context)-40:])
	}
}

func TestAnUntrustedProjectRunsNothingAndPawlSaysSo(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"pawl.toml": `context = [{ run = "echo x > marker" }]`})
	m.contains(m.send(hook.Event{Name: hook.SessionStart}).SystemMessage, "pawl trust", "pawl.toml:1")
	if m.read("marker") != "" {
		t.Error("the command ran")
	}
}

func TestAMisnamedPolicyIsReportedWhenASessionStarts(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"pawl.tml": limit})
	m.contains(m.send(hook.Event{Name: hook.SessionStart}).SystemMessage, "pawl.tml", "does not read")
}

func TestPrompts(t *testing.T) {
	m := newMachine(t, `prompt = [{ id = "prod", matches = '(?i)\bwipe prod\b', reason = "Not from here" }]`)
	m.expect(prompt("please Wipe Prod"), hook.Deny, "Not from here.")
	m.expect(prompt("use made-up-key-4Rt9"), hook.Deny, "credential")
	for _, text := range []string{"look at @.env.", "見て。@.envを", "see\u00a0@.env\u3000too", "(@src/../.env#L1-2)",
		`see @"~/.aws/credentials"`} {
		m.expect(prompt(text), hook.Deny, "mentions @")
	}
	for _, text := range []string{"what is in .env?", "see @.env.example and @README.md", "mail dev@.env",
		"@ @absent/.env"} {
		m.expect(prompt(text), hook.Pass)
	}
	if strings.Contains(m.trail(), "4Rt9") {
		t.Error("the trail holds the credential")
	}
}

func TestACheckSendsTheModelBackAndThenGivesUp(t *testing.T) {
	m := newMachine(t, `before_stop = [
	{ id = "tests", run = "seq 5000; test -f green", tries = 2 },
	{ id = "lint", run = "test -f green", tries = 3 },
]`)
	for range 2 { // each turn has its own tries
		if a := m.expect(stop, hook.Deny, "try 1 of 2", "4999\n5000"); len(a.Reason) > 8000 {
			t.Errorf("the reason has %d bytes", len(a.Reason))
		}
		m.expect(stop, hook.Deny, "try 2 of 2")
		m.expect(stop, hook.Deny, "try 3 of 3")
		m.contains(m.expect(stop, hook.Pass).SystemMessage, "gave up on the check tests", "still fails")
		m.expect(hook.Event{Name: hook.Stop, StopHookActive: true}, hook.Pass) // sent back by another hook
	}
	m.expect(stop, hook.Deny)
	m.send(prompt("an interrupted turn, and then a new one"))
	m.expect(stop, hook.Deny, "try 1 of 2")
	m.wrote("green", "")
	if a := m.expect(stop, hook.Pass); a.SystemMessage != "" {
		t.Error(a.SystemMessage)
	}
}

func TestACheckIsForTurnsThatChangedItsPaths(t *testing.T) {
	m := newMachine(t, `before_stop = [{ id = "slow", run = "sleep 600", timeout = "50ms", tries = 1, paths = `+
		`"**/*.go" }]`)
	m.wrote("a.md", "")
	m.expect(stop, hook.Pass)
	m.wrote("src/b.go", "")
	m.expect(stop, hook.Deny, "no result within 50ms")
	m.contains(m.expect(stop, hook.Pass).SystemMessage, "gave up")
	m.expect(stop, hook.Pass)
}

func TestACheckThatCannotCountLetsTheTurnEnd(t *testing.T) {
	m := newMachine(t, `before_stop = [{ id = "c", run = "false" }]`)
	scene.Write(t, m.State(), map[string]string{filepath.Base(m.Ledger()): strings.Repeat("garbage ", 4096)})
	m.contains(m.expect(stop, hook.Pass).SystemMessage, "lets the turn end")
}

func TestFormattersGetFileNamesAsArguments(t *testing.T) {
	m := newMachine(t, `format = [
	{ id = "late", run = "printf '<%s>' >> formatted.log", paths = "*.go" },
	{ id = "early", run = "echo bad style in", paths = "*.py", on = "edit" },
	{ id = "strict", run = 'echo bad style in "$@"; false', paths = "*.py", on = "edit" },
]`)
	const odd = "-a $(touch marker).go"
	for _, name := range []string{odd, "b.go", odd, "c.txt"} {
		m.wrote(name, "")
	}
	if m.read("formatted.log") != "" {
		t.Error("it ran before the turn ended")
	}
	m.send(stop)
	m.send(stop)
	if got, want := m.read("formatted.log"), "<"+m.Project+"/"+odd+"><"+m.Project+"/b.go>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := m.wrote("d.py", "").Context; !strings.Contains(got, "strict") || strings.Contains(got, "early") {
		t.Errorf("the model hears %q", got)
	}
}

func TestAFormatterPlacesItsOwnArguments(t *testing.T) {
	m := newMachine(t, `format = [
	{ id = "each", run = 'basename "$1" >> each.log', paths = "*.go" },
	{ id = "all", run = 'set -- "$@"; echo $# >> all.log', paths = "*.go" },
]`)
	m.wrote("a.go", "")
	m.wrote("b.go", "")
	m.send(stop)
	if got := m.read("each.log") + m.read("all.log"); got != "a.go\nb.go\n2\n" {
		t.Errorf("got %q", got)
	}
}

func TestARefusalSentAsAPromptIsNoNewTurn(t *testing.T) {
	m := newMachine(t, `before_stop = [{ id = "c", run = "false" }]`)
	m.send(prompt(m.expect(stop, hook.Deny, "try 1").Reason))
	m.expect(stop, hook.Deny, "try 2")
}

func TestNotify(t *testing.T) {
	m := newMachine(t, limit+"[[notify]]\nrun = \"printf '<%s>' >> told.log\"\non = [\"deny\", \"stop\"]")
	m.send(m.refund("1"))
	m.send(m.refund(`"$(id)"`))
	m.send(stop)
	m.contains(m.read("told.log"), `<Denied by Pawl rule cap. The field amount is "$(id)"`,
		"><The agent has finished its turn.>")
}

func TestAGuardThatIsNotLocalRunsNothing(t *testing.T) {
	m := newMachine(t, limit+`
[[context]]
run = "echo x > marker"
[[context]]
file = "README.md"
[[before_stop]]
id = "c"
run = "echo x > marker"
[[format]]
id = "f"
run = "echo x > marker"
paths = "*"
on = "edit"
[[notify]]
run = "echo x > marker"`)
	m.adjust = func(g *Guard) { g.Local = false }
	m.wrote("a", "")
	m.send(m.refund("750"))
	m.send(stop)
	if a := m.send(hook.Event{Name: hook.SessionStart}); a.Context != "" || m.read("marker") != "" {
		t.Errorf("context %q, marker %q", a.Context, m.read("marker"))
	}
}
