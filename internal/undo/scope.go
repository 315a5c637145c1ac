package undo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/pawl/internal/paths"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// A Scope is what a call can touch. Its paths are absolute.
type Scope struct {
	// Targets are the paths that the call is known to write or delete.
	Targets []Target
	// Folders are those in which it can change anything. Each stands for the whole
	// repository that it is in, with its other worktrees.
	Folders []string
	// Bin is a folder that may appear while the call runs. It holds files from outside the
	// Folders that the call has deleted, each under its whole path.
	Bin string

	Expect Expectation
}

// An Expectation says which changes beyond its targets a call is seen to make. They
// are saved and recorded like any others, but are not among a step's [Surprises].
type Expectation struct {
	Refs     bool // it runs a git command that changes the repository
	Checkout bool // that command also rewrites files, as a switch of branches does
	Unseen   bool // it also runs code that could not be read
}

// Empty reports whether there is nothing to save.
func (s Scope) Empty() bool { return len(s.Targets)+len(s.Folders) == 0 }

// A Target is a file or a folder, which need not exist.
type Target struct {
	Path      string
	Recursive bool // all that is below a folder is meant too
	Precious  bool // it is saved even if it looks like build output
}

func (t Target) covers(path string) bool {
	return t.Path == path || t.Recursive && Within(path, t.Path)
}

// TempPrefix starts the name of a file that a restore has yet to move into place.
const TempPrefix = ".pawl-undo-"

// errTooWide is the error of a folder such as the home directory.
var errTooWide = errors.New("it is too wide to be saved as a whole")

// A watch is a folder whose changes an open call follows through its index.
type watch struct {
	root string
	// worksIn is false for another worktree, which the call can reach but is not seen to use.
	worksIn bool
}

// compareWatches sorts a folder before those inside it.
func compareWatches(a, b watch) int { return strings.Compare(a.root, b.root) }

// watches returns the folders to checkpoint for a scope, sorted, and those that are too wide.
func (s *Store) watches(scope Scope) (watches []watch, tooWide []string) {
	for _, dir := range scope.Folders {
		root, _ := s.repository(Physical(dir))
		if s.isTooWide(root) {
			tooWide = append(tooWide, root)
			continue
		}
		common := gitdir.Common(root)
		if info, err := os.Lstat(common); err == nil && (!info.IsDir() || filepath.Dir(common) != root) {
			common = Physical(common)
		}
		watches = append(watches, watch{root, true}, watch{common, true})
		for _, other := range gitdir.Worktrees(common) {
			if other != root && !s.isTooWide(other) {
				watches = append(watches, watch{Physical(other), false})
			}
		}
	}
	slices.SortFunc(watches, compareWatches)
	var distinct []watch
	for _, w := range watches {
		if i := slices.IndexFunc(distinct, func(outer watch) bool { return outer.scans(w.root) }); i < 0 {
			distinct = append(distinct, w)
		} else if w.worksIn {
			distinct[i].worksIn = true
		}
	}
	return distinct, tooWide
}

// scans reports whether a path is certain to be in the folder's index. Its git
// directory has an index of its own.
func (w watch) scans(path string) bool {
	if !Within(path, w.root) || Within(path, filepath.Join(w.root, ".git")) {
		return false
	}
	for ; path != w.root; path = filepath.Dir(path) {
		if looksLikeOutput(path) {
			return false
		}
	}
	return true
}

// repository returns the root of the repository that dir is in, or else dir.
// A home directory that is kept in git does not count.
func (s *Store) repository(dir string) (root string, ok bool) {
	if root, ok := gitdir.Root(dir); ok && !s.isTooWide(root) {
		return root, true
	}
	return dir, false
}

// isTooWide reports whether a folder, whose path has no symbolic links, holds much that is no project.
func (s *Store) isTooWide(dir string) bool {
	switch filepath.ToSlash(dir) {
	case "/tmp", "/private/tmp", "/var/tmp":
		return true
	}
	switch parent := filepath.Dir(dir); {
	case parent == dir:
		return true
	case s.Home == "" || Within(parent, s.Home):
		return false
	}
	return Within(s.Home, dir) || Within(Physical(s.Home), dir)
}

// Within reports whether a path is a folder, or lies below it.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// Physical follows the symbolic links in as much of a path as exists.
func Physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return Unfollowed(path)
}

// Unfollowed is [Physical], but leaves a link at the end of the path as it is.
func Unfollowed(path string) string {
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Physical(parent), filepath.Base(path))
	}
	return path
}

// expand returns the trees to save for the targets that no watch covers. A write
// also reaches what a link points to, the folders that must be made for it, and
// a database's journals.
func (t *transaction) expand(ctx context.Context, targets []Target, project string, watches []watch) []Target {
	const maxLinks = 8
	var trees []Target
	add := func(target Target) {
		if !target.Precious && slices.ContainsFunc(watches, func(w watch) bool { return w.scans(target.Path) }) {
			return
		}
		if target, ok := t.treeFor(ctx, target, project); ok {
			trees = append(trees, target)
		}
	}
	for _, target := range targets {
		target.Path = Unfollowed(target.Path)
		add(target)
		for range maxLinks {
			next, err := os.Readlink(target.Path)
			if err != nil {
				break
			}
			if !filepath.IsAbs(next) {
				next = filepath.Join(filepath.Dir(target.Path), next)
			}
			target.Path = Unfollowed(next)
			add(target)
		}
		if paths.Database.Has(filepath.ToSlash(target.Path)) {
			for _, suffix := range JournalSuffixes() {
				add(Target{Path: target.Path + suffix})
			}
		}
	}
	return outermost(trees)
}

// JournalSuffixes returns what SQLite and DuckDB add to a database's name for the files that belong with it.
func JournalSuffixes() []string { return []string{"-wal", "-shm", "-journal", ".wal"} }

// treeFor returns the tree that stands for a target, unless that is build output.
func (t *transaction) treeFor(ctx context.Context, target Target, project string) (Target, bool) {
	const small = 1 << 20 // saving such a file is quicker than asking git about it
	info, err := os.Lstat(target.Path)
	cheap := !target.Recursive && (err != nil || info.Size() <= small)
	if err != nil || !info.IsDir() {
		target.Recursive = true // it may become a folder
	}
	for err != nil && filepath.Dir(target.Path) != target.Path {
		if _, err = os.Lstat(filepath.Dir(target.Path)); err != nil {
			target.Path = filepath.Dir(target.Path)
		}
	}
	if Within(target.Path, t.physicalState()) {
		return target, false
	}
	if cheap || target.Precious {
		return target, true
	}
	project = Physical(project)
	for path := target.Path; Within(path, project) && path != project; path = filepath.Dir(path) {
		if t.isOutput(ctx, path) {
			return target, false
		}
	}
	return target, true
}

// outermost leaves out the trees that lie in others.
func outermost(trees []Target) []Target {
	recursive := make(map[string]bool, len(trees))
	for _, target := range trees {
		recursive[target.Path] = recursive[target.Path] || target.Recursive
	}
	var kept []Target
	done := make(map[string]bool, len(trees))
	for _, target := range trees {
		inner := false
		for path := target.Path; !inner && filepath.Dir(path) != path && !looksLikeOutput(path); {
			path = filepath.Dir(path)
			inner = recursive[path]
		}
		if !inner && !done[target.Path] {
			done[target.Path] = true
			kept = append(kept, Target{Path: target.Path, Recursive: recursive[target.Path]})
		}
	}
	return kept
}

// ignores reports whether a path is left out of the tree that it is in.
func (t *transaction) ignores(ctx context.Context, path string) bool {
	switch {
	case strings.HasPrefix(filepath.Base(path), TempPrefix):
		return true
	case gitdir.Holds(path):
		return gitdir.IsTransient(path)
	}
	return path == t.physicalState() || t.isOutput(ctx, path)
}

func (t *transaction) physicalState() string {
	if t.state == "" {
		t.state = Physical(t.State)
	}
	return t.state
}

func looksLikeOutput(path string) bool {
	slashed := filepath.ToSlash(path)
	return (paths.Output.Has(slashed) || paths.IgnoredOutput.Has(slashed)) && !gitdir.Holds(path)
}

// isOutput reports whether a path is build output or a cache. Names such as build
// are also given to sources, so one of those counts only if git ignores it.
func (t *transaction) isOutput(ctx context.Context, path string) bool {
	if !looksLikeOutput(path) {
		return false
	}
	if paths.Output.Has(filepath.ToSlash(path)) {
		return true
	}
	if _, err := os.Lstat(filepath.Join(path, "CACHEDIR.TAG")); err == nil {
		return true
	}
	root, ok := t.repository(filepath.Dir(path))
	if !ok || t.Git == nil {
		return false
	}
	// Git does not call a folder ignored while it tracks something there.
	_, err := t.Git(ctx, root, "check-ignore", "--quiet", "--", "."+strings.TrimPrefix(path, root))
	return err == nil
}

// ignoreRules names the present version of a folder's main rules for ignoring files.
func ignoreRules(root string) string {
	return strconv.FormatInt(tree.ChangeTime(filepath.Join(root, ".gitignore")).UnixNano(), 10)
}
