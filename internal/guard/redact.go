package guard

import (
	"context"
	"fmt"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/lifecycle"
	"example.com/pawl/internal/policy"
)

// maxRedacted is the size of the largest result that is rewritten. Placeholders
// can make one several times as long, and no model could read it anyway.
const maxRedacted = 8 << 20

func (g *Guard) redacts() bool { return g.Policy.Verdict(&policy.RedactOutput).Stops() }

// readOutput returns a result as a tree or, if it is too large for one, as text.
func readOutput(raw []byte) (_ jsonvalue.Value, tree bool) {
	output, err := jsonvalue.Parse(raw)
	if err != nil && len(raw) > 0 {
		return jsonvalue.NewString(string(raw)), false
	}
	return output, true
}

// redactOutput replaces the secrets in a result, and returns the original.
func (x *exchange) redactOutput() jsonvalue.Value {
	output, tree := readOutput(x.event.ToolResponse)
	switch {
	case !x.redacts():
	case !tree || len(x.event.ToolResponse) > maxRedacted:
		if x.Redactor.Holds(output) {
			x.withhold("it holds a secret, and is too large to redact")
		}
	default:
		if redacted, changed := x.Redactor.JSON(output); changed {
			x.UpdatedOutput = redacted.Append(nil)
		}
	}
	return output
}

// redactError offers a redacted error to the hosts that can use one. For Claude
// Code, which cannot, there is [exchange.haltLeak].
func (x *exchange) redactError() {
	switch text := x.event.Error; {
	case !x.redacts() || !x.Redactor.Holds(jsonvalue.NewString(text)):
	case len(text) > maxRedacted:
		x.withhold("its error holds a secret, and is too large to redact")
	default:
		x.UpdatedOutput = jsonvalue.AppendString(nil, x.Redactor.Text(text))
		x.warn("found a secret in the output of a failed call, which not every agent lets it redact.")
	}
}

// withhold puts a notice in the place of a result.
func (x *exchange) withhold(why string) {
	notice := x.Redactor.Text("The tool ran, but Pawl withheld its result: " + why + ".")
	x.UpdatedOutput = jsonvalue.AppendString(nil, notice)
}

// Leaks reports whether a result holds a secret that the policy keeps from the model.
func (g *Guard) Leaks(result []byte) bool {
	if !g.redacts() {
		return false
	}
	output, _ := readOutput(result)
	return g.Redactor.Holds(output)
}

// haltLeak ends the turn if a batch's results, which are as the model would get
// them, still hold a secret.
func (x *exchange) haltLeak(ctx context.Context) {
	for _, c := range x.event.ToolCalls {
		if x.Leaks(c.ToolResponse) {
			x.Verdict, x.Reason = hook.Deny, fmt.Sprintf(
				"Pawl rule %s ended the turn: a result of %s holds a secret that this agent does not let Pawl "+
					"redact. The model has not seen it, but will with the next prompt. "+
					"Rewind or clear the conversation to keep it back.",
				policy.RedactOutput.ID, c.ToolName)
			x.SystemMessage = lifecycle.JoinLines(x.SystemMessage, x.Reason)
			x.record(ctx, &audit.Record{
				Kind: audit.Decision, Verdict: hook.Deny, Rules: []string{policy.RedactOutput.ID}, Reason: x.Reason,
			})
			return
		}
	}
}
