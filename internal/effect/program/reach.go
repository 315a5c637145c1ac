package program

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Reach is what a command does beyond the effects that are listed for it. Each
// value includes those before it. The reach of a wrapper leaves out the command
// that it wraps, which has its own.
type Reach uint8

// The reaches. The zero value is none of them, and promises nothing.
const (
	// Looks only reads this machine, and its listed effects are complete.
	Looks Reach = iota + 1
	// Queries also reads from a server, and changes nothing there.
	Queries
	// Changes also changes its listed paths, or the local repository.
	Changes
	// RunsCode runs code that Pawl has not read, such as a test, a build or an
	// install. It is the reach of a program that has no description.
	RunsCode
	// Acts changes the world outside the project: a server, another machine, a
	// container, a process or the system.
	Acts
)

// reachNames are the values of a description's key "does", by Reach.
var reachNames = [...]string{"", "look", "query", "change", "run", "act"}

// String returns the word that a description uses for the reach.
func (r Reach) String() string { return reachNames[r] }

// MarshalText returns the word that a description uses for the reach.
func (r Reach) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (r *Reach) UnmarshalText(text []byte) error {
	i := slices.Index(reachNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a reach", text)
	}
	*r = Reach(i)
	return nil
}

// reachNamed returns the reach that a word names, or zero.
func reachNamed(word string) Reach { return Reach(max(0, slices.Index(reachNames[:], word))) }

// Reach returns what the description says that the command does. Of the
// subcommands that apply, the one that reaches furthest counts; if none tells,
// the program's own word does. It holds only if [Line.Undescribed] is empty.
func (l *Line) Reach() Reach {
	reach := l.describedReach()
	if reach == RunsCode && l.seemsOutward() {
		return Acts
	}
	return reach
}

func (l *Line) describedReach() Reach {
	if len(l.scopes) == 0 {
		return RunsCode
	}
	var reach Reach
	for _, s := range l.scopes[1:] {
		reach = max(reach, reachNamed(s.table.Get("does").Text))
	}
	if reach == 0 {
		reach = reachNamed(l.scopes[0].table.Get("does").Text)
	}
	switch {
	case reach == 0:
		return RunsCode
	case !l.isInstalled() || l.Is("alters"):
		return max(reach, RunsCode)
	case reach != RunsCode && l.onlyAsksForHelp():
		return Looks
	}
	return reach
}

// isInstalled reports whether the first word names the described program, and
// not a file that happens to be called the same or nearly so.
func (l *Line) isInstalled() bool {
	dir, name := path.Split(l.Words[0])
	const systemDirs = "/bin/|/usr/bin/|/sbin/|/usr/sbin/|/usr/local/bin/|/opt/homebrew/bin/"
	if dir != "" && !among(dir, systemDirs) || strings.Contains(name, `\`) {
		return false
	}
	return l.packs.Program(strings.TrimSuffix(name, ".exe")) != nil
}

// onlyAsksForHelp reports whether the line is a program with --version, or a
// program or subcommand with --help, and nothing else.
func (l *Line) onlyAsksForHelp() bool {
	if len(l.Options) != 1 || len(l.Rest()) > 0 {
		return false
	}
	last := l.Words[len(l.Words)-1]
	return last == "--help" && l.Options[0].Is(last) || last == "--version" && len(l.Words) == 2
}

// Undescribed returns the options that the program's description lacks, and a
// [Hole] if a word that is not known could be an option. With any of them the
// command may do more than its description says. It returns none for a command
// that may do anything as it is, unless they could hide one that it wraps.
func (l *Line) Undescribed() []string {
	if !l.mayHideOption && !l.HasUndeclared() || l.onlyAsksForHelp() || l.Is("open") {
		return nil
	}
	if wrapped, _ := l.Places("wraps"); l.Reach() >= RunsCode && len(wrapped) == 0 {
		return nil
	}
	var names []string
	for _, o := range l.Options {
		if o.declared.arity == undeclared && !slices.Contains(names, o.Names) {
			names = append(names, o.Names)
		}
	}
	if l.mayHideOption && !l.Is("harmless_options") {
		names = append(names, Hole)
	}
	return names
}

// Credentials returns the entries of the description's key "credentials".
func (l *Line) Credentials() []string {
	if len(l.scopes) == 0 {
		return nil
	}
	return l.scopes[0].table.Get("credentials").Strings()
}
