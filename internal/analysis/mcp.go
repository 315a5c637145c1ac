package analysis

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lang/database"
	"example.com/pawl/internal/analysis/lang/query"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/jsonvalue"
)

// An mcpTool is a tool that is known only by its name and its arguments' names.
type mcpTool struct {
	*toolCall
	name  []string // the words of the tool's own name
	whole []string // with those of its server
}

func (called *toolCall) mcp(name string) {
	t := mcpTool{called, effect.ToolWords(name), effect.NameWords(name)}
	for _, member := range t.input.Members() {
		key := effect.NameWords(member.Key)
		for _, item := range append(slices.Clone(member.Value.Items()), member.Value) {
			if text := item.Str(); text != "" && len(key) > 0 {
				t.argument(key, text)
			}
		}
	}
}

func (t mcpTool) argument(key []string, text string) {
	switch last := key[len(key)-1]; {
	case strings.HasPrefix(text, "file://"):
		t.path(key, strings.TrimPrefix(text, "file://"))
	case strs.OneOf(last, "url urls uri endpoint href link") && strings.Contains(text, "://"):
		r := effect.ParseURL(text)
		r.Method = strings.ToUpper(t.input.Get("method").Str())
		t.Connect(r, value.Literal(text), value.Literal(t.input.Get("body").Text()))
	case strs.OneOf(last, "command cmd script") &&
		strs.AnyOf(t.name, "shell bash sh terminal command cmd exec execute run process") &&
		!strs.AnyOf(t.whole, "sql redis javascript browser"):
		t.shell(text)
	case strs.OneOf(last, "command cmd") && strs.AnyOf(t.whole, "redis"):
		if t.MayFollow(text) {
			database.Follow(t.Process, query.Redis(text))
		}
	case last == "sql" || strs.OneOf(last, "query statement statements command") && t.runsSQL():
		if t.MayFollow(text) {
			database.Follow(t.Process, query.SQL(query.Standard, text))
		}
	case strs.OneOf(last, "path paths file files filename filepath dir directory folder source destination") &&
		t.isLocal(text):
		t.path(key, text)
	}
}

func (t mcpTool) runsSQL() bool {
	return !strs.AnyOf(t.name, "search explain validate docs") &&
		(strs.AnyOf(t.name, "sql query execute migration") ||
			strs.AnyOf(t.whole, "postgres postgresql mysql sqlite database db"))
}

// isLocal reports whether a path argument is on this machine, and not in a
// forge, a bucket or an API.
func (t mcpTool) isLocal(text string) bool {
	for _, key := range []string{"repo", "repository", "owner", "bucket", "project_id", "method"} {
		if t.input.Get(key).Kind() != jsonvalue.Missing {
			return false
		}
	}
	return !strings.Contains(text, "://") && !strings.Contains(text, "\n")
}

func (t mcpTool) path(key []string, p string) {
	p = t.ToolPath(p)
	isTarget := strs.AnyOf(key, "destination dest target to new output")
	switch {
	case strs.AnyOf(t.name, "delete remove rm unlink trash"):
		t.Remove(p, true)
	case strs.AnyOf(t.name, "move rename") && !isTarget:
		f := t.Resolve(p, false)
		t.Emit(effect.Effect{Kind: effect.Deletes, File: f, Recursive: true, Phrase: "move " + p, Salvaged: true})
	case strs.AnyOf(t.name, "write") && t.input.Get("mode").Str() != "append":
		t.WriteWhole(p, t.newText().New)
	case isTarget || strs.AnyOf(t.name, "write edit create append save update patch replace insert mkdir"):
		t.Edit(p, t.newText())
	case strs.AnyOf(t.name, "upload attach send"):
		t.Send(t.Read(p), effect.Request{Host: "the tool's server"})
	case strs.AnyOf(t.name, "list info stat tree search find exists copy"):
		t.Emit(effect.Effect{Kind: effect.Reads, File: t.Resolve(p, true)})
	default:
		t.Print(t.Read(p))
	}
}
