package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/team/fleet"
	"example.com/pawl/internal/team/server"
	"example.com/pawl/internal/term"
)

func machinesCommand(a *app) *cobra.Command {
	var (
		where place
		from  string
	)
	cmd := &cobra.Command{
		Use:   "machines",
		Short: "Show whether each of a team's machines is guarded",
		Long: "Lists each machine with its version of Pawl, its policy, its agents and whether\n" +
			"the fence and undo are on, and then whatever needs looking into.",
		Example: `  pawl machines --server https://pawl.example.com
  pawl machines --team --since 30d --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			start, err := parseSince(from)
			if err != nil {
				return err
			}
			f, err := a.listMachines(cmd.Context(), &where, start)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(f)
			}
			return a.printMachines(f)
		},
	}
	where.addFlags(cmd)
	cmd.Flags().StringVar(&from, "since", "7d", "count calls from this `TIME` on")
	return a.reporting(cmd)
}

func (a *app) listMachines(ctx context.Context, p *place, start time.Time) (f *fleet.Fleet, err error) {
	if !p.isTeam() {
		return nil, errors.New("name the team with --server URL, --team or " + databaseVariable)
	}
	if p.server != "" {
		c, err := a.connect(p)
		if err != nil {
			return nil, err
		}
		return c.Machines(ctx, start)
	}
	err = a.withUsedStorage(ctx, func(storage server.Storage) error {
		f, err = fleet.List(ctx, storage, start)
		return err
	})
	return f, err
}

func (a *app) printMachines(f *fleet.Fleet) error {
	if len(f.Machines) == 0 {
		a.printf("No machine has joined or called the server yet.\n")
		return nil
	}
	var rows [][]string
	for _, m := range f.Machines {
		row := []string{m.Person, m.Name, string(m.Standing)}
		row = append(row, m.Shown.Pawl, m.Shown.Policy, m.Shown.Agents, m.Shown.Fence, m.Shown.Undo)
		for i := range row {
			row[i] = term.Safe(row[i])
		}
		rows = append(rows, slices.Concat(row, cells(m.Figures, audit.Called), []string{ago(m.Seen)}))
	}
	header := []string{
		"PERSON", "MACHINE", "STANDING", "PAWL", "POLICY", "AGENTS", "FENCE", "UNDO", "CALLS", "LAST HEARD",
	}
	if err := a.printTable(header, rows); err != nil {
		return err
	}
	a.printf("\nThe server runs Pawl %s with policy %s.\n", term.Safe(cmp.Or(f.Pawl, "unknown")),
		term.Safe(cmp.Or(f.Policy, "unknown")))
	for _, m := range f.Machines {
		if len(m.Concerns) > 0 {
			a.printf("%s %s\n", term.Warn(term.Safe(m.Person+" on "+m.Name+":")),
				term.Safe(strings.Join(m.Concerns, " ")))
		}
	}
	return nil
}
