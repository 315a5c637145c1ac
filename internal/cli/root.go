// Package cli is the pawl command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/launch"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/term"
	"example.com/pawl/internal/version"
)

// Main runs the command line of the process and returns its exit status. The
// first interrupt cancels the command's context; a second ends the process.
func Main() int {
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], fence.Flag) {
		launch.Main(os.Args, func(l layout.Layout) *fence.Grant { return guard.Open(l).DefaultGrant() })
	}
	// The live heap is a few megabytes, which Go would collect all the time. These
	// pages are never touched; unlike a higher GOGC, they add nothing to a large heap.
	defer runtime.KeepAlive(make([]byte, 24<<20))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	a := &app{
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
		out: term.NewWriter(os.Stdout), errOut: term.NewWriter(os.Stderr), interrupted: ctx.Done(),
	}
	err := rootCommand(a).ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintf(a.errOut, "%s %s\n", term.Bad("pawl:"), term.SafeLines("  ", err.Error())[2:])
		return 2
	}
	return 0
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "pawl",
		Short: "Deterministic guards for AI agents",
		Long: "Pawl judges each tool call of an AI agent before it runs, fences a shell\n" +
			"command while it runs, and can undo what the call did to your project.",
		Example: `  pawl install                    guard the agents on this machine
  pawl check 'git reset --hard'   see what Pawl makes of a command
  pawl why                        explain the last refusal
  pawl undo                       put back the last change`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("pawl {{.Version}}\n")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if number, ok := errors.AsType[*strconv.NumError](err); ok {
			err = errors.New(strings.TrimSuffix(err.Error(), number.Error()) + "it takes a whole number in range")
		}
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.root, "root", "",
		"look for machine-wide files under `DIR`, as when building an image")

	group := func(title string, commands ...func(*app) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			cmd := command(a)
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Agents:", installCommand, uninstallCommand, execCommand, mcpCommand, demoCommand,
		configChangeCommand, fenceProxyCommand)
	group("Undo:", changesCommand, diffCommand, undoCommand)
	group("Policy:", initCommand, checkCommand, testCommand, rulesCommand, allowCommand, trustCommand, schemaCommand)
	group("Audit trail:", logCommand, whyCommand, reportCommand, replayCommand, uiCommand)
	group("Hooks:", doctorCommand, runCommand, fireCommand, adaptCommand, pipeCommand)
	group("Budgets, approvals and teams:",
		budgetCommand, approveCommand, serveCommand, machinesCommand, joinCommand, leaveCommand)
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print Pawl's version",
		Example: "  pawl version",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { a.printf("pawl %s\n", version.String()) },
	})
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Short = "Print the completion script for a shell"
	}
	explainMisuse(root.Commands())
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, args []string) error {
			topic, rest, err := root.Find(args)
			if err == nil && len(rest) > 0 {
				err = unknownCommand(topic, rest[0])
			}
			return err
		}
	}
	return root
}

// explainMisuse makes wrong arguments an error that shows the right ones. Cobra
// only counts them, and lets a mere group of commands succeed on any.
func explainMisuse(commands []*cobra.Command) {
	for _, cmd := range commands {
		if !cmd.Runnable() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		if accepts := cmd.Args; accepts != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if accepts(cmd, args) != nil {
					return misuse(cmd, args)
				}
				return nil
			}
		}
		explainMisuse(cmd.Commands())
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	return fmt.Errorf("unknown command %q for %q; see `%s --help`", name, parent.CommandPath(), parent.CommandPath())
}

func misuse(cmd *cobra.Command, args []string) error {
	if cmd.HasSubCommands() && len(args) > 0 {
		return unknownCommand(cmd, args[0])
	}
	fault := "an argument is missing"
	if len(args) > 0 {
		fault = fmt.Sprintf("cannot use the arguments %q", args)
	}
	return fmt.Errorf("%s\nThe usage is `%s`; see `%s --help`", fault, strings.TrimSuffix(cmd.UseLine(), " [flags]"),
		cmd.CommandPath())
}

// Tree returns pawl's commands and flags, for what documents them. They are
// tied to no streams, and so must not be run.
func Tree() *cobra.Command {
	root := rootCommand(&app{})
	root.InitDefaultVersionFlag()
	return root
}
