// Package launch is pawl-hook as the launcher, which a client puts before each shell command.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/layout"
)

// Wanted reports whether the hook program's arguments ask for the launcher. Claude Code
// gives its prefix one argument, a script, where the hook gets the name of an agent.
func Wanted(args []string, isAgent func(string) bool) bool {
	switch {
	case len(args) > 1 && strings.HasPrefix(args[1], fence.Flag), isScript(args), isShell(args):
		return true
	case len(args) != 2 || strings.HasPrefix(args[1], "-") || isAgent(args[1]):
		return false
	}
	return strings.ContainsAny(args[1], " /") || os.Getenv(fence.PrefixVariable) == args[0]
}

// cannotRun is the status with which a shell says that it found a command and could not run it.
const cannotRun = 126

// Main runs the script that ends the arguments, and ends the process as the script ends.
// If the guard has left no grant for it, byDefault gives the one that every command gets.
func Main(args []string, byDefault func(layout.Layout) *fence.Grant) {
	serveFence(args)
	if isShell(args) {
		refuse(standIn(args, byDefault))
	}
	err := errors.New("its arguments are not those that `pawl install` writes")
	prefix, ok := fence.ParseArgs(args[0], args[1:len(args)-1])
	if len(args) == 2 && args[1] != fence.Flag {
		prefix, ok = fence.PrefixIn(os.Getenv)
		if !ok {
			prefix, ok = fence.Prefix{Program: args[0]}, true
		}
	}
	if ok {
		err = launch(prefix, args[len(args)-1], byDefault)
	}
	refuse(err)
}

// refuse ends the process, and says why.
func refuse(err error) {
	fmt.Fprintf(os.Stderr, "Pawl's fence failed, so the command did not run or was cut short: %v.\n"+
		"Tell the user, who can run `pawl doctor`, or turn the fence off with `pawl install --no-fence`.\n", err)
	os.Exit(cannotRun)
}

// launch returns only if it fails.
func launch(prefix fence.Prefix, script string, byDefault func(layout.Layout) *fence.Grant) error {
	command, fenced := script, true
	if prefix.Session == "" {
		command, fenced = agentsCommand(script)
	}
	switch {
	case prefix.Earlier != "":
		return replace(throughEarlier(prefix, script, fenced))
	case !fenced:
		return replace([]string{"/bin/sh", "-c", script})
	}
	shell, err := shellFor(script)
	if err != nil {
		return err
	}
	return enclose(prefix, command, []string{shell, "-c", script}, byDefault)
}

// enclose runs a command line under the grant of the command in it. It returns only if it fails.
func enclose(prefix fence.Prefix, command string, argv []string, byDefault func(layout.Layout) *fence.Grant) error {
	l, err := layout.New("/")
	if err != nil {
		return err
	}
	store := fence.OpenStore(l.State(), cmp.Or(prefix.Session, os.Getenv("CLAUDE_CODE_SESSION_ID")))
	grant, err := store.Take(command)
	if err != nil {
		return err
	}
	if grant == nil && prefix.Session == "" && store.Used(command) == nil {
		if typed := personsCommand(command); typed != nil {
			return replace(typed)
		}
	}
	if grant == nil {
		if l, err = layout.Find("."); err != nil {
			return err
		}
		if grant = byDefault(l); store.Tightened(command) {
			grant.Mode = fence.Tight
		}
	}
	job := &fence.Job{Grant: *grant, Argv: argv, Home: l.Home, State: l.State(), ReportFile: store.ReportFile(command)}
	if job.Mode == fence.Off {
		job.Store(fence.Report{Held: fence.HeldByNothing})
		return replace(job.Argv)
	}
	return run(job, prefix)
}

// throughEarlier returns the command line that starts the person's own prefix as the client
// would have. That prefix goes outside the fence, since it may keep a log or be a sandbox itself.
func throughEarlier(prefix fence.Prefix, script string, fenced bool) []string {
	program, options := prefix.Earlier, ""
	if i := strings.LastIndex(program, " -"); i > 0 {
		program, options = program[:i], program[i:]
	}
	if fenced {
		script = quote(prefix.Program) + " " + strings.Join(prefix.Args(), " ") + " " + quote(script)
	}
	return []string{"/bin/sh", "-c", "exec " + quote(program) + options + ` "$1"`, "sh", script}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// shellFor returns the shell that a script was written for. Claude Code's names the
// snapshot that it took of the person's shell.
func shellFor(script string) (string, error) {
	start, _, _ := strings.Cut(script, " && ")
	name := "bash"
	if strings.Contains(start, "/snapshot-zsh-") {
		name = "zsh"
	}
	for _, variable := range [...]string{"CLAUDE_CODE_SHELL", "SHELL"} {
		if shell := os.Getenv(variable); filepath.IsAbs(shell) && strings.Contains(filepath.Base(shell), name) {
			return shell, nil
		}
	}
	return exec.LookPath(name)
}

// replace becomes another program, and returns only if it cannot.
func replace(argv []string) error {
	return fmt.Errorf("cannot start %s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}
