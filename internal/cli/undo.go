package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/term"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/history"
	"example.com/pawl/internal/undo/restore"
)

type undoFlags struct {
	choice
	yes, force, dryRun bool
}

func undoCommand(a *app) *cobra.Command {
	var f undoFlags
	cmd := &cobra.Command{
		Use:   "undo [RECORD] [PATH...]",
		Short: "Put back what a call, a turn or a session changed",
		Long: "Puts back the files, branches, stashes and index that the last call changed, or\n" +
			"the call with the given number. It shows what it will do and asks first. It\n" +
			"keeps whatever it replaces, so an undo can be undone, and it leaves a file alone\n" +
			"that someone has changed since.\n\n" +
			"It exits 1 if anything was not put back.",
		Example: `  pawl undo                 the last call that changed something
  pawl undo notes.txt       the last change to one file
  pawl undo --turn          all that the agent did for your last prompt
  pawl undo 412 --session   the whole session that record 412 is from`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.undo(cmd.Context(), &f, args) },
	}
	f.addFlags(cmd)
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().BoolVar(&f.force, "force", false, "also replace files that someone else has changed")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would be put back")
	return cmd
}

func (a *app) undo(ctx context.Context, f *undoFlags, args []string) error {
	j, err := a.openJournal(ctx, time.Time{})
	if err != nil {
		return err
	}
	if err := f.read(j, args); err != nil {
		return err
	}
	h, plan, err := a.planUndo(ctx, j, f)
	if err != nil {
		return err
	}
	if plan == nil {
		a.printf("There is nothing to put back.\n")
		return nil
	}
	a.showPlan(j, f, h, plan)
	if len(plan.Actions) == 0 {
		return exitStatus(1)
	}
	if f.dryRun {
		return nil
	}
	if err := a.agree(f.yes, "Go ahead?"); err != nil {
		return err
	}

	summary := strings.Join(slices.Concat([]string{"pawl undo", recordName(h[len(h)-1].Step)}, f.spanFlag()), " ")
	result, err := plan.Apply(ctx, undo.Call{Project: j.layout.Project, Summary: summary}, j.guard.Recorder(ctx))
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	a.printHolds(j, term.Bad("These could not be put back:"), result.Failed)
	outcome := term.Good("Done.")
	if len(result.Failed)+len(plan.Held) > 0 {
		outcome, err = term.Warn("Done in part."), exitStatus(1)
	}
	if result.Step.Record != 0 {
		outcome += fmt.Sprintf(" `pawl undo %d` takes this back.", result.Step.Record)
	}
	a.printf("%s\n", outcome)
	return err
}

func (c *choice) spanFlag() []string {
	return [...][]string{history.Call: nil, history.Turn: {"--turn"}, history.Session: {"--session"}}[c.span()]
}

// planUndo returns no plan if all is as it was. Unless a record or a session is
// meant, it goes back to the newest call or turn that has something left to undo.
func (a *app) planUndo(ctx context.Context, j *journal, f *undoFlags) (history.History, *restore.Plan, error) {
	candidates, err := a.candidates(ctx, j, &f.choice)
	if err != nil {
		return nil, nil, err
	}
	pinned := f.record != 0 || f.session != ""
	for _, anchor := range slices.Backward(candidates) {
		if anchor.Undone && !pinned {
			continue
		}
		h := j.all.Around(anchor, f.span())
		if f.span() != history.Call {
			h = h.Where(func(e history.Entry) bool { return !e.Undone })
		}
		plan, err := restore.Prepare(ctx, j.store, restore.Request{Steps: h.Steps(), Paths: f.paths, Force: f.force})
		if err != nil || len(plan.Actions)+len(plan.Held) > 0 {
			return h, plan, err
		}
		if pinned {
			break
		}
	}
	return nil, nil, nil
}

// maxListed is how many lines a list of paths takes, unless it is all that was asked for.
const maxListed = 40

func (a *app) showPlan(j *journal, f *undoFlags, h history.History, plan *restore.Plan) {
	if len(plan.Actions) == 0 {
		a.printf("%s\n", term.Safe("Nothing can be put back of "+f.heading(h)+"."))
	} else {
		a.printf("%s\n", term.Safe("Undoing "+f.heading(h)+" will:"))
	}
	items := plan.Items()
	for i, item := range items {
		if i == maxListed && !f.dryRun {
			a.printf("  and %d more, which --dry-run lists\n", len(items)-i)
			break
		}
		a.printf("  %-10s  %s\n", item.Verb, term.Safe(item.Noun(j.project)+refValues(item)))
	}
	a.printHolds(j, term.Warn("These are left as they are:"), plan.Held)
	if plan.Conflicts() {
		a.printf("With --force they are put back too, and what they hold now is kept.\n")
	}
}

func (a *app) printHolds(j *journal, title string, holds []restore.Hold) {
	if len(holds) > 0 {
		a.printf("%s\n", title)
	}
	for i, hold := range holds {
		if i == maxListed {
			a.printf("  and %d more\n", len(holds)-i)
			break
		}
		a.printf("  %s\n", term.Safe(undo.Relative(hold.Path, j.project)+": "+hold.Why))
	}
}
