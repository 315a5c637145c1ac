// Package install registers the hook with an agent, removes it again, and checks
// that a registration is really in force. What differs between agents is an
// [Agent], and each one's is in its folder under internal/client.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/layout"
)

// A Scope says whom a registration guards.
type Scope string

// The scopes.
const (
	User    Scope = "user"    // one person, in every project
	Project Scope = "project" // everyone in one project
	Managed Scope = "managed" // everyone on the machine
)

// A Site is the machine and the project that Pawl is installed on.
type Site struct {
	layout.Layout
	Getenv func(string) string // for the variables that move an agent's settings
	// Fence is the prefix to install for an agent that takes one. Without it, the fence is turned off.
	Fence *fence.Prefix
}

// Folder returns the directory that a variable names, or else one in the home.
func (s Site) Folder(variable string, inHome ...string) string {
	if dir := s.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(s.Home, filepath.Join(inHome...))
}

// System returns the machine-wide path for this operating system.
func (s Site) System(linux, macOS, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return s.UnderRoot(macOS)
	case "windows":
		return s.UnderRoot(windows)
	}
	return s.UnderRoot(linux)
}

// UnderRoot moves a machine-wide path below the site's root, if it has one.
func (s Site) UnderRoot(path string) string {
	if s.Root == "" || path == "" {
		return path
	}
	return filepath.Join(s.Root, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// An Agent is a client that Pawl can guard.
type Agent struct {
	Name  string // on the command line
	Title string // for people

	Command string            // by which it is found on the PATH
	Home    func(Site) string // its directory of settings
	Files   func(Site) Files
	Format  Format
	// Bundle returns the files that go with a registration, or nil.
	Bundle func(Site, Scope) *Bundle
	// Fenced is set if the agent starts its commands through the launcher: as a prefix that its
	// file names or, if that file is a [Script], as the shell that the script chooses.
	Fenced bool
	// Steps lists what only a person can do to bring a new registration into force.
	Steps func(Scope) []string
	// Obstacles finds what keeps a sound registration from running.
	Obstacles func(Site, Registration) []Problem
}

// Files holds the file of each scope; "" for a scope that the agent lacks.
type Files struct{ User, Project, Managed string }

// A Format is a way of writing the hook into a file: a [HooksFile] or a [Script].
// In its methods, nil stands for a file that does not exist.
type Format interface {
	// add returns the file with the hook registered, and what remove will need.
	add(src Registration, data []byte) (after []byte, empties map[string]string, err error)
	remove(src Registration, data []byte, empties map[string]string) ([]byte, error)
	// program returns the hook program that the file names, or "".
	program(src Registration, data []byte) (string, error)
}

// Found reports whether the agent is on this machine: its command is on the
// PATH, or it has left settings.
func (a *Agent) Found(s Site) bool {
	_, missing := exec.LookPath(a.Command)
	_, unused := os.Stat(a.Home(s))
	return missing == nil || unused == nil
}

// Path returns the file that registers the hook in a scope, or "" if Pawl
// cannot install there.
func (a *Agent) Path(s Site, scope Scope) string {
	switch f := a.Files(s); {
	case scope == Managed:
		return f.Managed
	case scope == User:
		return f.User
	case s.Project == s.Home:
		return ""
	default:
		return f.Project
	}
}

// A Registration is one file that names the hook.
type Registration struct {
	Scope   Scope  `json:"scope"`
	Path    string `json:"path"`
	Program string `json:"program"`
}

// Portable is how a file that a team shares names the hook: no one person's
// path would do for the others.
const Portable = "pawl-hook"

// IsHookProgram reports whether a program's path is that of a pawl-hook.
func IsHookProgram(program string) bool {
	base := program[strings.LastIndexAny(program, `/\`)+1:]
	return base == Portable || strings.EqualFold(base, Portable+".exe")
}

// Install plans the registration of the hook program, whose path is absolute.
func (a *Agent) Install(s Site, scope Scope, program string) (*Change, error) {
	c, err := a.plan(s, scope)
	if err != nil {
		return nil, err
	}
	if c.Program = program; scope == Project {
		c.Program = Portable
	}
	if c.after, c.receipt.Empties, err = a.addKeeping(c); err != nil {
		return nil, c.refuse(err)
	}
	if a.Fenced {
		if c.after, err = c.planFence(a.Format, c.after, s.Fence); err != nil {
			return nil, c.refuse(err)
		}
	}
	if c.bundle != nil {
		if c.bundled, err = c.bundle.edits(c.Program); err != nil {
			return nil, leftAlone(c.bundle.Dir, err)
		}
	}
	c.receipt.Removed = nil
	c.Action = Installed
	if len(c.edits()) == 0 {
		c.Action = Unchanged
	}
	if a.Steps != nil {
		c.Steps = a.Steps(scope)
	}
	return c, nil
}

// addKeeping adds the hook, keeping what the first installation noted.
func (a *Agent) addKeeping(c *Change) ([]byte, map[string]string, error) {
	after, empties, err := a.Format.add(c.Registration, c.before)
	if earlier, _ := a.Format.program(c.Registration, c.before); earlier != "" {
		empties = c.receipt.Empties
	}
	return after, empties, err
}

// Uninstall plans the removal of the hook from a scope.
func (a *Agent) Uninstall(s Site, scope Scope) (*Change, error) {
	c, err := a.plan(s, scope)
	if err != nil {
		return nil, err
	}
	if c.Program, err = a.Format.program(c.Registration, c.before); err != nil {
		return nil, c.refuse(err)
	}
	if c.bundle != nil {
		c.bundled, _ = c.bundle.edits("") // a folder that is not Pawl's stays
	}
	c.after = c.before
	if a.Fenced && !isBlank(c.before) {
		if c.after, err = c.planFence(a.Format, c.before, nil); err != nil {
			return nil, c.refuse(err)
		}
	}
	if c.Program == "" {
		c.Action = Absent
		if len(c.edits()) > 0 {
			c.Action = Removed
		}
		return c, nil
	}
	if c.after, err = a.Format.remove(c.Registration, c.after, c.receipt.Empties); err != nil {
		return nil, c.refuse(err)
	}
	if _, shared := a.Format.(HooksFile); shared && c.after == nil && IsLink(c.Path) {
		c.after = []byte("{}\n") // removing the link would leave the hook in its target
	}
	c.Action = Removed
	return c, nil
}

func (a *Agent) plan(s Site, scope Scope) (*Change, error) {
	c := &Change{Agent: a.Name, Registration: Registration{Scope: scope, Path: a.Path(s, scope)}, site: s}
	switch {
	case c.Path == "" && scope == Project:
		return nil, errors.New("the home directory is not a project; run this inside one, or leave out --project")
	case c.Path == "":
		return nil, fmt.Errorf("there is no %s scope for %s that Pawl can write; use the user scope", scope, a.Title)
	}
	var err error
	if c.before, err = ReadFile(c.Path); err != nil {
		return nil, err
	}
	c.receipt = loadReceipt(s, c.Path)
	c.bundle = a.bundle(s, scope)
	return c, nil
}

// Program returns the absolute path of the pawl-hook that was installed beside
// the running pawl. Symbolic links are kept, since a package manager's stay put
// when it upgrades what they point to.
func Program() (string, error) {
	invoked, _ := exec.LookPath(os.Args[0])
	running, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, self := range []string{cmp.Or(invoked, running), running} {
		if dir, err := filepath.Abs(filepath.Dir(self)); err == nil {
			if path, err := exec.LookPath(filepath.Join(dir, Portable)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("there is no %s beside %s; install both, as `go install ./cmd/...` does", Portable, running)
}
