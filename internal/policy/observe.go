package policy

import (
	"context"
	"slices"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/jsonvalue"
)

// A Result is how a call that was let through ended.
type Result struct {
	Output      jsonvalue.Value
	Failed      bool
	Error       string // of a failure
	Interrupted bool   // it was cut off, so the error is not the tool's own word
	StatusKnown bool   // a command that fails is reported as failed

	// Changed are the writes and deletions that it is found to have made, beyond those foreseen.
	Changed []effect.Effect
}

// succeeded is false for the results that clients report as a success without
// there having been one: an MCP tool's error, and a command that was
// interrupted, went on in the background, or had its exit status explained away.
func (r Result) succeeded() bool {
	return !r.Failed && !r.Output.Get("isError").IsTrue() && !r.Output.Get("interrupted").IsTrue() &&
		r.Output.Get("backgroundTaskId").Str() == "" && r.Output.Get("returnCodeInterpretation").Str() == ""
}

// Observes reports whether anything depends on how calls of a tool end.
func (p *Policy) Observes(tool string) bool {
	picks := func(tr *trigger) bool { return tr != nil && tr.picksTool(tool) }
	return p.Charges(tool) ||
		slices.ContainsFunc(p.facts, func(f *fact) bool { return picks(&f.trigger) }) ||
		slices.ContainsFunc(p.rules, func(r *rule) bool {
			return picks(r.after) || picks(r.requires) || picks(r.since)
		}) ||
		slices.ContainsFunc(p.Contexts, func(c *Context) bool { return c.Paths != nil }) ||
		slices.ContainsFunc(p.Checks, func(c *Check) bool { return c.Paths != nil }) ||
		len(p.Formats) > 0
}

// Charges reports whether calls of a tool may spend from the ledger.
func (p *Policy) Charges(tool string) bool {
	return slices.ContainsFunc(p.Budgets, func(b *Budget) bool { return b.picksTool(tool) }) ||
		slices.ContainsFunc(p.duplicates, func(d *duplicate) bool { return d.picksTool(tool) })
}

// Observe works out what a finished call has spent and what the session should
// remember of it, from the input that really ran. A charge that cannot be worked
// out is left out, and stays as it was reserved.
func (p *Policy) Observe(ctx context.Context, call Call, result Result, env Env) Decision {
	j := p.newJudge(ctx, call, env)
	j.include(result.Changed)
	j.charge()
	j.releaseCharges(result)
	j.Findings = nil // the call is past refusing
	j.mark()
	j.markOutcomes(result)
	if result.succeeded() {
		for _, f := range p.facts {
			if h, ok := f.first(j); ok && h.err == nil {
				f.learn(j, Payload(result.Output))
			}
		}
	}
	return j.Decision
}
