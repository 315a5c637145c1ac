package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/allow"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/term"
)

// An allower carries out `pawl allow`.
type allower struct {
	*app
	once, session, always, list bool
	revoke                      []int

	place layout.Layout
	store allow.Store
}

func allowCommand(a *app) *cobra.Command {
	al := &allower{app: a}
	cmd := &cobra.Command{
		Use:   "allow [RECORD]",
		Short: "Let a stopped call through: once, for a session or always",
		Long: "Shows the last call that Pawl stopped, or the one with a number from `pawl log`,\n" +
			"and lets it through when the agent tries again. It lifts only the rules that\n" +
			"stopped the call, only for what they stopped, and only for you in that project.\n" +
			"It cannot lift a managed rule, a team's rule or a budget.",
		Example: `  pawl allow                  look at it, then choose
  pawl allow --once
  pawl allow 1042 --always
  pawl allow --list
  pawl allow --revoke 3`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return al.run(cmd.Context(), args) },
	}
	cmd.Flags().BoolVar(&al.once, "once", false, "let exactly this call through one time, within an hour")
	cmd.Flags().BoolVar(&al.session, "session", false, "let it through for the rest of that session")
	cmd.Flags().BoolVar(&al.always, "always", false, "let it through in that project until you revoke it")
	cmd.Flags().BoolVar(&al.list, "list", false, "list what you have allowed")
	cmd.Flags().IntSliceVar(&al.revoke, "revoke", nil, "take back the grants with these `NUMBERS` from --list")
	cmd.MarkFlagsMutuallyExclusive("once", "session", "always", "list", "revoke")
	return a.reporting(cmd)
}

func (al *allower) run(ctx context.Context, args []string) (err error) {
	if al.place, err = al.layout(); err != nil {
		return err
	}
	al.store = allow.Open(al.place.State())
	switch {
	case (al.list || al.revoke != nil) && len(args) > 0:
		return errors.New("--list and --revoke take no record")
	case al.list:
		return al.listGrants()
	case al.revoke != nil:
		return al.revokeGrants(ctx)
	}
	r, err := al.findRefusal(ctx, args)
	if err != nil {
		return err
	}
	if !al.json {
		al.showRefusal(r, subjectOf(ctx, al.readTrail(al.place), r))
	}
	scope, err := al.chooseScope()
	if err != nil {
		return err
	}
	return al.grant(ctx, r, scope)
}

// findRefusal returns the numbered or else the last refusal, if it can be lifted.
func (al *allower) findRefusal(ctx context.Context, args []string) (r *audit.Record, err error) {
	trail := al.readTrail(al.place)
	if len(args) > 0 {
		r, err = numberedRecord(ctx, trail, args[0])
	} else {
		r, err = lastRefusal(ctx, trail, audit.Query{}, al.place.Project)
	}
	switch {
	case err != nil:
		return nil, err
	case r == nil:
		return nil, errors.New("nothing on record was stopped")
	case !r.Verdict.Stops():
		return nil, fmt.Errorf("record %d is no refusal; `pawl log --verdict deny` lists those", r.Seq)
	case r.Lift == nil:
		return nil, fmt.Errorf("record %d cannot be lifted this way. It was stopped by %s.\n"+
			"Only your own and built-in rules and limits can be: not managed or team rules, budgets or faults.\n"+
			"For more, run `pawl why %[1]d`", r.Seq, strings.Join(r.Rules, ", "))
	}
	return r, nil
}

func (al *allower) showRefusal(r *audit.Record, subject string) {
	al.printf("%s %s  %s\n", term.Verdict(r.Verdict.String()), term.Bold(term.Safe(r.Tool)),
		term.Faint(fmt.Sprintf("record %d, %s, in %s", r.Seq, r.Time.Local().Format(time.DateTime),
			term.Safe(r.Project))))
	if subject != "" {
		al.printf("\n%s\n", term.SafeLines("    ", subject))
	}
	al.printf("\nAllowing it lets the agent\n")
	for _, stop := range r.Lift.Stops {
		al.printf("  %s  %s\n", term.Safe(stop.What), term.Faint("("+term.Safe(stop.Rule)+")"))
	}
	al.printf("\n")
}

func (al *allower) chooseScope() (allow.Scope, error) {
	switch {
	case al.once:
		return allow.Once, nil
	case al.session:
		return allow.Session, nil
	case al.always:
		return allow.Always, nil
	case !term.IsTerminal(al.stdin):
		return "", errors.New("there is no terminal to ask at; pass --once, --session or --always")
	}
	fmt.Fprint(al.errOut, "Allow it [o]nce, for the [s]ession, [a]lways, or [N]ot at all? ")
	line, err := al.readLine()
	if err != nil {
		return "", err
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	for _, scope := range []allow.Scope{allow.Once, allow.Session, allow.Always} {
		if answer != "" && strings.HasPrefix(string(scope), answer) {
			return scope, nil
		}
	}
	fmt.Fprintln(al.errOut, "Not allowed.")
	return "", exitStatus(1)
}

// grant puts the grant on record before it takes effect.
func (al *allower) grant(ctx context.Context, r *audit.Record, scope allow.Scope) error {
	g := allow.For(r, scope, time.Now())
	lasts := map[allow.Scope]string{allow.Once: "once", allow.Session: "for the session", allow.Always: "always"}[scope]
	if err := al.record(ctx, g, fmt.Sprintf("allowed record %d %s", r.Seq, lasts)); err != nil {
		return err
	}
	g, err := al.store.Add(ctx, g)
	switch {
	case err != nil:
		return err
	case al.json:
		return al.printJSON(g)
	}
	al.printf("%s Tell the agent to try again. `pawl allow --revoke %d` takes this back.\n",
		term.Good("Allowed "+lasts+"."), g.Number)
	return nil
}

func (al *allower) record(ctx context.Context, g allow.Grant, deed string) error {
	r := &audit.Record{
		Kind:    audit.Allowance,
		Project: g.Project,
		Session: g.Session,
		Reason:  userName() + " " + deed + ".",
	}
	for _, stop := range g.Stops {
		r.Effects = append(r.Effects, stop.What)
		if !slices.Contains(r.Rules, stop.Rule) {
			r.Rules = append(r.Rules, stop.Rule)
		}
	}
	return team.Trail(al.place).Append(ctx, r)
}

func (al *allower) listGrants() error {
	grants, err := al.store.Grants()
	if err != nil {
		return err
	}
	grants = slices.DeleteFunc(grants, func(g allow.Grant) bool { return !g.IsOpen(time.Now()) })
	switch {
	case al.json:
		return al.printJSON(grants)
	case len(grants) == 0:
		al.printf("You have allowed nothing that still holds.\n")
		return nil
	}
	var rows [][]string
	for _, g := range grants {
		first := []string{
			strconv.Itoa(g.Number),
			string(g.Scope),
			g.Given.Local().Format(time.DateOnly),
			term.Safe(g.Project),
		}
		for _, stop := range g.Stops {
			rows = append(rows, append(first, term.Safe(stop.Rule), shortPaths(g.Project, al.place.Home)(stop.What)))
			first = make([]string, len(first))
		}
	}
	return al.printTable([]string{"GRANT", "LASTS", "GIVEN", "PROJECT", "RULE", "LETS THE AGENT"}, rows)
}

// revokeGrants takes effect even if it then cannot be recorded, since it only tightens.
func (al *allower) revokeGrants(ctx context.Context) error {
	revoked, err := al.store.Revoke(ctx, time.Now(), al.revoke)
	if err != nil {
		return err
	}
	for _, g := range revoked {
		err = errors.Join(err, al.record(ctx, g, fmt.Sprintf("revoked grant %d", g.Number)))
	}
	if al.json {
		return errors.Join(err, al.printJSON(revoked))
	}
	al.printf("Revoked %s.\n", term.Count(len(revoked), "grant"))
	return err
}
