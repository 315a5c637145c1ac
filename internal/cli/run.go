package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pawl/agent"
	"example.com/pawl/agent/claude"
	"example.com/pawl/agent/tools"
	"example.com/pawl/engine"
	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/install"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/term"
)

// A runner is one `pawl run`.
type runner struct {
	app    *app
	host   host
	agent  agent.Agent
	report runReport

	noFence bool
}

type runReport struct {
	Result string    `json:"result"`
	Error  string    `json:"error,omitempty"`
	Calls  []runCall `json:"calls"`
}

type runCall struct {
	Tool    string          `json:"tool"`
	Input   json.RawMessage `json:"input"`
	Output  string          `json:"output"`
	IsError bool            `json:"is_error"`
}

func runCommand(a *app) *cobra.Command {
	r := &runner{app: a}
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Run a small agent under your hooks and the guard",
		Long: `Run gives a prompt to a model that has the tools Bash, Read, Write, Edit and
Agent, and those of the servers in .mcp.json. The hooks in Claude Code's
settings and Pawl's guard judge each call. A tool that --allow does not name
needs a yes at the terminal.

It reads ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL. It exits 1 if a hook or the
turn limit ends the turn, 2 on an error, and 130 if it is interrupted.`,
		Example: `  pawl run 'Why does the build fail?'
  pawl run --allow Read,mcp__billing 'Refund order A-1001'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args[0]) },
	}
	r.host.addFlags(cmd)
	cmd.Flags().StringSliceVar(&r.agent.Allow, "allow", nil,
		"`TOOLS` that run without asking, such as Bash,mcp__billing")
	cmd.Flags().StringVar(&r.agent.System, "system", "", "the system prompt's `TEXT`")
	cmd.Flags().IntVar(&r.agent.MaxTurns, "max-turns", 50, "the most requests to make of the model")
	cmd.Flags().BoolVar(&r.noFence, "no-fence", false, "run shell commands without the fence")
	return a.reporting(cmd)
}

func (r *runner) run(ctx context.Context, prompt string) error {
	if err := r.validate(prompt); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "pawl-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	defer r.host.close()
	r.raiseFence(ctx)
	hooks, err := r.startHooks(ctx, filepath.Join(scratch, "env.sh"))
	if err != nil {
		return err
	}
	defer hooks.Close()
	if err := r.equip(hooks, scratch); err != nil {
		return err
	}
	r.report.Result, err = r.agent.Run(ctx, prompt)
	return r.finish(err)
}

func (r *runner) raiseFence(ctx context.Context) {
	if r.noFence {
		return
	}
	if prefix, err := launcher(ctx); err != nil {
		r.app.warn("shell commands run without the fence: " + err.Error())
	} else {
		r.host.fence.Store(&prefix)
	}
}

func (r *runner) validate(prompt string) error {
	for i, name := range r.agent.Allow {
		if r.agent.Allow[i] = strings.TrimSpace(name); strings.Contains(name, "(") {
			return fmt.Errorf("--allow takes names of tools, not rules like %q; "+
				"write an allow rule in pawl.toml for that", name)
		}
	}
	switch {
	case strings.TrimSpace(prompt) == "":
		return errors.New("the prompt is empty")
	case r.agent.MaxTurns < 1:
		return errors.New("--max-turns must be at least 1")
	case os.Getenv("ANTHROPIC_API_KEY")+os.Getenv("ANTHROPIC_AUTH_TOKEN")+os.Getenv("ANTHROPIC_PROFILE") == "":
		return errors.New("ANTHROPIC_API_KEY is not set; `pawl demo` needs no key")
	}
	return nil
}

func (r *runner) startHooks(ctx context.Context, envFile string) (*engine.Engine, error) {
	if err := r.host.locate(r.app); err != nil {
		return nil, err
	}
	options := &r.host.options
	options.Funcs = []engine.Func{{Name: "pawl", Handler: r.host.guard}}
	options.Omit = install.IsHook // or the guard would judge and record each call twice
	options.EnvFile = envFile
	if limit, err := strconv.Atoi(os.Getenv("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")); err == nil {
		if options.StopCap = limit; limit == 0 {
			options.StopCap = -1
		}
	}
	return r.host.start(ctx, r.app, func(string) bool { return true })
}

func (r *runner) equip(hooks hook.Handler, scratch string) error {
	dir, err := os.Getwd()
	a := &r.agent
	a.Model, a.Hooks, a.Dir, a.Subagents = claude.New(r.host.model), hooks, dir, true
	a.System = strings.TrimSpace(a.System + "\n\nThe working directory is " + dir + ".")
	bash := tools.BashThrough(dir, r.host.options.EnvFile, r.host.launch)
	a.Tools = append([]agent.Tool{bash, tools.Read(dir), tools.Write(dir), tools.Edit(dir)}, r.host.tools()...)
	a.Transcript = filepath.Join(scratch, "transcript.jsonl")
	a.Notify = func(message string) { fmt.Fprintln(r.app.errOut, term.SafeLines("hook: ", message)) }
	a.OnCall = r.show
	if term.IsTerminal(r.app.stdin) {
		a.Ask = r.ask
	}
	return err
}

func (r *runner) show(call agent.Call, result agent.Result) {
	input, _ := jsonvalue.Parse(call.Input) // the result says what is wrong with it
	r.report.Calls = append(r.report.Calls, runCall{call.Tool, input.Append(nil), result.Text, result.IsError})
	fmt.Fprintf(r.app.errOut, "%s %.200s\n", term.Bold(term.Safe(call.Tool)), term.Safe(audit.Subject(input)))
	if result.IsError {
		fmt.Fprintln(r.app.errOut, term.SafeLines("  ", fmt.Sprintf("%.1000s", result.Text)))
	}
}

// ask shows the whole input, and takes an interrupt for a no.
func (r *runner) ask(ctx context.Context, call agent.Call, reason string) bool {
	fmt.Fprintf(r.app.errOut, "%s %s\n", term.Bold(term.Safe(call.Tool)), term.Safe(string(call.Input)))
	if reason != "" {
		fmt.Fprintln(r.app.errOut, term.SafeLines("  ", reason))
	}
	answer := make(chan bool, 1)
	go func() {
		yes, _ := r.app.confirm("Run it?") // there is a terminal
		answer <- yes
	}()
	select {
	case yes := <-answer:
		return yes
	case <-ctx.Done():
		return false
	}
}

func (r *runner) finish(err error) error {
	if err != nil {
		r.report.Error = err.Error()
	}
	if r.app.json {
		if err := r.app.printJSON(r.report); err != nil {
			return err
		}
	} else if r.report.Result != "" {
		r.app.printf("%s\n", term.SafeLines("", r.report.Result))
	}
	for _, stopped := range []error{agent.ErrBlocked, agent.ErrHalted, agent.ErrDeferred, agent.ErrTurnLimit} {
		if errors.Is(err, stopped) {
			fmt.Fprintln(r.app.errOut, term.Bad("stopped:"), term.Safe(err.Error()))
			return exitStatus(1)
		}
	}
	if errors.Is(err, context.Canceled) {
		return exitStatus(130)
	}
	return err
}
