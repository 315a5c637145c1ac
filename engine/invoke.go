package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

// A Runner runs the hooks of one type. It must return when its context ends.
// An error means that the hook could not be asked, or did not answer.
type Runner func(ctx context.Context, call *Call) (Reply, error)

// A Call is one hook to be run on one event.
type Call struct {
	Hook    *settings.Hook
	Event   *hook.Event
	Payload []byte   // the event as JSON
	Env     []string // the hook's environment, as NAME=VALUE
	Project string   // the project's root
	Mode    settings.Mode
}

// A Reply is what a hook said, in the terms of a command: status 0 proceeds, 2
// blocks and gives Stderr to the model, and any other is a failure. Stdout may
// hold an answer in JSON.
type Reply struct {
	Status         int
	Stdout, Stderr string
}

// MaxReply is the most that a hook may say, in bytes. More is a failure.
const MaxReply = 16 << 20

// ErrTimeout is the failure of a handler that ran out of time.
var ErrTimeout = errors.New("timed out")

// errMalformed is the failure to put an event in JSON, as when a model has
// repeated a key in a tool's input.
var errMalformed = errors.New("it cannot be given a malformed event")

// view returns the event as the handler is to see it.
func (h *handler) view(event *hook.Event) *hook.Event {
	if !h.asBash {
		return event
	}
	alias := *event
	alias.ToolName = "Bash"
	return &alias
}

// invoke runs one handler within its time, and decides what a failure means.
func (e *Engine) invoke(ctx context.Context, t *table, h *handler, event *hook.Event) Outcome {
	o := Outcome{Name: h.name, Hook: h.hook}
	timed, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	start := time.Now()
	o.Err = e.ask(timed, t, h, h.view(event), &o)
	o.Duration = time.Since(start)

	switch {
	case ctx.Err() != nil:
		o.Answer, o.Err = hook.Answer{}, ctx.Err()
	case timed.Err() != nil:
		o.Answer, o.Err = hook.Answer{}, fmt.Errorf("%w after %v", ErrTimeout, h.timeout)
	case o.Err == nil:
		return o
	}
	name := h.name
	if h.hook != nil {
		name += " (" + h.hook.Where() + ")"
	}
	if err := fmt.Errorf("%s hook %s: %w", event.Name, name, o.Err); h.untrusted {
		e.reportOnce(err)
	} else if ctx.Err() == nil {
		e.opts.Report(err)
	}
	if o.Answer.Verdict != hook.Deny &&
		e.failureBlocks(h, event.Name, ctx.Err() != nil || errors.Is(o.Err, errMalformed)) {
		o.Answer = hook.Answer{Verdict: hook.Deny, Reason: fmt.Sprintf("The hook %s failed: %v", h.name, o.Err)}
	}
	if h.fn != nil && h.failClosed && afterTool(event.Name) { // it may have been about to redact
		notice := "The tool ran, but its result is withheld, because the hook " + h.name + " failed."
		o.Answer.UpdatedOutput = jsonvalue.AppendString(nil, notice)
	}
	return o
}

// failureBlocks never holds for Stop, where it would trap the agent in a loop. A
// hook that was interrupted, or could not be asked, has not chosen to fail open.
func (e *Engine) failureBlocks(h *handler, event hook.Name, unheard bool) bool {
	switch {
	case h.hook != nil && h.hook.Async:
		return false
	case event.GatesTool(),
		event == hook.UserPromptSubmit, event == hook.UserPromptExpansion, event == hook.PreModelSwitch:
		return h.failClosed || e.opts.FailClosed || unheard
	case event == hook.PostToolUse:
		return h.failClosed // which only tells the model
	}
	return event == hook.WorktreeCreate
}

// ask fills in the outcome's answer and reply.
func (e *Engine) ask(ctx context.Context, t *table, h *handler, event *hook.Event, o *Outcome) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if h.fn != nil {
		if o.Answer, err = h.fn.Handle(ctx, event); err != nil && o.Answer.Verdict != hook.Deny {
			o.Answer = hook.Answer{}
		}
		return err
	}
	run := e.opts.Runners[h.hook.Type]
	if run == nil && h.hook.Type == settings.Command {
		run = RunCommand
	}
	switch {
	case h.untrusted:
		return ErrUntrusted
	case run == nil:
		return fmt.Errorf("this program does not run %s hooks", h.hook.Type)
	case h.hook.Type == settings.HTTP && !t.set.AllowsURL(h.hook):
		return errors.New("allowedHttpHookUrls does not list its URL")
	}
	call := &Call{
		Hook: h.hook, Event: event, Env: e.environment(t.set, h.hook, event),
		Project: e.project(event), Mode: e.opts.Mode,
	}
	if call.Payload, err = event.MarshalJSON(); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	if o.Reply, err = run(ctx, call); err != nil {
		return err
	}
	o.Answer, err = o.Reply.Answer(event, e.opts.Mode)
	if o.Answer.Verdict == hook.Deny && o.Answer.Reason == "" {
		o.Answer.Reason = fmt.Sprintf("The hook %s refused, and gave no reason.", h.name)
	}
	return err
}
