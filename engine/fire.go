package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

// A Result is what the hooks made of an event.
type Result struct {
	// Answer merges theirs: the strictest verdict, the last rewrite and all the
	// context. On Stop and SubagentStop, Deny means that the turn must go on.
	hook.Answer

	// Outcomes has an entry for each run of a handler. One that first saw input
	// which was then rewritten has two.
	Outcomes []Outcome
}

// An Outcome is one run of one handler.
type Outcome struct {
	Name     string         // the command, URL or [Func.Name]
	Hook     *settings.Hook // nil for a [Func]
	Answer   hook.Answer    // as it was counted: a Deny if the handler failed closed
	Reply    Reply          // what a hook of the settings printed
	Err      error          // why it failed, which has also been reported
	Duration time.Duration
	Async    bool // it was only started
}

// Fire sends an event to the hooks that select it, waits for them, and merges
// their answers. The hooks of the settings run in parallel. The context of
// async hooks that have finished comes with a later event of their session.
func (e *Engine) Fire(ctx context.Context, event *hook.Event) Result {
	var result Result
	t := e.table.Load()
	if matched := t.match(event); len(matched) > 0 {
		f := &firing{engine: e, table: t, event: event}
		result = f.run(ctx, e.admit(t, event.Name, matched))
	}
	if event.Name == hook.PermissionRequest && result.UpdatedInput != nil {
		e.rejudge(ctx, event, &result)
	}
	e.sessions.update(event, &result.Answer, e.opts.StopCap)
	return result
}

// rejudge shows the guards the input that a PermissionRequest hook has put in
// place of the one that they passed.
func (e *Engine) rejudge(ctx context.Context, request *hook.Event, result *Result) {
	call := *request
	call.Name, call.ToolInput = hook.PreToolUse, result.UpdatedInput
	again := e.Fire(ctx, &call)
	result.Outcomes = append(result.Outcomes, again.Outcomes...)
	if again.Verdict.Stops() {
		result.Verdict, result.Reason, result.UpdatedInput = hook.Deny, again.Reason, nil
	} else if again.UpdatedInput != nil {
		result.UpdatedInput = again.UpdatedInput
	}
}

// A firing is one event on its way through the handlers.
type firing struct {
	engine   *Engine
	table    *table
	event    *hook.Event // with the rewrites so far
	rewrites int         // how many there have been
	outcomes []versioned
}

// A versioned outcome knows how many rewrites its handler had seen or made.
type versioned struct {
	Outcome
	version int
}

// A slot follows one handler through a firing.
type slot struct {
	*handler
	ran     bool
	version int             // of the event that it last saw or made
	outcome int             // index of its last run, or -1 if its "if" did not hold
	before  json.RawMessage // if it made a rewrite: what it was given
	after   json.RawMessage // and what it made of it
}

func (f *firing) run(ctx context.Context, handlers []*handler) Result {
	var slots []*slot
	var async []*handler
	for _, h := range handlers {
		if h.hook != nil && h.hook.Async && !h.untrusted {
			async = append(async, h)
		} else {
			slots = append(slots, &slot{handler: h})
		}
	}
	// In order, each handler gets the event as the ones before it left it. The
	// hooks are started together in the hope that none of them rewrites.
	for i, s := range slots {
		if s.fn != nil {
			f.together(ctx, slots[i:i+1])
		} else if f.stale(s) {
			f.together(ctx, filter(slots[i:], func(s *slot) bool { return s.fn == nil && f.stale(s) }))
		}
		f.apply(s)
	}
	if f.rewrites > 0 && f.event.Name == hook.PreToolUse {
		f.confirm(ctx, slots)
	}
	for _, h := range async {
		f.start(h)
	}
	return f.merge()
}

func filter(slots []*slot, keep func(*slot) bool) []*slot {
	return slices.DeleteFunc(slices.Clone(slots), func(s *slot) bool { return !keep(s) })
}

// stale reports whether a handler has yet to see the event as it now stands.
// After a tool has run, that matters only for one that would rewrite the result.
func (f *firing) stale(s *slot) bool {
	switch {
	case !s.ran:
		return true
	case s.version == f.rewrites:
		return false
	case afterTool(f.event.Name):
		return f.wanted(s) != nil
	}
	return !slices.ContainsFunc(f.outcomes, func(o versioned) bool { return o.Answer.Verdict == hook.Deny })
}

// together runs handlers in parallel on the event as it now stands.
func (f *firing) together(ctx context.Context, slots []*slot) {
	var due []*slot
	for _, s := range slots {
		s.ran, s.version, s.outcome = true, f.rewrites, -1
		if f.holds(s.handler) {
			s.outcome = len(f.outcomes)
			f.outcomes = append(f.outcomes, versioned{version: f.rewrites})
			due = append(due, s)
		}
	}
	var wg sync.WaitGroup
	for i, s := range due {
		run := func() { f.outcomes[s.outcome].Outcome = f.engine.invoke(ctx, f.table, s.handler, f.event) }
		if i == len(due)-1 {
			run() // most events have one hook, which needs no goroutine
		} else {
			wg.Go(run)
		}
	}
	wg.Wait()
}

func (f *firing) holds(h *handler) bool {
	return h.hook == nil || h.hook.If.Holds(h.view(f.event), f.engine.opts.Settings)
}

// afterTool reports whether the event is about a result, which hooks may rewrite.
func afterTool(name hook.Name) bool {
	return name == hook.PostToolUse || name == hook.PostToolUseFailure
}

// rewritable returns the field of an event that hooks may replace.
func rewritable(event *hook.Event) *json.RawMessage {
	if afterTool(event.Name) {
		return &event.ToolResponse
	}
	return &event.ToolInput
}

// wanted returns the rewrite that a handler last asked for, or nil.
func (f *firing) wanted(s *slot) json.RawMessage {
	switch name := f.event.Name; {
	case s.outcome < 0 || s.asBash:
	case afterTool(name):
		return f.outcomes[s.outcome].Answer.UpdatedOutput
	case name == hook.PreToolUse, name == hook.PermissionRequest:
		return f.outcomes[s.outcome].Answer.UpdatedInput
	}
	return nil
}

// apply makes the rewrite that a handler asked for.
func (f *firing) apply(s *slot) {
	wanted := f.wanted(s)
	if wanted == nil || s.version != f.rewrites || sameJSON(wanted, *rewritable(f.event)) {
		return
	}
	event := *f.event
	field := rewritable(&event)
	s.before, s.after, *field = *field, wanted, wanted
	if event.Name == hook.PostToolUseFailure { // which only a Func can rewrite
		text, _ := jsonvalue.Parse(wanted)
		event.Error = cmp.Or(text.Str(), string(wanted))
	}
	f.event = &event
	f.rewrites++
	s.version, f.outcomes[s.outcome].version = f.rewrites, f.rewrites
}

// confirm shows the final input to the handlers that came before a rewrite.
// It is too late for one to change it, so one that needs to refuses the call.
func (f *firing) confirm(ctx context.Context, slots []*slot) {
	early := filter(slots, f.stale)
	f.together(ctx, early)
	for _, s := range early {
		wanted := f.wanted(s)
		if wanted == nil || sameJSON(wanted, f.event.ToolInput) {
			continue
		}
		// A later rewrite may overrule an earlier one, but not from below.
		overruled := slices.ContainsFunc(slots, func(later *slot) bool {
			return later.after != nil && s.hook != nil && later.hook != nil &&
				s.hook.File.Outranks(later.hook.File.Source)
		})
		if s.after == nil || (overruled || s.fn != nil) && undone(s.before, s.after, f.event.ToolInput, wanted) {
			f.outcomes[s.outcome].Answer = hook.Answer{
				Verdict: hook.Deny,
				Reason:  "A later hook rewrote the input to something that the hook " + s.name + " does not accept.",
			}
		}
	}
}

// start runs an async hook, whose answer is left for a later event to collect.
func (f *firing) start(h *handler) {
	if !f.holds(h) {
		return
	}
	e, t, event := f.engine, f.table, *f.event // the caller may reuse its event
	event.ToolInput, event.ToolResponse = slices.Clone(event.ToolInput), slices.Clone(event.ToolResponse)
	f.outcomes = append(f.outcomes, versioned{Outcome: Outcome{Name: h.name, Hook: h.hook, Async: true}})
	started := e.async.start(func() { e.sessions.leave(&event, e.invoke(e.background, t, h, &event)) })
	if !started {
		e.opts.Report(fmt.Errorf("%s hook %s: not started: %d async hooks are running, or the engine is closed",
			event.Name, h.name, maxAsync))
	}
}
