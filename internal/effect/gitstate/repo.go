// Package gitstate tells what a git repository holds before a call runs: which files
// have content that no commit keeps, and which branches hold commits that nothing
// else does.
//
// Starting git is the dearest thing that a judgement can do. So small facts are read
// from the repository's files, answers are remembered, and the usual question costs
// one process.
package gitstate

import (
	"errors"
	"path"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// A Git runs one git command that only reads, in the root of a work tree. Beside
// an error it returns what git printed.
type Git func(root string, args ...string) (string, error)

// A Repo is one work tree. Its paths are absolute, and spelled as those of effects.
// It is not safe for concurrent use.
//
// Its methods return no errors. When git fails they tell the function that was given
// to [Open], and answer as if git had printed nothing: an answer that must not be
// taken for harmless.
type Repo struct {
	Root string

	site   *site.Site
	git    Git
	failed func(error)
	broken bool

	asked    []string // the top-level names whose changes are known, or "." for all
	expected []string // those to ask about with the first
	changes  []Change
	tracked  map[string]bool   // what TracksAny has answered
	special  []entry           // the index's submodules and hidden files; nil until read
	settings map[string]string // nil until read
}

// RootOf returns the root of the work tree that holds a directory, or "".
func RootOf(at *site.Site, dir string) string {
	for ; strings.HasPrefix(dir, "/") && !effect.HasHole(dir); dir = path.Dir(dir) {
		if kind := at.Lstat(path.Join(dir, ".git")).Kind; kind != site.Absent && kind != site.Unseen {
			return dir
		}
		if dir == "/" || dir == at.Home() {
			break
		}
	}
	return ""
}

// Open returns the work tree at a root. It calls failed at git's first failure.
func Open(at *site.Site, root string, git Git, failed func(error)) *Repo {
	return &Repo{Root: root, site: at, git: git, failed: failed, tracked: map[string]bool{}}
}

// Broken reports whether git has failed, so that earlier answers may be wrong.
func (r *Repo) Broken() bool { return r.broken }

func (r *Repo) fail(err error) {
	if !r.broken {
		r.broken = true
		r.failed(err)
	}
}

// Ask returns the output of a git command that only reads, without its last line
// end. After one failure git is not started again.
func (r *Repo) Ask(args ...string) string {
	if r.broken {
		return ""
	}
	output, err := r.git(r.Root, args...)
	if err != nil {
		r.fail(err)
		return ""
	}
	return strings.TrimSuffix(output, "\n")
}

// relative returns a path of the work tree as git spells it: "." for the root.
func (r *Repo) relative(p string) string {
	return path.Clean(strings.TrimPrefix(p[min(len(r.Root), len(p)):], "/"))
}

// literal returns the pathspec that names just a path and what is below it.
func (r *Repo) literal(p string) string { return ":(literal)" + r.relative(p) }

// records splits output in which a NUL ends each record.
func records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// ownFile returns a small file of the directory that has this work tree's HEAD and index, or "".
func (r *Repo) ownFile(name string) string {
	return r.site.ReadSmall(r.site.GitDir(r.Root) + "/" + name)
}

// commonFile returns a small file of the directory that all work trees share, or "".
func (r *Repo) commonFile(name string) string {
	return r.site.ReadSmall(r.site.CommonGitDir(r.Root) + "/" + name)
}

// Ignores reports whether git would ignore a file at the path, which need not exist.
func (r *Repo) Ignores(p string) bool {
	if r.broken {
		return false
	}
	// For a file that is not ignored git fails, as it does when it is broken. What it
	// prints tells the two apart.
	output, err := r.git(r.Root, "check-ignore", "--verbose", "--non-matching", "--", "./"+r.relative(p))
	source, _, answered := strings.Cut(output, "\t")
	if !answered {
		r.fail(errors.Join(errors.New("git check-ignore gave no answer"), err))
		return false
	}
	return source != "::" && !strings.Contains(source, ":!")
}

// TracksAny reports whether the index has a file at or below a path.
func (r *Repo) TracksAny(p string) bool {
	tracked, known := r.tracked[p]
	if !known {
		tracked = r.Ask("ls-files", "--", r.literal(p)) != ""
		r.tracked[p] = tracked
	}
	return tracked
}

// EverTracked reports whether the index, or a commit on any ref, has a file at or below a path.
func (r *Repo) EverTracked(p string) bool {
	return r.TracksAny(p) ||
		r.Ask("rev-list", "-1", "--all", "--reflog", "--full-history", "--", r.literal(p)) != ""
}
