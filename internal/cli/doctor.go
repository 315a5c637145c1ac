package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/doctor"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/term"
)

func doctorCommand(a *app) *cobra.Command {
	var fix, run, yes bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find hooks, anyone's, that silently do nothing",
		Long: `Doctor examines every hook in Claude Code's settings and plugins, and Pawl's own
installation. Each finding says where it is, what it costs and what to write
instead. It starts no hook but Pawl's own, unless --run is given.

It exits 1 if it finds a fault. Advice alone exits 0.`,
		Example: `  pawl doctor
  pawl doctor --fix   show the mechanical fixes, and make them
  pawl doctor --run   also try the trusted hooks on harmless events`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := a.doctor()
			if err == nil && fix {
				err = a.repair(cmd.Context(), d, yes)
			}
			if err != nil {
				return err
			}
			report := d.Examine(cmd.Context(), run)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			if err := a.printExamination(d, report); err != nil || report.Count(doctor.Fault) == 0 {
				return err
			}
			return exitStatus(1)
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "make the mechanical fixes, after showing the diff")
	cmd.Flags().BoolVar(&run, "run", false, "run the trusted hooks on harmless and malformed events")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "with --fix, do not ask")
	return a.reporting(cmd)
}

func (a *app) doctor() (*doctor.Doctor, error) {
	site, err := a.site()
	if err != nil {
		return nil, err
	}
	at, err := a.settingsLocations()
	return &doctor.Doctor{Site: site, Settings: at}, err
}

// repair shows the fixes and makes them. It asks first if a person is there, and
// insists on it if they would wake a dangerous hook.
func (a *app) repair(ctx context.Context, d *doctor.Doctor, yes bool) error {
	out := a.out
	if a.json {
		out = a.errOut
	}
	repairs, dangers := d.Plan(ctx)
	if len(repairs) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	for _, r := range repairs {
		printHunks(out, r.Diff())
		fmt.Fprintln(out)
	}
	for _, f := range dangers {
		a.warn(fmt.Sprintf("%s:%d: after these changes, %s", f.Path, f.Line, f.Message))
	}
	if !yes && (term.IsTerminal(a.stdin) || len(dangers) > 0) {
		if yes, err := a.confirm("Make these changes?"); !yes {
			return err
		}
	}
	for _, r := range repairs {
		if err := r.Apply(); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "Fixed %s.\n\n", term.Count(len(repairs), "file"))
	return nil
}

func (a *app) printExamination(d *doctor.Doctor, r *doctor.Report) error {
	if a.json {
		return a.printJSON(r)
	}
	short := shortPaths(d.Settings.Project, d.Settings.Home)
	for _, f := range r.Findings {
		a.printFinding(f, short)
	}
	var rows [][]string
	for _, t := range r.Trials {
		if t.Skipped != "" {
			a.printf("%s %s: %s\n", term.Faint("not run"), short(t.Source), t.Skipped)
		} else {
			rows = append(rows, []string{
				term.Verdict(t.Canary), term.Verdict(t.Malformed), fmt.Sprintf("%.0f ms", t.Millis), short(t.Source),
				short(t.Hook),
			})
		}
	}
	if rows != nil {
		if err := a.printTable([]string{"HARMLESS", "MALFORMED", "TIME", "WHERE", "HOOK"}, rows); err != nil {
			return err
		}
	}
	if r.Trials != nil {
		a.printf("\n")
	}
	a.printf("Examined %s in %s: %s, %s of advice.\n", term.Count(r.Hooks, "hook"), term.Count(len(r.Files), "file"),
		term.Count(r.Count(doctor.Fault), "fault"), term.Count(r.Count(doctor.Advice), "piece"))
	if r.Guarded != nil {
		a.printf("Pawl guards %s.\n", strings.Join(r.Guarded, ", "))
	} else {
		a.printf("Pawl guards no agent here.\n")
	}
	if r.Fence != "" {
		a.printf("The fence holds %s's shell commands, with %s.\n", strings.Join(r.Fenced, "'s and "),
			fence.Mechanisms(r.Fence))
	}
	if slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return f.Fixable }) {
		a.printf("`pawl doctor --fix` mends those marked fixable.\n")
	}
	return nil
}

func (a *app) printFinding(f doctor.Finding, short func(string) string) {
	severity, where, tags := term.Warn(string(f.Severity)), short(f.Path), f.Kind
	if f.Severity == doctor.Fault {
		severity = term.Bad(string(f.Severity))
	}
	if f.Line > 0 {
		where += fmt.Sprint(":", f.Line)
	}
	if f.Fixable {
		tags += ", fixable"
	}
	a.printf("%s %s %s\n  %s\n", severity, term.Bold(where), term.Faint("["+tags+"]"), short(f.Message))
	if f.Cost != "" {
		a.printf("  %s %s\n", term.Faint("Cost:"), short(f.Cost))
	}
	if f.Remedy != "" {
		a.printf("  %s %s\n", term.Faint("Remedy:"), short(f.Remedy))
	}
	if f.Fixed != "" {
		a.printf("  %s\n%s\n", term.Faint("Corrected:"), term.SafeLines("    ", f.Fixed))
	}
	a.printf("\n")
}
