// Package process is the body of pawl-hook: it reads one event in an agent's
// dialect, puts it before the guard under a deadline, and answers.
package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/claude"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/version"
)

const usage = `usage: pawl-hook [claude|codex|gemini|copilot|cursor|opencode]

Reads one hook event on standard input and answers in that agent's dialect.
Agents start it; "pawl install" registers it with them.
`

// A Guard judges events, and answers and records those that never reached it whole.
type Guard interface {
	Judge(ctx context.Context, e *hook.Event, readings ...guard.Reading) guard.Outcome
	RedactFailure(e *hook.Event) hook.Answer
	Fail(ctx context.Context, partial *hook.Event, cause error) hook.Answer
}

// A Process is one run of the hook program, with all that it touches.
type Process struct {
	Args           []string // as in os.Args
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Exit is called once, and from another goroutine if the deadline passes.
	Exit func(status int)
	// Open returns the guard of a project.
	Open func(layout.Layout) Guard
	// BeforeSession is called when the event is the start of a session. It may be nil.
	BeforeSession func()

	current  atomic.Pointer[wire.Exchange] // as much of the event as is known
	answered sync.Once
}

// Run answers the event on standard input. It fails closed: bad input, an
// error, a panic or the [wire.Deadline] denies a tool call, and never refuses a Stop.
func (p *Process) Run() {
	agent := claude.Name
	if len(p.Args) > 1 {
		agent = p.Args[1]
	}
	switch d := lookup(agent); {
	case agent == "--version":
		p.send(wire.Reply{Stdout: []byte("pawl-hook " + version.String())})
	case agent == "--help" || agent == "-h":
		p.send(wire.Reply{Stdout: bytes.TrimSpace([]byte(usage))})
	case d == nil || len(p.Args) > 2:
		p.send(lastResort(fmt.Sprintf("pawl-hook cannot take the arguments %q; run `pawl install` again.", p.Args[1:])))
	default:
		p.current.Store(wire.NewExchange(d))
		p.serve(d)
	}
}

func (p *Process) serve(d *wire.Dialect) {
	defer func() {
		if cause := recover(); cause != nil {
			p.fail(fmt.Errorf("internal error: %v", cause))
		}
	}()
	start := time.Now()
	watchdog := time.AfterFunc(wire.Deadline(""), func() { p.fail(overdue(wire.Deadline(p.current.Load().Name))) })
	defer watchdog.Stop()

	x, err := p.receive(d)
	known := *x
	p.current.Store(&known)
	if err != nil {
		p.fail(err)
		return
	}
	if x.Name == hook.Stop || x.Name == hook.SubagentStop {
		// A fatal error, such as a lack of memory, cannot be recovered, and its
		// usual status of 2 would send the agent back to work. This makes it a signal.
		debug.SetTraceback("crash")
	}
	if x.Name == hook.SessionStart && p.BeforeSession != nil {
		p.BeforeSession()
	}
	deadline := start.Add(wire.Deadline(x.Name))
	if wire.Deadline(x.Name) != wire.Deadline("") {
		watchdog.Reset(time.Until(deadline))
	}
	// The guard's time ends first, so that it can say what it was waiting for.
	cause := overdue(wire.Deadline(x.Name))
	ctx, cancel := context.WithDeadlineCause(context.Background(), deadline.Add(-recordTime), cause)
	defer cancel()

	a, err := p.decide(ctx, x)
	var r wire.Reply
	if err == nil {
		r, err = reply(x, a)
	}
	if err != nil {
		p.fail(err)
		return
	}
	p.send(r)
}

// overdue is the error of a deadline of this length.
type overdue time.Duration

func (o overdue) Error() string {
	return fmt.Sprintf("Pawl's deadline of %v has passed", time.Duration(o))
}

func (p *Process) receive(d *wire.Dialect) (*wire.Exchange, error) {
	payload, err := readPayload(p.Stdin)
	if err != nil {
		return unreadable(d, payload), err
	}
	x, err := parse(d, payload)
	// A person and their project may each register the hook, under different names.
	x.Client.Route = strings.Join(p.Args, " ") + p.Getenv("COPILOT_HOOK_DIR") + p.Getenv("CLAUDE_PLUGIN_ROOT")
	if x.Name == hook.PreToolUse {
		x.Client.Route += " " + x.Native // Cursor has two events for one call
	}
	if x.Client.Name == claude.Name {
		x.Client.Unattended = p.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0"
	}
	return x, err
}

// fail answers an event that could not be judged.
func (p *Process) fail(cause error) {
	p.answered.Do(func() {
		x := p.current.Load()
		a := p.report(x, cause)
		r, err := reply(x, a)
		switch {
		case a.Verdict != hook.Deny:
			r.Stderr = a.SystemMessage
		case x.Name == "" || err != nil:
			r = lastResort(a.Reason)
		}
		p.write(r)
	})
}

// recordTime is how long a failure may wait for its audit record.
const recordTime = 500 * time.Millisecond

// report has the guard record a failure and word the answer. The guard may be
// the very thing that failed, so it is given only a moment.
func (p *Process) report(x *wire.Exchange, cause error) hook.Answer {
	answers := make(chan hook.Answer, 1)
	go func() {
		defer close(answers)
		defer func() { _ = recover() }()
		if l, err := p.locate(x); err == nil {
			answers <- p.Open(l).Fail(context.Background(), &x.Event, cause)
		}
	}()
	select {
	case a, ok := <-answers:
		if ok {
			return a
		}
	case <-time.After(recordTime):
	}
	if x.Name == "" || x.Name.GatesTool() {
		return hook.Answer{
			Verdict: hook.Deny,
			Reason:  fmt.Sprintf("Pawl could not judge this call, so it did not run: %v.", cause),
		}
	}
	return hook.Answer{SystemMessage: fmt.Sprintf("Pawl could not handle %s: %v", x.Name, cause)}
}

func (p *Process) send(r wire.Reply) { p.answered.Do(func() { p.write(r) }) }

// write ignores errors: if the client has stopped listening, the status is all that is left.
func (p *Process) write(r wire.Reply) {
	if len(r.Stdout) > 0 {
		p.Stdout.Write(append(r.Stdout, '\n')) //nolint:errcheck // see above
	}
	if r.Stderr != "" {
		fmt.Fprintln(p.Stderr, r.Stderr)
	}
	p.Exit(r.Status)
}
