package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/report"
	"example.com/pawl/internal/term"
)

func whyCommand(a *app) *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "why [NUMBER]",
		Short: "Explain the last refusal, or any record",
		Long: "Explains the last call that was denied or asked about in this project, or\n" +
			"anywhere if there is none here. NUMBER is from the first column of `pawl log`.\n\n" + placeHelp,
		Example: `  pawl why
  pawl why 1042 --json
  pawl why --server https://pawl.example.com --person ann`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withTrail(cmd.Context(), &s.place, func(trail audit.Reader) error {
				r, err := a.findExplained(cmd.Context(), trail, &s, args)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.printJSON(r)
				case r == nil:
					a.printf("Nothing on record was stopped.\n")
				default:
					a.explainRecord(r, subjectOf(cmd.Context(), trail, r))
				}
				return nil
			})
		},
	}
	s.addFlags(cmd)
	return a.reporting(cmd)
}

// findExplained returns the numbered record, or else the last refusal that the flags select, or else nil.
func (a *app) findExplained(
	ctx context.Context, trail audit.Reader, s *selection, args []string,
) (*audit.Record, error) {
	if len(args) > 0 {
		return numberedRecord(ctx, trail, args[0])
	}
	q, err := a.query(s)
	if err != nil {
		return nil, err
	}
	preferred := q.Project
	if l, err := a.layout(); err == nil && !s.isTeam() {
		preferred = cmp.Or(preferred, l.Project)
	}
	r, err := lastRefusal(ctx, trail, q, preferred)
	if r != nil || err != nil {
		return r, err
	}
	q.Outcomes = []audit.Outcome{audit.WouldDeny, audit.WouldAsk} // as in a trial
	return audit.Newest(ctx, trail, q)
}

// numberedRecord returns the record whose number, or whose id, a person has typed.
func numberedRecord(ctx context.Context, trail audit.Reader, number string) (*audit.Record, error) {
	if len(number) == audit.IDLength {
		r, err := audit.Identified(ctx, trail, strings.ToLower(number))
		if r == nil && err == nil {
			err = fmt.Errorf("this audit trail has no record with the id %q", number)
		}
		return r, err
	}
	seq, err := strconv.ParseInt(number, 10, 62)
	if err != nil || seq < 1 {
		return nil, fmt.Errorf("%q is not a record's number; `pawl log` shows them", number)
	}
	r, err := audit.Numbered(ctx, trail, seq)
	if r == nil && err == nil {
		err = fmt.Errorf("the audit trail has no record %d", seq)
	}
	return r, err
}

// lastRefusal prefers a project's own, and goes through the trail only once.
func lastRefusal(ctx context.Context, trail audit.Reader, q audit.Query, project string) (*audit.Record, error) {
	q.Verdicts = []hook.Verdict{hook.Deny, hook.Ask}
	anywhere, err := audit.Newest(ctx, trail, q)
	if anywhere == nil || anywhere.Project == project || q.Project == project {
		return anywhere, err
	}
	q.Project, q.Before = project, anywhere.Seq
	here, err := audit.Newest(ctx, trail, q)
	return cmp.Or(here, anywhere), err
}

// subjectOf returns the command, the path or the input that a record is about.
// For what the fence blocked, that is in the record of the call.
func subjectOf(ctx context.Context, trail audit.Reader, r *audit.Record) string {
	if r.Kind != audit.Block {
		return audit.Subject(r.Input)
	}
	call, _ := audit.Newest(ctx, trail, audit.Query{ // the block says enough without it
		Scope: audit.Scope{Person: r.Person}, Kinds: []audit.Kind{audit.Decision},
		Sessions: []string{r.Session}, Call: r.Call, Before: r.Seq,
	})
	if call == nil || r.Call == "" {
		return ""
	}
	return audit.Subject(call.Input)
}

// locateRules returns a record's rules, with where each is defined today if the
// record is of this project. Another project's ids mean nothing here.
func (a *app) locateRules(r *audit.Record) []string {
	if l, err := a.layout(); err != nil || l.Project != r.Project || r.Person != "" {
		return r.Rules
	}
	rules := slices.Clone(r.Rules)
	for _, e := range a.policyIfValid().Entries() {
		if i := slices.Index(r.Rules, e.ID); i >= 0 {
			rules[i] += " (" + e.Where() + ")"
		}
	}
	return rules
}

func (a *app) explainRecord(r *audit.Record, subject string) {
	title := term.Verdict(r.Label())
	if r.Kind != audit.Decision && r.Kind != audit.Block && r.Verdict.Stops() {
		title += " " + term.Verdict(r.Verdict.String())
	}
	if r.Tool != "" {
		title += " " + term.Bold(term.Safe(r.Tool))
	}
	a.printf("%s  %s\n", title, term.Faint(fmt.Sprintf("record %d, %s", r.Seq, r.Time.Local().Format(time.DateTime))))
	if subject != "" {
		a.printf("\n%s\n", term.SafeLines("    ", subject))
	}
	if r.Reason != "" {
		a.printf("\n")
		a.printProse("  ", r.Reason)
	}
	a.printf("\n")
	for _, field := range []struct {
		name  string
		lines []string
	}{
		{"Rules", a.locateRules(r)},
		{"Watching", watching(r)},
		{"Excused", r.Overridden},
		{"Effects", r.Effects},
		{"Sent on", []string{jsonOrNothing(r.Rewritten)}},
		{"Output", []string{jsonOrNothing(r.Output)}},
		{"Where", []string{r.Cwd}},
		{"Agent", []string{r.Agent}},
		{"Session", []string{r.Session}},
		{"Subagent", []string{strings.TrimSpace(r.SubagentType + " " + r.Subagent)}},
		{"Person", []string{strings.TrimSpace(r.Person + " " + r.Machine)}},
	} {
		for _, line := range field.lines {
			if line != "" {
				a.printf("  %s %s\n", term.Faint(fmt.Sprintf("%-9s", field.name)), term.Safe(line))
				field.name = ""
			}
		}
	}
	if remedy := report.Remedy(r); remedy != "" {
		a.printf("\n")
		a.printProse("  ", "To let it through: "+remedy)
	}
	if r.Partial {
		a.printf("\n  %s\n", term.Faint("Secrets or large values were left out of this record."))
	}
}

// watching says what the rules in watch mode would have done.
func watching(r *audit.Record) []string {
	var lines []string
	for _, rule := range r.WouldDeny {
		lines = append(lines, rule+" would deny")
	}
	for _, rule := range r.WouldAsk {
		lines = append(lines, rule+" would ask")
	}
	return lines
}
