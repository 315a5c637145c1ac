package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/term"
)

func trustCommand(a *app) *cobra.Command {
	var yes, revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Accept what a project loosens, runs, injects or rewrites",
		Long: "A project's pawl.toml may always add restrictions. Its allow rules, exceptions,\n" +
			"clamps, rewrites, context and commands, and its hooks and MCP servers under\n" +
			"`pawl run`, take effect only once a person has read and trusted them. Trust is\n" +
			"pinned to each part as it stands, so a part that changes needs it again.",
		Example: `  pawl trust            show what is new, and ask
  pawl trust --revoke   trust nothing in this project`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := a.layout()
			if err != nil {
				return err
			}
			if revoke {
				return a.revokeTrust(cmd.Context(), l)
			}
			return a.offerTrust(cmd.Context(), l, yes)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "withdraw all trust in this project")
	return cmd
}

// privileges returns all that needs trust in a project: parts of its policies,
// nested ones included, and its hooks and MCP servers.
func (a *app) privileges(l layout.Layout) ([]policy.Privilege, error) {
	p, err := layers.LoadTree(l)
	if err != nil {
		return nil, err
	}
	hooks, err := a.hookTrustItems()
	privileges := slices.Clone(p.Privileges)
	for _, item := range hooks {
		privileges = append(privileges, policy.Privilege{
			Kind: item.Kind, Text: item.Text, Source: item.Source, Root: l.Project,
		})
	}
	return privileges, err
}

func (a *app) offerTrust(ctx context.Context, l layout.Layout, yes bool) error {
	privileges, err := a.privileges(l)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(slices.Clone(privileges), layers.TrustedIn(l))
	if len(fresh) == 0 {
		a.printf("Nothing in %s is waiting for trust.\n", term.Safe(l.Project))
		return nil
	}
	for _, p := range fresh {
		a.printf("%s\n%s\n\n", term.Bold(term.Safe(p.Source+": "+p.Kind)), term.SafeLines("  ", p.Text))
	}
	if err := a.agree(yes, "Trust the above?"); err != nil {
		return err
	}
	if err := recordTrust(ctx, l, privileges); err != nil {
		return err
	}
	if err := layers.Trust(l, privileges); err != nil {
		return err
	}
	a.printf("Pawl now trusts %s in %s.\n", term.Count(len(privileges), "part"), term.Safe(l.Project))
	return nil
}

func (a *app) revokeTrust(ctx context.Context, l layout.Layout) error {
	if err := recordTrust(ctx, l, nil); err != nil {
		return err
	}
	if err := layers.Revoke(l); err != nil {
		return err
	}
	a.printf("Pawl now trusts nothing in %s.\n", term.Safe(l.Project))
	return nil
}

func recordTrust(ctx context.Context, l layout.Layout, privileges []policy.Privilege) error {
	texts := make([]jsonvalue.Value, len(privileges))
	for i, p := range privileges {
		texts[i] = jsonvalue.NewString(p.Text)
	}
	return guard.Open(l).Audit.Append(ctx, &audit.Record{
		Kind: audit.Trust, Project: l.Project, Reason: "trusted " + term.Count(len(privileges), "part"),
		Input: jsonvalue.NewObject().With("trusted", jsonvalue.NewArray(texts...)),
	})
}
