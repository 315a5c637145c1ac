package guard

import (
	"context"
	"errors"
	"slices"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/secret"
)

// maxRecordedEffects keeps the record of a long script short.
const maxRecordedEffects = 20

// Commit carries out a plan: it takes the call through its approval and its
// budgets, records the decision, and readies the session for a call that may run.
// Any of these steps can make the verdict stricter.
func (g *Guard) Commit(ctx context.Context, p Plan) Outcome {
	x := p.x
	if x.event.Name == hook.PermissionRequest {
		// This is a second look at a call that PreToolUse has paid for, so it only ever denies.
		if x.Decision.Verdict == hook.Deny {
			x.conclude(ctx)
		}
		return x.Outcome
	}

	x.saveForUndo(ctx)
	if err := x.admit(ctx); err != nil {
		x.fault(err)
	}
	x.spendGrants(ctx)
	x.grantFence()
	x.conclude(ctx)
	if x.Verdict == hook.Deny {
		x.unreserve(ctx)
		x.cancelUndo(x.undoID())
		x.lifecycle().Notify(ctx, policy.OnDeny, x.Reason)
		return x.Outcome
	}
	if x.Verdict == hook.Ask {
		x.lifecycle().Notify(ctx, policy.OnAsk, x.Reason)
	}
	x.session.NotePolicyFolders(x.event.ToolUseID, x.nested)
	x.created.Expect(x.event.ToolUseID, x.Decision.Effects)
	return x.Outcome
}

// conclude records the decision and only then makes it the answer. Money does
// not move off the record.
func (x *exchange) conclude(ctx context.Context) {
	d := &x.Decision
	recorded := x.Audit == nil || x.record(ctx, x.decisionRecord())
	switch {
	case recorded || d.Verdict == hook.Deny:
	case d.MustRecord:
		x.fault(errors.New("it is under a limit or a budget, and the audit trail cannot be written"))
	case x.MustRecord:
		x.fault(errors.New("the audit trail cannot be written"))
	}
	redactor := x.Redactor
	if d.Verdict == hook.Allow {
		// Only the person is told why a call was approved. The record's redactor will do
		// for that, and spares the call a search of the project for new secret files.
		redactor = redactor.Strict()
	}
	x.answer(redactor)
}

// answer puts the decision into words for the model and the person.
func (x *exchange) answer(redactor secret.Redactor) {
	d := &x.Decision
	x.Verdict, x.Reason = d.Verdict, redactor.Text(d.Reason())
	if d.Verdict != hook.Deny && d.Rewritten.Kind() != jsonvalue.Missing {
		x.UpdatedInput, x.Context = d.Rewritten.Append(nil), x.Redactor.Text(d.Changes())
	}
	if !d.Verdict.Stops() {
		return
	}
	x.wordForCustomer()
	x.wordForPerson()
	if d.Findings[0].Section == "limit" {
		x.warnUntrusted()
	}
}

func (x *exchange) decisionRecord() *audit.Record {
	d := &x.Decision
	r := &audit.Record{
		Kind: audit.Decision, Tool: x.deciding.Tool, Input: x.deciding.Input, Rewritten: d.Rewritten,
		Verdict: d.Verdict, Rules: d.Rules(), Reason: d.Reason(), Money: x.moneyRecord(), Request: x.requestRecord(),
	}
	r.Remarks, r.Lift = Remarks(d), x.lift()
	if r.Reason == "" && len(d.Findings) > 0 {
		r.Reason = d.Findings[0].Message
	}
	// The input alone says enough of a call with one reading that no rule matched.
	if len(d.Findings) > 0 || len(x.readings) > 1 {
		r.Effects = Phrases(d.Effects)
		r.Effects = r.Effects[:min(len(r.Effects), maxRecordedEffects)]
	}
	return r
}

// Phrases says what each effect would do, leaving out those that do nothing.
func Phrases(effects []effect.Effect) []string {
	var phrases []string
	for i := range effects {
		if !effects[i].Inert {
			phrases = append(phrases, effects[i].String())
		}
	}
	return slices.Compact(phrases)
}
