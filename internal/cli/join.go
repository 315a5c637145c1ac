package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/client"
	"example.com/pawl/internal/team/fleet"
	"example.com/pawl/internal/term"
)

func joinCommand(a *app) *cobra.Command {
	var (
		caFile, machine         string
		sync, relay, background bool
	)
	cmd := &cobra.Command{
		Use:   "join [URL]",
		Short: "Connect this workstation to a team's server",
		Long: "Puts the team's policy in force here, keeps its budgets on the server, and ships\n" +
			"the audit trail from now on. That policy can run commands on this machine, so\n" +
			"join only a server that you trust.\n\n" +
			"The token comes from " + tokenVariable + ", or else from standard input. Without a URL,\n" +
			"this shows how far the workstation is in step with its team.",
		Example: `  pawl join https://pawl.example.com
  pawl join
  pawl join --sync`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := a.layout()
			switch {
			case err != nil:
			case relay:
				return client.Relay(cmd.Context(), l, a.stdin, a.stdout)
			case background:
				return client.Background(cmd.Context(), l)
			case len(args) == 1:
				err = a.join(cmd.Context(), l, team.Membership{URL: args[0], Machine: machine}, caFile)
			case cmd.Flags().Changed("ca") || cmd.Flags().Changed("machine"):
				err = errors.New("--ca and --machine need the server's URL; join again to change them")
			case sync:
				_, err = client.Sync(cmd.Context(), l, true)
			}
			if err != nil {
				return err
			}
			return a.showMembership(l)
		},
	}
	host, _ := os.Hostname() // then it gets a name when it joins
	flags := cmd.Flags()
	flags.StringVar(&caFile, "ca", "", caUsage)
	flags.StringVar(&machine, "machine", host, "this machine's `NAME` on the dashboard")
	flags.Lookup("machine").DefValue = "" // keeps one machine's name out of the manual
	flags.BoolVar(&sync, "sync", false, "ship records and fetch the policy now")
	flags.BoolVar(&relay, team.RelayFlag, false, "")
	flags.BoolVar(&background, team.BackgroundFlag, false, "")
	flags.Lookup(team.RelayFlag).Hidden, flags.Lookup(team.BackgroundFlag).Hidden = true, true
	return a.reporting(cmd)
}

func (a *app) join(ctx context.Context, l layout.Layout, m team.Membership, caFile string) (err error) {
	if err := a.addCredentials(&m, caFile); err != nil {
		return err
	}
	m.Machine = cmp.Or(m.Machine, "workstation")
	if m.Program, err = os.Executable(); err != nil {
		return err
	}
	m.Proxy = client.Proxy(m.URL)
	stranded, err := client.Join(ctx, l, m)
	if err != nil {
		return err
	}
	if path, err := client.ShipAtLogin(l, m.Program); err != nil {
		a.warn("records that are waiting at a shutdown will be sent only with the next call: " + err.Error())
	} else if !a.json {
		a.printf("Added %s, which sends any waiting records when you log in.\n", term.Safe(path))
	}
	news := userName() + fleet.Joined + m.URL + "."
	if stranded > 0 {
		lost := term.Count(int(stranded), "record") + " of the person who had joined before could not be delivered, " +
			"and can be read only on this machine."
		news += " " + lost
		a.warn(lost)
	}
	return client.Announce(ctx, l, news)
}

func (a *app) showMembership(l layout.Layout) error {
	w, err := client.Open(l)
	if err != nil {
		return err
	}
	waiting, err := w.Waiting()
	if err != nil {
		return err
	}
	m, status := w.Membership(), w.Status()
	watches := slices.ContainsFunc(a.policyIfValid().Sources, func(s policy.Source) bool {
		return s.Layer == policy.Team && s.Watches()
	})
	if a.json {
		return a.printJSON(map[string]any{
			"url": m.URL, "person": status.Person, "machine": m.Machine, "policy": l.TeamPolicy(),
			"synced": status.Synced, "waiting": waiting, "problem": status.Problem, "watching": watches,
		})
	}
	a.printf("Joined %s as %s on %s.\n", term.Safe(m.URL), term.Bold(term.Safe(status.Person)), term.Safe(m.Machine))
	standing := "is in force"
	if watches {
		standing = "is in " + term.Bold("watch mode") + ", and stops nothing"
	}
	a.printf("The team's policy %s. Its copy is %s.\n", standing, term.Safe(l.TeamPolicy()))
	a.printf("Last in step at %s, with %s to ship since.\n", status.Synced.Local().Format(time.DateTime),
		term.Count(int(waiting), "record"))
	if status.Problem != "" {
		a.warn(status.Problem)
	}
	return nil
}

func leaveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "leave",
		Short: "Disconnect this workstation from its team",
		Long: "Ships the last records, with one that says so, and removes the team's\n" +
			"policy, the token and the login item.",
		Example: "  pawl leave",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := a.layout()
			if err != nil {
				return err
			}
			if _, err := team.Load(l); errors.Is(err, team.ErrNotJoined) && !team.Joined(l) {
				return err
			}
			if err := client.Announce(cmd.Context(), l, userName()+fleet.Left); err != nil {
				a.warn("the last records stay on this machine only: " + err.Error())
			}
			if err := client.Leave(cmd.Context(), l); err != nil {
				return err
			}
			a.printf("Left the team. Its policy is no longer in force here.\n")
			return nil
		},
	}
}
