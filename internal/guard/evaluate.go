package guard

import (
	"context"
	"fmt"

	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/policy"
)

// A Reading is one way to put a tool call in Claude Code's names. A call has
// several if it names many targets, or if its name can be split into a server's
// and a tool's in many ways.
type Reading struct {
	Tool  string
	Input jsonvalue.Value
}

// A Plan is a tool call that has been decided, and of which nothing has been
// spent, remembered or recorded. Hand it to [Guard.Commit] at most once.
type Plan struct {
	x *exchange
}

// Decision returns what the policy made of the call, before any budget or
// approval was consulted.
func (p Plan) Decision() *policy.Decision { return &p.x.Decision }

// Standalone reports whether the call neither depends on earlier calls nor bears
// on later ones, so that committing it would not change its verdict or theirs.
func (p Plan) Standalone() bool {
	d := p.Decision()
	return !p.x.recalled && len(d.Charges) == 0 && len(d.Notes) == 0
}

// Evaluate decides a tool call. It may read the disk and the session's notes,
// and changes nothing. A call that cannot be decided is denied.
//
// If readings are given, the event holds the first, and the call must pass under
// every one of them. It is still one call, and is charged once.
func (g *Guard) Evaluate(ctx context.Context, e *hook.Event, readings ...Reading) Plan {
	x := g.begin(e)
	if err := x.decide(ctx, readings); err != nil {
		x.fault(err)
	}
	return Plan{x}
}

func (x *exchange) decide(ctx context.Context, readings []Reading) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	if err := x.readInput(readings); err != nil {
		return err
	}
	x.decideReadings(ctx)
	if x.addPolicies(x.workplaces()) {
		x.decideReadings(ctx)
	}
	if x.Broken != nil {
		x.decideBroken()
	}
	x.applyGrants()
	x.heedAlarm()
	x.planFence()
	return context.Cause(ctx)
}

func (x *exchange) decideReadings(ctx context.Context) {
	env := x.env(ctx)
	x.deciding = x.readings[0]
	x.Decision = x.Policy.Decide(ctx, x.call(x.deciding), env)
	for _, r := range x.readings[1:] {
		d := x.Policy.Decide(ctx, x.call(r), env)
		if d.Verdict > x.Decision.Verdict {
			x.deciding = r
		}
		x.Decision.Join(d)
	}
}

// Check returns the outcome that [Guard.Judge] would give a tool call if a person
// were there to be asked. It reads the budgets too, and changes nothing.
func (g *Guard) Check(ctx context.Context, e *hook.Event) Outcome {
	x := g.Evaluate(ctx, e).x
	if err := x.checkBudgets(ctx); err != nil {
		x.fault(err)
	}
	x.answer(x.Redactor)
	return x.Outcome
}
