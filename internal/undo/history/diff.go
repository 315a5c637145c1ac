package history

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"example.com/pawl/internal/paths"
	"example.com/pawl/internal/secret"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// maxCompared is the size past which a file's lines are not compared.
const maxCompared = 4 << 20

// A Differ shows changes as unified diffs, with secrets redacted.
type Differ struct {
	Blobs    *blob.Store
	Redactor secret.Redactor
	Project  string // paths start from here; it has no symbolic links
	Home     string
}

// NewDiffer returns a differ for the changes in a store.
func NewDiffer(store *undo.Store, redactor secret.Redactor, project string) Differ {
	return Differ{Blobs: store.Blobs(), Redactor: redactor, Project: project, Home: undo.Physical(store.Home)}
}

// A FileDiff is the difference that was made to one file.
type FileDiff struct {
	Path string `json:"path"`
	// Notes say what hunks cannot: that the file is new, that its mode changed, that it is binary.
	Notes []string `json:"notes,omitzero"`
	Hunks string   `json:"hunks,omitzero"` // each starts with a line of @@
	// Added and Deleted say that the file did not exist before, or does not afterwards.
	Added   bool `json:"added,omitzero"`
	Deleted bool `json:"deleted,omitzero"`
}

// Shows reports whether a change is one to a file that people edit. Folders show
// through their files, and a repository through its refs.
func Shows(c tree.Change) bool {
	if gitdir.Holds(c.Path) && (!gitdir.IsSetting(c.Path) || strings.HasSuffix(c.Path, ".sample")) {
		return false
	}
	return c.Before.HasContent() || c.After.HasContent() || c.Before.Kind == c.After.Kind
}

// Diff returns the difference that a change made.
func (d Differ) Diff(c tree.Change) FileDiff {
	f := FileDiff{Path: filepath.ToSlash(undo.Relative(c.Path, d.Project))}
	f.Added = !c.Before.HasContent() && c.After.HasContent()
	f.Deleted = c.Before.HasContent() && !c.After.HasContent()
	switch {
	case f.Added:
		f.Notes = append(f.Notes, "new "+kindName(c.After))
	case f.Deleted:
		f.Notes = append(f.Notes, "deleted "+kindName(c.Before))
	case c.Before.Kind != c.After.Kind:
		f.Notes = append(f.Notes, "was a "+kindName(c.Before)+", and is a "+kindName(c.After))
	case c.Before.Perm != c.After.Perm:
		f.Notes = append(f.Notes, fmt.Sprintf("mode changed from %04o to %04o", c.Before.Perm, c.After.Perm))
	}
	if c.Before.Content == c.After.Content {
		return f
	}
	before, whyNotBefore := d.text(c.Before)
	after, whyNotAfter := d.text(c.After)
	if why := cmp.Or(whyNotBefore, whyNotAfter); why != "" {
		sizes := fmt.Sprintf("%d bytes before and %d after", c.Before.Content.Size, c.After.Content.Size)
		f.Notes = append(f.Notes, why+"; "+sizes)
		return f
	}
	if d.isSecret(c.Path) {
		f.Hunks = hideValues(hunks(before, after))
		return f
	}
	// Whole texts are redacted, since a key spans more lines than a hunk may show.
	redactor := d.Redactor.Strict()
	if f.Hunks = hunks(redactor.Text(before), redactor.Text(after)); f.Hunks == "" {
		f.Notes = append(f.Notes, "only a secret changed")
	}
	return f
}

func kindName(s tree.State) string {
	if s.Kind == tree.Symlink {
		return "symbolic link"
	}
	return "file"
}

// text returns the lines of a state, or why they cannot be shown.
func (d Differ) text(s tree.State) (text, whyNot string) {
	switch {
	case s.Unsaved != 0:
		return "", "not saved, because " + s.Unsaved.String()
	case s.Content.Size > maxCompared:
		return "", "too large to compare"
	}
	data, err := d.Blobs.Read(s.Content)
	switch {
	case err != nil:
		return "", err.Error()
	case bytes.IndexByte(data, 0) >= 0:
		return "", "binary"
	case s.Kind == tree.Symlink:
		data = append(data, '\n')
	}
	return strings.ToValidUTF8(string(data), string(utf8.RuneError)), ""
}

func hunks(before, after string) string {
	text := string(diff.Diff("", []byte(before), "", []byte(after)))
	if start := strings.Index(text, "\n@@ "); start >= 0 {
		return text[start+1:]
	}
	return ""
}

func (d Differ) isSecret(path string) bool {
	if d.Home != "" && undo.Within(path, d.Home) {
		path = "~" + strings.TrimPrefix(path, d.Home)
	}
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if slashed := filepath.ToSlash(path); paths.Public.Has(slashed) {
			return false
		} else if paths.Secret.Has(slashed) || paths.Doubtful.Has(slashed) {
			return true
		}
	}
	return false
}

// hideValues leaves of a secret file's hunks only the names of its settings. The
// redactor cannot be relied on there, as it has never seen the values of old versions.
func hideValues(hunks string) string {
	var out strings.Builder
	for line := range strings.Lines(hunks) {
		mark, text := line[:1], strings.TrimSpace(line[1:])
		switch name, value, _ := strings.Cut(text, "="); {
		case mark == "@" || mark == `\` || text == "":
			out.WriteString(line)
		case isSettingName(name) && strings.Trim(value, "=") != "":
			out.WriteString(mark + name + "=[hidden]\n")
		default:
			out.WriteString(mark + "[hidden]\n")
		}
	}
	return out.String()
}

// isSettingName tells the name of a variable from a line of a key, which may hold = too.
func isSettingName(name string) bool {
	const longest = 64
	name = strings.TrimSpace(strings.TrimPrefix(name, "export "))
	return len(name) <= longest && (strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_.") == "")
}

// Header returns the lines that precede the hunks in a unified diff.
func (f FileDiff) Header() []string {
	before, after := "a/"+strings.TrimPrefix(f.Path, "/"), "b/"+strings.TrimPrefix(f.Path, "/")
	lines := append([]string{"diff " + before + " " + after}, f.Notes...)
	if f.Hunks == "" {
		return lines
	}
	if f.Added {
		before = "/dev/null"
	}
	if f.Deleted {
		after = "/dev/null"
	}
	return append(lines, "--- "+before, "+++ "+after)
}

// Unshown returns what changes amount to beyond the files that [Shows] picks: refs,
// the index, a whole repository, an empty folder.
func Unshown(changes []tree.Change, refs []undo.RefChange) []undo.Item {
	return slices.DeleteFunc(undo.Summarize(changes, refs), func(item undo.Item) bool {
		c, isPath := tree.Find(changes, item.Path)
		return isPath && (Shows(c) || item.Files > 0)
	})
}

// A Report is a whole difference, as data.
type Report struct {
	Other []undo.Item `json:"other"` // what [Unshown] returns
	Files []FileDiff  `json:"files"`
	More  int         `json:"more,omitzero"` // how many files are left out
}

// Report returns the difference that changes made, with at most so many files.
func (d Differ) Report(changes []tree.Change, refs []undo.RefChange, most int) Report {
	r := Report{Other: Unshown(changes, refs)}
	for _, c := range changes {
		switch {
		case !Shows(c):
		case len(r.Files) < most:
			r.Files = append(r.Files, d.Diff(c))
		default:
			r.More++
		}
	}
	return r
}
