package pawl

import (
	"context"
	"encoding/json"
	"fmt"

	"example.com/pawl/decision"
	"example.com/pawl/hook"
)

// A Call is a tool call to ask about.
type Call struct {
	Tool  string // such as "process_refund", or "Bash" for a shell command
	Input any    // the arguments; [encoding/json] must write them as an object
	Dir   string // where it would run; the project's root if empty
}

// Check returns the decision that a call would get, with its rules, effects and
// gaps. Nothing is spent, remembered or recorded, and no approval is requested.
// The facts and budgets are those of the context's session: see [WithSession].
//
// The error is for an input that has no JSON form. A call that cannot be decided
// for any other reason is denied.
func (g *Guard) Check(ctx context.Context, call Call) (decision.Decision, error) {
	input, err := json.Marshal(call.Input)
	if err != nil {
		denied := decision.Decision{Version: decision.Version, Verdict: hook.Deny}
		return denied, fmt.Errorf("pawl: the input of %s: %w", call.Tool, err)
	}
	e := &hook.Event{
		Name: hook.PreToolUse, SessionID: sessionOf(ctx), Cwd: call.Dir, ToolName: call.Tool, ToolInput: input,
	}
	return g.guard.Data(g.guard.Check(ctx, e)), nil
}
