// Package claude speaks Claude Code's hook protocol, which is also Pawl's own.
package claude

import (
	"bytes"
	"strings"

	"fmt"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/jsonvalue"
)

// Name is the agent's name on the command line and in the audit trail.
const Name = "claude"

const projectVar = "CLAUDE_PROJECT_DIR"

// Dialect is for the hooks in Claude Code's settings.
var Dialect = wire.Dialect{
	Client:     hook.Client{Name: Name},
	ProjectVar: projectVar,
	Write:      write,
}

// Read returns the exchange for one of Claude Code's own events.
//
// After a failure, Claude Code shows managed PostToolUse hooks the error as if it
// were a result. That is a chance to redact it, and no sign that the call succeeded.
func Read(e *hook.Event) *wire.Exchange {
	x := &wire.Exchange{Event: *e, Dialect: &Dialect, Native: string(e.Name)}
	x.Client = Dialect.Client
	if e.Name == hook.PostToolUse && bytes.HasPrefix(e.ToolResponse, []byte(`"`+errorLead)) {
		report, _ := jsonvalue.Parse(e.ToolResponse) // it has been parsed once already
		x.Error, x.OnlyRedact = strings.TrimPrefix(report.Str(), errorLead), true
	}
	return x
}

const errorLead = "Error: "

func write(x *wire.Exchange, a hook.Answer) (wire.Reply, error) {
	if x.OnlyRedact && x.IsShell() && a.UpdatedOutput != nil {
		// The text is taken only in the shape of the tool's result. Of another
		// built-in tool's failure, the model is told only that it was withheld.
		a.UpdatedOutput = fmt.Appendf(nil, `{"stdout":%s,"stderr":"","interrupted":false}`, a.UpdatedOutput)
	}
	if x.Name == hook.PostToolUse && !takesOutput(x, a) {
		a.Halt = true
		a.HaltReason = "Pawl ended the turn, since Claude Code does not let it withhold a result that may hold " +
			"a secret. The model has not seen it, but will with the next prompt. " +
			"Rewind or clear the conversation to keep it back."
	}
	return wire.WriteStandard(x, a)
}

// takesOutput reports whether Claude Code will accept the answer's result. For
// its own tools it ignores a text in the place of an object.
func takesOutput(x *wire.Exchange, a hook.Answer) bool {
	isText := func(value []byte) bool { return bytes.HasPrefix(value, []byte(`"`)) }
	return !isText(a.UpdatedOutput) || isText(x.ToolResponse) || strings.HasPrefix(x.ToolName, "mcp__")
}
