package process

import (
	"cmp"
	"context"

	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/session"
)

// decide puts the event before the project's guard.
func (p *Process) decide(ctx context.Context, x *wire.Exchange) (hook.Answer, error) {
	l, err := p.locate(x)
	if err != nil {
		return hook.Answer{}, err
	}
	x.Cwd = cmp.Or(x.Cwd, l.Project)
	l.Dir = x.Cwd
	if err := x.Split(l); err != nil {
		return hook.Answer{}, err
	}
	if x.OnlyRedact {
		return p.Open(l).RedactFailure(&x.Event), nil
	}
	if x.UnlessJudged {
		if a, ok := earlierAnswer(ctx, l, x); ok {
			x.Repeated = true
			return a, nil
		}
	}
	if x.Anonymous == nil {
		return judge(ctx, x, p.Open(l)), nil
	}
	calls := session.Session{ID: x.SessionID, State: l.State()}.Calls(x.Client.Route)
	return judgeAnonymous(ctx, x, p.Open(l), calls)
}

// longestPrompt is how long a call may have waited for a person since it was judged.
const longestPrompt = 24 * time.Hour

// earlierAnswer looks in the audit trail for a decision on the call. An ask has
// been answered by now, so only a deny is repeated.
func earlierAnswer(ctx context.Context, l layout.Layout, x *wire.Exchange) (a hook.Answer, found bool) {
	if x.ToolUseID == "" {
		return a, false
	}
	// If the trail cannot be read, the call is judged again.
	r, _ := audit.Newest(ctx, audit.Open(l.Audit(), audit.Options{}), audit.Query{
		Kinds: []audit.Kind{audit.Decision}, Session: x.SessionID, Call: x.ToolUseID,
		Since: time.Now().Add(-longestPrompt),
	})
	if r != nil && r.Verdict == hook.Deny {
		a = hook.Answer{Verdict: hook.Deny, Reason: r.Reason}
	}
	return a, r != nil
}

// locate finds the project whose policy applies.
func (p *Process) locate(x *wire.Exchange) (layout.Layout, error) {
	if root := cmp.Or(p.Getenv(x.Dialect.ProjectVar), x.Project); root != "" {
		return layout.New(root)
	}
	called, err := layout.Find(x.Cwd)
	if err != nil || !x.Dialect.ModelChoosesDir {
		return called, err
	}
	// The model chooses a call's directory, and must not choose its
	// policy with it. The hook itself starts where the session did.
	started, err := layout.Find(".")
	if started.Project != called.Project && !hasPolicy(started) && hasPolicy(called) {
		return called, nil
	}
	return started, err
}

func hasPolicy(l layout.Layout) bool {
	_, ok := l.Above(layout.PolicyName)
	return ok
}

func judge(ctx context.Context, x *wire.Exchange, g Guard) hook.Answer {
	return g.Judge(ctx, &x.Event, x.Readings...).Answer
}

// judgeAnonymous is judge for a call that needs to be given an id.
func judgeAnonymous(ctx context.Context, x *wire.Exchange, g Guard, calls session.Calls) (a hook.Answer, err error) {
	tool := x.Anonymous.Tool
	if x.Name != hook.PreToolUse {
		var kept string
		x.ToolUseID, kept = calls.Finish(tool, x.Input.String())
		a = judge(ctx, x, g)
		a.Context = wire.Paragraphs(kept, a.Context)
		return a, nil
	}

	x.ToolUseID = calls.Announce(tool, x.Input.String(), x.Anonymous.Moment)
	if a = judge(ctx, x, g); a.Verdict == hook.Deny {
		calls.Refuse(tool, x.Input.String(), x.ToolUseID)
		return a, nil
	}
	input, keep := x.Input, ""
	if a.UpdatedInput != nil {
		input, err = x.RewrittenInput(a)
	}
	if x.Dialect.ContextWithResult {
		keep = a.Context
	}
	calls.Admit(tool, input.String(), x.ToolUseID, keep)
	return a, err
}
