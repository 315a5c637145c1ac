package fence

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OpenCode takes no prefix, but lets a plugin choose the shell. It goes by the shell's name,
// so the launcher stands in for each under that name, through a link in Pawl's state.
const shellNames = `bash zsh sh dash ksh`

// The variables that Pawl's plugin for OpenCode sets.
const (
	// ShellVariable holds the shell that the launcher stands in for.
	ShellVariable = "PAWL_FENCE_SHELL"
	// SessionVariable names the session of a command that was judged. Other commands are the person's own.
	SessionVariable = "PAWL_FENCE_SESSION"
)

func shellsDir(state string) string { return filepath.Join(state, "fence", "shells") }

// LinkShells has the program stand in for shells, or if it is "" has none do so.
func LinkShells(state, program string) error {
	dir := shellsDir(state)
	if err := os.RemoveAll(dir); err != nil || program == "" {
		return err
	}
	err := os.MkdirAll(dir, 0o700)
	for name := range strings.FieldsSeq(shellNames) {
		err = errors.Join(err, os.Symlink(program, filepath.Join(dir, name)))
	}
	return err
}

// ShellsAreLinked reports whether [LinkShells] has turned the fence on.
func ShellsAreLinked(state string) bool {
	_, err := os.Stat(filepath.Join(shellsDir(state), "sh"))
	return err == nil
}

// IsShell reports whether a program was started under the name of a shell.
func IsShell(program string) bool {
	return slices.Contains(strings.Fields(shellNames), filepath.Base(program))
}
