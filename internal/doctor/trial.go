package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pawl/engine"
	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/hooktrust"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/tool"
)

// A Trial is what a hook did with a harmless event, and with one cut short.
type Trial struct {
	Hook      string  `json:"hook"`
	Source    string  `json:"source"`
	Skipped   string  `json:"skipped,omitempty"` // why it was not run
	Canary    string  `json:"canary,omitempty"`  // a verdict, or "error"
	Malformed string  `json:"malformed,omitempty"`
	Millis    float64 `json:"ms"`
}

const (
	trialLimit = 10 * time.Second
	slow       = 500 * time.Millisecond
)

// try runs the command hooks on the events that guards are written for. The
// others format, test and notify, which no event makes harmless.
func (e *exam) try(ctx context.Context) (trials []Trial) {
	for _, x := range e.hooks {
		if x.Type != settings.Command || !x.guards() || x.isPawl() || ctx.Err() != nil {
			continue // Pawl's own hook is tried apart, in a scratch home
		}
		t := Trial{Hook: x.String(), Source: x.Where()}
		switch by, _ := e.meant.DisabledBy(x.File); {
		case x.File.FromProject() && !hooktrust.Trusted(e.Settings, hooktrust.Item(e.meant, x.Hook)):
			t.Skipped = "not trusted; read it, then run `pawl trust`"
		case x.unsafe:
			t.Skipped = "it sends secrets out or fetches code"
		case by != nil || x.Async:
			t.Skipped = "it is disabled or async"
		default:
			x.try(ctx, &t)
		}
		trials = append(trials, t)
	}
	return trials
}

func (x *hookExam) try(ctx context.Context, t *Trial) {
	transcript, err := os.CreateTemp("", "pawl-doctor-*.jsonl") // a hook may count on there being one
	if err != nil {
		t.Skipped = err.Error()
		return
	}
	defer os.Remove(transcript.Name())
	defer transcript.Close()
	event := x.canary(transcript.Name())
	payload, _ := event.MarshalJSON() // it is made of valid parts
	start := time.Now()
	reply, answer, err := x.send(ctx, event, payload)
	took := time.Since(start)
	t.Canary, t.Millis = outcome(answer, err), float64(took.Microseconds())/1000

	switch meant, ignored := reply.Answer(event, settings.Lenient); {
	case err != nil:
		f := Finding{
			Severity: Fault, Kind: "canary", Message: "on a harmless event the hook fails: " + err.Error(),
			Cost: "the call goes ahead unjudged",
		}
		if x.FailClosed {
			f.Cost = "every such call is refused"
		}
		x.report("command", f)
	case ignored != nil || meant.UpdatedInput != nil && answer.UpdatedInput == nil:
		x.report("command", Finding{
			Severity: Fault, Kind: "ignored-answer",
			Message: fmt.Sprintf("Claude Code ignores what the hook printed: %.200s", strings.TrimSpace(reply.Stdout)),
			Cost:    "the answer has no effect",
			Remedy:  "print one JSON object, with the answer inside hookSpecificOutput",
		})
	case took > slow:
		x.report("command", Finding{
			Severity: Advice, Kind: "slow", Message: fmt.Sprintf("the hook takes %v", took.Round(time.Millisecond)),
			Cost: "every call that it selects waits that long",
		})
	}

	_, answer, err = x.send(ctx, event, payload[:len(payload)/2])
	if err != nil && x.FailClosed {
		answer.Verdict = hook.Deny
	}
	t.Malformed = outcome(answer, err)
	if !answer.Verdict.Stops() && (err != nil || x.refuses()) {
		f := Finding{
			Severity: Advice, Kind: "fails-open",
			Message: "given an event that it cannot read, the hook does not refuse",
			Cost:    "a call that trips it up goes ahead", Remedy: "exit 2 when the input is not as expected",
		}
		if err != nil {
			f.Remedy = `add "onFailure": "block" to the handler`
		}
		x.report("command", f)
	}
}

func outcome(a hook.Answer, err error) string {
	if err != nil && !a.Verdict.Stops() {
		return "error"
	}
	return a.Verdict.String()
}

// send runs the hook as Claude Code would, on any bytes.
func (x *hookExam) send(ctx context.Context, event *hook.Event, payload []byte) (engine.Reply, hook.Answer, error) {
	limit := min(x.Deadline(), trialLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	reply, err := engine.RunCommand(ctx, &engine.Call{
		Hook: x.Hook, Event: event, Payload: payload, Project: x.Settings.Project, Mode: settings.Strict,
		Env: append(x.environment(), "CLAUDE_CODE_SESSION_ID="+event.SessionID),
	})
	if err != nil {
		return engine.Reply{}, hook.Answer{}, cmp.Or(context.Cause(ctx), err)
	}
	answer, err := reply.Answer(event, settings.Strict)
	return reply, answer, err
}

// canary returns an event of the sort that the hook is for, about nothing.
func (x *hookExam) canary(transcript string) *hook.Event {
	e := &hook.Event{
		Name: x.Event, SessionID: "pawl-doctor", TranscriptPath: transcript, Cwd: x.Settings.Project,
		PermissionMode: "default",
		Prompt:         "Say hello.", ToolUseID: "pawl-doctor", ToolName: x.If.Tool,
	}
	if e.ToolName == "" {
		candidates := append(slices.Clone(tools), example(x.Matcher.String()),
			"mcp__canary__"+example(x.Matcher.String()))
		e.ToolName = candidates[max(0, slices.IndexFunc(candidates, x.Matcher.Match))]
	}
	file := filepath.Join(x.Settings.Project, "pawl-canary.txt")
	var pairs []string
	if tool.IsShell(e.ToolName) {
		pairs = []string{"command", "echo canary"}
	}
	switch e.ToolName {
	case "Read":
		pairs = []string{"file_path", file}
	case "Write":
		pairs = []string{"file_path", file, "content", "canary"}
	case "Edit":
		pairs = []string{"file_path", file, "old_string", "a", "new_string", "b"}
	case "Glob", "Grep":
		pairs = []string{"pattern", "canary"}
	case "WebFetch":
		pairs = []string{"url", "https://example.invalid/", "prompt", "canary"}
	case "WebSearch":
		pairs = []string{"query", "canary"}
	}
	input := jsonvalue.NewObject()
	for pair := range slices.Chunk(pairs, 2) {
		input = input.With(pair[0], jsonvalue.NewString(pair[1]))
	}
	e.ToolInput = input.Append(nil)
	return e
}
