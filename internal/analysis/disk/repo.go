package disk

import (
	"errors"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// A Repo is a git work tree. What it embeds tells how it was before the call, and
// [Repo.State] what the call has done to it.
type Repo struct {
	*gitstate.Repo
	disk *Disk
}

// RepoAt returns the work tree that holds a directory, or nil.
func (disk *Disk) RepoAt(dir string) *Repo {
	root := gitstate.RootOf(disk.site, dir)
	if root == "" {
		return nil
	}
	if disk.repos == nil {
		disk.repos = map[string]*Repo{}
	}
	if disk.repos[root] == nil {
		disk.repos[root] = &Repo{gitstate.Open(disk.site, root, disk.runGit, disk.reportGitFailure), disk}
	}
	return disk.repos[root]
}

// Expect says that a file may soon be assessed, so that git is asked about several at once.
func (disk *Disk) Expect(f effect.File) {
	if f.Local() == "" || disk.site.Place(f) != effect.InProject {
		return
	}
	if r := disk.RepoAt(path.Dir(f.Path)); r != nil {
		r.Expect(f.Path)
	}
}

func (disk *Disk) runGit(root string, args ...string) (string, error) {
	if !disk.record.Spend(record.MaxWork / 256) { // a process is dear
		return "", errors.New("the analysis has ended")
	}
	return disk.site.World.Git(disk.record.Context, effect.Native(root), args...)
}

// reportGitFailure gives the call an unknown effect. Git is asked only when a verdict may
// depend on the answer, so no rule need provide for its failure.
func (disk *Disk) reportGitFailure(err error) {
	if disk.record.Stopped {
		return // which has an unknown effect of its own
	}
	phrase := "act on a repository that git could not read (" + effect.Shorten(err.Error()) + ")"
	disk.record.Emit(effect.Effect{Kind: effect.Unknown, Name: effect.CauseGit, Phrase: phrase})
	disk.record.Gaps = append(disk.record.Gaps, effect.Gap{Cause: effect.GapLimit, Phrase: "it would " + phrase})
}

// Changes returns the changes at or below a path. One that is in an ignored directory
// is itself such a change.
func (r *Repo) Changes(p string) []gitstate.Change {
	changes := r.Repo.Changes(p)
	r.disk.record.Spend(len(changes))
	for i := range changes {
		if len(changes[i].Path) <= len(p) {
			changes[i].Path = p
		}
	}
	return changes
}

func (r *Repo) ignores(p string) bool {
	return slices.ContainsFunc(r.Changes(p), func(c gitstate.Change) bool { return c.Ignored() && c.Path == p })
}

// Assess says what deleting a path would lose, with the submodules in it.
func (r *Repo) Assess(p string) Damage { return r.assess(p, everyFile) }

func (r *Repo) assess(p string, goes selection) Damage {
	var worst Damage
	for _, c := range r.Changes(p) {
		if e, _ := r.disk.EntryOf(effect.File{Path: c.Path}); e != nil && e.moved && len(e.file.Path) > len(p) {
			r.disk.relyOnSave() // it has been moved out, and is judged where it is now
			continue
		}
		if worst = worst.Or(r.assessChange(c, goes)); worst.IsGrave() {
			return worst
		}
	}
	if r.Broken() {
		return Damage{Loss: effect.LosesUnknown}
	}
	for _, root := range r.Submodules(p) {
		switch {
		case root == r.Root:
		case r.disk.site.Lstat(root+"/.git").Kind == site.Directory && goes(root+"/.git"):
			// Usually a submodule's commits are kept in the repository above it.
			return Damage{effect.LosesHistory, root + "/.git"}
		default:
			worst = worst.Or(r.disk.RepoAt(root).assess(root, goes))
		}
	}
	return worst
}

// AssessChange says what is lost with one change.
func (r *Repo) AssessChange(c gitstate.Change) Damage { return r.assessChange(c, everyFile) }

func (r *Repo) assessChange(c gitstate.Change, goes selection) Damage {
	f := effect.File{Path: c.Path}
	inDiff := c.Index == ' ' && c.Hidden == gitstate.NotHidden && c.Edited(true) && goes(c.Path) && !r.IsSaved(c)
	if e, _ := r.disk.EntryOf(f); e != nil && e.Kind == site.Absent && !e.moved || r.disk.relyOnBackup(f, inDiff) {
		return Damage{}
	}
	switch {
	case r.IsSaved(c):
	case c.Ignored():
		return r.disk.assessIgnored(c.Path, goes)
	case !goes(c.Path) && r.IsRepository(c):
		return r.disk.assessUntracked(c.Path, goes)
	case !goes(c.Path):
	case c.Untracked() && (InOutput(c.Path[len(r.Root):]) || strings.HasSuffix(c.Path, ".log")):
	case c.Untracked() && r.disk.site.Lstat(c.Path).Kind == site.Symlink:
	case !c.Untracked() && !c.Edited(true):
	case (c.Untracked() || c.Index == 'A') && r.disk.site.World.Created(effect.Native(c.Path)):
	default:
		return Damage{effect.LosesWork, c.Path}
	}
	return Damage{}
}

// IsRepository reports whether a change is another repository, of which git lists no files.
func (r *Repo) IsRepository(c gitstate.Change) bool {
	return c.Untracked() && r.disk.site.Lstat(c.Path).Kind == site.Directory
}

// Branch returns the current branch, or a hole.
func (r *Repo) Branch() string {
	if r == nil {
		return effect.Hole
	}
	return r.branchIn(r.State())
}

func (r *Repo) branchIn(s GitState) string {
	if s.head != "" {
		return s.head
	}
	return r.Repo.Branch()
}

// IsShared reports whether a branch or tag is one that others build on.
func (r *Repo) IsShared(name string) bool {
	const shared = "main|master|trunk|develop|production|prod|staging|stable|release|release/*|releases/*|refs/tags/*"
	return program.Wild(shared, name) || isVersion(strings.TrimPrefix(name, "release-")) ||
		r != nil && name != "" && name == r.DefaultBranch()
}

// isVersion reports whether a name is like v2, 1.4.x or v1.0.0-rc1.
func isVersion(name string) bool {
	number, _, _ := strings.Cut(strings.TrimPrefix(name, "v"), "-")
	return number != "" && strings.Trim(number, "0123456789.x") == "" &&
		(strings.Contains(number, ".") || name == "v"+number)
}

// DropRef records that a branch is deleted or moved, and says what is lost with it. Its
// kind is "heads" or "remotes".
func (r *Repo) DropRef(kind, name string) effect.Loss {
	if r == nil || effect.HasHole(name) {
		return effect.LosesUnknown
	}
	ref, before := "refs/"+kind+"/"+name, r.State()
	r.Update(func(s *GitState) { s.dropped = s.dropped.With(ref, true) })
	if kind == "heads" && r.HasKept(name) {
		r.Update(func(s *GitState) { s.reliedOnRan = true })
		return effect.LosesNothing
	}
	keepers := "branch checkout switch"
	if kind == "remotes" {
		keepers = "push"
	}
	wasKeeper := r.ForgetRan(keepers, strings.TrimPrefix(name, "origin/"))
	if wasKeeper && before.reliedOnRan || kind == "heads" && before.committedTo.Get(name) {
		return effect.LosesHistory
	}
	var gone []string
	for other := range before.dropped.All() {
		gone = append(gone, other)
	}
	switch only := r.HoldsOnlyCopy(ref, gone); {
	case r.Broken():
		return effect.LosesUnknown
	case only:
		return effect.LosesHistory
	}
	return effect.LosesNothing
}

// HasKept reports whether the call has merged, pushed, tagged or copied a branch.
func (r *Repo) HasKept(branch string) bool {
	current := branch == r.Branch()
	branch = program.Quote(branch)
	keeps := match.Selector{
		Runs: []string{
			"git merge " + branch, "git push|tag|branch * " + branch, "git checkout|switch -b|-c " + branch,
		},
		Except: []string{"git push|tag|branch -d|-D|-M|-C|--delete|--move|--list|--contains|--merged"},
	}
	if current {
		keeps.Runs = append(keeps.Runs, "git branch|tag *")
	}
	for _, c := range r.State().ran.All() {
		if keeps.Match(r.disk.site, &effect.Effect{Kind: effect.Runs, Command: c}) == match.Yes {
			r.disk.relyOnSave()
			return true
		}
	}
	return false
}
