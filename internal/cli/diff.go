package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/term"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/history"
	"example.com/pawl/internal/undo/tree"
)

func diffCommand(a *app) *cobra.Command {
	var c choice
	cmd := &cobra.Command{
		Use:   "diff [RECORD] [PATH...]",
		Short: "Show the difference that a call, a turn or a session made",
		Long: "Shows what the last call that changed something really changed, or the call with\n" +
			"the given number. Secrets are redacted.",
		Example: `  pawl diff
  pawl diff 412
  pawl diff --session src`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), &c, args) },
	}
	c.addFlags(cmd)
	return a.reporting(cmd)
}

func (a *app) diff(ctx context.Context, c *choice, args []string) error {
	j, err := a.openJournal(ctx, time.Time{})
	if err != nil {
		return err
	}
	if err := c.read(j, args); err != nil {
		return err
	}
	candidates, err := a.candidates(ctx, j, c)
	if err != nil {
		return err
	}
	h := j.all.Around(candidates[len(candidates)-1], c.span())
	changes, refs := h.Net()
	if len(c.paths) > 0 {
		refs = nil
		changes = slices.DeleteFunc(changes, func(change tree.Change) bool {
			return !slices.ContainsFunc(c.paths, func(path string) bool { return undo.Within(change.Path, path) })
		})
	}
	differ := history.NewDiffer(j.store, j.guard.Redactor, j.project)
	if a.json {
		return a.printJSON(differ.Report(changes, refs, len(changes)))
	}

	// The heading is kept out of the way of a program that reads the diff.
	fmt.Fprintf(a.errOut, "%s\n", term.Faint(term.Safe("The changes of "+c.heading(h)+":")))
	for _, item := range history.Unshown(changes, refs) {
		a.printf("%s\n", term.Bold(term.Safe(item.Verb+" "+item.Noun(j.project)+refValues(item))))
	}
	for _, change := range changes {
		if history.Shows(change) {
			a.printDiff(differ.Diff(change))
		}
	}
	return nil
}

// refValues says where a ref pointed, and where it points.
func refValues(item undo.Item) string {
	short := func(value string) string {
		if name, symbolic := strings.CutPrefix(value, "ref: "); symbolic {
			return strings.TrimPrefix(name, "refs/heads/")
		}
		return fmt.Sprintf("%.10s", value)
	}
	switch {
	case item.Old != "" && item.New != "":
		return " from " + short(item.Old) + " to " + short(item.New)
	case item.Old+item.New != "":
		return " (" + short(item.Old+item.New) + ")"
	}
	return ""
}

func (a *app) printDiff(f history.FileDiff) {
	for _, line := range f.Header() {
		a.printf("%s\n", term.Bold(term.Safe(line)))
	}
	printHunks(a.out, f.Hunks)
}

// printHunks prints a diff in the unified format, in colour.
func printHunks(w io.Writer, hunks string) {
	for line := range strings.Lines(hunks) {
		line = term.SafeLines("", strings.TrimSuffix(line, "\n"))
		switch {
		case strings.HasPrefix(line, "+"):
			line = term.Good(line)
		case strings.HasPrefix(line, "-"):
			line = term.Bad(line)
		case strings.HasPrefix(line, "@"):
			line = term.Faint(line)
		}
		fmt.Fprintln(w, line)
	}
}
