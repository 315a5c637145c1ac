package cli

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/hook"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/term"
)

// refusedStatus is a shell's status for a command that was found and could not be run.
const refusedStatus = 126

func execCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [--] COMMAND...",
		Short: "Judge a command, then run it inside the fence, with undo",
		Long: `Exec treats one command as it would an agent's: it is judged, fenced while it
runs, put on record, and can be undone with ` + "`pawl undo`" + `. The exit status is the
command's own, or 126 if Pawl did not let it run.`,
		Example: `  pawl exec -- npm install
  pawl exec -- sh -c 'make clean && make'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			return a.exec(context.WithoutCancel(cmd.Context()), words)
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// An execution is one command on its way through the guard.
type execution struct {
	*app
	guard *guard.Guard
	call  hook.Event
}

func (a *app) exec(ctx context.Context, words []string) error {
	command, err := commandLine(words)
	if err != nil {
		return err
	}
	l, err := a.layout()
	if err != nil {
		return err
	}
	program, err := launcherProgram()
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	x := &execution{app: a, guard: guard.Open(l), call: hook.Event{
		SessionID: execSession(l.Project, time.Now()), ToolUseID: rand.Text(), Cwd: dir,
		ToolName: "Bash", ToolInput: policy.ShellCall(command).Input.Append(nil),
		Client: hook.Client{Name: "pawl", Unattended: !term.IsTerminal(a.stdin), NoRewrite: true},
	}}
	x.guard.Fences = func(string) bool { return true }
	if !x.admit(ctx) {
		return exitStatus(refusedStatus)
	}
	prefix := fence.Prefix{Program: program, Session: x.call.SessionID, Quiet: true}
	status, err := x.run(ctx, exec.Command(program, append(prefix.Args(), command)...))
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

// execSession names the session of a project's commands on one day, so that
// a command which the fence has blocked is known when it is run again.
func execSession(project string, now time.Time) string {
	return fmt.Sprintf("exec-%s-%.4x", now.Format(time.DateOnly), sha256.Sum256([]byte(project)))
}

func commandLine(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return "", fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return strings.Join(quoted, " "), nil
}

// judge gives the guard an event of the call, and shows what it says to the person.
func (x *execution) judge(ctx context.Context, e hook.Event) guard.Outcome {
	outcome := x.guard.Judge(ctx, &e)
	if outcome.SystemMessage != "" {
		fmt.Fprintln(x.errOut, term.SafeLines("", outcome.SystemMessage))
	}
	return outcome
}

// admit reports whether the call may run. At a terminal, the person answers an ask.
func (x *execution) admit(ctx context.Context) bool {
	e := x.call
	e.Name = hook.PreToolUse
	outcome := x.judge(ctx, e)
	if !outcome.Verdict.Stops() {
		return true
	}
	fmt.Fprintln(x.errOut, term.SafeLines("", outcome.Reason))
	if outcome.Verdict == hook.Deny {
		return false
	}
	yes, _ := x.confirm("Run it?") // there is a terminal, and an interrupt is a no
	return yes
}

// run runs the command with this process's files, and tells the guard how it ended.
func (x *execution) run(ctx context.Context, cmd *exec.Cmd) (status int, err error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = x.stdin, x.stdout, x.stderr
	// A terminal interrupts the command itself. Whatever happens, its changes must be noted.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := cmd.Start(); err != nil {
		signal.Stop(signals)
		return 0, err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may just have ended
		}
	}()
	err = cmd.Wait()
	signal.Stop(signals)
	close(signals)

	e := x.call
	e.Name, e.ToolResponse = hook.PostToolUse, []byte("{}")
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		if status, err = exit.ExitCode(), nil; status < 0 {
			status = 128 + int(exit.Sys().(syscall.WaitStatus).Signal())
		}
		e.Name, e.Error = hook.PostToolUseFailure, fmt.Sprint("Exit code ", status)
	}
	x.judge(ctx, e)
	return status, err
}
