package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/agents"
	"example.com/pawl/internal/client/claude"
	"example.com/pawl/internal/install"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/proc"
	"example.com/pawl/internal/version"
)

// checkPawl checks Pawl's own installation, and returns the agents that it guards.
func (e *exam) checkPawl(ctx context.Context) (guarded []string) {
	since := map[string]time.Time{} // when the hook was last registered with each agent
	works := map[string]bool{}
	for _, agent := range agents.All() {
		status := agent.Status(e.Site)
		ok := e.addProblems(agent, status.Problems)
		for _, r := range status.Registrations {
			if _, tried := works[r.Program]; !tried {
				works[r.Program] = e.checkProgram(ctx, r)
			}
			ok = ok && works[r.Program]
			if info, err := os.Stat(r.Path); err == nil {
				since[agent.Name] = info.ModTime()
			}
		}
		registered := len(status.Registrations) > 0 || agent.Name == claude.Name && e.inPlugin()
		if agent.Name == claude.Name {
			e.checkMods(registered, e.inPlugin() || withstandsMods(status))
		}
		if registered && ok {
			guarded = append(guarded, agent.Title)
		} else if !registered && ok && status.Found {
			e.add(Finding{
				Severity: Advice, Kind: "not-installed", Path: agent.Path(e.Site, install.User),
				Message: "Pawl does not guard " + agent.Title, Remedy: "run `pawl install " + agent.Name + "`",
			})
		}
	}
	e.checkState()
	e.checkHistory(ctx, since)
	e.checkPolicy(ctx)
	return guarded
}

// addProblems reports what is wrong with an installation, and whether it guards all the same.
func (e *exam) addProblems(agent *install.Agent, problems []install.Problem) (guards bool) {
	guards = true
	for _, p := range problems {
		f := Finding{
			Severity: Advice, Kind: "reinstall", Path: p.Path, Message: agent.Title + ": " + p.Message, Remedy: p.Fix,
		}
		if !p.Partial {
			f.Severity, f.Kind, guards = Fault, "installation", false
		}
		e.add(f)
	}
	return guards
}

// withstandsMods reports whether one of Claude Code's registrations is managed,
// or has Pawl's own mod beside it.
func withstandsMods(status install.Status) bool {
	return slices.ContainsFunc(status.Registrations, func(r install.Registration) bool {
		return !slices.ContainsFunc(status.Problems, func(p install.Problem) bool {
			return p.Path == r.Path && p.OfBundle
		})
	})
}

// isPawl reports whether the hook may start Pawl's, which refuses and records.
func (x *hookExam) isPawl() bool { return strings.Contains(x.Command, "pawl-hook") }

// inPlugin reports whether a plugin keeps Pawl's hook in force.
func (e *exam) inPlugin() bool {
	return slices.ContainsFunc(e.hooks, func(x *hookExam) bool {
		by, _ := e.strict.DisabledBy(x.File)
		return x.File.PluginRoot != "" && by == nil && x.Event == hook.PreToolUse && install.IsHook(x.Hook) &&
			x.onPath("pawl-hook")
	})
}

// checkProgram starts a registered hook program, unless a project has chosen it.
func (e *exam) checkProgram(ctx context.Context, r install.Registration) (works bool) {
	program, err := exec.LookPath(r.Program)
	if err != nil || r.Scope == install.Project && r.Program != "pawl-hook" {
		return err == nil // the installation's own checks have said what is wrong
	}
	f := Finding{
		Severity: Fault, Kind: "installation", Path: program, Remedy: "install pawl and pawl-hook again, together",
	}
	if err := install.Prove(ctx, program); err != nil {
		f.Message = err.Error()
		e.add(f)
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	out, _ := proc.Command(ctx, program, "--version").Output() // a failure shows as another version
	if got := strings.TrimPrefix(strings.TrimSpace(string(out)), "pawl-hook "); got != version.String() {
		f.Kind, f.Message = "version", fmt.Sprintf("pawl-hook is version %.60q, but pawl is %q", got, version.String())
		f.Cost = "what pawl shows may not be what the hook decides"
		e.add(f)
	}
	return true
}

// checkState checks that the trail and the ledger can be written, or else made.
func (e *exam) checkState() {
	for _, path := range []string{e.Site.State(), e.Site.Audit(), e.Site.Ledger()} {
		if err := writable(path, path != e.Site.Ledger()); err != nil {
			e.add(Finding{
				Severity: Fault, Kind: "state", Path: path, Message: "Pawl cannot write here: " + err.Error(),
				Cost:   "calls go unrecorded, and those under a limit or a budget are refused",
				Remedy: "make the path yours to write to",
			})
			return
		}
	}
}

func writable(path string, isDir bool) error {
	_, err := os.Stat(path)
	var f *os.File
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path:
		return writable(filepath.Dir(path), true)
	case err != nil:
	case isDir:
		if f, err = os.CreateTemp(path, ".pawl-doctor-"); err == nil {
			defer os.Remove(f.Name())
		}
	default:
		f, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return errors.Join(err, f.Close())
}

func (e *exam) checkPolicy(ctx context.Context) {
	e.addPolicyErrors(errors.Join(layers.Misnamed(e.Site.Layout)...), Finding{Severity: Advice, Kind: "policy"})
	p, err := layers.Load(e.Site.Layout)
	if err != nil {
		e.addPolicyErrors(err, Finding{
			Severity: Fault, Kind: "policy", Cost: "tool calls are refused until it is mended",
		})
		return
	}
	e.addPolicyErrors(errors.Join(p.Warnings(time.Now())...), Finding{Severity: Advice, Kind: "policy"})
	for _, watching := range p.Watching() {
		e.addPolicyErrors(watching, Finding{Severity: Advice, Kind: "watch"})
	}
	for _, item := range p.Untrusted {
		f := Finding{
			Severity: Fault, Kind: "untrusted", Path: e.Site.ProjectPolicy(),
			Message: "this " + item.Kind + " has not been trusted",
			Cost:    "it is not in force as written", Remedy: "read it, then run `pawl trust`",
		}
		_, _ = fmt.Sscanf(strings.TrimPrefix(item.Source, f.Path), ":%d", &f.Line) // 0 stands for the whole file
		e.add(f)
	}
	e.checkToolNames(ctx, p)
}

func (e *exam) addPolicyErrors(err error, f Finding) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			e.addPolicyErrors(err, f)
		}
	} else if fault, ok := errors.AsType[*policy.Error](err); ok {
		f.Path, f.Line, f.Message = fault.Path, fault.Line, fault.Message
		e.add(f)
	} else if err != nil {
		f.Path, f.Message = e.Site.ProjectPolicy(), err.Error()
		e.add(f)
	}
}
