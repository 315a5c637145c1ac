package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/report"
	"example.com/pawl/internal/term"
)

type ruleReport struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Verdict string    `json:"verdict"`
	Layer   string    `json:"layer"`
	Source  string    `json:"source"`
	Summary string    `json:"summary"`
	LastHit time.Time `json:"last_hit,omitzero"`
}

func rulesCommand(a *app) *cobra.Command {
	var own bool
	cmd := &cobra.Command{
		Use:   "rules [TEXT]",
		Short: "List the rules in force, their source and their last hit",
		Example: `  pawl rules --own   those from policy files
  pawl rules git.    those whose id holds "git."`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, p, err := a.loadPolicy()
			if err != nil {
				return err
			}
			tallies, err := a.readTrail(l).Count(cmd.Context(), audit.Query{}, audit.ByRule)
			if err != nil {
				return err
			}
			lastHit := make(map[string]time.Time)
			for _, rule := range report.ByRule(tallies) {
				lastHit[rule.Name] = rule.Last
			}
			var rules []ruleReport
			for _, e := range p.Entries() {
				if (!own || e.Layer != policy.BuiltIn) && strings.Contains(e.ID, strings.Join(args, "")) {
					rules = append(rules, ruleReport{
						e.ID, e.Section, e.Action, e.Layer.String(), e.Where(), e.Summary, lastHit[e.ID],
					})
				}
			}
			if a.json {
				return a.printJSON(rules)
			}
			return a.printRules(rules, shortPaths(l.Project, l.Home))
		},
	}
	cmd.Flags().BoolVar(&own, "own", false, "leave out the built-in rules")
	return a.reporting(cmd)
}

func (a *app) printRules(rules []ruleReport, short func(string) string) error {
	if len(rules) == 0 {
		a.printf("No rule matches.\n")
		return nil
	}
	var rows [][]string
	for _, r := range rules {
		rows = append(rows, []string{
			term.Safe(r.ID), term.Verdict(r.Verdict), short(r.Source), ago(r.LastHit), term.Safe(r.Summary),
		})
	}
	return a.printTable([]string{"RULE", "VERDICT", "SOURCE", "LAST HIT", "ABOUT"}, rows)
}

// ago says roughly how long ago something happened.
func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return term.Faint("never")
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%.0f min ago", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h ago", d.Hours())
	default:
		return fmt.Sprintf("%.0f days ago", d.Hours()/24)
	}
}
