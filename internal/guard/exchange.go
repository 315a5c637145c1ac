package guard

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/analysis"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/lifecycle"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/session"
)

// An exchange is one event on its way to an answer.
type exchange struct {
	*Guard
	Outcome
	event   *hook.Event
	now     time.Time // by the guard's clock
	started time.Time // by the real one
	session session.Session
	created session.CreatedFiles

	input    jsonvalue.Value // of the event's tool call
	readings []Reading       // of that call; there is at least one once it has been read
	deciding Reading         // the one that gave the verdict
	nested   []string        // the folders whose policies joined in for that call
	reserved bool            // the call has been paid for
	recalled bool            // the session's notes were consulted
	defied   bool            // the trail knows that the call was denied, and this is its result
	allowed  allowances

	grant   *fence.Grant  // what the fence is to allow that call
	reopens []fence.Block // what the fence blocked before, and the grant opens if the person agrees
	held    string        // what fenced the call, once that is known
}

func (g *Guard) begin(e *hook.Event) *exchange {
	x := &exchange{Guard: g, event: e, now: g.Now(), started: time.Now()}
	x.session = session.Session{ID: e.SessionID, Now: x.now, Notebook: g.Ledger, State: g.State}
	x.created = x.session.Created()
	return x
}

// call returns one reading of the event's tool call, as the policy takes it.
func (x *exchange) call(r Reading) policy.Call {
	e := x.event
	return policy.Call{
		Call:      analysis.Call{Tool: r.Tool, Input: r.Input, Dir: e.Cwd},
		Session:   e.SessionID,
		Subagent:  e.AgentType,
		NoRewrite: e.Client.NoRewrite || e.Name != hook.PreToolUse || len(x.readings) > 1,
		Prompting: prompting(e),
	}
}

// env returns what the policy may consult. It reads each note at most once.
func (x *exchange) env(ctx context.Context) policy.Env {
	env := policy.Env{World: x.World, Now: x.now, Redactor: x.Redactor, Person: x.Person, Safeguards: x.safeguards}
	env.Mods = x.Mods
	if x.State != "" {
		env.World = sessionWorld{x.World, x.created}
	}
	read := make(map[string]string)
	env.Note = func(name string) (string, error) {
		x.recalled = true
		if note, ok := read[name]; ok {
			return note, nil
		}
		notes, err := x.session.Notes(ctx, name)
		if err != nil {
			return "", err
		}
		read[name] = notes[name]
		return notes[name], nil
	}
	return env
}

// A sessionWorld is a world that knows what one session has created.
type sessionWorld struct {
	effect.World
	created session.CreatedFiles
}

func (w sessionWorld) Created(path string) bool { return w.created.Has(path) }

func (x *exchange) lifecycle() *lifecycle.Runner {
	return &lifecycle.Runner{
		Policy: x.Policy, World: x.World, Redactor: x.Redactor, Session: x.session, Local: x.Local,
		Event: x.event, Answer: &x.Answer,
		Undoably: x.undoably,
		Record:   func(ctx context.Context, r *audit.Record) { x.record(ctx, r) },
	}
}

// warn tells the person, and not the model, of something that needs a look.
func (x *exchange) warn(format string, args ...any) { x.lifecycle().Warn(format, args...) }

// fault denies the call because it cannot be decided.
func (x *exchange) fault(cause error) {
	x.Decision.Add(policy.Finding{
		Origin: &policy.Fault, Verdict: hook.Deny,
		Message: fmt.Sprintf("The call cannot be judged, so it did not run: %v. Mend that, or tell the user.", cause),
	})
}

// record writes to the audit trail, and reports whether that worked. If it did
// not, the person is warned.
func (x *exchange) record(ctx context.Context, r *audit.Record) bool {
	if x.Audit == nil {
		return true
	}
	e := x.event
	r.Time, r.Took, r.Project, r.Cwd = x.now, time.Since(x.started), x.World.Project(), e.Cwd
	r.Agent, r.Session, r.Subagent, r.SubagentType = e.Client.Name, e.SessionID, e.AgentID, e.AgentType
	r.Call, r.Tool = cmp.Or(r.Call, e.ToolUseID), cmp.Or(r.Tool, e.ToolName)
	r.Fence = x.held
	err := x.Audit.Append(ctx, r)
	x.defied = x.defied || r.Defied
	if err != nil {
		x.warn("left this off the record: %v", err)
	}
	return err == nil
}
