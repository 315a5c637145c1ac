package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/proc"
)

// A Status says whether Pawl guards an agent in one project. It does if there
// is a registration, and every problem is partial.
type Status struct {
	Agent         string         `json:"agent"`
	Found         bool           `json:"found"` // the agent is on this machine
	Registrations []Registration `json:"registrations"`
	Problems      []Problem      `json:"problems"`
}

// A Problem keeps a registered hook from guarding.
type Problem struct {
	Path    string `json:"path"` // the file with the registration
	Message string `json:"message"`
	Fix     string `json:"fix"` // what a person can do
	// Partial is set if the hook guards all the same, with less than it could.
	Partial bool `json:"partial,omitempty"`
	// OfBundle is set if it is the [Bundle] that is missing or not in force.
	OfBundle bool `json:"-"`
}

// SwitchedOff is the problem of a setting that turns hooks off.
func SwitchedOff(key, path string) Problem {
	return Problem{Message: fmt.Sprintf("%s in %s turns the hook off", key, path), Fix: "remove that setting"}
}

// Status checks each scope's file. It starts no program, and does not look for
// the hook in Claude Code's plugins.
func (a *Agent) Status(s Site) Status {
	status := Status{Agent: a.Name, Found: a.Found(s)}
	for _, scope := range []Scope{Managed, User, Project} {
		r := Registration{Scope: scope, Path: a.Path(s, scope)}
		data, _ := ReadFile(r.Path) // what cannot be read registers nothing
		var problems []Problem
		var err error
		if r.Program, err = a.Format.program(r, data); r.Program != "" {
			status.Registrations = append(status.Registrations, r)
			problems = a.check(s, r, data)
		} else if err != nil && bytes.Contains(data, []byte(Portable)) {
			message := fmt.Sprintf("%s cannot be read, so the hook in it does not run: %v", r.Path, err)
			problems = []Problem{{Message: message, Fix: "repair the file"}}
		}
		for _, p := range problems {
			p.Path = r.Path
			status.Problems = append(status.Problems, p)
		}
	}
	return status
}

func (a *Agent) check(s Site, r Registration, data []byte) (problems []Problem) {
	again := "run `pawl install " + a.Name
	if r.Scope != User {
		again += " --" + string(r.Scope)
	}
	again += "`"
	if _, err := exec.LookPath(r.Program); err != nil && r.Program == Portable {
		problems = append(problems, Problem{
			Message: Portable + " is not on the PATH, so tool calls will be refused",
			Fix:     "add its directory to the PATH",
		})
	} else if err != nil {
		problems = append(problems, Problem{
			Message: r.Program + " is missing or cannot be run, so tool calls will be refused", Fix: again,
		})
	}
	script, isScript := a.Format.(Script)
	switch want, _, err := a.Format.add(r, data); {
	case err != nil:
		problems = append(problems, Problem{
			Message: fmt.Sprintf("%s does not work: %v", r.Path, err), Fix: "repair the file",
		})
	case isScript && script.isOtherRevision(data):
		problems = append(problems, Problem{
			Message: r.Path + " is from another release of Pawl", Fix: again, Partial: true,
		})
	case !bytes.Equal(want, data):
		problems = append(problems, Problem{
			Message: "the hook in " + r.Path + " is incomplete or has been altered", Fix: again,
		})
	case a.Obstacles != nil:
		problems = append(problems, a.Obstacles(s, r)...)
	}
	if b := a.bundle(s, r.Scope); b != nil {
		if message := b.problem(r.Program); message != "" {
			problems = append(problems, Problem{Message: message, Fix: again, Partial: true, OfBundle: true})
		}
	}
	return problems
}

const (
	canaryRule   = "pawl-canary"
	canaryPolicy = `rule = [{ id = "` + canaryRule + `", verdict = "deny", tool = "canary", reason = "A test." }]`
	canaryEvent  = `{"hook_event_name":"PreToolUse","session_id":"canary",` +
		`"tool_name":"canary","tool_input":{},"tool_use_id":"canary"}`
)

// Prove starts the hook program once, in a scratch home, and checks that it
// refuses a call that a rule forbids.
func Prove(ctx context.Context, program string) error {
	dir, err := os.MkdirTemp("", "pawl-canary-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, layout.PolicyName), []byte(canaryPolicy), 0o600); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout(hook.PreToolUse))
	defer cancel()
	output := &proc.Buffer{Limit: 2 << 10}
	cmd := proc.Command(ctx, program)
	cmd.Env = append(os.Environ(), "HOME="+dir, "USERPROFILE="+dir, "CLAUDE_PROJECT_DIR="+dir)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(canaryEvent), output

	err = proc.Run(cmd)
	exit, exited := errors.AsType[*exec.ExitError](err)
	if exited && exit.ExitCode() == 2 && strings.Contains(output.String(), canaryRule) {
		return nil
	}
	if err == nil {
		err = errors.New("it let the call pass")
	}
	return fmt.Errorf("%s did not refuse a test call as it should: %w\n%s", program, err,
		strings.TrimSpace(output.String()))
}
