package guard

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/ledger"
)

const (
	limit  = "[[limit]]\nid = \"cap\"\ntool = \"refund\"\nfield = \"amount\"\nmax = 500\n"
	budget = "[[budget]]\nid = \"daily\"\ntool = \"refund\"\nsum = \"amount\"\nper = \"customer\"\nwindow = " +
		"\"24h\"\nmax = 1000\n"
)

func (m *machine) refund(amount string) hook.Event {
	return m.call("mcp__billing__refund", `{"customer":42,"amount":`+amount+`}`)
}

type sinkFunc func() error

func (f sinkFunc) Append(context.Context, *audit.Record) error { return f() }

func TestBadInputDeniesAndIsOnRecord(t *testing.T) {
	m := newMachine(t, "")
	m.expect(m.call("", `{}`), hook.Deny, "no tool_name")
	m.expect(m.call("Bash", ``), hook.Deny, "tool_input is missing")
	m.expect(m.call("Bash", `"ls"`), hook.Deny, "tool_input is a string")
	m.expect(m.call("refund", `{"amount":1,"amount":750}`), hook.Deny, `"amount" appears twice`)
	m.expect(m.call("Bash", `{"cmd":"ls"}`), hook.Deny, "the command of Bash is missing")
	m.expect(m.call("Bash", `{"command":["ls"]}`), hook.Deny, "is a list; send a string")
	m.expect(m.call("Read", `{"file_path":"README.md","File_Path":".env"}`), hook.Deny, "only in case")
	m.expect(m.call("Grep", `{"pattern":"x","path":[".env"]}`), hook.Deny, "is a list")
	m.expect(m.call("Grep", `{"pattern":"x","path":null}`), hook.Pass)
	if n := strings.Count(m.trail(), "pawl.fault"); n < 4 {
		t.Errorf("the trail holds %s", m.trail())
	}
}

func TestAPanicDeniesACallAndNeverAStop(t *testing.T) {
	m := newMachine(t, "[[before_stop]]\nid = \"c\"\nrun = \"false\"\n"+budget)
	m.adjust = func(g *Guard) { g.Ledger = (*ledger.Ledger)(nil) }
	m.expect(m.refund("1"), hook.Deny, "internal error")
	m.contains(m.expect(hook.Event{Name: hook.Stop}, hook.Pass).SystemMessage, "internal error")
}

func TestAPassedDeadlineDenies(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("out of time"))
	e := &hook.Event{Name: hook.PreToolUse, ToolName: "t", ToolInput: []byte(`{}`)}
	if a := New(Config{}).Judge(ctx, e); a.Verdict != hook.Deny || !strings.Contains(a.Reason, "out of time") {
		t.Errorf("got %+v", a.Answer)
	}
}

func TestABrokenPolicyLeavesOnlyTheWayOut(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"pawl.toml": limit + "mx = 1"})
	for _, e := range []hook.Event{m.shell("ls"), m.refund("1"), m.write("a.txt", ""),
		m.shell("cat pawl.toml README.md")} {
		m.expect(e, hook.Deny, "pawl.toml:6: unknown key")
	}
	m.expect(m.call("Read", `{"file_path":`+quote(m.ProjectPolicy())+`}`), hook.Pass)
	m.expect(m.shell("cat pawl.toml"), hook.Pass)
	m.expect(m.shell("pawl test"), hook.Pass)
	m.expect(m.write("pawl.toml", limit), hook.Ask)
	m.expect(m.shell("cat pawl.toml; ./other"), hook.Ask)
	m.expect(hook.Event{Name: hook.Stop}, hook.Pass)
	m.contains(m.expect(hook.Event{Name: hook.UserPromptSubmit, Prompt: "mend it"}, hook.Pass).SystemMessage,
		"pawl.toml:6")
}

func TestMoneyDoesNotMoveOffTheRecord(t *testing.T) {
	m := newMachine(t, limit+budget)
	m.adjust = func(g *Guard) { g.Audit = sinkFunc(func() error { return errors.New("disk full") }) }
	for range 3 {
		m.expect(m.refund("500"), hook.Deny, "audit trail")
	}
	m.contains(m.expect(m.shell("ls"), hook.Pass).SystemMessage, "disk full")
	m.adjust = func(*Guard) {}
	m.expect(m.refund("500"), hook.Pass) // the denied calls spent nothing
}

func TestBudget(t *testing.T) {
	m := newMachine(t, limit+budget)
	first := m.refund("400")
	for _, m.client.Route = range []string{"user", "project"} { // one call, which reaches two registrations
		m.expect(first, hook.Pass)
	}
	m.expect(m.refund("750"), hook.Deny, "cap")
	m.now = m.now.Add(time.Hour)
	m.expect(m.refund("400"), hook.Pass)
	m.expect(m.refund("400"), hook.Deny, "200 remains", "room in 23h")

	m.send(succeeded(first, `"ok"`))
	m.expect(first, hook.Deny) // once settled, the id buys nothing
	m.now = m.now.Add(25 * time.Hour)
	m.expect(m.refund("400"), hook.Pass)
}

func TestABudgetIsGivenBackOnlyForACallKnownNotToHaveRun(t *testing.T) {
	failure := func(text string, interrupt bool) func(hook.Event) hook.Event {
		return func(e hook.Event) hook.Event {
			e.Name, e.Error, e.IsInterrupt = hook.PostToolUseFailure, text, interrupt
			return e
		}
	}
	batch := func(response string) func(hook.Event) hook.Event {
		return func(e hook.Event) hook.Event {
			call := hook.ToolCall{ToolName: e.ToolName, ToolInput: e.ToolInput, ToolUseID: e.ToolUseID,
				ToolResponse: []byte(quote(response))}
			return hook.Event{Name: hook.PostToolBatch, ToolCalls: []hook.ToolCall{call}}
		}
	}
	for name, tt := range map[string]struct {
		end  func(hook.Event) hook.Event
		next hook.Verdict
	}{
		"rejected":    {failure("no such order", false), hook.Deny},
		"blocked":     {batch("PreToolUse:mcp__billing__refund hook error: no"), hook.Pass},
		"declined":    {batch("The user doesn't want to proceed with this tool use."), hook.Pass},
		"timeout":     {failure("MCP error -32001: Request timed out", false), hook.Deny},
		"gateway":     {failure("502 Bad Gateway", false), hook.Deny},
		"interrupted": {failure("no such order", true), hook.Deny},
		"result lost": {batch("refunded"), hook.Deny},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, budget)
			m.client.Route = "user"
			e := m.refund("1000")
			m.expect(e, hook.Pass)
			m.send(tt.end(e))
			m.expect(m.refund("1"), tt.next)
		})
	}
}

func TestABudgetSettlesOnTheInputThatRan(t *testing.T) {
	m := newMachine(t, limit+"over = \"clamp\"\n"+budget)
	e := m.refund("750")
	a := m.expect(e, hook.Pass)
	m.contains(string(a.UpdatedInput)+a.Context, `{"customer":42,"amount":500}`, "amount = 500 instead of 750")
	e.ToolInput = []byte(`{"customer":42,"amount":900}`) // another hook's rewrite won
	m.send(succeeded(e, `"ok"`))
	m.expect(m.refund("101"), hook.Deny, "100 remains")
}

func TestDuplicate(t *testing.T) {
	m := newMachine(t, `duplicate = [{ id = "once", tool = "refund", window = "1h" }]`)
	m.expect(m.refund("5"), hook.Pass)
	m.expect(m.refund("5.0"), hook.Deny, "already made")
	m.expect(m.refund("6"), hook.Pass)
	m.now = m.now.Add(2 * time.Hour)
	m.expect(m.refund("5"), hook.Pass)
}

func TestARewordedShellCallIsStillADuplicate(t *testing.T) {
	m := newMachine(t, `duplicate = [{ id = "once", tool = "Bash", window = "1h" }]`)
	m.expect(m.call("Bash", `{"command":"./pay","description":"Pay"}`), hook.Pass)
	m.expect(m.call("Bash", `{"command":"./pay","description":"Pay again","timeout":9000}`), hook.Deny, "already made")
}

// approve answers the request whose code a refusal gives.
func (m *machine) approve(refusal hook.Answer) {
	m.Helper()
	code := regexp.MustCompile("pawl approve ([A-Z0-9-]+)").FindStringSubmatch(refusal.Reason)
	store := ledger.Open(m.Ledger())
	pending, err := store.Approvals(m.Context(), m.now)
	if err != nil || len(pending) != 1 || code == nil {
		m.Fatal(pending, code, err)
	}
	if _, err := store.Answer(m.Context(), m.now,
		ledger.Answer{Code: code[1], Digest: pending[0].Digest, By: "dev", For: time.Hour}); err != nil {
		m.Fatal(err)
	}
}

func TestAnApprovalPassesTheExactCallOnce(t *testing.T) {
	m := newMachine(t, limit+"over = \"ask\"")
	m.expect(m.refund("750"), hook.Ask)
	m.client.Unattended = true
	m.approve(m.expect(m.refund("750"), hook.Deny))
	m.expect(m.refund("751"), hook.Deny)
	m.expect(m.refund(`"750"`), hook.Deny)
	m.expect(m.call("mcp__billing__refund", `{"amount":750,"customer":42}`), hook.Pass) // its keys in another order
	m.expect(m.refund("750"), hook.Deny)
	m.contains(m.trail(), "Approved by dev")
}

func TestAnApprovalCoversEachRouteOfOneCallOnce(t *testing.T) {
	m := newMachine(t, limit+"over = \"ask\"")
	m.client.Unattended = true
	m.approve(m.expect(m.refund("750"), hook.Deny))
	e := m.refund("750")
	by := func(route string, want hook.Verdict) {
		t.Helper()
		m.client.Route = route
		e.Client = m.client
		m.expect(e, want)
	}
	by("user", hook.Pass)
	by("user", hook.Deny)
	by("project", hook.Pass)
	by("project", hook.Deny)
	by("", hook.Deny)
	m.now = m.now.Add(time.Minute)
	by("managed", hook.Deny)
}

func TestTheAgentMayDeleteWhatItCreated(t *testing.T) {
	m := newMachine(t, "")
	m.wrote("scratch.txt", "x")
	m.expect(m.shell("rm scratch.txt"), hook.Pass)

	m.expect(m.write("declined.txt", "x"), hook.Pass) // never ran; a person made the file later
	scene.Write(t, m.Project, map[string]string{"declined.txt": "work"})
	m.wrote("notes.txt", "was there before")
	for _, command := range []string{"rm declined.txt", "rm notes.txt"} {
		if a := m.send(m.shell(command)); !a.Verdict.Stops() {
			t.Errorf("%s: %+v", command, a)
		}
	}
}

func TestOnlyWhatTheAgentWroteItselfIsItsToDelete(t *testing.T) {
	for _, tt := range []struct {
		command, leaves string
		fails           bool
		want            hook.Verdict
	}{
		{"echo x > a.txt; false", "a.txt", true, hook.Pass},
		{"mv own.txt a.txt", "a.txt", false, hook.Pass},
		{"mv notes.txt a.txt", "a.txt", false, hook.Ask},
		{"cp notes.txt a.txt && rm notes.txt", "a.txt", false, hook.Ask},
		{"mv notes.txt own.txt", "own.txt", false, hook.Ask},
		{"test -f nothing && touch a.txt; true", "", false, hook.Ask},
	} {
		t.Run(tt.command, func(t *testing.T) {
			m := newMachine(t, "")
			m.wrote("own.txt", "x")
			e := m.shell(tt.command)
			m.expect(e, hook.Pass)
			if tt.leaves != "" {
				scene.Write(t, m.Project, map[string]string{tt.leaves: "x"})
			}
			if e = succeeded(e, `{}`); tt.fails {
				e.Name = hook.PostToolUseFailure
			}
			m.send(e)
			name := cmp.Or(tt.leaves, "a.txt") // which a person may have made since
			scene.Write(t, m.Project, map[string]string{name: "x"})
			m.expect(m.shell("rm "+name), tt.want)
		})
	}
}

func TestAPathIsNoLongerTheAgentsOnceItHasDeletedIt(t *testing.T) {
	m := newMachine(t, "")
	m.wrote("a.txt", "x")
	e := m.shell("rm a.txt")
	m.expect(e, hook.Pass)
	if err := os.Remove(filepath.Join(m.Project, "a.txt")); err != nil {
		t.Fatal(err)
	}
	m.send(succeeded(e, `{}`))
	scene.Write(t, m.Project, map[string]string{"a.txt": "a person's"})
	m.expect(m.shell("rm a.txt"), hook.Ask)
}

func TestSecretsStayOutOfResultsFilesAndTheTrail(t *testing.T) {
	m := newMachine(t, "")
	const value = "made-up-key-4Rt9" // in the scene's .env
	a := m.send(succeeded(m.shell("grep -r KEY ."),
		`{"stdout":".env:API_KEY=`+value+`","stderr":"","interrupted":false}`))
	var redacted string
	if _, rest, ok := strings.Cut(string(a.UpdatedOutput), `{"stdout":".env:`); ok {
		redacted, _ = strings.CutSuffix(rest, `","stderr":"","interrupted":false}`)
	}
	if redacted == "" || strings.Contains(redacted+m.trail(), value) {
		t.Errorf("the model gets %s and the trail %s", a.UpdatedOutput, m.trail())
	}
	m.expect(m.write("config.txt", redacted), hook.Deny, "placeholder")
	if a := m.send(succeeded(m.shell("ls"), `{"stdout":"token := next()"}`)); a.UpdatedOutput != nil {
		t.Errorf("plain code became %s", a.UpdatedOutput)
	}
}

func TestOnlyPreToolUseCanAskOrRewrite(t *testing.T) {
	as := func(name hook.Name, e hook.Event) hook.Event {
		e.Name = name
		return e
	}
	m := newMachine(t, limit+"over = \"clamp\"")
	m.expect(as(hook.PermissionRequest, m.refund("750")), hook.Deny, "amount = 500")
	m.expect(as(hook.PermissionRequest, m.shell("npm publish")), hook.Pass) // the person is being asked already
	m.expect(as(hook.PreSkillShellCommand, m.shell("npm publish")), hook.Deny, "pawl approve")
	m.contains(Open(m.Layout).Fail(t.Context(), &hook.Event{}, errors.New("no name")).Reason, "Denied", "no name")
}

func TestAnApprovalIsNotUsedUpOnACallThatCannotBePaidFor(t *testing.T) {
	m := newMachine(t, limit+"over = \"ask\"\n"+budget)
	m.client.Unattended = true
	m.approve(m.expect(m.refund("750"), hook.Deny))
	other := m.refund("500")
	m.expect(other, hook.Pass)
	m.expect(m.refund("750"), hook.Deny, "500 remains")
	other.Name, other.NoEffect = hook.PostToolUseFailure, true
	m.send(other)
	m.expect(m.refund("750"), hook.Pass)
}

func TestAFailedCommandStaysSpent(t *testing.T) {
	m := newMachine(t, `budget = [{ id = "once", runs = "./pay", window = "1h", max = 1 }]`)
	e := m.shell("./pay")
	m.expect(e, hook.Pass)
	e.Name, e.Error = hook.PostToolUseFailure, "no such order"
	m.send(e)
	m.expect(m.shell("./pay"), hook.Deny)
}

func TestACommandWithoutAStatusMeetsNoRequirement(t *testing.T) {
	m := newMachine(t, `rule = [{ id = "tested", verdict = "deny", runs = "./deploy", requires = { runs = "go test" `+
		`} }]`)
	after := func(test hook.Event, want hook.Verdict) {
		t.Helper()
		m.send(test)
		m.send(succeeded(test, `{}`))
		m.expect(m.shell("./deploy"), want)
	}
	after(m.shell("go test"), hook.Pass)
	after(m.call("Monitor", `{"command":"go test"}`), hook.Deny)
	m.client.NoStatus = true
	after(m.shell("go test"), hook.Deny)
}
