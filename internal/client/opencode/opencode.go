// Package opencode speaks the hook protocol of OpenCode.
package opencode

import (
	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/layout"
)

// Name is the agent's name on the command line and in the audit trail.
const Name = "opencode"

// Dialect is the protocol of OpenCode.
//
// OpenCode has no command hooks. The other end of this dialect is the plugin
// that the installer writes, which forwards OpenCode's own arguments.
var Dialect = wire.Dialect{
	Client: hook.Client{Name: Name, Unattended: true},
	Events: []wire.Alias{
		{Native: "tool.execute.before", Name: hook.PreToolUse},
		{Native: "tool.execute.after", Name: hook.PostToolUse},
		{Native: "tool.execute.error", Name: hook.PostToolUseFailure},
		{Native: "chat.message", Name: hook.UserPromptSubmit},
		{Native: "session.start", Name: hook.SessionStart},
		{Native: "session.idle", Name: hook.Stop},
	},
	Read:  read,
	Write: write,
}

// Tools maps the agent's own tools to Claude Code's.
var Tools = []wire.Tool{
	{Native: "bash", Name: "Bash", Args: []wire.Rename{{wire.Workdir, wire.Workdir}}},
	{Native: "read", Name: "Read", Args: []wire.Rename{{"filePath", "file_path"}}},
	{Native: "write", Name: "Write", Args: []wire.Rename{{"filePath", "file_path"}}},
	{Native: "edit", Name: "Edit", Args: []wire.Rename{
		{"filePath", "file_path"}, {"oldString", "old_string"},
		{"newString", "new_string"}, {"replaceAll", "replace_all"},
	}},
	{Native: "apply_patch", Name: "Patch", Args: []wire.Rename{{"patchText", "patch"}}},
	{Native: "patch", Name: "Patch", Args: []wire.Rename{{"patchText", "patch"}}},
	{Native: "multiedit", Name: "MultiEdit", Args: []wire.Rename{{"filePath", "file_path"}}},
	{Native: "lsp", Name: "LSP"},
	{Native: "codesearch", Name: "WebSearch"},
	{Native: "grep", Name: "Grep", Args: []wire.Rename{{"include", "glob"}}},
	{Native: "glob", Name: "Glob"},
	{Native: "list", Name: "Glob"},
	{Native: "webfetch", Name: "WebFetch"},
	{Native: "websearch", Name: "WebSearch"},
	{Native: "task", Name: "Agent"},
}

func read(x *wire.Exchange, p jsonvalue.Value) error {
	x.SetEvent(p.Get("event").Str())
	input, output := p.Get("input"), p.Get("output")
	x.Cwd = p.Get("directory").Str()
	x.SessionID, x.ToolUseID = input.Get("sessionID").Str(), input.Get("callID").Str()
	if root := p.Get("root").Str(); root != "" && root != x.SessionID {
		x.SessionID, x.AgentID = root, x.SessionID
	}
	x.Prompt, x.StopHookActive = input.Get("prompt").Str(), input.Get("again").IsTrue()
	if x.Name == hook.SessionStart {
		x.Source = "startup"
		if x.AgentID != "" {
			x.Name = hook.SubagentStart
		}
	}

	name, args := input.Get("tool").Str(), input.Get("args")
	if name == "" {
		return nil
	}
	if x.Name == hook.PreToolUse {
		args = output.Get("args")
	}
	if !x.SetTool(Tools, name, args) {
		x.Joined = &wire.JoinedName{Separator: "_", MayBeOwn: true, Servers: func(layout.Layout) (names []string) {
			for _, server := range p.Get("servers").Items() {
				names = append(names, server.Str())
			}
			return names
		}}
	}
	readResult(x, output)
	return nil
}

func readResult(x *wire.Exchange, output jsonvalue.Value) {
	switch content := output.Get("content"); {
	case x.Name == hook.PostToolUseFailure:
		x.Error = output.Get("error").Str()
	case x.Name != hook.PostToolUse:
	case content.Kind() == jsonvalue.Array:
		x.ToolResponse = content.Append(nil)
		if output.Get("isError").IsTrue() {
			x.SetFailure(wire.Prose(content), false)
		}
	default:
		x.SetResult(output.Get("output").Str())
		x.SetStatus(output.Get("metadata").Get("exit"), output.Get("output").Str())
	}
}

func write(x *wire.Exchange, a hook.Answer) (wire.Reply, error) {
	notice, halt := wire.Text("notice", a.SystemMessage), wire.Text("halt", a.HaltReason)
	if a.Verdict == hook.Deny && x.Native != "tool.execute.after" {
		return wire.Say(wire.Blocking, wire.Text("deny", a.Reason), notice, halt), nil
	}
	if a.Verdict == hook.Deny {
		a.Context = wire.Paragraphs(a.Reason, a.Context)
	}
	args, err := x.RewrittenInput(a)
	output := wire.Text("output", wire.RewrittenOutput(a))
	return wire.Say(0, wire.Field("args", args), output, wire.Text("context", a.Context), notice, halt), err
}
