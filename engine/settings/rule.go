package settings

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/hook"
	"example.com/pawl/internal/cmdline"
	"example.com/pawl/internal/jsonvalue"
)

// A Rule is a handler's "if": one permission rule, such as Bash(git push *).
// The zero value holds for every event.
type Rule struct {
	Tool    string // empty in a rule that is malformed
	Pattern string
	text    string
}

// NewRule reads a rule for an event. With an error it returns a rule that
// never holds.
func NewRule(event hook.Name, text string) (Rule, error) {
	r := Rule{text: text}
	if text == "" {
		return r, nil
	}
	if spec, _ := hook.Lookup(event); spec.Matcher != "tool_name" {
		return r, fmt.Errorf(`"if" tests a tool call, and %s has none, so the hook never runs`, event)
	}
	tool, rest, open := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	several := strings.Index(pattern, ")") < strings.Index(pattern, "(") && strings.Contains(pattern, ")")
	if tool == "" || !only(tool, "_-") || open != closed || several {
		return r, fmt.Errorf(`"if" takes one rule that names one tool in full, such as Bash(git push *); `+
			`%q never holds`, text)
	}
	r.Tool, r.Pattern = tool, pattern
	return r, nil
}

// String returns the rule as it was written.
func (r Rule) String() string { return r.text }

// Holds reports whether the rule selects the event's tool call. Input that it
// cannot understand is selected, since the hook may be a guard.
func (r Rule) Holds(e *hook.Event, at Locations) bool {
	if r.text == "" {
		return true
	}
	if r.Tool == "" || r.Tool != e.ToolName && (r.Tool != "Task" || e.ToolName != "Agent") {
		return false
	}
	input, err := jsonvalue.Parse(e.ToolInput)
	if r.Pattern == "" || r.Pattern == "*" || err != nil {
		return true
	}
	switch e.ToolName {
	case "Bash":
		return r.runs(input.Get("command").Str())
	case "Read", "Write", "Edit":
		return r.touches(input.Get("file_path").Str(), e.Cwd, at)
	case "NotebookEdit":
		return r.touches(input.Get("notebook_path").Str(), e.Cwd, at)
	case "WebFetch":
		u, err := url.Parse(input.Get("url").Str())
		return err != nil || wildcard(r.Pattern, "domain:"+strings.ToLower(u.Hostname()))
	case "Agent":
		return wildcard(r.Pattern, input.Get("subagent_type").Str())
	}
	return true
}

// runs reports whether any simple command in the line fits the pattern.
func (r Rule) runs(line string) (found bool) {
	pattern := r.Pattern
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}
	file, err := cmdline.Parse(line, syntax.LangBash)
	if err != nil {
		return true
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return !found
		}
		// Any of the first few words after a wrapper may start the real command.
		starts := 1
		wrappers := []string{"env", "timeout", "time", "nice", "nohup", "stdbuf", "xargs", "command"}
		if slices.Contains(wrappers, call.Args[0].Lit()) {
			starts = min(len(call.Args), 8)
		}
		for _, word := range call.Args[:starts] {
			text := line[word.Pos().Offset():call.End().Offset()]
			text = strings.Join(strings.Fields(text), " ")
			found = found || word.Lit() == "" || wildcard(pattern, text) || wildcard(pattern, text+" ")
		}
		return !found
	})
	return found
}

// touches matches a path as .gitignore would, with Claude Code's anchors.
func (r Rule) touches(file, cwd string, at Locations) bool {
	if !filepath.IsAbs(file) {
		file = filepath.Join(cwd, file)
	}
	base, pattern := cwd, r.Pattern
	switch {
	case strings.HasPrefix(pattern, "//"):
		base, pattern = filepath.VolumeName(file)+"/", pattern[2:]
	case strings.HasPrefix(pattern, "~/"):
		base, pattern = at.Home, pattern[2:]
	case strings.HasPrefix(pattern, "/"):
		base, pattern = at.Project, pattern[1:]
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
		pattern = "**/" + pattern
	}
	rel, err := filepath.Rel(base, file)
	if err != nil || !filepath.IsLocal(rel) {
		return false
	}
	ok, err := doublestar.Match(path.Join(pattern, "**"), filepath.ToSlash(rel))
	return ok || err != nil
}

// wildcard reports whether text fits a pattern in which * stands for anything.
func wildcard(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
