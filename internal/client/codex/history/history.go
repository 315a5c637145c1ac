// Package history reads the sessions that Codex has stored.
package history

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/codex"
	"example.com/pawl/internal/client/transcript"
)

// Format reads a Codex rollout. It holds what the model asked for and, as
// completed items, what ran. In code mode the model writes a script, and only
// the items tell which tools that called.
type Format struct {
	session, subagent string
	project, cwd      string
	open              transcript.OpenCalls
}

type codexRow struct {
	Type    string    `json:"type"`
	Time    time.Time `json:"timestamp"`
	Payload struct {
		Type      string         `json:"type"`
		ID        string         `json:"id"`
		Session   string         `json:"session_id"`
		Cwd       string         `json:"cwd"`
		CallID    string         `json:"call_id"`
		Name      string         `json:"name"`
		Namespace string         `json:"namespace"`
		Arguments jsontext.Value `json:"arguments"`
		Input     string         `json:"input"`
		Output    jsontext.Value `json:"output"`
		Item      jsontext.Value `json:"item"`
	} `json:"payload"`
}

type codexItem struct {
	Type      string                 `json:"type"`
	ID        string                 `json:"id"`
	Status    string                 `json:"status"`
	Command   []string               `json:"command"`
	Cwd       string                 `json:"cwd"`
	Output    string                 `json:"aggregated_output"`
	Changes   map[string]codexChange `json:"changes"`
	Server    string                 `json:"server"`
	Tool      string                 `json:"tool"`
	Arguments jsontext.Value         `json:"arguments"`
	Result    jsontext.Value         `json:"result"`
}

type codexChange struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	Diff    string `json:"unified_diff"`
	MoveTo  string `json:"move_path"`
}

// Read implements [transcript.Format].
func (c *Format) Read(steps []*transcript.Step, line []byte) ([]*transcript.Step, error) {
	if !transcript.ContainsAny(
		line,
		`"call_id"`,
		`"CommandExecution"`,
		`"FileChange"`,
		`"McpToolCall"`,
		`"turn_context"`,
		`"session_meta"`,
	) {
		return steps, nil
	}
	var row codexRow
	if err := transcript.Decode(line, &row); err != nil {
		return steps, err
	}
	switch p := &row.Payload; cmp.Or(p.Type, row.Type) {
	case "session_meta":
		c.session, c.project, c.cwd = cmp.Or(p.Session, p.ID), p.Cwd, p.Cwd
		if p.ID != c.session {
			c.subagent = p.ID
		}
	case "turn_context":
		c.cwd = cmp.Or(p.Cwd, c.cwd)
	case "function_call":
		tool, input, err := codexTool(p.Namespace, p.Name, transcript.TextOf(p.Arguments))
		if err != nil {
			return steps, err
		}
		steps = append(steps, c.call(p.CallID, row.Time, tool, input))
	case "custom_tool_call":
		if p.Name == "apply_patch" {
			input := transcript.Encode(map[string]string{"patch": p.Input})
			steps = append(steps, c.call(p.CallID, row.Time, "Patch", input))
		}
	case "function_call_output", "custom_tool_call_output":
		if outcome := c.open.End(p.CallID, row.Time); outcome != nil {
			steps = append(steps, withOutput(outcome, transcript.TextOf(p.Output)))
		}
	case "item_completed":
		return c.item(steps, row.Time, p.Item)
	}
	return steps, nil
}

func (c *Format) call(id string, at time.Time, tool string, input []byte) *transcript.Step {
	call := &transcript.Step{Time: at, Project: c.project, Event: hook.Event{
		Name: hook.PreToolUse, SessionID: c.session, AgentID: c.subagent, Cwd: c.cwd,
		ToolName: tool, ToolInput: input, ToolUseID: id, Client: hook.Client{Name: codex.Name},
	}}
	c.open.Add(call)
	return call
}

// codexTool gives a function call the name and arguments that the guard knows.
func codexTool(namespace, name, arguments string) (tool string, input []byte, err error) {
	var args struct {
		Cmd     string         `json:"cmd"`
		Command jsontext.Value `json:"command"` // text, or words
		Workdir string         `json:"workdir"`
		Path    string         `json:"path"`
	}
	switch {
	case strings.HasPrefix(namespace, "mcp__"):
		return strings.TrimSuffix(namespace, "__") + "__" + name, []byte(cmp.Or(arguments, "{}")), nil
	case name == "view_image":
		err = transcript.Decode([]byte(arguments), &args)
		return "Read", transcript.Encode(map[string]string{"file_path": args.Path}), err
	case name == "exec_command", name == "shell", name == "shell_command":
		err = transcript.Decode([]byte(arguments), &args)
		var words []string
		_ = transcript.Decode(args.Command, &words)
		command := cmp.Or(args.Cmd, commandLine(words), transcript.TextOf(args.Command))
		return "Bash", shellInput(command, args.Workdir), err
	}
	return name, []byte(cmp.Or(arguments, "{}")), nil
}

func shellInput(command, workdir string) []byte {
	return transcript.Encode(struct {
		Command string `json:"command"`
		Workdir string `json:"workdir,omitempty"`
	}{command, workdir})
}

// commandLine returns the shell text of a program and its arguments.
func commandLine(words []string) string {
	if len(words) == 3 && strings.HasSuffix(path.Base(words[0]), "sh") && (words[1] == "-lc" || words[1] == "-c") {
		return words[2]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(word, syntax.LangBash) // only a NUL fails, which no argument can hold
	}
	return strings.Join(quoted, " ")
}

// withOutput completes a call that has no item: one that was blocked, is still
// running, or is from a Codex that wrote no items.
func withOutput(outcome *transcript.Step, output string) *transcript.Step {
	head, body, _ := strings.Cut(output, "Output:")
	switch {
	case strings.Contains(head, "blocked by PreToolUse hook"), strings.Contains(head, "rejected by user"):
		outcome.Name, outcome.Error, outcome.Blocked = hook.PostToolUseFailure, output, true
	case outcome.ToolName != "Bash":
		outcome.ToolResponse = transcript.Encode(cmp.Or(body, output))
	case strings.Contains(head, "with code 0\n"), strings.HasPrefix(head, "Exit code: 0\n"):
		outcome.ToolResponse = transcript.Encode(map[string]string{"stdout": body})
	default:
		outcome.Name, outcome.Error = hook.PostToolUseFailure, output
	}
	return outcome
}

func (c *Format) item(steps []*transcript.Step, at time.Time, data jsontext.Value) ([]*transcript.Step, error) {
	var item codexItem
	if err := transcript.Decode(data, &item); err != nil {
		return steps, err
	}
	if tool, input := item.call(); tool != "" && strings.HasPrefix(item.ID, "exec-") {
		steps = append(steps, c.call(item.ID, at, tool, input))
	}
	outcome := c.open.End(item.ID, at)
	switch {
	case outcome == nil:
		return steps, nil
	case item.Status != "completed":
		outcome.Name, outcome.Error, outcome.Blocked = hook.PostToolUseFailure, cmp.Or(
			item.Output,
			item.Status,
		), item.Status == "declined"
	case item.Result != nil:
		outcome.ToolResponse = []byte(item.Result)
	default:
		outcome.ToolResponse = transcript.Encode(map[string]string{"stdout": item.Output})
	}
	return append(steps, outcome), nil
}

// call returns the tool call that led to an item.
func (item *codexItem) call() (tool string, input []byte) {
	switch item.Type {
	case "CommandExecution":
		workdir := item.Cwd
		if u, err := url.Parse(workdir); err == nil && u.Scheme == "file" {
			workdir = u.Path
		}
		return "Bash", shellInput(commandLine(item.Command), workdir)
	case "FileChange":
		return "Patch", transcript.Encode(map[string]string{"patch": patchOf(item.Changes)})
	case "McpToolCall":
		return "mcp__" + item.Server + "__" + item.Tool, item.Arguments
	}
	return "", nil
}

func patchOf(changes map[string]codexChange) string {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n")
	for _, file := range slices.Sorted(maps.Keys(changes)) {
		switch change := changes[file]; change.Type {
		case "add":
			patch.WriteString("*** Add File: " + file + "\n")
			for line := range strings.Lines(change.Content) {
				patch.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
			}
		case "delete":
			patch.WriteString("*** Delete File: " + file + "\n")
		default:
			patch.WriteString("*** Update File: " + file + "\n")
			if change.MoveTo != "" {
				patch.WriteString("*** Move to: " + change.MoveTo + "\n")
			}
			patch.WriteString(strings.TrimSuffix(change.Diff, "\n") + "\n")
		}
	}
	return patch.String() + "*** End Patch\n"
}
