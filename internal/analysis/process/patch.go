package process

import (
	"iter"
	"strings"

	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// Patch applies the text of apply_patch. A header may be indented or followed
// by blanks, as Codex allows; only a line of a hunk, which starts with + or -,
// is never one.
func (proc *Process) Patch(text string) {
	updated, found := "", false
	for line, rest := range linesAndRest(text) {
		header, ok := patchHeader(line)
		if !ok || proc.Record.Stopped {
			continue
		}
		verb, p, _ := strings.Cut(header, ":")
		p = proc.ToolPath(strings.TrimSpace(p))
		switch strings.ToLower(strings.TrimSpace(verb)) {
		case "add file":
			proc.WriteWhole(p, changedLines(rest, startsFile).New)
			updated = p
		case "update file":
			proc.Edit(p, changedLines(rest, startsFile))
			updated = p
		case "move to":
			proc.Move(updated, p)
		case "delete file":
			proc.Remove(p, false)
		default:
			continue
		}
		found = true
	}
	if !found && strings.TrimSpace(text) != "" && !strings.Contains(text, "*** Begin Patch") {
		proc.Unknown(effect.CauseSyntax, "apply a patch that names no file")
	}
}

func patchHeader(line string) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(line), "***")
}

// startsFile reports whether a line of apply_patch is the header of a file.
func startsFile(line string) bool {
	header, ok := patchHeader(line)
	verb, _, _ := strings.Cut(header, ":")
	return ok && strings.HasSuffix(strings.ToLower(strings.TrimSpace(verb)), "file")
}

// changedLines returns the lines that hunks add and remove, up to the header of the next file.
func changedLines(text string, isHeader func(string) bool) effect.Text {
	var added, removed strings.Builder
	for line := range linesAndRest(text) {
		if isHeader(line) {
			break
		}
		switch line[0] {
		case '+':
			added.WriteString(line[1:])
			added.WriteByte('\n')
		case '-':
			removed.WriteString(line[1:])
			removed.WriteByte('\n')
		}
	}
	return effect.Text{New: added.String(), Old: removed.String()}
}

// linesAndRest yields each line that is not empty, and the text after it. A list of the
// lines could take five times the memory of a patch.
func linesAndRest(text string) iter.Seq2[string, string] {
	return func(yield func(line, rest string) bool) {
		for rest := text; rest != ""; {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			if line = strings.TrimSuffix(line, "\r"); line != "" && !yield(line, rest) {
				return
			}
		}
	}
}

// Diff applies a unified diff.
func (proc *Process) Diff(text string) {
	old := ""
	for line, rest := range linesAndRest(text) {
		if len(line) < len("+++ x") {
			continue
		}
		name, _, _ := strings.Cut(line[4:], "\t")
		if strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/") {
			name = name[2:]
		}
		switch {
		case strings.HasPrefix(line, "--- "):
			old = name
		case !strings.HasPrefix(line, "+++ ") || old == "":
		case name == "/dev/null":
			proc.Remove(old, false)
		default:
			proc.Edit(name, changedLines(rest, func(line string) bool {
				return strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")
			}))
		}
	}
}

// Revert puts the committed content over the changed files at or below a path.
func (proc *Process) Revert(p string) {
	if r := proc.Disk.RepoAt(p); r != nil {
		for _, c := range r.Changes(p) {
			if c.Edited(false) {
				proc.Write(effect.Native(c.Path), value.Opaque(), Overwriting)
			}
		}
	}
}
