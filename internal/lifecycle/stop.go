package lifecycle

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/policy"
)

// A check's note holds the number of its refusals in this turn, or gaveUp.
const gaveUp = "gave up"

func triesNote(c *policy.Check) string { return "tries/" + c.Name() }

// BeforeStop formats what the turn changed, and then runs the checks. A refusal
// is counted before it is given, so no fault can trap an agent in a loop.
func (r *Runner) BeforeStop(ctx context.Context) {
	if !r.Local {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, policy.MaxTimeout)
	defer cancel()

	notes, err := r.turnNotes(ctx)
	if err != nil {
		r.Warn("lets the turn end unchecked, since it cannot read its ledger: %v", err)
		return
	}
	changes := make(map[string]string)
	for _, f := range r.Policy.Formats {
		if name := touchedNote(&f.Origin); notes[name] != "" {
			changes[name] = ""
			r.Answer.SystemMessage = JoinLines(r.Answer.SystemMessage, r.format(ctx, f, splitPaths(notes[name])))
		}
	}
	var givenUp []*policy.Check
	for _, c := range r.Policy.Checks {
		due := c.Paths == nil || notes[touchedNote(&c.Origin)] != ""
		// If another hook has sent the agent back, it is still the same turn.
		if notes[triesNote(c)] == gaveUp && r.Event.StopHookActive || due && !r.check(ctx, c, notes, changes) {
			givenUp = append(givenUp, c)
		}
	}
	if r.Answer.Verdict != hook.Deny {
		// Counts start again only now, or two checks could refuse by turns for ever.
		for name := range notes {
			changes[name] = ""
		}
		for _, c := range givenUp {
			changes[triesNote(c)] = gaveUp
		}
	}
	if err := r.Session.Remember(context.WithoutCancel(ctx), changes); err != nil {
		r.Warn("lets the turn end, since it cannot count its refusals: %v\n%s", err, r.Answer.Reason)
		r.Answer.Verdict, r.Answer.Reason = hook.Pass, ""
	}
	if r.Answer.Verdict != hook.Deny {
		message := JoinLines("The agent has finished its turn.", r.Answer.SystemMessage)
		r.Notify(context.WithoutCancel(ctx), policy.OnStop, message)
	}
}

// turnNotes returns the counts and the changed files of the current turn.
func (r *Runner) turnNotes(ctx context.Context) (map[string]string, error) {
	var names []string
	for _, f := range r.Policy.Formats {
		names = append(names, touchedNote(&f.Origin))
	}
	for _, c := range r.Policy.Checks {
		names = append(names, touchedNote(&c.Origin), triesNote(c))
	}
	return r.Session.Notes(ctx, names...)
}

// check runs a check, and reports whether it passed.
func (r *Runner) check(ctx context.Context, c *policy.Check, notes, changes map[string]string) bool {
	record := &audit.Record{Kind: audit.StopCheck, Rules: []string{c.ID}}
	tries, _ := strconv.Atoi(notes[triesNote(c)]) // a new turn has had none
	failure := r.try(ctx, &c.Origin, c.Command)
	switch {
	case failure == "":
	case c.Watches():
		record.WouldDeny = record.Rules
		record.Reason = fmt.Sprintf("The check %s would have sent the agent back: %s", c.ID, failure)
	case tries >= c.Tries:
		record.Reason = fmt.Sprintf("gave up on the check %s after sending the agent back %d times. It still fails: %s",
			c.ID, tries, failure)
		r.Warn("%s", record.Reason)
	default:
		changes[triesNote(c)] = strconv.Itoa(tries + 1)
		record.Verdict = hook.Deny
		record.Reason = fmt.Sprintf("Pawl check %s must pass before you finish (try %d of %d). Fix the cause: %s",
			c.ID, tries+1, c.Tries, failure)
		r.Answer.Verdict, r.Answer.Reason = hook.Deny, JoinLines(r.Answer.Reason, record.Reason)
	}
	r.Record(ctx, record)
	return failure == ""
}

// StartTurn starts a turn with full counts, even if the last was interrupted.
// A prompt that a refusal itself has raised, as in some agents, is no new turn.
func (r *Runner) StartTurn(ctx context.Context) {
	if strings.Contains(r.Event.Prompt, "Pawl check ") {
		return
	}
	notes := make(map[string]string)
	for _, c := range r.Policy.Checks {
		notes[triesNote(c)] = ""
	}
	if err := r.Session.Remember(ctx, notes); err != nil {
		r.Warn("could not reset the count of its checks: %v", err)
	}
}
