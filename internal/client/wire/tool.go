package wire

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/hook"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/tool"
)

// A Tool says what one of an agent's own tools is called in Claude Code.
type Tool struct {
	Native, Name string
	Args         []Rename
}

// A Rename is the agent's name for an argument, followed by Claude Code's.
type Rename [2]string

func (r Rename) native() string   { return r[0] }
func (r Rename) standard() string { return r[1] }

// The arguments that can make a call look harmless, and that only some clients
// obey. A tool keeps them only if it lists them.
const (
	Workdir    = "workdir"     // where a shell command starts
	OutputMode = "output_mode" // whether a search shows what it finds
)

// SetTool translates a call, and reports whether the tool is among tools.
func (x *Exchange) SetTool(tools []Tool, native string, input jsonvalue.Value) bool {
	x.Input = input
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Native == native })
	if i < 0 {
		x.SetReadings(guard.Reading{Tool: native, Input: input})
		return false
	}
	x.Tool = &tools[i]
	x.SetReadings(guard.Reading{Tool: x.Tool.Name, Input: x.Tool.translate(input)})
	return true
}

// SetReadings makes the event say the first reading, and keeps them all if
// there are more. One rewrite could not stand for several.
func (x *Exchange) SetReadings(readings ...guard.Reading) {
	if len(readings) == 0 {
		return
	}
	x.ToolName, x.ToolInput = readings[0].Tool, readings[0].Input.Append(nil)
	if len(readings) > 1 {
		x.Readings, x.Client.NoRewrite = readings, true
	}
}

// SetTargets reads a call once for each of the values that one argument has.
func (x *Exchange) SetTargets(key string, targets []jsonvalue.Value) {
	input := x.Tool.translate(x.Input)
	readings := make([]guard.Reading, len(targets))
	for i, target := range targets {
		readings[i] = guard.Reading{Tool: x.Tool.Name, Input: input.With(key, target)}
	}
	x.SetReadings(readings...)
	x.Client.NoRewrite = true
}

// translate renames the arguments. It drops any that only have the look of a
// translated one: the client ignores those, so the guard must not believe them.
func (t *Tool) translate(input jsonvalue.Value) jsonvalue.Value {
	if input.Kind() != jsonvalue.Object {
		return input
	}
	members := make([]jsonvalue.Member, 0, len(input.Members()))
	for _, m := range input.Members() {
		if i := slices.IndexFunc(t.Args, func(r Rename) bool { return r.native() == m.Key }); i >= 0 {
			m.Key = t.Args[i].standard()
			isRepeated := slices.ContainsFunc(members, func(seen jsonvalue.Member) bool { return seen.Key == m.Key })
			if isUnset(m) || isRepeated {
				continue
			}
		} else if m.Key == Workdir || m.Key == OutputMode ||
			slices.ContainsFunc(t.Args, func(r Rename) bool { return r.standard() == m.Key }) {
			continue
		}
		members = append(members, m)
	}
	return jsonvalue.NewObject(members...)
}

// LacksSubject reports whether a call does not say what it acts on. The guard
// checks that for Claude Code's tools, but cannot for two names that an
// embedder's own tools may have.
func (t *Tool) LacksSubject(input jsonvalue.Value) bool {
	return (t.Name == "Patch" || t.Name == "Delete") && Either(t.translate(input), "patch", "file_path").Str() == ""
}

// isUnset reports whether an argument means the same as leaving it out.
func isUnset(m jsonvalue.Member) bool {
	isPlace := m.Key == Workdir || m.Key == "path"
	return m.Value.Kind() == jsonvalue.Null || isPlace && (m.Value.String() == `""` || m.Value.String() == "[]")
}

// RewrittenInput returns an answer's new arguments under the client's own
// names, or a missing value if it has none.
func (x *Exchange) RewrittenInput(a hook.Answer) (jsonvalue.Value, error) {
	if a.UpdatedInput == nil {
		return jsonvalue.Value{}, nil
	}
	input, err := ParseObject(a.UpdatedInput)
	if err != nil {
		return input, fmt.Errorf("the rewritten input: %w", err)
	}
	if x.Tool == nil {
		return input, nil
	}
	members := slices.Clone(input.Members())
	for i, m := range members {
		if j := slices.IndexFunc(x.Tool.Args, func(r Rename) bool { return r.standard() == m.Key }); j >= 0 {
			members[i].Key = x.Tool.Args[j].native()
		}
	}
	return jsonvalue.NewObject(members...), nil
}

// SetResult gives a tool's text the shape that it has in Claude Code.
func (x *Exchange) SetResult(output string) {
	result := jsonvalue.NewString(output)
	switch {
	case x.IsShell():
		result = Object(Field("stdout", result), Field("stderr", jsonvalue.NewString("")))
	case x.Tool == nil:
		result = jsonvalue.NewArray(Object(Text("type", "text"), Field("text", result)))
	}
	x.ToolResponse = result.Append(nil)
}

// SetFailure turns a result into a failure. A redacted message then takes the
// result's place, as these clients allow and Claude Code does not.
func (x *Exchange) SetFailure(message string, outcomeUnknown bool) {
	x.Name, x.Error, x.IsInterrupt, x.ToolResponse = hook.PostToolUseFailure, message, outcomeUnknown, nil
}

// SetStatus reads a command's exit status, which is null if it was killed.
func (x *Exchange) SetStatus(status jsonvalue.Value, output string) {
	switch {
	case !x.IsShell():
	case status.Kind() == jsonvalue.Missing:
		x.Client.NoStatus = true
	case status.Text() != "0":
		x.SetFailure(output, status.Kind() == jsonvalue.Null)
	}
}

// IsShell reports whether the call runs a command.
func (x *Exchange) IsShell() bool { return tool.IsShell(x.ToolName) }

// RewrittenOutput returns the text that an answer puts in place of a result.
func RewrittenOutput(a hook.Answer) string {
	if a.UpdatedOutput == nil {
		return ""
	}
	output, _ := jsonvalue.Parse(a.UpdatedOutput) // what cannot be read is withheld
	if s := Prose(output); s != "" {
		return s
	}
	return "Pawl withheld this result."
}

// Paragraphs joins the texts that are not empty.
func Paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n\n")
}
