package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/cmdline"
	"example.com/pawl/internal/environ"
	"example.com/pawl/internal/proc"
)

const maxStderr = 256 << 10

// RunCommand is the built-in [Runner] of command hooks. It starts the command
// in the event's directory, in a process group that is killed when ctx ends.
func RunCommand(ctx context.Context, call *Call) (Reply, error) {
	h, project := call.Hook, call.Project
	if filepath.IsAbs(h.File.PluginData) {
		if err := os.MkdirAll(h.File.PluginData, 0o700); err != nil {
			return Reply{}, err
		}
	}
	dir := call.Event.Cwd
	if dir != project {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			dir = project // deleting its directory does not free an agent of its hooks
		}
	}

	stdout, stderr := &proc.Buffer{Limit: MaxReply}, &proc.Buffer{Limit: maxStderr}
	cmd := newCommand(ctx, call, dir != project)
	cmd.Dir, cmd.Env = dir, call.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(call.Payload, '\n')), output{stdout}, output{stderr}
	// What a hook that ends in time leaves in the background is meant to stay.
	err := cmd.Run()

	reply := Reply{Stdout: stdout.String(), Stderr: stderr.String()}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		reply.Status = exit.ExitCode()
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return reply, err
	}
	if stdout.Cut() && reply.Status != 2 {
		return Reply{}, fmt.Errorf("it printed more than %d MiB", MaxReply>>20)
	}
	return reply, nil
}

// An output collects a stream without io.Copy's 32 KiB buffer. Most hooks print
// next to nothing, so two of those would be garbage on every call.
type output struct{ io.Writer }

func (o output) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(o.Writer, struct{ io.Reader }{r}, make([]byte, 2<<10))
}

func newCommand(ctx context.Context, call *Call, elsewhere bool) *exec.Cmd {
	h, project, lenient := call.Hook, call.Project, call.Mode == settings.Lenient
	command, args := h.Command, h.Args
	if lenient && elsewhere && h.Shell != "powershell" {
		command, args = cmdline.Anchor(command, args, project)
	}
	switch {
	case args != nil:
		words := h.Expand(project, append([]string{command}, args...))
		return proc.Command(ctx, words[0], words[1:]...)
	case h.Shell == "powershell":
		line := h.Expand(project, []string{command})[0]
		return proc.Command(ctx, "pwsh", "-NoProfile", "-NonInteractive", "-Command", line)
	case h.Shell == "bash" && lenient:
		return proc.Command(ctx, "bash", "-c", command)
	}
	return proc.Shell(ctx, command)
}

func (e *Engine) project(event *hook.Event) string { return cmp.Or(e.opts.Settings.Project, event.Cwd) }

// environment returns a hook's variables. Of two with one name the later counts.
func (e *Engine) environment(set *settings.Set, h *settings.Hook, event *hook.Event) []string {
	attended := "1"
	if event.Client.Unattended {
		attended = "0"
	}
	env := append(set.Environ(h, e.project(event)),
		"CLAUDE_CODE_SESSION_ID="+event.SessionID, "CLAUDE_CODE_SESSION_ATTENDED="+attended)
	maySetVariables := []hook.Name{hook.SessionStart, hook.Setup, hook.CwdChanged, hook.FileChanged}
	if e.opts.EnvFile != "" && slices.Contains(maySetVariables, event.Name) {
		env = append(env, "CLAUDE_ENV_FILE="+e.opts.EnvFile)
	}
	if e.opts.Mode == settings.Strict {
		return environ.WithToolInput(env, nil)
	}
	return environ.WithToolInput(env, event.ToolInput)
}
