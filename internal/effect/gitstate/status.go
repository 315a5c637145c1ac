package gitstate

import (
	"errors"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// A Change is a file, or an ignored directory, that differs from the last commit.
type Change struct {
	// Index and Tree are the two letters of git status --short.
	Index, Tree byte
	Path        string
	// Hidden tells why git's own status leaves out an edited file.
	Hidden Hiding
	// Resolved is set for a conflict that has been edited since git wrote it.
	Resolved bool
}

// Hiding is a mark in the index that makes git overlook the edits to a file.
// No commit or stash takes them.
type Hiding uint8

// The marks. Git overwrites a file that it assumes unchanged, and spares one that it skips.
const (
	NotHidden Hiding = iota
	AssumeUnchanged
	SkipWorktree
)

// Ignored reports whether git ignores the path.
func (c Change) Ignored() bool { return c.Index == '!' }

// Untracked reports whether git neither tracks nor ignores the path.
func (c Change) Untracked() bool { return c.Index == '?' }

// unmerged reports whether the file has a conflict.
func (c Change) unmerged() bool {
	return c.Index == 'U' || c.Tree == 'U' || c.Index == c.Tree && (c.Index == 'A' || c.Index == 'D')
}

// Edited reports whether a tracked file has content that no commit holds. With
// staged unset, what the index holds counts as kept.
func (c Change) Edited(staged bool) bool {
	if c.unmerged() {
		return c.Resolved
	}
	return strings.IndexByte("MTA", c.Tree) >= 0 || staged && strings.IndexByte("MTA", c.Index) >= 0
}

// Changes returns the changes at or below a path, and an ignored directory or an
// untracked repository above it. It leaves out what is in submodules.
func (r *Repo) Changes(p string) []Change {
	status := r.statusFor(p)
	search := func(p string) int {
		i, _ := slices.BinarySearchFunc(status, r.site.Fold(p), func(c Change, p string) int {
			return strings.Compare(r.site.Fold(c.Path), p)
		})
		return i
	}
	var found []Change
	for above := range effect.Upwards(p) {
		for i := search(above); i < len(status) && r.site.Fold(status[i].Path) == r.site.Fold(above); i++ {
			found = append(found, status[i])
		}
	}
	dir := strings.TrimSuffix(p, "/")
	return append(found, status[search(dir+"/"):search(dir+"0")]...) // 0 is the byte after the slash
}

// Expect says that the changes of a path may be wanted soon, so that one process can answer for several.
func (r *Repo) Expect(p string) {
	if top := r.topOf(p); len(r.expected) < maxArguments && !slices.Contains(r.expected, top) {
		r.expected = append(r.expected, top)
	}
}

// topOf returns the top-level name that a path is below, or "." for the root.
func (r *Repo) topOf(p string) string {
	top, _, _ := strings.Cut(r.relative(p), "/")
	return top
}

// statusFor returns sorted changes that include those of a path. Git is first asked about
// the top-level folders of the path and of those expected, and after that about everything.
func (r *Repo) statusFor(p string) []Change {
	top := r.topOf(p)
	if slices.Contains(r.asked, ".") || slices.Contains(r.asked, top) {
		return r.changes
	}
	if r.asked != nil || r.site.Folds {
		r.asked = []string{"."}
	} else {
		r.asked = append(slices.Clip(r.expected), top)
	}
	r.changes = r.status(r.asked)
	return r.changes
}

func (r *Repo) status(tops []string) []Change {
	args := []string{"status", "--porcelain", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--"}
	for _, top := range tops {
		args = append(args, ":(literal)"+top)
	}
	lines := records(r.Ask(args...))
	// The line about the branch shows that it was git that answered.
	if len(lines) == 0 || !strings.HasPrefix(lines[0], "## ") {
		r.fail(errors.New("git status gave no answer"))
		return nil
	}
	var changes []Change
	for _, line := range lines[1:] {
		if len(line) > len("XY ") {
			changes = append(changes, Change{Index: line[0], Tree: line[1], Path: path.Join(r.Root, line[len("XY "):])})
		}
	}
	r.markResolved(changes)
	changes = r.withoutUnchangedLFS(append(changes, r.hiddenEdits(tops)...))
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(r.site.Fold(a.Path), r.site.Fold(b.Path)) })
	return changes
}

// hiddenEdits returns the edited files below some top-level names that status overlooks.
func (r *Repo) hiddenEdits(tops []string) []Change {
	var hidden []entry
	var files []string
	for _, e := range r.specialEntries() {
		isAsked := slices.Contains(tops, ".") || slices.Contains(tops, r.topOf(e.path))
		if e.hidden != NotHidden && isAsked && r.site.Lstat(e.path).Kind == site.Regular {
			hidden, files = append(hidden, e), append(files, e.path)
		}
	}
	var edits []Change
	objects := r.objectsOf(files)
	for _, e := range hidden {
		if objects[e.path] != e.object {
			edits = append(edits, Change{Index: ' ', Tree: 'M', Path: e.path, Hidden: e.hidden})
		}
	}
	return edits
}

// maxArguments is how many paths one command is given. Windows allows a short command line.
const maxArguments = 200

// objectsOf returns the id that git would give to the content of each file.
func (r *Repo) objectsOf(files []string) map[string]string {
	objects := make(map[string]string, len(files))
	for batch := range slices.Chunk(files, maxArguments) {
		args := []string{"hash-object", "--"}
		for _, file := range batch {
			args = append(args, r.relative(file))
		}
		ids := strings.Fields(r.Ask(args...))
		for i := range min(len(ids), len(batch)) {
			objects[batch[i]] = ids[i]
		}
	}
	return objects
}

// markResolved finds the conflicts whose files are neither as git wrote them, nor one of the two sides.
func (r *Repo) markResolved(changes []Change) {
	var files []string
	for _, c := range changes {
		if c.unmerged() && r.site.Lstat(c.Path).Kind == site.Regular {
			files = append(files, c.Path)
		}
	}
	if len(files) == 0 {
		return
	}
	// Git keeps what it wrote under AUTO_MERGE. Without that, a file that still has
	// its markers is taken to be untouched.
	listings := []string{r.Ask("ls-files", "--unmerged")}
	recorded := r.ownFile("AUTO_MERGE") != ""
	for batch := range slices.Chunk(files, maxArguments) {
		args := []string{"ls-tree", "AUTO_MERGE", "--"}
		for _, file := range batch {
			args = append(args, r.literal(file))
		}
		if recorded {
			listings = append(listings, r.Ask(args...))
		}
	}
	objects, kept := r.objectsOf(files), strings.Join(listings, "\n")
	for i, c := range changes {
		if object := objects[c.Path]; object != "" && !strings.Contains(kept, object) {
			changes[i].Resolved = recorded || !strings.Contains("\n"+r.site.ReadSmall(c.Path), "\n<<<<<<< ")
		}
	}
}

// withoutUnchangedLFS corrects the status of files under Git LFS. Git is not allowed to run
// a repository's filters, so it takes any such file that was touched for an edited one.
func (r *Repo) withoutUnchangedLFS(changes []Change) []Change {
	var suspects []string
	for _, c := range changes {
		if c.Tree == 'M' {
			suspects = append(suspects, r.literal(c.Path))
		}
	}
	if len(suspects) == 0 || !r.usesLFS() {
		return changes
	}
	const pointer = "oid sha256:"
	unchanged := map[string]bool{}
	for batch := range slices.Chunk(suspects, maxArguments) {
		// It fails if no file is a pointer. After any other failure the files stay edited.
		args := []string{"grep", "--cached", "--no-color", "--no-line-number", "--no-column", "-I", "-z"}
		args = append(args, "-e", "^"+pointer, "--")
		output, _ := r.git(r.Root, append(args, batch...)...)
		for line := range strings.Lines(output) {
			name, wanted, _ := strings.Cut(strings.TrimSpace(line), "\x00"+pointer)
			file := path.Join(r.Root, name)
			sum, err := r.site.World.SHA256(effect.Native(file))
			unchanged[file] = err == nil && sum == wanted
		}
	}
	for i, c := range changes {
		if unchanged[c.Path] && c.Tree == 'M' {
			changes[i].Tree = ' '
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Index == ' ' && c.Tree == ' ' })
}

func (r *Repo) usesLFS() bool {
	return r.site.Lstat(r.site.CommonGitDir(r.Root)+"/lfs").Kind == site.Directory ||
		strings.Contains(r.site.ReadSmall(r.Root+"/.gitattributes"), "filter=lfs")
}
