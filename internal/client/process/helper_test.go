package process_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/process"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
)

type result struct {
	status         int
	stdout, stderr string
}

// A machine runs hook processes in one home.
type machine struct {
	env  map[string]string
	open func(layout.Layout) process.Guard

	sessions int // how often a process has prepared for a session
}

// newMachine returns a machine whose guard is the handler.
func newMachine(t testing.TB, handle hook.HandlerFunc) *machine {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return &machine{open: func(layout.Layout) process.Guard { return fake{handle, guard.New(guard.Config{})} }}
}

type fake struct {
	handle hook.HandlerFunc
	*guard.Guard
}

// Judge shows the handler each reading, and returns its last answer.
func (f fake) Judge(ctx context.Context, e *hook.Event, readings ...guard.Reading) guard.Outcome {
	a, err := f.handle(ctx, e)
	for i := 1; i < len(readings) && err == nil; i++ {
		other := *e
		other.ToolName, other.ToolInput = readings[i].Tool, readings[i].Input.Append(nil)
		a, err = f.handle(ctx, &other)
	}
	if err != nil {
		a = f.Fail(ctx, e, err)
	}
	return guard.Outcome{Answer: a}
}

func answering(a hook.Answer) hook.HandlerFunc {
	return func(context.Context, *hook.Event) (hook.Answer, error) { return a, nil }
}

// recording passes every event, and keeps a copy.
func recording(events *[]hook.Event) hook.HandlerFunc {
	return func(_ context.Context, e *hook.Event) (hook.Answer, error) {
		*events = append(*events, *e)
		return hook.Answer{}, nil
	}
}

// run starts the hook with a command line such as "pawl-hook codex".
func (m *machine) run(command, payload string) result {
	return m.runFrom(command, strings.NewReader(payload))
}

func (m *machine) runFrom(command string, stdin io.Reader) result {
	var stdout, stderr strings.Builder
	exited := make(chan int, 1)
	p := &process.Process{
		Args: strings.Fields(command), Getenv: func(name string) string { return m.env[name] },
		Stdin: stdin, Stdout: &stdout, Stderr: &stderr, Exit: func(status int) { exited <- status }, Open: m.open, BeforeSession: func() { m.sessions++ },
	}
	go p.Run()
	status := <-exited
	return result{status, strings.TrimSpace(stdout.String()), strings.TrimSpace(stderr.String())}
}
