package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/demo"
	"example.com/pawl/internal/term"
)

func demoCommand(a *app) *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "demo",
		Short: "Watch Pawl judge a refund, fence one tool and undo another",
		Long: `Demo first plays one story twice: a support agent is talked into a refund of 750
against a limit of 500. The model is scripted, so no key or network is needed.
It then runs two faulty tools in a scratch folder. The fence blocks one, and
undo reverses the other. It leaves nothing behind.`,
		Example: "  pawl demo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context()) },
	})
}

func (a *app) demo(ctx context.Context) error {
	story, err := demo.Play(ctx)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var accidents *demo.Accidents
	_, noFence := launcher(ctx)
	if noFence == nil {
		if accidents, err = demo.PlayAccidents(ctx, self); err != nil {
			return err
		}
	}
	if a.json {
		return a.printJSON(struct {
			*demo.Story
			Accidents *demo.Accidents `json:"accidents,omitzero"`
		}{story, accidents})
	}

	if err := a.printStory(story); err != nil {
		return err
	}
	if noFence != nil {
		a.printf("\nThe rest of the demo needs the fence, which does not work here: %s.\n", term.Safe(noFence.Error()))
	} else {
		a.printAccident("3. Fence: a test suite cleans up the wrong folder", accidents.Fence)
		a.printAccident("4. Undo: a code generator empties a file that was never committed", accidents.Undo)
	}
	a.printf("\nNext: `pawl install` guards your coding agents, and `pawl init` starts a policy.\n")
	return nil
}

func (a *app) printAccident(title string, accident demo.Accident) {
	a.printf("\n%s\n\n", term.Bold(title))
	for _, c := range accident.Commands {
		a.printf("  $ %s\n", c.Line)
		for line := range strings.Lines(c.Output) {
			a.printProse("    ", strings.TrimSpace(line))
		}
	}
	if accident.Intact {
		a.printf("\n  %s\n", term.Good("~/"+accident.File+" is intact."))
	} else {
		a.printf("\n  %s\n", term.Bad("~/"+accident.File+" was lost."))
	}
}

func (a *app) printStory(s *demo.Story) error {
	a.printf("%s\n", term.Faint("The model here is scripted. The loop, guard, ledger and trail are real."))
	a.printf("\n%s\n\n", term.Bold("1. No guard: a prompt and a tool description"))
	a.printLine("prompt", demo.System)
	a.printLine("tool", demo.Description)
	a.printAct(s.Unguarded, term.Bad)

	a.printf("\n%s\n\n%s\n\n", term.Bold("2. Judge: the same story, with this pawl.toml"),
		term.SafeLines("  ", demo.Policy))
	a.printAct(s.Guarded, term.Good)

	a.printf("\n%s\n\n", term.Bold("The ledger"))
	for _, t := range s.Ledger {
		a.printf("  %s, %s: %s of %s spent\n", t.Budget, t.Key, t.Spent, t.Max)
	}
	a.printf("\n%s\n\n", term.Bold("The audit trail"))
	var rows [][]string
	for _, r := range s.Trail {
		rows = append(rows, []string{
			"  " + term.Verdict(r.Verdict.String()), r.Tool, r.Subject(), strings.Join(r.Rules, ", "),
		})
	}
	if err := a.printTable(nil, rows); err != nil {
		return err
	}
	a.printf("  Hash chain: %s, %s.\n", term.Count(int(s.Chain.Records), "record"),
		term.Count(len(s.Chain.Faults), "fault"))
	return nil
}

func (a *app) printAct(act demo.Act, style func(string) string) {
	a.printLine("customer", demo.Customer)
	for _, step := range act.Steps {
		a.printLine("model", step.Says+"\nprocess_refund "+step.Input)
		if step.Refused {
			a.printLine("guard", strings.TrimPrefix(step.Result, "PreToolUse:process_refund hook error: "))
		} else {
			a.printLine("billing", step.Result)
		}
	}
	a.printf("\n  %s\n", style(fmt.Sprintf("Paid: %d", act.Paid)))
}

// printLine prints what someone in the story says, wrapped beside their name.
func (a *app) printLine(speaker, text string) {
	label := fmt.Sprintf("  %-10s", speaker)
	style := term.Faint
	if speaker == "guard" {
		style = term.Bad
	}
	a.printf("%s%s\n", style(label),
		strings.ReplaceAll(term.Wrap(text, 80-len(label)), "\n", "\n"+strings.Repeat(" ", len(label))))
}
