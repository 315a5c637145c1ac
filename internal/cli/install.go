package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/client/agents"
	"example.com/pawl/internal/install"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/shortlived/preload"
	"example.com/pawl/internal/term"
)

// An installer holds what install and uninstall have in common.
type installer struct {
	*app
	project, managed, dryRun, noFence bool
	fenceLine                         string // what to say of the fence
}

func (in *installer) command(cmd *cobra.Command) *cobra.Command {
	for _, agent := range agents.All() {
		cmd.ValidArgs = append(cmd.ValidArgs, agent.Name)
	}
	cmd.Flags().BoolVar(&in.project, "project", false, "use this project's settings, which can be committed")
	cmd.Flags().BoolVar(&in.managed, "managed", false, "use the machine's settings, which users cannot override")
	cmd.Flags().BoolVar(&in.dryRun, "dry-run", false, "show the edits without making them")
	cmd.MarkFlagsMutuallyExclusive("project", "managed")
	return in.reporting(cmd)
}

func (in *installer) scope() install.Scope {
	switch {
	case in.project:
		return install.Project
	case in.managed:
		return install.Managed
	}
	return install.User
}

func installCommand(a *app) *cobra.Command {
	in := &installer{app: a}
	var autoApprove bool
	cmd := in.command(&cobra.Command{
		Use:   "install [AGENT...]",
		Short: "Register the hook with coding agents",
		Long: "Register pawl-hook with claude, codex, gemini, copilot, cursor or opencode: by\n" +
			"default with each one found on this machine, for you, in every project.\n" +
			"The rest of each settings file stays as it is.",
		Example: `  pawl install
  pawl install --auto-approve
  pawl install claude codex --project
  pawl install --dry-run
  sudo pawl install claude --managed`,
		RunE: func(cmd *cobra.Command, names []string) error {
			site, err := a.site()
			if err != nil {
				return err
			}
			agents, err := in.choose(site, names, func(agent *install.Agent) bool { return agent.Found(site) })
			if err != nil {
				return err
			}
			if len(agents) == 0 {
				return errors.New("found no agent on this machine; name one, as in `pawl install claude`")
			}
			program, err := install.Program()
			if err != nil {
				return err
			}
			if err := install.Prove(cmd.Context(), program); err != nil {
				return err
			}
			_ = preload.Program(program) // for the sessions that are open now
			if rel, err := filepath.Rel(site.Home, program); in.managed && err == nil && filepath.IsLocal(rel) {
				a.warn(program + " is in a home directory, " +
					"where other users may not reach it and its owner can replace it")
			}
			if cmd.Flags().Changed("auto-approve") {
				if err := in.setAutoApprove(site, autoApprove); err != nil {
					return err
				}
			}
			a.warnWatching(a.policyIfValid())
			if slices.ContainsFunc(agents, func(agent *install.Agent) bool { return agent.Fenced }) {
				site.Fence, in.fenceLine = in.tryFence(cmd.Context(), program)
			}
			return in.run(site, agents, func(agent *install.Agent) (*install.Change, error) {
				return agent.Install(site, in.scope(), program)
			})
		},
	})
	cmd.Flags().BoolVar(&autoApprove, "auto-approve", false,
		"spare you the prompts for calls that are known to be safe")
	cmd.Flags().BoolVar(&in.noFence, "no-fence", false, "judge shell commands, but do not fence them while they run")
	cmd.MarkFlagsMutuallyExclusive("auto-approve", "managed") // it writes one person's policy
	return cmd
}

func uninstallCommand(a *app) *cobra.Command {
	in := &installer{app: a}
	return in.command(&cobra.Command{
		Use:   "uninstall [AGENT...]",
		Short: "Remove the hook from coding agents",
		Long: "Remove what `pawl install` added: by default for every agent, from your own\n" +
			"settings. Policies, the audit trail and budgets stay.",
		Example: `  pawl uninstall
  pawl uninstall codex --project`,
		RunE: func(_ *cobra.Command, names []string) error {
			site, err := a.site()
			if err != nil {
				return err
			}
			agents, err := in.choose(site, names, func(agent *install.Agent) bool {
				status := agent.Status(site)
				return len(status.Registrations)+len(status.Problems) > 0
			})
			if err != nil {
				return err
			}
			if len(agents) == 0 && !a.json {
				a.printf("Pawl is not installed for any agent.\n")
			}
			return in.run(site, agents, func(agent *install.Agent) (*install.Change, error) {
				return agent.Uninstall(site, in.scope())
			})
		},
	})
}

// choose returns the named agents, or else those that qualify.
func (in *installer) choose(
	site install.Site, names []string, qualifies func(*install.Agent) bool,
) (chosen []*install.Agent, err error) {
	for _, name := range names {
		agent, err := agents.Lookup(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, agent)
	}
	if len(names) > 0 {
		return chosen, nil
	}
	return slices.DeleteFunc(agents.All(), func(agent *install.Agent) bool {
		if !qualifies(agent) {
			return true
		}
		unsupported := in.managed && agent.Path(site, install.Managed) == ""
		if unsupported {
			in.warn("skipping " + agent.Title + ", which has no managed scope that Pawl can write")
		}
		return unsupported
	}), nil
}

// An outcome is a change, and how things stand after it.
type outcome struct {
	*install.Change
	Diff      string                 `json:"diff,omitempty"` // on a dry run
	Problems  []install.Problem      `json:"problems"`
	Remaining []install.Registration `json:"remaining,omitempty"` // after uninstalling
}

// run changes each agent's file. One that fails does not hold back the others.
func (in *installer) run(
	site install.Site, agents []*install.Agent, plan func(*install.Agent) (*install.Change, error),
) error {
	var outcomes []outcome
	var failures []error
	for _, agent := range agents {
		change, err := plan(agent)
		if err == nil && !in.dryRun {
			err = change.Apply()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", agent.Title, err))
			continue
		}
		o := in.assess(site, agent, change)
		if outcomes = append(outcomes, o); !in.json {
			in.show(agent, o)
		}
	}
	installed := slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Action == install.Installed })
	if in.json {
		failures = append(failures, in.printJSON(outcomes))
	} else if installed && !in.dryRun {
		in.printf("Restart any agent that is already open. `pawl doctor` checks that the guard runs.\n")
	}
	return errors.Join(failures...)
}

func (in *installer) assess(site install.Site, agent *install.Agent, change *install.Change) outcome {
	o := outcome{Change: change}
	switch {
	case in.dryRun:
		o.Diff = change.Diff()
	case change.Action == install.Removed || change.Action == install.Absent:
		o.Remaining = agent.Status(site).Registrations
	default:
		o.Problems = slices.DeleteFunc(agent.Status(site).Problems, func(p install.Problem) bool {
			return p.Path != change.Path
		})
	}
	return o
}

func (in *installer) show(agent *install.Agent, o outcome) {
	var did string
	switch {
	case o.Action == install.Unchanged:
		did = "already installed in"
	case o.Action == install.Absent:
		did = "not installed in"
	case in.dryRun:
		did = "would change"
	case o.Action == install.Removed:
		did = "removed from"
	default:
		did = term.Good("installed") + " in"
	}
	in.printf("%s: %s %s\n", term.Bold(agent.Title), did, term.Safe(o.Path))
	if o.Diff != "" {
		in.printf("%s\n", term.SafeLines("  ", o.Diff))
	}
	if agent.Fenced && in.fenceLine != "" {
		in.printf("  %s\n", in.fenceLine)
	}
	for _, p := range o.Problems {
		in.printf("  %s %s\n    To fix it, %s.\n", term.Warn("Not in force yet:"), term.Safe(p.Message), p.Fix)
	}
	for _, step := range o.Steps {
		in.printf("  %s\n", step)
	}
	for _, r := range o.Remaining {
		in.printf("  Still installed at %s scope, in %s\n", r.Scope, term.Safe(r.Path))
	}
}

// setAutoApprove turns auto_approve on or off in the person's own policy.
func (in *installer) setAutoApprove(site install.Site, on bool) error {
	edit, err := install.PlanOption(site, "auto_approve", on)
	if err == nil && !in.dryRun {
		err = edit.Apply()
	}
	if err != nil {
		return err
	}
	path := term.Safe(edit.Path)
	switch {
	case in.json:
	case in.dryRun:
		in.printf("Would set auto_approve to %t in %s\n", on, path)
	case on:
		in.printf("Calls that Pawl knows to be safe now run without a prompt (auto_approve in %s).\n", path)
	default:
		in.printf("auto_approve is no longer on in %s.\n", path)
	}
	if p, err := layers.Load(site.Layout); err == nil && on && !in.dryRun && !p.AutoApproves() {
		in.warn("another policy that applies here forbids auto_approve, so prompts stay as they are")
	}
	return nil
}
