// Package gemini speaks the hook protocol of Gemini CLI.
package gemini

import (
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/jsonvalue"
)

// Name is the agent's name on the command line and in the audit trail.
const Name = "gemini"

// Dialect is the protocol of Gemini CLI.
//
// Gemini can ask, but a headless run then waits for ever, and nothing tells a
// hook which kind of run it is in.
var Dialect = wire.Dialect{
	Client:     hook.Client{Name: Name, Unattended: true},
	ProjectVar: "GEMINI_PROJECT_DIR",
	Events: []wire.Alias{
		{Native: "BeforeTool", Name: hook.PreToolUse},
		{Native: "AfterTool", Name: hook.PostToolUse},
		{Native: "BeforeAgent", Name: hook.UserPromptSubmit},
		{Native: "AfterAgent", Name: hook.Stop},
		{Native: "PreCompress", Name: hook.PreCompact},
	},
	ContextWithResult: true,
	Read:              read,
	Write:             write,
}

// Tools maps the agent's own tools to Claude Code's.
var Tools = []wire.Tool{
	{
		Native: "run_shell_command",
		Name:   wire.SystemShell,
		Args:   []wire.Rename{{"dir_path", wire.Workdir}, {"is_background", "run_in_background"}},
	},
	{Native: "read_file", Name: "Read"},
	{Native: "read_many_files", Name: "Grep"},
	{Native: "write_file", Name: "Write"},
	{Native: "replace", Name: "Edit", Args: []wire.Rename{{"allow_multiple", "replace_all"}}},
	{Native: "grep_search", Name: "Grep", Args: []wire.Rename{{"dir_path", "path"}, {"include_pattern", "glob"}}},
	{
		Native: "search_file_content", Name: "Grep",
		Args: []wire.Rename{{"dir_path", "path"}, {"include_pattern", "glob"}},
	},
	{Native: "glob", Name: "Glob", Args: []wire.Rename{{"dir_path", "path"}}},
	{Native: "list_directory", Name: "Glob", Args: []wire.Rename{{"dir_path", "path"}}},
	{Native: "web_fetch", Name: "WebFetch"},
	{Native: "google_web_search", Name: "WebSearch"},
	{Native: "read_mcp_resource", Name: "ReadMcpResourceTool"},
	{Native: "list_mcp_resources", Name: "ListMcpResourcesTool"},
	{Native: "invoke_agent", Name: "Agent", Args: []wire.Rename{{"agent_name", "subagent_type"}}},
}

func read(x *wire.Exchange, p jsonvalue.Value) error {
	x.ReadCommon(p)
	x.LastAssistantMessage = p.Get("prompt_response").Str()
	name, input := p.Get("tool_name").Str(), p.Get("tool_input")
	if name == "" {
		return nil
	}
	if mcp := p.Get("mcp_context"); mcp.Get("tool_name").Str() != "" {
		x.MCPServer.Name = mcp.Get("server_name").Str()
		name = wire.MCPTool(x.MCPServer.Name, mcp.Get("tool_name").Str())
	}
	x.SetTool(Tools, name, input)
	x.Anonymous = &wire.Sighting{Tool: name, Moment: p.Get("timestamp").Text()}
	switch {
	case input.Kind() != jsonvalue.Object:
	case name == "web_fetch":
		x.SetTargets("url", promptURLs(input))
	case name == "read_many_files":
		x.SetReadings(reads(input.Get("include"))...)
		x.Client.NoRewrite = true
	case x.Tool != nil:
		if err := readPath(x); err != nil {
			return err
		}
	}
	if x.Name == hook.PostToolUse {
		readResult(x, p.Get("tool_response"))
	}
	return nil
}

// promptURLs finds what web_fetch would fetch: the words of its prompt that
// have a scheme.
func promptURLs(input jsonvalue.Value) []jsonvalue.Value {
	var urls []jsonvalue.Value
	for word := range strings.FieldsSeq(input.Get("url").Str() + " " + input.Get("prompt").Str()) {
		if strings.Contains(word, "://") {
			urls = append(urls, jsonvalue.NewString(word))
		}
	}
	return urls
}

// reads takes a plain name as a read, and a pattern as a search that
// shows every line of what it matches.
func reads(include jsonvalue.Value) []guard.Reading {
	var readings []guard.Reading
	for _, item := range include.Items() {
		if strings.ContainsAny(item.Str(), "*?[{") {
			search := wire.Object(
				wire.Text("pattern", "^"), wire.Field("glob", item), wire.Text("output_mode", "content"),
			)
			readings = append(readings, guard.Reading{Tool: "Grep", Input: search})
		} else {
			readings = append(readings, guard.Reading{Tool: "Read", Input: wire.Object(wire.Field("file_path", item))})
		}
	}
	return readings
}

func readResult(x *wire.Exchange, response jsonvalue.Value) {
	output := wire.Prose(response.Get("llmContent"))
	output, _, _ = strings.Cut(output, "\n\n[System] Tool input parameters (")
	if inner, ok := strings.CutPrefix(output, untrustedOpen); ok {
		output = strings.TrimSuffix(inner, untrustedClose)
	}
	x.SetResult(output)

	// A command's status is known only from the lines that follow its output.
	has := func(marker string) bool { return x.IsShell() && strings.Contains(output, marker) }
	switch {
	case has("\nSignal: "), x.IsShell() && strings.HasPrefix(output, "Command was "):
		x.SetFailure(output, true)
	case has("\nExit Code: "), response.Get("error").Kind() == jsonvalue.Object:
		x.SetFailure(toolError(output), false)
	case x.IsShell() && strings.HasPrefix(output, "Command moved to background"):
		x.Client.NoStatus = true
	}
}

// toolError returns an MCP tool's own words from Gemini's report of its error.
// A report that holds anything more is kept whole, so that all of it is redacted.
func toolError(report string) string {
	const lead = " with response: "
	at := strings.LastIndex(report, lead)
	if at < 0 || !strings.HasPrefix(report, "MCP tool '") {
		return report
	}
	parts, _ := jsonvalue.Parse([]byte(report[at+len(lead):]))
	if len(parts.Items()) != 1 {
		return report
	}
	response := parts.Items()[0].Get("functionResponse").Get("response")
	words := wire.Prose(response)
	plain := wire.Object(
		wire.Field("content", jsonvalue.NewArray(wire.Object(wire.Text("type", "text"), wire.Text("text", words)))),
		wire.Field("isError", jsonvalue.NewBool(true)),
	)
	if response.String() != plain.String() {
		return report
	}
	return words
}

// The marks that Gemini puts around text from outside, which a redacted result keeps.
const untrustedOpen, untrustedClose = "<untrusted_context>\n", "\n</untrusted_context>"

// write exits with the blocking status wherever a lost answer would do
// harm. Gemini obeys JSON whatever the status, but a greeting from the shell's
// profile spoils the JSON, and then only the status counts.
func write(x *wire.Exchange, a hook.Answer) (wire.Reply, error) {
	notice := wire.Text("systemMessage", a.SystemMessage)
	switch {
	case a.Halt:
		return wire.Say(wire.Blocking, wire.Text("decision", "deny"), wire.Text("reason", a.Reason), notice,
			wire.Field("continue", jsonvalue.NewBool(false)), wire.Text("stopReason", a.HaltReason)), nil
	case a.UpdatedOutput != nil:
		// The reason for a deny takes the result's place.
		shown := wire.Paragraphs("the tool ran, and this is its result with secrets removed.",
			untrustedOpen+wire.RewrittenOutput(a)+untrustedClose, a.Context)
		return wire.Say(wire.Blocking, wire.Text("decision", "deny"), wire.Text("reason", shown), notice), nil
	case a.Verdict == hook.Deny && x.Native == "AfterTool":
		a.Context = wire.Paragraphs(a.Reason, a.Context)
	case a.Verdict == hook.Deny && x.Name == hook.Stop:
		return wire.Say(0, wire.Text("decision", "block"), wire.Text("reason", a.Reason), notice), nil
	case a.Verdict == hook.Deny:
		return wire.Say(wire.Blocking, wire.Text("decision", "deny"), wire.Text("reason", a.Reason), notice), nil
	case a.UpdatedInput != nil:
		input, err := x.RewrittenInput(a)
		return wire.Say(
			wire.Blocking,
			wire.Field("hookSpecificOutput", wire.Object(wire.Field("tool_input", input))),
			notice,
		), err
	}
	if a.Context == "" || x.Name == hook.PreToolUse {
		return wire.Say(0, notice), nil
	}
	specific := wire.Object(wire.Text("hookEventName", x.Native), wire.Text("additionalContext", a.Context))
	return wire.Say(0, wire.Field("hookSpecificOutput", specific), notice), nil
}
