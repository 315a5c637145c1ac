package fence

import (
	"os"
	"path/filepath"
	"strings"
)

// The variables that turn the fence on in Claude Code. The first must be a program and nothing
// more, since the client starts MCP servers through it without a shell.
const (
	PrefixVariable  = "CLAUDE_CODE_SHELL_PREFIX"
	mountsVariable  = "PAWL_FENCE_MOUNTS"
	earlierVariable = "PAWL_EARLIER_SHELL_PREFIX"
)

// Flag is the first argument of pawl-hook when Pawl itself starts it as the launcher.
const Flag = "--fence"

// A Prefix is how a host starts the launcher.
type Prefix struct {
	Program string // pawl-hook
	// NoMounts spares each command the attempt to make a user namespace.
	NoMounts bool
	// Earlier is the prefix that the person had before, which still starts each command.
	Earlier string
	// Session names the session for a host other than Claude Code, whose script is the command itself.
	Session string
	// Quiet keeps the launcher from telling of blocks, for a host that does so itself.
	Quiet bool
}

// A Variable is one of the environment's. One without a value is to be unset.
type Variable struct{ Name, Value string }

// Variables returns what Claude Code's environment must hold.
func (p Prefix) Variables() []Variable {
	mounts := ""
	if p.NoMounts {
		mounts = "off"
	}
	return []Variable{{PrefixVariable, p.Program}, {mountsVariable, mounts}, {earlierVariable, p.Earlier}}
}

// PrefixIn reads what [Prefix.Variables] returned. If the environment's prefix is
// not the launcher, on is false, and that prefix is the earlier one.
func PrefixIn(getenv func(string) string) (p Prefix, on bool) {
	program := getenv(PrefixVariable)
	if filepath.Base(program) != "pawl-hook" {
		return Prefix{Earlier: program}, false
	}
	return Prefix{Program: program, NoMounts: getenv(mountsVariable) == "off", Earlier: getenv(earlierVariable)}, true
}

const (
	noMountsWord = "no-mounts"
	quietWord    = "quiet"
	sessionWord  = "session="
)

// Args returns the arguments, up to the script, with which Pawl itself starts the launcher.
func (p Prefix) Args() []string {
	args := []string{Flag}
	if p.NoMounts {
		args = append(args, noMountsWord)
	}
	if p.Quiet {
		args = append(args, quietWord)
	}
	if p.Session != "" {
		args = append(args, sessionWord+p.Session)
	}
	return args
}

// ParseArgs reads what [Prefix.Args] returned.
func ParseArgs(program string, args []string) (p Prefix, ok bool) {
	if len(args) == 0 || args[0] != Flag {
		return Prefix{}, false
	}
	p.Program = program
	for _, word := range args[1:] {
		switch session, isSession := strings.CutPrefix(word, sessionWord); {
		case word == noMountsWord:
			p.NoMounts = true
		case word == quietWord:
			p.Quiet = true
		case isSession:
			p.Session = session
		default:
			return Prefix{}, false
		}
	}
	return p, true
}

// InstalledFile exists while `pawl install` has the fence on. It is for those who ask
// from outside a client, whose own environment says more surely.
func InstalledFile(state string) string { return filepath.Join(state, "fence", "installed") }

// On reports whether the fence is on for Claude Code, as far as this process can tell.
func On(state string) bool {
	if os.Getenv("CLAUDECODE") != "" {
		_, on := PrefixIn(os.Getenv)
		return on
	}
	_, err := os.Stat(InstalledFile(state))
	return err == nil
}
