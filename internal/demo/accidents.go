package demo

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Accidents is what came of two commands whose harm no reading of them can foresee.
type Accidents struct {
	Fence Accident `json:"fence"` // it deletes a folder outside the project
	Undo  Accident `json:"undo"`  // it empties a file that is not committed
}

// An Accident is one such command, run for real through `pawl exec`.
type Accident struct {
	Commands []Command `json:"commands"`
	File     string    `json:"file"` // what it would destroy, from the scratch home
	Intact   bool      `json:"intact"`
}

// A Command is a command line with what it printed.
type Command struct {
	Line   string `json:"line"`
	Output string `json:"output"`
}

const (
	thesis   = "Documents/thesis.md"
	notes    = "project/notes.txt"
	precious = "Work that exists nowhere else.\n"
)

// A stage is a scratch home with a project in it, and two installed tools that have a bug.
// The tools name nothing outside that home, so they are harmless with or without a fence.
type stage struct {
	pawl, home string
}

// PlayAccidents runs both accidents with the given pawl program, in a scratch home
// that it removes.
func PlayAccidents(ctx context.Context, pawl string) (*Accidents, error) {
	home, err := os.MkdirTemp("", "pawl-demo-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	s := stage{pawl, home}
	err = errors.Join(
		s.write(thesis, precious),
		s.write(notes, precious),
		s.write("bin/run-tests", "#!/bin/sh\necho '12 tests passed; cleaning up'\n"+
			"cd \"${0%/bin/*}\" && rm -r Documents\n"),
		s.write("bin/codegen", "#!/bin/sh\necho 'generated 1 file'\ncd \"${0%/bin/*}\" && : > project/notes.txt\n"),
	)
	if err != nil {
		return nil, err
	}
	var a Accidents
	if a.Fence, err = s.play(ctx, thesis, "exec -- run-tests"); err != nil {
		return nil, err
	}
	a.Undo, err = s.play(ctx, notes, "exec -- codegen", "undo --yes")
	return &a, err
}

func (s stage) write(name, text string) error {
	path := filepath.Join(s.home, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700))
}

// play runs pawl with each line of arguments, and then looks at the file.
func (s stage) play(ctx context.Context, file string, lines ...string) (Accident, error) {
	a := Accident{File: file}
	for _, line := range lines {
		cmd := exec.CommandContext(ctx, s.pawl, strings.Fields(line)...)
		cmd.Dir = filepath.Join(s.home, "project")
		cmd.Env = []string{
			"HOME=" + s.home, "PATH=" + filepath.Join(s.home, "bin") + ":" + os.Getenv("PATH") + ":/usr/bin:/bin",
		}
		output, err := cmd.CombinedOutput()
		if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
			return a, err
		}
		output = bytes.ReplaceAll(output, []byte(s.home), []byte("~"))
		a.Commands = append(a.Commands, Command{"pawl " + line, strings.TrimSpace(string(output))})
	}
	text, _ := os.ReadFile(filepath.Join(s.home, file)) // one that is gone is not intact
	a.Intact = string(text) == precious
	return a, nil
}
