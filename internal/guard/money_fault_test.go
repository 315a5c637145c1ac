package guard

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/policy"
)

// A spy is a ledger that notes which methods are called, and fails one of them.
type spy struct {
	ledger.Store
	called []string
	broken string
}

func (s *till) spy(broken string) *spy {
	spied := &spy{Store: s.guard.Ledger, broken: broken}
	s.guard.Ledger = spied
	return spied
}

func (s *spy) enter(method string) error {
	s.called = append(s.called, method)
	if method == s.broken {
		return errors.New("the ledger is away")
	}
	return nil
}

func (s *spy) charge(method string, next func() (money.Receipt, error)) (money.Receipt, error) {
	if err := s.enter(method); err != nil {
		return money.Receipt{}, err
	}
	return next()
}

func (s *spy) Reserve(
	ctx context.Context, now time.Time, c ledger.Call, charges []money.Charge,
) (money.Receipt, error) {
	return s.charge("Reserve", func() (money.Receipt, error) { return s.Store.Reserve(ctx, now, c, charges) })
}

func (s *spy) Check(ctx context.Context, now time.Time, c ledger.Call, charges []money.Charge) (money.Receipt, error) {
	return s.charge("Check", func() (money.Receipt, error) { return s.Store.Check(ctx, now, c, charges) })
}

func (s *spy) Settle(ctx context.Context, now time.Time, c ledger.Call, charges []money.Charge) (money.Receipt, error) {
	return s.charge("Settle", func() (money.Receipt, error) { return s.Store.Settle(ctx, now, c, charges) })
}

func (s *spy) Release(ctx context.Context, now time.Time, c ledger.Call) (money.Receipt, error) {
	return s.charge("Release", func() (money.Receipt, error) { return s.Store.Release(ctx, now, c) })
}

func (s *spy) Ask(ctx context.Context, now time.Time, r ledger.Request) (ledger.Approval, error) {
	if err := s.enter("Ask"); err != nil {
		return ledger.Approval{}, err
	}
	return s.Store.Ask(ctx, now, r)
}

func (s *spy) UpdateNotes(
	ctx context.Context, now time.Time, session string, names []string, change func(map[string]string),
) error {
	if err := s.enter("UpdateNotes"); err != nil {
		return err
	}
	return s.Store.UpdateNotes(ctx, now, session, names, change)
}

func TestAFailureOfTheLedgerAtAnyStepDeniesAndSpendsNothing(t *testing.T) {
	const taints = "[[rule]]\nid = \"t\"\nverdict = \"deny\"\ntool = \"export\"\nafter = { tool = \"refund\" }\n"
	steps := []string{"Check", "Ask", "Reserve", "UpdateNotes"}
	for i, broken := range steps {
		s := newTill(t, limit+"over = \"ask\"\n"+budget+taints)
		s.client.Unattended = true
		s.answer(s.expect(s.refund(750), hook.Ask), time.Hour, "")
		spied := s.spy(broken)
		s.expect(s.refund(750), hook.Deny, "the ledger is away")
		if got := slices.DeleteFunc(spied.called, func(m string) bool { return m == "Release" }); !slices.Equal(got,
			steps[:i+1]) {
			t.Errorf("with %s broken, it went through %v", broken, got)
		}
		if totals, _ := spied.Totals(t.Context(), s.now); len(totals) > 0 {
			t.Errorf("with %s broken, it spent %+v", broken, totals)
		}
	}
}

func TestWhatEachEndOfACallAsksOfTheLedger(t *testing.T) {
	paid := func(e hook.Event) hook.Event { return succeeded(e, `"paid"`) }
	declined := func(e hook.Event) hook.Event { return reported(e, "Permission to use it was denied") }
	for name, tt := range map[string]struct {
		proxy  bool
		layer  policy.Layer
		tool   string
		end    func(hook.Event) hook.Event
		called string
	}{
		"a result":               {false, policy.User, "refund", paid, "Reserve Settle"},
		"a proxy's":              {true, policy.User, "refund", paid, "Reserve"},
		"a proxy's, for a team":  {true, policy.Team, "refund", paid, "Reserve Settle"},
		"a refusal":              {false, policy.User, "refund", declined, "Reserve Release"},
		"another tool's result":  {false, policy.User, "look", paid, ""},
		"another tool's refusal": {false, policy.User, "look", declined, ""},
	} {
		for _, broken := range []bool{false, true} {
			s := newTill(t, budget)
			s.guard.Policy.Budgets[0].Layer, s.client.Proxy = tt.layer, tt.proxy
			spied, e := s.spy(""), s.call(tt.tool, `{"customer":1,"amount":900}`)
			s.expect(e, hook.Pass)
			_, second, ends := strings.Cut(tt.called, " ")
			if broken {
				spied.broken = second
			}
			d := s.send(tt.end(e))
			if got := strings.Join(spied.called, " "); got != tt.called ||
				strings.Contains(d.Warning, "could not") != (broken && ends) {
				t.Errorf("%s: the ledger got %q, want %q; the warning is %q", name, got, tt.called, d.Warning)
			}
		}
	}
}

func TestADeniedCallNeverReachesTheLedger(t *testing.T) {
	s := newTill(t, limit+budget)
	spied, e := s.spy(""), s.refund(750)
	s.expect(e, hook.Deny)
	if s.guard.Check(t.Context(), &e); len(spied.called) > 0 {
		t.Errorf("the ledger got %v", spied.called)
	}
}

func TestOnlyAUsedApprovalServesTheOtherRoutesOfItsCall(t *testing.T) {
	for name, tt := range map[string]struct {
		approved bool
		id       string
		routes   [2]string
		want     hook.Verdict
	}{
		"another route":      {true, "1", [2]string{"user", "project"}, hook.Pass},
		"still pending":      {false, "1", [2]string{"user", "project"}, hook.Ask},
		"no id":              {true, "", [2]string{"user", "project"}, hook.Ask},
		"no route":           {true, "1", [2]string{"user", ""}, hook.Ask},
		"none for the first": {true, "1", [2]string{"", "user"}, hook.Ask},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTill(t, limit+"over = \"ask\"\n")
			s.client.Unattended = true
			e := s.call("refund", `{"amount":750}`)
			if held := s.expect(e, hook.Ask); tt.approved {
				s.answer(held, time.Hour, "")
			}
			e.ToolUseID, s.client.Route = tt.id, tt.routes[0]
			s.send(e)
			s.client.Route = tt.routes[1]
			s.expect(e, tt.want)
		})
	}
}

func TestAPersonIsShownTheInputThatWouldRun(t *testing.T) {
	s := newTill(t, limit+"over = \"clamp\"\n[[rule]]\nid = \"all\"\nverdict = \"ask\"\ntool = \"refund\"\n")
	s.client.Unattended = true
	s.guard.Policy.Sources[0].Layer = policy.Team
	d := s.expect(s.refund(750), hook.Ask, "team's dashboard")
	a, err := s.guard.Ledger.Approval(t.Context(), s.now, d.Approval.ID)
	if err != nil || a.Input != `{"customer":"C1","amount":500}` || a.Fields != "" {
		t.Errorf("got %+v, %v", a, err)
	}
	if a.Input = "{cut short"; ApprovalData(a).Input != nil {
		t.Error("what is not JSON was passed on as JSON")
	}
}

// overtaken is a ledger in which another call is charged between a check and its reservation.
type overtaken struct {
	ledger.Store
	other func()
}

func (o *overtaken) Reserve(ctx context.Context, now time.Time, c ledger.Call, charges []money.Charge) (money.Receipt,
	error) {
	if other := o.other; other != nil {
		o.other = nil
		other()
	}
	return o.Store.Reserve(ctx, now, c, charges)
}

func TestABudgetThatFillsUpAfterAnApprovalAsksForItself(t *testing.T) {
	s := newTill(t, limit+"over = \"ask\"\n"+budget+"over = \"ask\"\n")
	s.client.Unattended = true
	s.answer(s.expect(s.refund(750), hook.Ask), time.Hour, "")
	s.guard.Ledger = &overtaken{s.guard.Ledger, func() { s.expect(s.refund(500), hook.Pass) }}
	s.expect(s.refund(750), hook.Ask, "rule daily", `500 remains for "C1"`)
}

// A stuck ledger fails once the caller has given up.
type stuck struct{ ledger.Store }

func (stuck) Approval(ctx context.Context, _ time.Time, _ string) (ledger.Approval, error) {
	<-ctx.Done()
	return ledger.Approval{}, errors.New("locked")
}

func TestWaitEndsWithItsCause(t *testing.T) {
	if _, err := Wait(t.Context(), ledger.NewMemory(), time.Now, "NONE-SUCH"); !errors.Is(err, ledger.ErrNoRequest) {
		t.Errorf("an unknown code gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Wait(ctx, stuck{}, time.Now, "K7QM-2XWD"); !errors.Is(err, context.Canceled) {
		t.Errorf("giving up gave %v", err)
	}
}
