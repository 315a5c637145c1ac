package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/engine"
	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/spell"
	"example.com/pawl/internal/term"
)

const maxEvent = 64 << 20

func fireCommand(a *app) *cobra.Command {
	var h host
	cmd := &cobra.Command{
		Use:   "fire EVENT.json",
		Short: "Send one event through the hooks in the settings files",
		Long: `Fire runs the hooks that select an event, and shows what each did and their
merged answer. The hooks really run; the tool does not. "-" reads the event
from standard input.

It exits 1 if the answer holds the event back, and 2 on an error.`,
		Example: `  pawl fire event.json
  echo '{"hook_event_name": "PreToolUse", "tool_name": "Bash",
         "tool_input": {"command": "git push"}}' | pawl fire --strict -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			event, err := readEvent(a.stdin, args[0])
			if err != nil {
				return err
			}
			result, err := h.fire(cmd.Context(), a, event)
			if err != nil {
				return err
			}
			if err := a.printFired(event, result); err != nil || !result.Verdict.Stops() {
				return err
			}
			return exitStatus(1)
		},
	}
	h.addFlags(cmd)
	return a.reporting(cmd)
}

// readEvent reads an event, and fills in what every real one has.
func readEvent(stdin io.Reader, path string) (*hook.Event, error) {
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		stdin = f
	}
	data, err := io.ReadAll(io.LimitReader(stdin, maxEvent+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxEvent {
		return nil, fmt.Errorf("%s: the event is larger than %d MiB", path, maxEvent>>20)
	}
	event, err := hook.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if _, known := hook.Lookup(event.Name); !known {
		var names []string
		for spec := range hook.Specs() {
			names = append(names, string(spec.Name))
		}
		return nil, fmt.Errorf("%s: there is no event %q; try %q", path, event.Name,
			cmp.Or(spell.Nearest(string(event.Name), names), names[0]))
	}
	wd, err := os.Getwd()
	event.Cwd, event.SessionID = cmp.Or(event.Cwd, wd), cmp.Or(event.SessionID, "pawl-fire")
	return event, err
}

func (h *host) fire(ctx context.Context, a *app, event *hook.Event) (engine.Result, error) {
	if err := h.locate(a); err != nil {
		return engine.Result{}, err
	}
	configured := h.options.Settings.Load(h.options.Mode).Hooks()
	defer h.close()
	hooks, err := h.start(ctx, a, func(server string) bool {
		return slices.ContainsFunc(configured, func(h *settings.Hook) bool {
			return h.Event == event.Name && h.Server == server
		})
	})
	if err != nil {
		return engine.Result{}, err
	}
	defer hooks.Close()
	return hooks.Fire(ctx, event), ctx.Err()
}

type firedHook struct {
	Hook    string        `json:"hook"`
	Type    settings.Type `json:"type"`
	Source  string        `json:"source"`
	Outcome string        `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
	Error   string        `json:"error,omitempty"`
	Status  int           `json:"exit_status"`
	Stdout  string        `json:"stdout,omitempty"`
	Stderr  string        `json:"stderr,omitempty"`
	Millis  float64       `json:"ms"`
}

func describeOutcome(o engine.Outcome) firedHook {
	f := firedHook{
		Hook: o.Name, Type: o.Hook.Type, Source: o.Hook.Where(), Outcome: o.Answer.Verdict.String(),
		Reason: o.Answer.Reason,
		Status: o.Reply.Status, Stdout: o.Reply.Stdout, Stderr: o.Reply.Stderr,
		Millis: float64(o.Duration.Round(10*time.Microsecond)) / float64(time.Millisecond),
	}
	if o.Err != nil {
		f.Error = o.Err.Error()
	}
	switch {
	case o.Async:
		f.Outcome = "async"
	case o.Answer.Verdict != hook.Pass:
	case o.Err != nil:
		f.Outcome = "error"
	case o.Answer.UpdatedInput != nil || o.Answer.UpdatedOutput != nil:
		f.Outcome = "rewrite"
	}
	return f
}

func (a *app) printFired(event *hook.Event, result engine.Result) error {
	answer, err := result.Encode(event.Name)
	if err != nil {
		return err
	}
	var hooks []firedHook
	var rows [][]string
	for _, o := range result.Outcomes {
		f := describeOutcome(o)
		hooks = append(hooks, f)
		rows = append(rows, []string{
			term.Verdict(f.Outcome), fmt.Sprintf("%.1f ms", f.Millis),
			fmt.Sprintf("%s:%d", o.Hook.File.Scope, o.Hook.Span.Line), term.Safe(f.Hook),
		})
	}
	if a.json {
		return a.printJSON(struct {
			Event   hook.Name       `json:"event"`
			Verdict hook.Verdict    `json:"verdict"`
			Reason  string          `json:"reason,omitempty"`
			Answer  json.RawMessage `json:"answer,omitzero"`
			Hooks   []firedHook     `json:"hooks"`
		}{event.Name, result.Verdict, result.Reason, answer, hooks})
	}
	if rows == nil {
		a.printf("No hook selects this %s event.\n", event.Name)
	} else if err := a.printTable([]string{"OUTCOME", "TIME", "SETTINGS", "HOOK"}, rows); err != nil {
		return err
	}
	a.printf("\nVerdict: %s\n", term.Verdict(result.Verdict.String()))
	if result.Reason != "" {
		a.printf("%s\n", term.SafeLines("  ", result.Reason))
	}
	if answer != nil {
		a.printf("Answer: %s\n", term.Safe(string(answer)))
	}
	return nil
}
