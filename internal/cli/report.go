package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/period"
	"example.com/pawl/internal/report"
	"example.com/pawl/internal/term"
)

// reportRows is how many projects and people a report lists for people.
const reportRows = 20

func reportCommand(a *app) *cobra.Command {
	var (
		s        selection
		examples int
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show what was stopped in a period, or would have been",
		Long: "Adds up what was denied or asked about, and what rules in watch mode would have\n" +
			"stopped, by rule, project and person. It also lists the rules that people\n" +
			"override most. `pawl log --outcome` shows the records behind any figure.\n\n" + placeHelp,
		Example: `  pawl report                  the last 7 days
  pawl report --since today --here
  pawl report --server https://pawl.example.com --person ann`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !s.values.Has("since") && !s.values.Has("until") {
				s.values.Set("since", "7d")
			}
			q, err := a.query(&s)
			if err != nil {
				return err
			}
			return a.withTrail(cmd.Context(), &s.place, func(trail audit.Reader) error {
				r, err := report.Build(cmd.Context(), trail, q, examples)
				if err != nil {
					return err
				}
				if a.json {
					return a.printJSON(r)
				}
				return a.printReport(r, &s.place)
			})
		},
	}
	s.addFlags(a.reporting(cmd))
	s.addFlag(cmd, "since", "from this `TIME` on (default 7d): "+period.Examples)
	s.addFlag(cmd, "until", "only before this `TIME`")
	s.addFlag(cmd, "agent", "only the agent with this `NAME`, such as claude")
	cmd.Flags().IntVarP(&examples, "examples", "n", 3, "show the newest `N` calls of each rule")
	return cmd
}

func (a *app) printReport(r *report.Report, where *place) error {
	span := "until " + cmp.Or(r.Until, time.Now()).Local().Format(toTheMinute)
	if !r.Since.IsZero() {
		span = "from " + r.Since.Local().Format(toTheMinute) + " " + span
	}
	f := r.Totals
	a.printf("%s %s.\n", term.Bold(term.Count(int(f[audit.Called]), "tool call")), span)
	if len(r.Rules)+len(r.Overridden) == 0 {
		if f[audit.Called] == 0 {
			a.printf("%s\n", a.whyNoRecords(where))
		} else {
			a.printf("Nothing was stopped, and no rule in watch mode would have stopped anything.\n")
		}
		return nil
	}
	if f[audit.Denied]+f[audit.Asked] == 0 {
		a.printf("Pawl stopped nothing.\n")
	} else {
		a.printf("Pawl denied %d and asked about %d, of which %d then ran.\n", f[audit.Denied], f[audit.Asked],
			f[audit.Approved])
	}
	if f[audit.WouldDeny]+f[audit.WouldAsk] > 0 {
		a.printf("Rules in watch mode would have denied %d and asked about %d.\n", f[audit.WouldDeny],
			f[audit.WouldAsk])
	}

	for _, rule := range r.Rules {
		a.printRule(rule)
	}
	if err := a.printGroups("PROJECT", r.Projects, f); err != nil {
		return err
	}
	if err := a.printGroups("PERSON", r.People, f); err != nil {
		return err
	}
	if len(r.Overridden) == 0 {
		return nil
	}
	var rows [][]string
	for _, rule := range r.Overridden {
		rows = append(rows, append([]string{term.Safe(rule.Name)},
			cells(rule.Figures, audit.Overridden, audit.Stopped)...))
	}
	a.printf("\n")
	return a.printTable([]string{"MOST OVERRIDDEN", "LET THROUGH", "STOPPED"}, rows)
}

// printRule prints a rule's figures, and its examples below them.
func (a *app) printRule(rule report.Rule) {
	var figures []string
	for _, o := range []audit.Outcome{audit.WouldDeny, audit.WouldAsk, audit.Denied, audit.Asked, audit.Approved} {
		if n := rule.Figures[o]; n > 0 {
			figures = append(figures, fmt.Sprintf("%s %d", outcomeWords(o), n))
		}
	}
	a.printf("\n%s  %s\n", term.Bold(term.Safe(rule.Name)), strings.Join(figures, ", "))
	for _, e := range rule.Examples {
		parts := []string{
			term.Faint(fmt.Sprintf("%6d  %s", e.Seq, e.Time.Local().Format(toTheMinute))),
			term.Safe(e.Person), term.Safe(e.Tool), exampleText(e.Subject),
		}
		a.printf("%s\n", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  "))
	}
}

// printGroups prints a table with a column for each outcome that the totals have.
func (a *app) printGroups(title string, groups []report.Group, totals report.Figures) error {
	if len(groups) == 0 {
		return nil
	}
	outcomes := []audit.Outcome{
		audit.Called, audit.WouldDeny, audit.WouldAsk, audit.Denied, audit.Asked, audit.Approved,
	}
	outcomes = slices.DeleteFunc(outcomes, func(o audit.Outcome) bool { return totals[o] == 0 })
	header := []string{title}
	for _, o := range outcomes {
		header = append(header, strings.ToUpper(outcomeWords(o)))
	}
	var rows [][]string
	for _, g := range groups[:min(len(groups), reportRows)] {
		rows = append(rows, append([]string{term.Safe(g.Name)}, cells(g.Figures, outcomes...)...))
	}
	a.printf("\n")
	err := a.printTable(header, rows)
	if more := len(groups) - len(rows); more > 0 {
		a.printf("%s\n", term.Faint(fmt.Sprintf("and %d more, which --json lists", more)))
	}
	return err
}

// toTheMinute is the layout of the times in a report.
const toTheMinute = "2006-01-02 15:04"

// exampleText returns a call's subject as a list of examples shows it.
func exampleText(subject string) string { return ansi.Truncate(term.Safe(subject), 100, "…") }

func outcomeWords(o audit.Outcome) string { return strings.ReplaceAll(string(o), "_", " ") }

func cells(f report.Figures, outcomes ...audit.Outcome) []string {
	var row []string
	for _, o := range outcomes {
		row = append(row, strconv.FormatInt(f[o], 10))
	}
	return row
}
