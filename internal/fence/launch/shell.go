package launch

import (
	"os"
	"os/exec"
	"path/filepath"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/layout"
)

// isShell reports whether this program was started as a shell. Behind a wrapper script it has lost that name.
func isShell(args []string) bool {
	return fence.IsShell(args[0]) || len(args) > 1 && args[1] == "-c" && os.Getenv(fence.ShellVariable) != ""
}

// standIn does the work of the shell that this program was started as. Only a command of
// the agent's is fenced, and not the person's own terminal. It returns only if it fails.
func standIn(args []string, byDefault func(layout.Layout) *fence.Grant) (err error) {
	shell, session := os.Getenv(fence.ShellVariable), os.Getenv(fence.SessionVariable)
	_, _ = os.Unsetenv(fence.ShellVariable), os.Unsetenv(fence.SessionVariable) // they fail only on Windows
	switch {
	case shell == "":
		shell = filepath.Base(args[0])
	case session != "" && !fence.IsShell(shell): // for its tool, OpenCode passes over a shell such as fish
		shell = "bash"
	}
	if shell, err = exec.LookPath(shell); err != nil {
		return err
	}
	argv := append([]string{shell}, args[1:]...)
	if session == "" {
		return replace(argv)
	}
	return enclose(fence.Prefix{Session: session}, argv[len(argv)-1], argv, byDefault)
}
