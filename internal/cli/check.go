package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/secret"
	"example.com/pawl/internal/term"
)

const quoteIt = "put the whole command in single quotes: pawl check 'git push origin main'"

func checkCommand(a *app) *cobra.Command {
	var tool, input, session string
	cmd := &cobra.Command{
		Use:   "check ['COMMAND']",
		Short: "Show a call's effects, rules and verdict; run nothing",
		Long: "Judge a shell command or a tool call as the hook would here. Nothing is run,\n" +
			"spent or recorded. The exit status is 0 if it passes, 1 if it is stopped, and\n" +
			"2 on an error. With -, the command or the input is read from standard input.",
		Example: `  pawl check 'git reset --hard'
  pawl check --tool process_refund --input '{"amount": 750}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			event, err := a.callToCheck(args, tool, input)
			if err != nil {
				return err
			}
			l, _, err := a.loadPolicy()
			if err != nil {
				return err
			}
			g := guard.Open(l)
			g.Fences = g.FencesClaudeCode
			event.SessionID = session
			outcome := g.Check(cmd.Context(), event)
			if err := a.printCheck(newCheckReport(g, &outcome)); err != nil || !outcome.Verdict.Stops() {
				return err
			}
			return exitStatus(1)
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if words := cmd.Flags().Args(); len(words) > 0 && !strings.Contains(words[0], " ") {
			return fmt.Errorf("%w; %s", err, quoteIt) // most likely a flag of the command to judge
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
	cmd.Flags().StringVar(&tool, "tool", "", "judge a call of the tool with this `NAME`")
	cmd.Flags().StringVar(&input, "input", "", "the tool's input, as a `JSON` object")
	cmd.Flags().StringVar(&session, "session", "", "use the facts and budgets of the session with this `ID`")
	return a.reporting(cmd)
}

func (a *app) callToCheck(args []string, tool, input string) (*hook.Event, error) {
	switch {
	case len(args) == 1 && tool == "" && input == "":
		input = args[0]
	case len(args) > 1:
		return nil, errors.New(quoteIt)
	case len(args) > 0 || tool == "" || input == "":
		return nil, errors.New("give either a command, or both --tool and --input; see `pawl check --help`")
	}
	if input == "-" {
		text, err := a.await(func() ([]byte, error) { return io.ReadAll(a.stdin) })
		if err != nil {
			return nil, err
		}
		input = strings.TrimPrefix(text, "\ufeff")
	}
	if tool == "" {
		call := policy.ShellCall(input)
		tool, input = call.Tool, call.Input.String()
	} else if v, err := jsonvalue.Parse([]byte(input)); err != nil {
		return nil, fmt.Errorf("--input: %w", err)
	} else if v.Kind() != jsonvalue.Object {
		return nil, fmt.Errorf("--input is %s; give a JSON object", v.Kind())
	}
	dir, err := os.Getwd()
	return &hook.Event{Name: hook.PreToolUse, Cwd: dir, ToolName: tool, ToolInput: []byte(input)}, err
}

type checkReport struct {
	Verdict   hook.Verdict    `json:"verdict"`
	Reason    string          `json:"reason,omitempty"`
	Rewritten jsonvalue.Value `json:"rewritten,omitzero"`
	Effects   []checkEffect   `json:"effects"`
	Gaps      []checkGap      `json:"gaps"`
	Rules     []checkRule     `json:"rules"`
	Exception string          `json:"exception,omitempty"`
	// NotApproved says which part keeps an allow rule or auto_approve from applying.
	NotApproved string `json:"not_approved,omitempty"`
}

type checkEffect struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
	Phrase string `json:"phrase"`
}

type checkGap struct {
	Cause  effect.GapCause `json:"cause"`
	Phrase string          `json:"phrase"`
}

type checkRule struct {
	ID      string `json:"id"`
	Verdict string `json:"verdict"`
	Source  string `json:"source"`
	Message string `json:"message,omitempty"`
}

func newCheckReport(g *guard.Guard, outcome *guard.Outcome) checkReport {
	d := &outcome.Decision
	r := checkReport{Verdict: outcome.Verdict, Reason: outcome.Reason}
	r.Exception = g.Redactor.Text(g.Policy.Exception(d, g.Now()))
	if outcome.Verdict == hook.Pass {
		r.NotApproved = g.Redactor.Text(d.Clearance.Obstacle)
	}
	if outcome.UpdatedInput != nil {
		r.Rewritten = d.Rewritten
	}
	for i := range d.Effects {
		if e := &d.Effects[i]; !e.Inert {
			r.Effects = append(r.Effects, describeEffect(e, g.Redactor))
		}
	}
	seen := map[checkGap]bool{} // several commands may have the same gap
	for _, gap := range d.Gaps {
		if shown := (checkGap{gap.Cause, g.Redactor.Text(gap.String())}); !seen[shown] {
			seen[shown] = true
			r.Gaps = append(r.Gaps, shown)
		}
	}
	for _, f := range d.Findings {
		r.Rules = append(r.Rules, checkRule{f.ID, f.Action(), f.Where(), g.Redactor.Text(f.Message)})
	}
	return r
}

func describeEffect(e *effect.Effect, redactor secret.Redactor) checkEffect {
	return checkEffect{e.Kind.String(), redactor.Text(e.Target()), redactor.Text(e.String())}
}

func (a *app) printCheck(r checkReport) error {
	if a.json {
		return a.printJSON(r)
	}
	if len(r.Effects) > 0 {
		a.printf("%s\n", term.Bold("This would"))
	}
	for _, e := range r.Effects {
		a.printf("  %s\n", term.Safe(e.Phrase))
	}
	if len(r.Gaps) > 0 {
		a.printf("%s\n", term.Bold("Gaps"))
	}
	for _, gap := range r.Gaps {
		a.printf("  %s\n", term.Safe(gap.Phrase))
	}
	if len(r.Rules) > 0 {
		a.printf("%s\n", term.Bold("Rules"))
	} else if r.Verdict == hook.Pass {
		a.printf("No rule matches.\n")
	}
	for _, rule := range r.Rules {
		a.printf("  %s %s %s\n", term.Verdict(rule.Verdict), term.Safe(rule.ID),
			term.Faint("("+term.Safe(rule.Source)+")"))
		if rule.Message != "" {
			a.printProse("    ", rule.Message)
		}
	}
	if r.NotApproved != "" {
		a.printf("%s\n", term.Bold("Not approved"))
		a.printProse("  ", r.NotApproved+".")
	}
	if r.Exception != "" {
		a.printf("%s\n%s\n", term.Bold("This exception would let it through"), term.SafeLines("  ", r.Exception))
		a.printf("  %s\n", term.Faint("# For ~/.config/pawl/pawl.toml, or the project's, followed by `pawl trust`."))
	}
	if r.Rewritten.Kind() != jsonvalue.Missing {
		a.printf("%s %s\n", term.Bold("Input:"), term.Safe(r.Rewritten.String()))
	}
	if len(r.Rules) == 0 && r.Reason != "" {
		a.printProse("", r.Reason)
	}
	a.printf("%s %s\n", term.Bold("Verdict:"), term.Verdict(r.Verdict.String()))
	return nil
}
