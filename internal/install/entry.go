package install

import (
	"bytes"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/cmdline"
	"example.com/pawl/internal/jsonvalue"
)

// A Handler has the keys that any agent's entry needs.
type Handler struct {
	Name       string   `json:"name,omitempty"`
	Type       string   `json:"type,omitempty"`
	Command    string   `json:"command,omitempty"`
	Exec       string   `json:"exec,omitempty"`
	Args       []string `json:"args,omitzero"`
	Timeout    int64    `json:"timeout,omitempty"`
	TimeoutSec int64    `json:"timeoutSec,omitempty"`
	OnFailure  string   `json:"onFailure,omitempty"`
	FailClosed bool     `json:"failClosed,omitempty"`
}

// A group has no matcher: that is the one spelling of "every tool" that all
// agents agree on.
type group struct {
	Hooks [1]Handler `json:"hooks"`
}

// Only returns a group of one handler.
func Only(h Handler) any { return group{[1]Handler{h}} }

// Timeout is how long an agent should wait: past the hook's own deadline.
func Timeout(name hook.Name) time.Duration {
	if name == hook.SessionEnd {
		return wire.Deadline(name) + time.Second // the most that Codex grants
	}
	return wire.Deadline(name) + 5*time.Second
}

// Seconds is [Timeout] in the unit that most agents take.
func Seconds(name hook.Name) int64 { return int64(Timeout(name) / time.Second) }

// ShellLine starts the hook for an agent that takes only a shell's command
// line. The status, if any, is what every failure turns into, a missing program
// included. Windows PowerShell has no way to say that.
func ShellLine(program, agent, status string) string {
	if runtime.GOOS == "windows" {
		if program = filepath.ToSlash(program); strings.ContainsAny(program, " '()&;$") {
			program = "& '" + strings.ReplaceAll(program, "'", "''") + "'"
		}
		return program + " " + agent
	}
	quoted, err := syntax.Quote(program, syntax.LangPOSIX)
	if err != nil { // only for control characters, which plain quotes keep
		quoted = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	}
	if status == "" {
		return quoted + " " + agent
	}
	return quoted + " " + agent + " || exit " + status
}

// IsHook reports whether a hook of Claude Code's settings only starts pawl-hook.
func IsHook(h *settings.Hook) bool { return HookProgram(h.Command, h.Args == nil) != "" }

// HookProgram returns the pawl-hook that a command starts, or "" if it starts
// anything else, or anything more.
func HookProgram(command string, inShell bool) string {
	if inShell {
		command = soleProgram(command)
	}
	if !IsHookProgram(command) {
		return ""
	}
	return command
}

// soleProgram undoes [ShellLine].
func soleProgram(line string) string {
	file, err := cmdline.Parse(strings.TrimPrefix(line, "& "), syntax.LangBash)
	if err != nil {
		return ""
	}
	var programs []*syntax.Word
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() != "exit" {
			programs = append(programs, call.Args[0])
		}
	}
	startsProcess := func(part syntax.WordPart) bool {
		_, is := part.(*syntax.ProcSubst)
		return is
	}
	if len(programs) != 1 || slices.ContainsFunc(programs[0].Parts, startsProcess) {
		return ""
	}
	program, _ := expand.Literal(nil, programs[0]) // it runs nothing
	return program
}

// StrictJSON accepts what a plain JSON parser does.
func StrictJSON(_ Registration, data []byte) error {
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		return errors.New("it starts with a byte-order mark, which the agent does not accept; save it without one")
	}
	if v, err := hujson.Parse(data); err != nil || !v.IsStandard() {
		return errors.New("it has comments or trailing commas, which the agent does not accept")
	}
	return nil
}

// CommentedJSON accepts JSON with comments, and nothing else beyond JSON.
func CommentedJSON(src Registration, data []byte) error {
	root, err := hujson.Parse(data)
	if err != nil || bytes.HasPrefix(data, []byte(byteOrderMark)) {
		return StrictJSON(src, data)
	}
	for v := range root.All() {
		if (container{Value: v}).trailingComma() {
			return errors.New("it has a trailing comma, which the agent does not accept")
		}
	}
	return nil
}

// ReadJSON returns a settings file's content, which is missing if the file
// cannot be read.
func ReadJSON(path string) jsonvalue.Value {
	data, _ := ReadFile(path)
	doc, err := parseDocument(data)
	if err != nil {
		return jsonvalue.Value{}
	}
	v, _ := plain(&doc.root) // missing too if a key appears twice
	return v
}
