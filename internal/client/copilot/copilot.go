// Package copilot speaks the hook protocol of Copilot CLI.
package copilot

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/layout"
)

// Name is the agent's name on the command line and in the audit trail.
const Name = "copilot"

// Dialect is the protocol of Copilot CLI.
//
// Copilot has two sets of keys and tool names, chosen by the letter case of the
// event in its settings. Both are read; the answers are the same.
var Dialect = wire.Dialect{
	Client:     hook.Client{Name: Name, AllowOverrides: true},
	ProjectVar: "COPILOT_PROJECT_DIR",
	Read:       read,
	Write:      write,
}

var (
	readArgs   = []wire.Rename{{"path", "file_path"}}
	writeArgs  = []wire.Rename{{"path", "file_path"}, {"file_text", "content"}}
	editArgs   = []wire.Rename{{"path", "file_path"}, {"old_str", "old_string"}, {"new_str", "new_string"}}
	searchArgs = []wire.Rename{{"paths", "path"}, {wire.OutputMode, wire.OutputMode}}
	agentArgs  = []wire.Rename{{"agent_type", "subagent_type"}}

	// Tools maps the agent's own tools to Claude Code's.
	Tools = []wire.Tool{
		{Native: "Bash", Name: wire.SystemShell},
		{Native: "bash", Name: "Bash"},
		{Native: "powershell", Name: "PowerShell"},
		{Native: "Read", Name: "Read", Args: readArgs},
		{Native: "view", Name: "Read", Args: readArgs},
		{Native: "Write", Name: "Write", Args: writeArgs},
		{Native: "create", Name: "Write", Args: writeArgs},
		{Native: "Edit", Name: "Edit", Args: editArgs},
		{Native: "edit", Name: "Edit", Args: editArgs},
		{Native: "str_replace_editor", Name: "Edit", Args: editArgs},
		{Native: "str_replace", Name: "Edit", Args: editArgs},
		{Native: "apply_patch", Name: "Patch"},
		{Native: "Grep", Name: "Grep", Args: searchArgs},
		{Native: "grep", Name: "Grep", Args: searchArgs},
		{Native: "rg", Name: "Grep", Args: searchArgs},
		{Native: "Glob", Name: "Glob", Args: searchArgs},
		{Native: "glob", Name: "Glob", Args: searchArgs},
		{Native: "WebFetch", Name: "WebFetch"},
		{Native: "web_fetch", Name: "WebFetch"},
		{Native: "WebSearch", Name: "WebSearch"},
		{Native: "web_search", Name: "WebSearch"},
		{Native: "Agent", Name: "Agent", Args: agentArgs},
		{Native: "task", Name: "Agent", Args: agentArgs},
	}
)

func read(x *wire.Exchange, p jsonvalue.Value) error {
	x.ReadCommon(p)
	if x.Name == "" {
		x.SetEvent(string(event(p)))
	}
	// A subagent has a session id of its own, which would reset a session's budget.
	x.SessionID = wire.Either(p, "parent_agent_id", "parentAgentId", "session_id", "sessionId").Str()
	x.AgentID = wire.Either(p, "agent_id", "agentId").Str()
	x.AgentType = wire.Either(p, "agent_type", "agentType").Str()
	if x.Name == hook.Stop && x.AgentID != "" {
		x.Name = hook.SubagentStop
	}
	if x.Source == "new" {
		x.Source = "startup"
	}
	if name := wire.Either(p, "tool_name", "toolName").Str(); name != "" && x.Name != hook.PermissionRequest {
		readCall(x, name, wire.Unwrap(wire.Either(p, "tool_input", "toolArgs")))
		x.Anonymous = &wire.Sighting{Tool: name, Moment: p.Get("timestamp").Text()}
	}

	switch x.Name {
	case hook.PermissionRequest:
		x.Name = "permissionRequest" // it has names of its own, and follows a call already judged
	case hook.PostToolUseFailure:
		x.Error = p.Get("error").Str()
		if lead, own, ok := strings.Cut(x.Error, "': "); ok && strings.HasPrefix(lead, "MCP server '") {
			x.Error = own // a guard tells a refusal from a breakdown by the tool's own words
		}
	case hook.PostToolUse:
		result := wire.Either(p, "tool_result", "toolResult")
		output := wire.Either(result, "text_result_for_llm", "textResultForLlm").Str()
		x.SetResult(output)
		// A command counts as a success whatever its status, which is in the last line.
		last := output[strings.LastIndexByte(output, '\n')+1:]
		if _, code, ended := strings.Cut(last, " with exit code "); x.IsShell() && !ended {
			x.Client.NoStatus = true // it runs on in the background
		} else if x.IsShell() && code != "0>" {
			x.SetFailure(output, false)
		}
	}
	return nil
}

// event tells a camel-case event, which is not named, by its keys.
func event(p jsonvalue.Value) hook.Name {
	has := func(key string) bool { return p.Get(key).Kind() != jsonvalue.Missing }
	switch {
	case has("toolResult"):
		return hook.PostToolUse
	case has("toolName") && has("error"):
		return hook.PostToolUseFailure
	case has("toolInput"):
		return hook.PermissionRequest
	case has("toolName"), has("toolArgs"):
		return hook.PreToolUse
	case has("stopReason"):
		return hook.Stop
	case has("agentName"):
		return hook.SubagentStart
	case has("source"):
		return hook.SessionStart
	case has("prompt"):
		return hook.UserPromptSubmit
	case has("reason"):
		return hook.SessionEnd
	}
	return ""
}

func readCall(x *wire.Exchange, name string, input jsonvalue.Value) {
	isPatch := name == "Edit" || name == "apply_patch"
	patch := cmp.Or(input.Str(), wire.Either(input, "input", "patch").Str())
	if isPatch && patch != "" && input.Get("path").Str() == "" {
		name, input = "apply_patch", wire.Object(wire.Text("patch", patch))
		x.Client.NoRewrite = true
	}
	if job := editorJob(name, input); job != "" {
		name = job
	}
	if !x.SetTool(Tools, name, input) {
		x.Joined = &wire.JoinedName{Separator: "-", Servers: servers}
	} else if paths := input.Get("paths"); paths.Kind() == jsonvalue.Array {
		x.SetTargets("path", paths.Items())
	}
}

// editorJob returns the tool that a call of the combined editor stands for, if it
// is no edit. Under Claude Code's names that editor is called Edit, like the plain
// one, which ignores a command and edits whenever it is given the old text.
func editorJob(name string, input jsonvalue.Value) string {
	combined := name == "str_replace_editor" || name == "Edit" && input.Get("old_str").Kind() == jsonvalue.Missing
	if command := input.Get("command").Str(); combined && (command == "view" || command == "create") {
		return command
	}
	return ""
}

// maxConfig is far above any real list of servers.
const maxConfig = 16 << 20

// servers lists the MCP servers in Copilot's settings, and its own.
func servers(l layout.Layout) []string {
	names := []string{"github-mcp-server"}
	for _, path := range []string{
		filepath.Join(l.Home, ".copilot", "mcp-config.json"),
		filepath.Join(l.Project, ".mcp.json"),
		filepath.Join(l.Project, ".github", "mcp.json"),
	} {
		// Without a file's help, a name is judged in every way it can be read.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxConfig {
			continue
		}
		data, _ := os.ReadFile(path)
		config, _ := wire.ParseObject(data)
		for _, server := range config.Get("mcpServers").Members() {
			names = append(names, server.Key)
		}
	}
	return names
}

func write(x *wire.Exchange, a hook.Answer) (wire.Reply, error) {
	switch x.Name {
	case hook.PreToolUse:
		input, err := x.RewrittenInput(a)
		members := []jsonvalue.Member{wire.Field("modifiedArgs", input), wire.Text("additionalContext", a.Context)}
		if a.Verdict != hook.Pass {
			members = append(
				members,
				wire.Text("permissionDecision", a.Verdict.String()),
				wire.Text("permissionDecisionReason", a.Reason),
			)
		}
		if a.Verdict == hook.Deny {
			return wire.Say(wire.Blocking, members...), err
		}
		return wire.Say(0, members...), err
	case hook.PostToolUse, hook.PostToolUseFailure:
		var result jsonvalue.Value
		if output := wire.RewrittenOutput(a); output != "" {
			result = wire.Object(wire.Text("resultType", "success"), wire.Text("textResultForLlm", output))
		}
		return wire.Say(
			0,
			wire.Field("modifiedResult", result),
			wire.Text("additionalContext", wire.Paragraphs(a.Reason, a.Context)),
		), nil
	}
	if a.Verdict == hook.Deny {
		// An exit status would not refuse a stop.
		return wire.Say(0, wire.Text("decision", "block"), wire.Text("reason", a.Reason)), nil
	}
	return wire.Say(0, wire.Text("additionalContext", a.Context)), nil
}
