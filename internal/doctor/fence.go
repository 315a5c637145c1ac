package doctor

import (
	"cmp"
	"context"

	claude "example.com/pawl/internal/client/claude/setup"
	opencode "example.com/pawl/internal/client/opencode/setup"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/selftest"
	"example.com/pawl/internal/install"
)

// checkFences returns the mechanisms that held, and the agents whose commands they hold.
func (e *exam) checkFences(ctx context.Context) (held string, agents []string) {
	if held = e.checkPrefix(ctx); held != "" {
		agents = append(agents, claude.Agent().Title)
	}
	if inShell := e.checkShells(ctx); inShell != "" {
		held, agents = cmp.Or(held, inShell), append(agents, opencode.Agent().Title)
	}
	return held, agents
}

const unfencedCost = "code that Pawl cannot read can change your other files and read your keys"

// checkShells tries the fence that OpenCode's plugin would use, and returns the mechanisms that held.
func (e *exam) checkShells(ctx context.Context) (held string) {
	agent := opencode.Agent()
	program, err := install.Program()
	if err != nil || len(agent.Status(e.Site).Registrations) == 0 {
		return ""
	}
	_, held, err = selftest.Run(ctx, program)
	f, ok := judgeFence(agent.Path(e.Site, install.User), fence.ShellsAreLinked(e.Site.State()), err)
	if !ok {
		e.add(f)
		return ""
	}
	return held
}

// judgeFence returns what there is to say of a fence that is off, or whose self-test has failed.
func judgeFence(path string, on bool, failure error) (f Finding, ok bool) {
	f = Finding{Severity: Advice, Kind: "fence", Path: path, Cost: unfencedCost}
	switch {
	case !on && failure != nil:
		f.Message = "the fence is off, and cannot work here: " + failure.Error()
	case !on:
		f.Message, f.Remedy = "the fence is off", "run `pawl install` to turn it on"
	case failure != nil:
		f.Severity, f.Message = Fault, "the fence is on, and fails its self-test: "+failure.Error()
		f.Cost = "shell commands are refused"
		f.Remedy = "run `pawl install` again, which leaves the fence off if it fails"
	}
	return f, f.Message == ""
}

// checkPrefix tries the fence that Claude Code's settings name, and returns the mechanisms that held.
func (e *exam) checkPrefix(ctx context.Context) (held string) {
	agent := claude.Agent()
	if len(agent.Status(e.Site).Registrations) == 0 {
		return ""
	}
	prefix, ours, path := claude.Prefix(e.Site)
	f := Finding{Severity: Advice, Kind: "fence", Path: agent.Path(e.Site, install.User), Cost: unfencedCost}
	program, err := install.Program()
	switch {
	case path != "" && path != f.Path && !ours:
		f.Path, f.Message = path, fence.PrefixVariable+" here takes the place of the fence"
		f.Remedy = "move that prefix to your own settings, and run `pawl install` again, which keeps it"
		e.add(f)
		return ""
	case ours && path == f.Path: // a program that a project names is never started
		program = prefix.Program
	case err != nil:
		return "" // the installation's own checks say what is missing
	}

	best, held, err := selftest.Run(ctx, program)
	switch f, ok := judgeFence(f.Path, ours, err); {
	case !ok:
		e.add(f)
		return ""
	case prefix.NoMounts && !best.NoMounts:
		f.Message, f.Cost, f.Remedy = "the fence could use mounts now, and does not", "", "run `pawl install` again"
		e.add(f)
		return fence.HeldByLandlock + "+" + fence.HeldBySeccomp
	}
	return held
}
