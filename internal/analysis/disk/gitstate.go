package disk

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/program"
)

// GitState is what earlier commands of the call have done to a repository. It is part
// of the [Overlay]: a fact that makes a deletion safe holds only if every branch has it.
type GitState struct {
	head, previous string // the branches switched to and from

	staged      lattice.Map[bool]            // the paths that surely are
	maybeStaged lattice.Map[bool]            // and those that may be
	saved       lattice.Map[Saved]           // by the branch that they surely are committed to, or InStash
	committedTo lattice.Map[bool]            // the branches that may have new commits
	dropped     lattice.Map[bool]            // the refs that may have been deleted or moved
	ran         lattice.Map[*effect.Command] // the git commands that surely have run
	settings    lattice.Map[string]

	reliedOnRan bool // a branch may have been deleted because a command that ran had kept it

	Stashed bool   // the call may have made a stash
	Fetched bool   // the call may have brought in commits
	Applied string // the stash that surely was applied, and so may be dropped
}

// Saved is the paths that the call has committed or stashed.
type Saved struct {
	edits   lattice.Map[bool] // only the changes to tracked files
	whole   lattice.Map[bool] // untracked files too
	ignored lattice.Map[bool] // and ignored ones
}

// InStash is a name that no branch can have.
const InStash = "the stash"

func (disk *Disk) joinGit(root string, a, b GitState) GitState {
	joined := GitState{
		head:        a.head,
		previous:    a.previous,
		staged:      a.staged.Intersect(b.staged),
		maybeStaged: a.maybeStaged.Union(b.maybeStaged),
		saved: a.saved.Join(b.saved, func(_ string, ours, theirs Saved) Saved {
			return Saved{
				ours.edits.Intersect(theirs.edits), ours.whole.Intersect(theirs.whole),
				ours.ignored.Intersect(theirs.ignored),
			}
		}),
		committedTo: a.committedTo.Union(b.committedTo),
		dropped:     a.dropped.Union(b.dropped),
		ran: a.ran.Join(b.ran, func(_ string, ours, theirs *effect.Command) *effect.Command {
			if theirs == nil {
				return nil
			}
			return ours
		}),
		settings:    a.settings.Union(b.settings),
		reliedOnRan: a.reliedOnRan || b.reliedOnRan,
		Stashed:     a.Stashed || b.Stashed,
		Fetched:     a.Fetched || b.Fetched,
	}
	if a.head != b.head {
		r := disk.repos[root]
		if r.branchIn(a) != r.branchIn(b) {
			joined.head = effect.Hole
		}
	}
	if a.previous != b.previous {
		joined.previous = effect.Hole
	}
	if a.Applied == b.Applied {
		joined.Applied = a.Applied
	}
	return joined
}

// State returns what the call has done to the repository so far.
func (r *Repo) State() GitState { return r.disk.Overlay.git.Get(r.Root) }

// Update changes the repository's state in the branch that is being followed.
func (r *Repo) Update(change func(*GitState)) {
	state := r.State()
	change(&state)
	r.disk.Overlay.git = r.disk.Overlay.git.With(r.Root, state)
}

// SwitchTo records a change of branch. The name "-" is the previous one.
func (r *Repo) SwitchTo(branch string) {
	r.Update(func(s *GitState) {
		if branch == "-" {
			branch = cmp.Or(s.previous, effect.Hole)
		}
		s.head, s.previous = branch, r.Branch()
	})
}

// HasSwitched reports whether the call may have changed the branch.
func (r *Repo) HasSwitched() bool { return r.State().head != "" }

// Stage records that all the files at or below a path are in the index.
func (r *Repo) Stage(p string) {
	r.disk.Saves++
	r.Update(func(s *GitState) { s.staged, s.maybeStaged = s.staged.With(p, true), s.maybeStaged.With(p, true) })
}

// Unstage records that what the call has staged may no longer be.
func (r *Repo) Unstage() {
	r.Update(func(s *GitState) { s.staged = lattice.Map[bool]{} })
}

// IsStaged reports whether the call has staged a path.
func (r *Repo) IsStaged(p string) lattice.Status {
	switch s := r.State(); {
	case covers(s.staged, p):
		return lattice.Succeeds
	case covers(s.maybeStaged, p):
		return lattice.Unsure
	}
	return lattice.Fails
}

// Save records that the changes at or below some paths are on a branch, or [InStash].
// Untracked files are among them only if whole is set.
func (r *Repo) Save(where string, whole bool, paths ...string) {
	r.disk.Saves++
	r.Update(func(s *GitState) {
		saved := s.saved.Get(where)
		for _, p := range paths {
			saved.edits = saved.edits.With(p, true)
			if whole {
				saved.whole = saved.whole.With(p, true)
			}
		}
		s.saved, s.committedTo = s.saved.With(where, saved), s.committedTo.With(where, true)
	})
}

// StashIgnored records that the ignored files at or below some paths are in the stash.
func (r *Repo) StashIgnored(paths ...string) {
	r.Update(func(s *GitState) {
		saved := s.saved.Get(InStash)
		for _, p := range paths {
			saved.ignored = saved.ignored.With(p, true)
		}
		s.saved = s.saved.With(InStash, saved)
	})
}

// SaveStaged records that all that the call has staged is on a branch, or [InStash].
func (r *Repo) SaveStaged(where string) {
	var paths []string
	for p := range r.State().staged.All() {
		paths = append(paths, p)
	}
	r.Save(where, true, paths...)
	r.Unstage()
}

// Unsave forgets what the call has put on a branch, or in the stash.
func (r *Repo) Unsave(where string) {
	r.Update(func(s *GitState) {
		s.saved, s.committedTo = s.saved.With(where, Saved{}), s.committedTo.With(where, false)
	})
}

// HasSaved reports whether the call may have committed or stashed anything.
func (r *Repo) HasSaved() bool { return !r.State().committedTo.IsEmpty() }

// IsSaved reports whether the call has surely committed or stashed a change.
func (r *Repo) IsSaved(c gitstate.Change) bool {
	for _, s := range r.State().saved.All() {
		paths := s.edits
		if c.Ignored() {
			paths = s.ignored
		} else if c.Untracked() {
			paths = s.whole
		}
		if covers(paths, c.Path) {
			r.disk.relyOnSave()
			return c.Hidden == gitstate.NotHidden && !r.IsRepository(c) // git takes neither
		}
	}
	return false
}

// NoteRan records that a git command has run, by which a branch may have been kept.
func (r *Repo) NoteRan(c *effect.Command) {
	r.disk.Saves++
	key := c.Text() + " " + strings.Join(program.Texts(c.Line.Operands), " ")
	r.Update(func(s *GitState) { s.ran = s.ran.With(key, c) })
}

// ForgetRan takes back those of some subcommands that made a ref, and reports whether there were any.
func (r *Repo) ForgetRan(subcommands, ref string) (found bool) {
	for key, c := range r.State().ran.All() {
		r.disk.record.Work += 16
		isDeletion := c.Line.Has("--delete -D")
		if strs.OneOf(c.Line.Command, subcommands) && slices.Contains(c.Words, ref) && !isDeletion {
			r.Update(func(s *GitState) { s.ran = s.ran.With(key, nil) })
			found = true
		}
	}
	return found
}

// Restage records that what the call has committed to a branch is staged again.
func (r *Repo) Restage(branch string) {
	r.Update(func(s *GitState) { s.staged = s.staged.Union(s.saved.Get(branch).whole) })
}

// Set records a setting, such as alias.co.
func (r *Repo) Set(key, text string) {
	r.Update(func(s *GitState) { s.settings = s.settings.With(strings.ToLower(key), text) })
}

// Setting returns the value of a setting, or "".
func (r *Repo) Setting(key string) string {
	if text := r.State().settings.Get(strings.ToLower(key)); text != "" {
		return text
	}
	return r.Repo.Setting(key)
}

// covers reports whether a set has a path, or a folder above it.
func covers(paths lattice.Map[bool], p string) bool {
	for dir := range effect.Upwards(p) {
		if paths.Get(dir) {
			return true
		}
	}
	return paths.Get("/")
}
