package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"example.com/pawl/agent"
	"example.com/pawl/agent/claude"
	"example.com/pawl/agent/mcptools"
	"example.com/pawl/engine"
	"example.com/pawl/engine/httphook"
	"example.com/pawl/engine/mcphook"
	"example.com/pawl/engine/modelhook"
	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/hooktrust"
)

// A host is the engine with every type of handler, as `run` and `fire` use it.
type host struct {
	options engine.Options
	strict  bool
	model   string
	guard   hook.Handler
	servers []*mcptools.Server

	// fence is the prefix that shell commands start through, with the session of the latest event. It may be nil.
	fence atomic.Pointer[fence.Prefix]
}

func (h *host) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&h.strict, "strict", false, "read settings and answers as Claude Code does, without the short forms")
	flags.BoolVar(&h.options.FailClosed, "fail-closed", false,
		"refuse a tool call or a prompt when any of its hooks fails")
	flags.StringArrayVar(&h.options.Settings.Files, "settings", nil, "also read the settings in `FILE`")
	flags.StringArrayVar(&h.options.Settings.Plugins, "plugin-dir", nil, "also load the hooks of the plugin in `DIR`")
	flags.StringVar(&h.model, "model", claude.DefaultModel, "the `MODEL` that answers")
}

// locate completes the options from the flags and the working directory.
func (h *host) locate(a *app) error {
	at, err := a.settingsLocations()
	if err != nil {
		return err
	}
	at.Files, at.Plugins = h.options.Settings.Files, h.options.Settings.Plugins
	for _, path := range slices.Concat(at.Files, at.Plugins) {
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	h.options.Settings = at
	h.options.Report = func(err error) { a.warn(err.Error()) }
	if h.strict {
		h.options.Mode = settings.Strict
	}
	// Like pawl-hook, it reads the policy anew for each event.
	l, err := a.layout()
	open := guard.Opener(l)
	h.guard = hook.HandlerFunc(func(ctx context.Context, e *hook.Event) (hook.Answer, error) {
		g := open()
		if prefix := h.fence.Load(); prefix != nil {
			h.fence.Store(&fence.Prefix{Program: prefix.Program, NoMounts: prefix.NoMounts, Session: e.SessionID})
			g.Fences = func(string) bool { return true }
		}
		return g.Handle(ctx, e)
	})
	return err
}

// start connects the project's trusted MCP servers that are wanted, and makes
// the engine.
func (h *host) start(ctx context.Context, a *app, wanted func(server string) bool) (*engine.Engine, error) {
	at := h.options.Settings
	configs, err := mcptools.ReadConfig(mcpFile(at))
	if err != nil {
		return nil, err
	}
	sessions := map[string]*mcp.ClientSession{}
	for _, c := range slices.DeleteFunc(configs, func(c mcptools.Config) bool { return !wanted(c.Name) }) {
		if !hooktrust.Trusted(at, serverItem(at, c)) {
			a.warn(fmt.Sprintf("the MCP server %s is not started, because it is new or changed: "+
				"read %s, then run `pawl trust`", c.Name, mcpFile(at)))
		} else if server, err := mcptools.Connect(ctx, at.Project, c); err != nil {
			a.warn(err.Error())
		} else {
			h.servers, sessions[c.Name] = append(h.servers, server), server.Session
		}
	}
	model := claude.New(h.model)
	h.options.Runners = map[settings.Type]engine.Runner{
		settings.HTTP:    httphook.Runner(nil),
		settings.MCPTool: mcphook.Runner(sessions),
		settings.Prompt:  modelhook.Prompt(model),
		settings.Agent:   modelhook.Agent(model, h.guard),
	}
	return engine.New(h.options)
}

// launch returns the program and the arguments that run a shell command.
func (h *host) launch(command string) []string {
	prefix := h.fence.Load()
	if prefix == nil {
		return []string{"bash", "-c", command}
	}
	return slices.Concat([]string{prefix.Program}, prefix.Args(), []string{command})
}

func (h *host) tools() (tools []agent.Tool) {
	for _, server := range h.servers {
		tools = append(tools, server.Tools...)
	}
	return tools
}

func (h *host) close() {
	for _, server := range h.servers {
		server.Close()
	}
}
