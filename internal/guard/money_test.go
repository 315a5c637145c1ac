package guard

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"example.com/pawl/decision"
	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/budget/export"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/policy"
)

const (
	onceOnly = "[[duplicate]]\nid = \"once\"\ntool = \"refund\"\nwindow = \"1h\"\n"
	releases = "release = 'error startsWith \"no such order\"'\n"
)

// A till is a guard with its ledger in memory, and a trail.
type till struct {
	*testing.T
	guard  *Guard
	trail  *audit.Log
	client hook.Client
	now    time.Time
	calls  int
}

func newTill(t *testing.T, text string) *till {
	t.Helper()
	p, err := policy.Compile([]policy.Source{{Layer: policy.User, Path: "pawl.toml", Text: []byte(text)}},
		policy.TrustAll)
	if err != nil {
		t.Fatal(err)
	}
	s := &till{T: t, now: time.Now().Truncate(time.Minute), trail: audit.Open(t.TempDir(), audit.Options{})}
	s.guard = New(Config{Policy: p, Audit: s.trail, Now: func() time.Time { return s.now }})
	t.Cleanup(s.reconcile)
	return s
}

func (s *till) call(tool, input string) hook.Event {
	s.calls++
	return hook.Event{
		Name: hook.PreToolUse, SessionID: "s", ToolName: tool, ToolInput: []byte(input),
		ToolUseID: fmt.Sprint("call-", s.calls),
	}
}

func (s *till) refund(amount int) hook.Event {
	return s.call("mcp__billing__refund", fmt.Sprintf(`{"customer":"C1","amount":%d}`, amount))
}

func (s *till) send(e hook.Event) decision.Decision {
	if e.Client == (hook.Client{}) {
		e.Client = s.client
	}
	return s.guard.Data(s.guard.Judge(s.Context(), &e))
}

func (s *till) expect(e hook.Event, want hook.Verdict, words ...string) decision.Decision {
	s.Helper()
	d := s.send(e)
	if d.Verdict != want || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(d.Reason, w) }) {
		s.Fatalf("%s: got %v (%s), want %v with %q", e.ToolInput, d.Verdict, d.Reason, want, words)
	}
	return d
}

func (s *till) answer(held decision.Decision, life time.Duration, note string) {
	s.Helper()
	a, err := s.guard.Ledger.Approval(s.Context(), s.now, held.Approval.ID)
	if err == nil {
		_, err = s.guard.Ledger.Answer(s.Context(), s.now,
			ledger.Answer{Code: a.Code, Digest: a.Digest, By: "mia", For: life, Note: note})
	}
	if err != nil {
		s.Fatal(err)
	}
}

func (s *till) rows() (rows []*export.Row) {
	for row, err := range export.Rows(context.Background(), s.trail, export.Options{}) {
		if err != nil {
			s.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// outcomes checks the export: each row's outcome, amount and approver.
func (s *till) outcomes(want ...string) {
	s.Helper()
	var got []string
	for _, row := range s.rows() {
		got = append(got, strings.TrimSpace(fmt.Sprint(row.Outcome, " ", row.Amount, " ", row.Approver)))
	}
	if !slices.Equal(got, want) {
		s.Errorf("the export has %q, want %q", got, want)
	}
}

// reconcile ends every test: the export's rows must add up to the ledger's totals.
func (s *till) reconcile() {
	totals, err := s.guard.Ledger.Totals(context.Background(), s.now)
	if err != nil {
		s.Fatal(err)
	}
	left := map[money.Account]decimal.Decimal{}
	for _, t := range slices.DeleteFunc(totals, money.Total.IsDuplicate) {
		left[t.Folded()] = t.Spent
	}
	for _, row := range s.rows() {
		for _, spent := range row.Spent {
			left[spent.Folded()] = left[spent.Folded()].Sub(spent.Amount)
		}
	}
	for account, n := range left {
		if !n.IsZero() {
			s.Errorf("%v holds %s more than the export's rows", account, n)
		}
	}
}

func failedWith(e hook.Event, text string) hook.Event {
	e.Name, e.Error = hook.PostToolUseFailure, text
	return e
}

func reported(e hook.Event, response string) hook.Event {
	call := hook.ToolCall{ToolName: e.ToolName, ToolInput: e.ToolInput, ToolUseID: e.ToolUseID,
		ToolResponse: []byte(quote(response))}
	return hook.Event{Name: hook.PostToolBatch, SessionID: e.SessionID, ToolCalls: []hook.ToolCall{call}}
}

func TestNoErrorTextGivesMoneyBack(t *testing.T) {
	for _, text := range append([]string{
		"[Errno 2] No such file or directory", "no such order", "declined", "invalid amount", "rejected", "HTTP 404",
		"",
		`{"no_effect":true}`, "MCP error -32602: Invalid params",
	}, refusals...) {
		s := newTill(t, budget+onceOnly)
		e := s.refund(900)
		s.expect(e, hook.Pass)
		s.send(failedWith(e, text))
		s.send(reported(e, text))
		s.expect(s.refund(900), hook.Deny, "100 remains", "already made")
		s.outcomes("failed 900", "denied 900")
	}
}

func TestACallThatHadNoEffectIsGivenBack(t *testing.T) {
	s := newTill(t, budget+onceOnly)
	e := s.refund(900)
	s.expect(e, hook.Pass)
	e.NoEffect = true
	if d := s.send(failedWith(e, "anything")); len(d.Budgets) != 1 || d.Budgets[0].Amount != "-900" ||
		d.Budgets[0].Remaining != "1000" {
		t.Errorf("got %+v", d.Budgets)
	}
	e = s.refund(900)
	s.expect(e, hook.Pass)
	s.send(reported(e, "The user doesn't want to proceed with this tool use."))
	e = s.refund(900)
	s.expect(e, hook.Pass)
	e.NoEffect = true // which means nothing beside a result
	s.send(succeeded(e, `"paid"`))
	s.expect(s.refund(101), hook.Deny)
	s.outcomes("not run 900", "not run 900", "succeeded 900", "denied 101")
}

func TestRelease(t *testing.T) {
	const calls = "[[budget]]\nid = \"calls\"\ntool = \"refund\"\nwindow = \"1h\"\nmax = 1\n"
	fails := func(text string) func(hook.Event) hook.Event {
		return func(e hook.Event) hook.Event { return failedWith(e, text) }
	}
	returns := func(response string) func(hook.Event) hook.Event {
		return func(e hook.Event) hook.Event { return succeeded(e, response) }
	}
	cutOff := func(e hook.Event) hook.Event {
		e.IsInterrupt = true
		return failedWith(e, "no such order")
	}
	for name, tt := range map[string]struct {
		policy string
		end    func(hook.Event) hook.Event
		stops  string // the rules that refuse the retry
	}{
		"it matches":           {budget + releases + onceOnly, fails("no such order: A1"), ""},
		"it does not":          {budget + releases + onceOnly, fails("paid, but no such order"), "daily once"},
		"the call was cut off": {budget + releases, cutOff, "daily"},
		"an error in a result": {budget + releases,
			returns(`{"isError":true,"content":[{"type":"text","text":"no such order"}]}`), ""},
		"JSON in such an error": {budget + `release = 'error contains "E42"'`,
			returns(`{"isError":true,"structuredContent":{"code":"E42"}}`), ""},
		"a success":              {budget + "release = 'true'\n", returns(`"no such order"`), "daily"},
		"it cannot be evaluated": {budget + "release = 'input.absent == 1 or true'\n", fails("x"), "daily"},
		"it reads input and tool": {budget + `release = 'input.amount == 900 and tool endsWith "refund"'`, fails("x"),
			""},
		"another budget has none": {budget + releases + calls, fails("no such order"), "calls"},
		"a duplicate's own":       {budget + onceOnly + releases, fails("no such order"), "daily"},
		"a duplicate's own is not": {budget + releases + onceOnly + "release = 'false'\n", fails("no such order"),
			"once"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTill(t, tt.policy)
			e := s.refund(900)
			s.expect(e, hook.Pass)
			s.send(tt.end(e))
			var stops []string
			for _, r := range s.send(s.refund(900)).Rules {
				stops = append(stops, r.ID)
			}
			if got := strings.Join(stops, " "); got != tt.stops {
				t.Errorf("the retry is stopped by %q, want %q", got, tt.stops)
			}
			if first := s.rows()[0]; tt.stops == "" && first.Outcome != export.Released {
				t.Errorf("the export says %s", first.Outcome)
			}
		})
	}
}

func TestAProjectCannotReleaseTheUsersDuplicate(t *testing.T) {
	m := newMachine(t, onceOnly)
	scene.Write(t, m.Project, map[string]string{"pawl.toml": budget + releases})
	e := m.refund("900")
	m.expect(e, hook.Pass)
	m.send(failedWith(e, "no such order"))
	m.expect(m.refund("900"), hook.Deny, "already made")
	m.expect(m.refund("901"), hook.Pass)
}

func TestAKeyHasOneTotalHoweverItIsSpelled(t *testing.T) {
	s := newTill(t, budget+onceOnly)
	pay := func(key string, amount int) hook.Event {
		return s.call("refund", fmt.Sprintf(`{"customer":%s,"amount":%d}`, key, amount))
	}
	s.expect(pay(`"usd"`, 900), hook.Pass)
	for _, key := range []string{`"USD"`, `" Usd "`, `"usd\n"`, `"\ufeffusd"`} {
		s.expect(pay(key, 900), hook.Deny, "100 remains", "already made")
	}
	s.expect(pay(`"\u200b"`, 1), hook.Deny, "not blank")
	s.expect(pay(`"USD"`, 100), hook.Pass)
}

func TestAReusedIDBuysNoSecondCall(t *testing.T) {
	for _, route := range []string{"", "user"} {
		s := newTill(t, budget)
		s.client.Route = route
		e := s.refund(900)
		s.expect(e, hook.Pass)
		for range 3 {
			s.expect(e, hook.Deny, "100 remains")
		}
		s.send(succeeded(e, `"paid"`))
		s.outcomes("succeeded 900", "denied 900", "denied 900", "denied 900")
	}
}

func TestTwoRegistrationsChargeOnce(t *testing.T) {
	s := newTill(t, budget+onceOnly)
	e := s.refund(900)
	for _, event := range []hook.Event{e, succeeded(e, `"paid"`)} {
		for _, s.client.Route = range []string{"user", "project"} {
			s.expect(event, hook.Pass)
		}
	}
	s.outcomes("succeeded 900")
}

// proxied returns a call as a proxy sees it, which has its own session, id and name for the server.
func (s *till) proxied(e hook.Event, upstream string) hook.Event {
	p := s.call("mcp__billing-server__refund", string(e.ToolInput))
	p.SessionID, p.Client = "proxy", hook.Client{Proxy: true, Unattended: true, UpstreamID: upstream}
	return p
}

func TestHookAndProxyChargeOnce(t *testing.T) {
	const perSession = "[[budget]]\nid = \"calls\"\ntool = \"refund\"\nwindow = \"session\"\nmax = 1\n"
	for _, told := range []bool{false, true} {
		s := newTill(t, budget+releases+perSession+releases+onceOnly)
		s.client.Route = "user"
		both := func(end func(hook.Event) hook.Event) {
			t.Helper()
			e := s.refund(900)
			s.expect(e, hook.Pass)
			p := s.proxied(e, map[bool]string{true: e.ToolUseID}[told])
			s.expect(p, hook.Pass)
			s.send(end(p))
			s.send(end(e))
		}
		both(func(e hook.Event) hook.Event { return failedWith(e, "no such order") })
		both(func(e hook.Event) hook.Event { return succeeded(e, `"paid"`) })
		s.expect(s.proxied(s.refund(900), ""), hook.Deny, "100 remains")
		s.outcomes("released 900", "succeeded 900", "denied 900")
	}
}

func TestAProxyTakesOverOnlyTheCallThatTheHookLetThrough(t *testing.T) {
	s := newTill(t, limit+"over = \"clamp\"\n"+budget)
	s.client.Route = "user"
	s.expect(s.refund(750), hook.Pass) // and runs with 500
	other := s.proxied(s.refund(500), "")
	other.ToolName = "mcp__billing__other__refund_not"
	s.expect(other, hook.Pass)
	for _, want := range []string{"500", "0"} {
		if d := s.expect(s.proxied(s.refund(500), ""), hook.Pass); d.Budgets[0].Remaining != want {
			t.Errorf("%s remains, want %s", d.Budgets[0].Remaining, want)
		}
	}
}

func TestTotalsOfTheFirstFormatCarryOver(t *testing.T) {
	// The first release wrote this ledger: 400 under "USD", which was settled, 300 under "usd"
	// and 200 under "Usd", which were not, an order's total and a request for approval.
	text, textErr := os.ReadFile("testdata/ledger-1.toml")
	packed, packedErr := os.ReadFile("testdata/ledger-1.db.gz")
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err = errors.Join(err, textErr, packedErr); err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unpacker)
	m := newMachine(t, string(text)+`
[[limit]]
id = "known"
tool = "credit"
field = "amount"
max = "facts.order[input.order].total"

[[limit]]
id = "fresh"
tool = "fresh_credit"
field = "amount"
max = "facts.order[input.order].total"
fresh = "24h"`)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(m.Ledger()), 0o700),
		os.WriteFile(m.Ledger(), data, 0o600)); err != nil {
		t.Fatal(err)
	}
	m.now, m.client = time.Date(2027, 1, 2, 18, 0, 0, 0, time.UTC), hook.Client{Route: "user", Unattended: true}

	m.expect(m.call("refund", `{"order":"B1","currency":"uSD","amount":101}`), hook.Deny, "100 remains")
	m.expect(m.call("refund", `{"order":"A1","currency":"eur","amount":400}`), hook.Deny, "already made")
	declined := m.call("refund", `{"order":"A3","currency":"Usd","amount":200}`)
	declined.ToolUseID, declined.NoEffect = "old-3", true
	m.send(failedWith(declined, ""))
	paid := m.call("refund", `{"order":"A2","currency":"usd","amount":300}`)
	paid.ToolUseID = "old-2"
	m.send(succeeded(paid, `"ok"`))
	m.expect(m.call("refund", `{"order":"B1","currency":"USD","amount":301}`), hook.Deny, "300 remains")

	m.expect(m.call("credit", `{"order":"A1","amount":120}`), hook.Pass)
	m.expect(m.call("fresh_credit", `{"order":"A1","amount":120}`), hook.Deny, "older than 24h")
	closing := m.call("close_account", `{"id":7}`)
	closing.Cwd = "/shop"
	m.approve(m.expect(closing, hook.Deny, "6K26-C4H5"))
	m.expect(closing, hook.Pass)
}

const withinTotal = `
fact = [{ id = "order", tool = "get_order", key = "order_id" }]

[[budget]]
id = "within-total"
tool = "refund"
sum = "amount"
per = "order_id"
window = "all"
max = "facts.order[input.order_id].total"
`

func TestRefundsNeverPassAnOrdersTotal(t *testing.T) {
	s := newTill(t, withinTotal+"fresh = \"5m\"\n")
	in := func(session string, e hook.Event) hook.Event {
		e.SessionID = session
		return e
	}
	look := succeeded(s.call("get_order", `{"order_id":"A1"}`), `{"total":120}`)
	refund := func(amount string) hook.Event { return s.call("refund", `{"order_id":"A1","amount":`+amount+`}`) }

	s.expect(refund("1"), hook.Deny, "look it up with get_order first")
	s.send(look)
	first := refund("120")
	s.expect(first, hook.Pass)
	s.expect(refund("119"), hook.Deny, "at most 120 per order_id in all", "0 remains", "Waiting will not make room")

	s.now = s.now.Add(400 * 24 * time.Hour)
	s.expect(in("later", refund("1")), hook.Deny, "look it up")
	s.send(in("later", look))
	s.expect(in("later", refund("0.01")), hook.Deny, "0 remains")

	// A call that was never reserved is charged, although its maximum is unknown.
	s.send(in("unseen", succeeded(refund("5"), `"paid"`)))
	s.expect(in("later", refund("1")), hook.Deny)
	if totals, _ := s.guard.Ledger.Totals(t.Context(), s.now); fmt.Sprint(totals[0].Spent, totals[0].Max) != "125 120" {
		t.Errorf("got %+v", totals)
	}
}

func TestABudgetThatAsks(t *testing.T) {
	s := newTill(t, budget+"over = \"ask\"\n")
	s.expect(s.refund(900), hook.Pass)
	declined := s.refund(300)
	s.expect(declined, hook.Ask, "100 remains")
	s.send(reported(declined, "The user doesn't want to proceed."))
	accepted := s.refund(200)
	s.expect(accepted, hook.Ask, "100 remains")
	s.send(succeeded(accepted, `"paid"`))

	s.client.Unattended = true
	held := s.expect(s.refund(50), hook.Ask, "0 remains")
	if len(held.Budgets) != 1 || held.Budgets[0].Spent != "1100" || held.Rules[0].Action != "ask" {
		t.Errorf("a call that waits has %+v and %+v", held.Budgets, held.Rules)
	}
	s.answer(held, time.Hour, "")
	s.expect(s.refund(51), hook.Ask)
	if d := s.expect(s.refund(50), hook.Pass); d.Budgets[0].Spent != "1150" || d.Rules[0].Action != "approved" {
		t.Errorf("the approved call has %+v and %+v", d.Budgets, d.Rules)
	}
	s.expect(s.refund(50), hook.Ask)
	s.outcomes("no result 900", "not run 300", "succeeded 200 the agent's user", "held 50", "held 51",
		"no result 50 mia", "held 50")
}

func TestAnApprovalRaisesOnlyWhatThePersonWasAskedAbout(t *testing.T) {
	const hard = "[[budget]]\nid = \"hard\"\ntool = \"refund\"\nsum = \"amount\"\nwindow = \"24h\"\nmax = 2000\n"
	s := newTill(t, limit+"over = \"ask\"\n"+budget+"over = \"ask\"\n"+hard)
	s.client.Unattended = true
	s.answer(s.expect(s.refund(750), hook.Ask), time.Hour, "")
	s.expect(s.refund(500), hook.Pass)
	held := s.expect(s.refund(750), hook.Ask, "500 remains")
	if got := fmt.Sprint(held.Approval.Rules); got != "[cap daily]" {
		t.Errorf("the second request is about %s", got)
	}
	s.answer(held, time.Hour, "")
	s.expect(s.refund(750), hook.Pass)
	if d := s.expect(s.refund(751), hook.Deny, "rule hard"); d.Approval != nil {
		t.Errorf("a call that cannot be paid for made the request %+v", d.Approval)
	}
}

func TestARejectionReachesTheCaller(t *testing.T) {
	for _, customers := range []bool{false, true} {
		s := newTill(t, limit+"over = \"ask\"\n")
		s.guard.ForCustomers, s.client.Unattended = customers, true
		held := s.expect(s.refund(750), hook.Ask)
		if strings.Contains(held.Reason, "pawl approve") == customers ||
			!strings.Contains(held.Reason, held.Approval.ID) ||
			strings.Contains(held.Warning, "pawl approve "+held.Approval.ID+"`") != customers {
			t.Errorf("for customers = %v: the model reads %q, and the operator %q", customers, held.Reason,
				held.Warning)
		}
		s.answer(held, 0, "Not returned")
		d := s.expect(s.refund(750), hook.Deny, "rejected", `"Not returned"`)
		a := d.Approval
		if a.ID != held.Approval.ID || a.State != decision.Rejected || a.By != "mia" || a.Note != "Not returned" {
			t.Errorf("got %+v", a)
		}
		if strings.Contains(d.Reason, "mia") == customers || d.Rules[0].Action != "deny" {
			t.Errorf("for customers = %v: %q, %+v", customers, d.Reason, d.Rules)
		}
		s.outcomes("held 750", "rejected 750 mia")
	}
}

func TestAnApprovalCoversTheFieldsThatItsRulesName(t *testing.T) {
	const covering = limit + "over = \"ask\"\ncovers = [\"order\"]\nwebhook_fields = [\"order\", \"absent\"]\n"
	const whole = "[[rule]]\nid = \"vip\"\nverdict = \"ask\"\ntool = \"refund\"\n"
	const approved = `{"order":"A1","amount":750,"note":"a"}`
	for _, tt := range []struct {
		policy, first, retry string
		want                 hook.Verdict
	}{
		{covering, approved, `{"note":"reworded","amount":750,"order":"A1"}`, hook.Pass},
		{covering, approved, `{"order":"A2","amount":750,"note":"a"}`, hook.Ask},
		{covering, approved, `{"order":"A1","amount":751,"note":"a"}`, hook.Ask},
		{covering, approved, `{"order":"A1","Order":"A2","amount":750}`, hook.Ask},
		{covering, `{"id":"A1","amount":750}`, `{"id":"A2","amount":750}`, hook.Ask},
		{covering + whole, approved, `{"order":"A1","amount":750,"note":"b"}`, hook.Ask},
		{covering + whole + "covers = \"note\"", approved, `{"order":"A1","amount":750,"note":"b"}`, hook.Ask},
		{covering + whole + "covers = \"note\"", approved,
			`{"order":"A1","amount":750,"note":"a","more":1}`, hook.Pass},
	} {
		s := newTill(t, tt.policy)
		s.client.Unattended = true
		held := s.expect(s.call("refund", tt.first), hook.Ask)
		a, _ := s.guard.Ledger.Approval(t.Context(), s.now, held.Approval.ID)
		if tt.first == approved && a.Fields != `{"order":"A1"}` {
			t.Errorf("webhooks would carry %s", a.Fields)
		}
		s.answer(held, time.Hour, "")
		s.expect(s.call("refund", tt.retry), tt.want)
	}
}

func TestOnlyThePersonCanNameAPayee(t *testing.T) {
	s := newTill(t, `rule = [{ id = "payee", verdict = "deny", tool = "pay", when = "not user_wrote(input.to)" }]`)
	for to, tt := range map[string]struct {
		event hook.Event
		want  hook.Verdict
	}{
		"typed":    {hook.Event{Prompt: "Pay typed"}, hook.Pass},
		"composed": {hook.Event{Prompt: "<b> composed", Source: "user"}, hook.Pass},
		"embedded": {hook.Event{Prompt: "Pay embedded", Source: "sdk"}, hook.Pass},
		"notified": {hook.Event{Prompt: " <task-notification> Pay notified"}, hook.Deny},
		"injected": {hook.Event{Prompt: "Pay injected", Source: "system"}, hook.Deny},
		"briefed":  {hook.Event{Prompt: "Pay briefed", AgentID: "a1"}, hook.Deny},
		"relayed":  {hook.Event{Prompt: "Pay relayed", AgentID: "a1", Source: "sdk"}, hook.Deny},
	} {
		tt.event.Name, tt.event.SessionID = hook.UserPromptSubmit, "s"
		s.send(tt.event)
		s.expect(s.call("pay", `{"to":"`+to+`"}`), tt.want)
	}
	elsewhere := s.call("pay", `{"to":"typed"}`)
	elsewhere.SessionID = "another"
	s.expect(elsewhere, hook.Deny)
}

func TestADecisionAsJSON(t *testing.T) {
	s := newTill(t, limit+"over = \"clamp\"\n"+strings.Replace(budget, `"24h"`, `"day"`, 1)+
		"zone = \"Europe/Berlin\"\n"+onceOnly)
	s.now = time.Date(2030, 3, 30, 23, 30, 0, 0, time.UTC) // the day has 23 hours
	s.expect(s.refund(100), hook.Pass)
	for _, step := range []struct {
		amount int
		want   string
	}{
		{750, `{"version":1,"verdict":"pass","rules":[{"id":"cap","action":"rewrite",
			"message":"It runs with amount = 500 instead of 750.","source":"pawl.toml:1"}],
			"input":{"customer":"C1","amount":500},
			"context":"Pawl rule cap changed this call. It runs with amount = 500 instead of 750.",
			"budgets":[{"id":"daily","key":"C1","amount":"500","spent":"600","max":"1000","remaining":"400",
			"window":"day","zone":"Europe/Berlin","frees_at":"2030-03-31T22:00:00Z","freed":"600"}]`},
		{401, `"budgets":[{"id":"daily","key":"C1","amount":"401","spent":"600","max":"1000","remaining":"400",
			"window":"day",
			"zone":"Europe/Berlin","frees_at":"2030-03-31T22:00:00Z","freed":"600","fits_at":"2030-03-31T22:00:00Z"}]`},
	} {
		got, err := json.Marshal(s.send(s.refund(step.amount)))
		want := strings.NewReplacer("\n", "", "\t", "").Replace(step.want)
		if err != nil || !strings.Contains(string(got), want) {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}
