package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/term"
)

type testReport struct {
	Files    []string      `json:"files"`
	Faults   []string      `json:"faults"` // that keep the policy from loading
	Warnings []string      `json:"warnings"`
	Entries  int           `json:"entries"`
	Examples int           `json:"examples"`
	Failures []testFailure `json:"failures"`
}

type testFailure struct {
	Source  string `json:"source"`
	ID      string `json:"id"`
	List    string `json:"list"` // stops or passes
	Example string `json:"example"`
	Fault   string `json:"fault"`
}

func testCommand(a *app) *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "test [FILE]",
		Short: "Validate the policy and run its rules' examples",
		Long: "Load the policy as the hook does, and try each entry on the calls under its\n" +
			"stops and passes. Nothing is run or spent, so entries that are not yet trusted\n" +
			"are tried too. The exit status is 1 if the policy or an example is at fault.",
		Example: `  pawl test              every layer that applies here
  pawl test team.toml    one file alone`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := a.layout()
			if err != nil {
				return err
			}
			var report testReport
			sources, err := sourcesToTest(l, args)
			if err == nil {
				err = report.run(cmd.Context(), l, sources)
			} else if len(args) > 0 && !exists(args[0]) {
				return err
			}
			if err != nil {
				report.Faults = strings.Split(err.Error(), "\n")
			}
			if err := a.printTest(report); err != nil || len(report.Faults)+len(report.Failures) == 0 {
				return err
			}
			return exitStatus(1)
		},
	})
}

func sourcesToTest(l layout.Layout, files []string) ([]policy.Source, error) {
	if len(files) == 0 {
		return layers.Sources(l)
	}
	text, err := layers.ReadFile(files[0])
	if err != nil {
		return nil, err
	}
	return layers.WithIncludes(policy.Source{Layer: policy.User, Path: files[0], Text: text}, l.Home)
}

func (r *testReport) run(ctx context.Context, l layout.Layout, sources []policy.Source) error {
	for _, source := range sources {
		r.Files = append(r.Files, source.Path)
	}
	inForce, err := policy.Compile(sources, layers.TrustedIn(l))
	if err != nil {
		return err
	}
	r.Warnings = policyWarnings(l, inForce)

	p, err := policy.Compile(sources, policy.TrustAll)
	if err != nil {
		return err
	}
	for _, e := range p.Entries() {
		if e.Layer != policy.BuiltIn {
			r.Entries++
		}
	}
	disk := guard.OnDisk(l)
	for _, trial := range p.Test(ctx, policy.Env{World: disk.World, Redactor: disk.Redactor, Now: time.Now()}, false) {
		if r.Examples++; trial.Fault != "" {
			r.Failures = append(r.Failures, testFailure{
				fmt.Sprintf("%s:%d", trial.Path, trial.Line), trial.ID, trial.List, trial.Example, trial.Fault,
			})
		}
	}
	return nil
}

func (a *app) printTest(r testReport) error {
	if a.json {
		return a.printJSON(r)
	}
	for _, warning := range r.Warnings {
		a.warn(warning)
	}
	for _, fault := range r.Faults {
		a.printf("%s %s\n", term.Bad("FAIL"), term.Safe(fault))
	}
	for _, f := range r.Failures {
		a.printf("%s %s\n", term.Bad("FAIL"),
			term.Safe(fmt.Sprintf("%s: %s %s %s, but %s", f.Source, f.ID, f.List, f.Example, f.Fault)))
	}
	switch {
	case len(r.Faults) > 0:
		a.printf("The policy does not load. While it is in force, every tool call is denied.\n")
	case len(r.Failures) > 0:
		a.printf("%d of %s failed.\n", len(r.Failures), term.Count(r.Examples, "example"))
	case len(r.Files) == 0:
		a.printf("There is no policy file, so the built-in packs apply. `pawl init` writes one.\n")
	default:
		a.printf("%s %s in %s, %s\n", term.Good("ok"), term.Count(r.Entries, "rule"),
			term.Safe(strings.Join(r.Files, " and ")), term.Count(r.Examples, "example"))
	}
	return nil
}
