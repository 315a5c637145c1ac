package audit

import (
	"cmp"
	"os"
	"strings"

	"example.com/pawl/internal/jsonvalue"
)

// Subject returns what stands for a record in a list.
func (r *Record) Subject() string {
	if r.Kind == Approval || r.isRejection() { // the reason says who answered
		return strings.TrimSpace(r.Reason + " " + Subject(r.Input))
	}
	if r.Kind == Block {
		return r.Input.Get("action").Str() + " " + r.Input.Get("target").Str()
	}
	if r.Kind == Change && len(r.Effects) > 0 {
		return strings.Join(r.Effects, ", ")
	}
	if r.Tool == "" && r.Input.Get("prompt").Str() == "" {
		return cmp.Or(r.Reason, Subject(r.Input))
	}
	if path := r.Input.Get("file_path").Str(); path != "" && r.Project != "" {
		return strings.TrimPrefix(path, r.Project+string(os.PathSeparator))
	}
	return cmp.Or(Subject(r.Input), r.Reason)
}

// Subject returns what stands for a tool's input in a list: the command, the
// path or the like, and otherwise all of it.
func Subject(input jsonvalue.Value) string {
	keys := [...]string{"command", "file_path", "notebook_path", "pattern", "url", "query", "prompt", "patch"}
	for _, key := range keys {
		if text := input.Get(key).Str(); text != "" {
			return text
		}
	}
	if input.Kind() == jsonvalue.Missing {
		return ""
	}
	return input.String()
}
