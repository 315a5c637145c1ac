// Package cursor speaks the hook protocol of Cursor.
package cursor

import (
	"cmp"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/jsonvalue"
)

// Name is the agent's name on the command line and in the audit trail.
const Name = "cursor"

// Dialect is the protocol of Cursor.
//
// Cursor enforces an ask only on beforeShellExecution. Its documentation has it
// take a rewrite only together with an approval.
var Dialect = wire.Dialect{
	Client:     hook.Client{Name: Name, Unattended: true, NoRewrite: true, AllowOverrides: true},
	ProjectVar: "CURSOR_PROJECT_DIR",
	Events: []wire.Alias{
		{Native: "preToolUse", Name: hook.PreToolUse},
		{Native: "beforeShellExecution", Name: hook.PreToolUse},
		{Native: "beforeMCPExecution", Name: hook.PreToolUse},
		{Native: "beforeReadFile", Name: hook.PreToolUse},
		{Native: "postToolUse", Name: hook.PostToolUse},
		{Native: "postToolUseFailure", Name: hook.PostToolUseFailure},
		{Native: "beforeSubmitPrompt", Name: hook.UserPromptSubmit},
		{Native: "sessionStart", Name: hook.SessionStart},
		{Native: "sessionEnd", Name: hook.SessionEnd},
		{Native: "stop", Name: hook.Stop},
	},
	Read:  read,
	Write: write,
}

var (
	fileArgs = []wire.Rename{{"file_path", "file_path"}, {"path", "file_path"}}
	tools    = []wire.Tool{
		{
			Native: "Shell",
			Name:   wire.SystemShell,
			Args:   []wire.Rename{{"cwd", wire.Workdir}, {"working_directory", wire.Workdir}},
		},
		{Native: "Read", Name: "Read", Args: fileArgs},
		{Native: "Write", Name: "Write", Args: fileArgs},
		{Native: "Delete", Name: "Delete", Args: fileArgs},
		{
			Native: "Grep",
			Name:   "Grep",
			Args:   []wire.Rename{{"file_path", "path"}, {"path", "path"}, {wire.OutputMode, wire.OutputMode}},
		},
		{Native: "List", Name: "Glob", Args: []wire.Rename{{"file_path", "path"}}},
		{Native: "ReadLints", Name: "LSP", Args: []wire.Rename{{"file_path", "filePath"}}},
		{Native: "Fetch", Name: "WebFetch"},
		{Native: "FetchMcpResource", Name: "ReadMcpResourceTool"},
		{Native: "ListMcpResources", Name: "ListMcpResourcesTool"},
		{Native: "Task", Name: "Agent"},
	}
)

func read(x *wire.Exchange, p jsonvalue.Value) error {
	x.ReadCommon(p)
	x.SessionID = cmp.Or(p.Get("conversation_id").Str(), x.SessionID)
	x.PromptID = p.Get("generation_id").Str()
	if roots := p.Get("workspace_roots").Items(); len(roots) > 0 {
		x.Project = roots[0].Str()
	}

	name, input := p.Get("tool_name").Str(), wire.Unwrap(p.Get("tool_input"))
	switch x.Native {
	case "beforeShellExecution":
		x.Client.Unattended = false
		x.SetTool(tools, "Shell", wire.Object(wire.Field("command", p.Get("command"))))
	case "beforeReadFile":
		x.SetTool(tools, "Read", wire.Object(wire.Field("file_path", p.Get("file_path"))))
	case "beforeMCPExecution":
		readMCP(x, p.Get("mcp_server_name").Str(), name, input)
	case "sessionStart":
		x.Source = "startup"
	case "stop":
		x.StopHookActive = cmp.Or(p.Get("loop_count").Text(), "0") != "0"
		if status := p.Get("status").Str(); status == "aborted" || status == "error" {
			x.Name = hook.StopFailure
		}
	default:
		if tool, ok := strings.CutPrefix(name, "MCP:"); ok {
			readMCP(x, "", tool, input)
		} else if name != "" {
			x.SetTool(tools, name, input)
		}
	}
	if x.ToolName != "" && x.ToolUseID == "" && x.Anonymous == nil {
		x.Anonymous = &wire.Sighting{Tool: x.ToolName, Moment: x.PromptID}
	}
	readResult(x, p)
	return nil
}

// readMCP reads either of the two events that announce one MCP call. One lacks
// the server's name and, in some builds, the other an id, so both get an id of ours.
func readMCP(x *wire.Exchange, server, tool string, input jsonvalue.Value) {
	if tool != "" {
		x.MCPServer.Name = server
		x.SetTool(nil, wire.MCPTool(cmp.Or(server, "unknown"), tool), input)
		x.Anonymous = &wire.Sighting{Tool: tool, Moment: x.PromptID}
	}
}

func readResult(x *wire.Exchange, p jsonvalue.Value) {
	switch output := wire.Unwrap(p.Get("tool_output")); {
	case x.Name == hook.PostToolUseFailure:
		cause := p.Get("failure_type").Str()
		x.SetFailure(p.Get("error_message").Str(), p.Get("is_interrupt").IsTrue() || cause == "timeout")
		x.NoEffect = cause == "permission_denied" // Cursor also reports a call that a hook or the person refused
	case x.Name != hook.PostToolUse:
	case x.IsShell():
		printed := cmp.Or(wire.Either(output, "output", "stdout").Str(), output.Str())
		x.SetResult(printed)
		x.SetStatus(output.Get("exitCode"), printed)
	default:
		x.ToolResponse = output.Append(nil)
	}
}

func write(x *wire.Exchange, a hook.Answer) (wire.Reply, error) {
	denied := a.Verdict == hook.Deny
	switch {
	case x.Name == hook.PreToolUse && a.Verdict.Stops():
		// Some builds give the model one of the messages, and some the other.
		r := wire.Say(
			0,
			wire.Text("permission", a.Verdict.String()),
			wire.Text("user_message", a.Reason),
			wire.Text("agent_message", a.Reason),
		)
		if denied {
			r.Status = wire.Blocking
		}
		return r, nil
	case x.Name == hook.PreToolUse:
		// An entry that fails closed takes silence for a failure.
		return wire.Say(0, wire.Text("permission", "allow")), nil
	case x.Name == hook.UserPromptSubmit && denied:
		return wire.Say(0, wire.Field("continue", jsonvalue.NewBool(false)), wire.Text("user_message", a.Reason)), nil
	case x.Name == hook.Stop && denied:
		return wire.Say(0, wire.Text("followup_message", a.Reason)), nil
	case x.Name == hook.SessionStart, x.Name == hook.PostToolUse, x.Name == hook.PostToolUseFailure:
		var output jsonvalue.Value
		if a.UpdatedOutput != nil && strings.HasPrefix(x.ToolName, "mcp__") {
			output, _ = jsonvalue.Parse(a.UpdatedOutput) // the guard wrote it
		}
		return wire.Say(
			0,
			wire.Field("updated_mcp_tool_output", output),
			wire.Text("additional_context", wire.Paragraphs(a.Reason, a.Context)),
		), nil
	}
	return wire.Reply{}, nil
}
