package guard

import (
	"context"
	"fmt"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/lifecycle"
	"example.com/pawl/internal/policy"
)

// alarmRule is the id under which an alarm, and each call that it stops, is recorded.
const alarmRule = "pawl.ran-denied"

const alarmAdvice = "Something in this agent overrules Pawl's hook; `pawl doctor` looks for it."

// noteVerdict remembers whether the call was denied, for when its result comes.
func (x *exchange) noteVerdict() { x.session.Denials().Note(x.event.ToolUseID, x.Verdict == hook.Deny) }

// checkDenied ends the turn if a result belongs to a call that was denied. Not
// every agent lets a hook do that, so the alarm also stays on until the person's
// next prompt: see [exchange.heedAlarm].
func (x *exchange) checkDenied(ctx context.Context) {
	e, denials := x.event, x.session.Denials()
	if e.NoEffect || !x.defied && !denials.Has(e.ToolUseID) {
		return
	}
	denials.RaiseAlarm()
	x.Reason = fmt.Sprintf("Pawl denied this call of %s, and it ran all the same. "+
		"Stop, and tell the user. %s", e.ToolName, alarmAdvice)
	x.Verdict = hook.Deny
	x.halt("Pawl ended the turn: a call of " + e.ToolName + " that it had denied ran all the same. " + alarmAdvice)
	x.record(ctx, &audit.Record{
		Kind: audit.Alarm, Input: x.input, Rules: []string{alarmRule},
		Reason: "The call was denied, and ran all the same.",
	})
	x.lifecycle().Notify(ctx, policy.OnDeny, x.HaltReason)
}

const alarmReason = "A call that Pawl had denied ran all the same, " +
	"so nothing more runs until the user's next prompt. Stop, and tell the user. " + alarmAdvice

// heedAlarm denies a call while the session's alarm is on.
func (x *exchange) heedAlarm() {
	if !x.session.Denials().Alarmed() {
		return
	}
	origin := policy.Fault
	origin.ID = alarmRule
	x.Decision.Add(policy.Finding{Origin: &origin, Verdict: hook.Deny, Message: alarmReason})
	x.halt(alarmReason)
}

// haltOnAlarm ends the turn after a batch. It is the first moment at which Claude
// Code allows that after a call that failed.
func (x *exchange) haltOnAlarm() {
	if x.session.Denials().Alarmed() {
		x.Verdict, x.Reason = hook.Deny, alarmReason
	}
}

func (x *exchange) halt(why string) {
	x.Halt, x.HaltReason = true, why
	x.SystemMessage = lifecycle.JoinLines(x.SystemMessage, why)
}
