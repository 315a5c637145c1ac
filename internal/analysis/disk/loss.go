package disk

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// A Damage is a loss, and one file that shows it.
type Damage struct {
	Loss    effect.Loss
	witness string
}

// IsGrave reports whether no other loss could matter more. Ignored data is the one loss
// that a saved copy makes up for, so it must never stand in for another.
func (d Damage) IsGrave() bool { return d.Loss != effect.LosesNothing && d.Loss != effect.LosesIgnored }

// Or returns the worse of two damages, or the first if neither is.
func (d Damage) Or(other Damage) Damage {
	if d.Loss == effect.LosesNothing || !d.IsGrave() && other.IsGrave() {
		return other
	}
	return d
}

// A selection says which files below a path are deleted.
type selection func(p string) bool

func everyFile(string) bool { return true }

// Explain returns the clause that follows the name of the deleted file.
func (d Damage) Explain(f effect.File) string {
	which := ", which "
	if d.witness != "" && d.witness != f.Path {
		which = ", where " + strings.TrimPrefix(d.witness, f.Path+"/") + " "
	}
	switch d.Loss {
	case effect.LosesWork:
		return which + "holds work that is not committed"
	case effect.LosesSecret:
		return which + "holds secrets that git does not keep"
	case effect.LosesDatabase, effect.LosesIgnored:
		return which + "holds data that git does not keep"
	case effect.LosesHistory:
		return which + "holds a repository's history"
	case effect.LosesOutside:
		return ", which is outside the project"
	case effect.LosesEverything:
		return " and all that is in it"
	case effect.LosesUnknown:
		return ", whose content cannot be seen"
	}
	return ""
}

// Assess says what deleting a file would lose.
func (disk *Disk) Assess(f effect.File, recursive bool) Damage {
	var worst Damage
	if !disk.IsVital(f) {
		worst = disk.assessMovedInto(f)
	}
	held := []effect.File{f}
	if e, _ := disk.EntryOf(f); e != nil {
		view := disk.view(f)
		held = view.holds()
		if e.moved {
			disk.relyOnSave()
		}
	}
	for _, original := range held {
		if !worst.IsGrave() {
			worst = worst.Or(disk.assessOriginal(original, recursive))
		}
	}
	if worst.Loss == effect.LosesOutside && disk.isEmptyFolder(f) {
		return Damage{}
	}
	return worst
}

// isEmptyFolder reports whether a file is surely a folder with nothing in it, and not one of the system's.
func (disk *Disk) isEmptyFolder(f effect.File) bool {
	if disk.Overlay.Unlisted || !disk.IsSurely(f, site.Directory) || disk.site.Place(f) == effect.InSystem {
		return false
	}
	names, seen := disk.Children(f)
	return seen && len(names) == 0
}

// assessOriginal says what is lost with a file as it was before the call.
func (disk *Disk) assessOriginal(f effect.File, recursive bool) Damage {
	switch place := disk.site.Place(f); {
	case place == effect.PlaceUnknown:
		return Damage{Loss: effect.LosesUnknown}
	case place == effect.InTemp || place == effect.InProject && disk.relyOnBackup(f, false):
		return Damage{}
	case place == effect.InProject && effect.HasHole(f.Path):
		return disk.assessOpen(f, recursive)
	case place == effect.InProject:
		return disk.assessInProject(f.Path)
	case disk.IsVital(f):
		return Damage{Loss: effect.LosesEverything}
	}
	return Damage{Loss: effect.LosesOutside}
}

// assessMovedInto judges what the call has moved into a directory.
func (disk *Disk) assessMovedInto(dir effect.File) Damage {
	var worst Damage
	for key, e := range disk.EntriesIn(dir) {
		for _, held := range e.holds() {
			if !worst.IsGrave() && held.Key() != key && disk.site.Place(held) == effect.InProject {
				worst = worst.Or(disk.assessInProject(held.Path))
			}
		}
	}
	return worst
}

// IsVital reports whether a file is a home or a whole tree of the system.
func (disk *Disk) IsVital(f effect.File) bool {
	p := site.TrimPrivate(strings.TrimSuffix(f.Path, "/"+effect.Hole))
	return p == "" || disk.site.Tilde(p) == "~" || f.Remote == "" && disk.site.Within(disk.site.Home(), p) ||
		strings.Count(p, "/") == 1 && (disk.site.Place(f) == effect.InSystem || effect.HasDrive(p[1:]))
}

// AssessMove says what moving a file loses: nothing, unless it is taken from
// where the system, git or a login needs it, or left where it will be cleared away.
func (disk *Disk) AssessMove(from, to effect.File) Damage {
	place := disk.site.Place(from)
	switch {
	case disk.IsVital(from) && place != effect.PlaceUnknown:
		return Damage{Loss: effect.LosesEverything}
	case place == effect.InProject && path.Base(from.Path) == ".git":
		return Damage{Loss: effect.LosesHistory}
	case place == effect.InProject || place == effect.InTemp || place == effect.PlaceUnknown:
		return Damage{}
	case place == effect.InSystem || disk.site.Place(to) == effect.InTemp,
		path.Dir(from.Path) == disk.site.Home() && disk.site.IsSecret(from):
		return disk.Assess(from, true)
	}
	return Damage{}
}

// assessOpen judges a partly known path by every file that it could be.
func (disk *Disk) assessOpen(f effect.File, recursive bool) Damage {
	dir := effect.KnownDir(f.Path)
	name, _, _ := strings.Cut(f.Path[len(dir)+1:], "/")
	switch last := path.Base(f.Path); {
	case name != effect.Hole:
		return disk.assessNamed(dir, name, recursive)
	case f.Path == dir+"/"+name+"/"+last && strings.Trim(last, effect.Hole) != "":
		return disk.assessAtAnyDepth(dir, last)
	case disk.assessInProject(dir).Loss == effect.LosesNothing:
		return Damage{}
	}
	return Damage{Loss: effect.LosesUnknown}
}

// matchesName reports whether a file's name is one that a name with holes could be, in any letter case.
func matchesName(open, name string) bool {
	pattern := strings.ReplaceAll(effect.QuoteGlob(open), effect.Hole, "*")
	return doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(name))
}

// assessNamed judges the entries of a directory that a name with holes could be.
func (disk *Disk) assessNamed(dir, name string, recursive bool) Damage {
	var worst Damage
	whole := disk.site.Walk(dir, func(p string, isDir bool) bool {
		if !worst.IsGrave() && (recursive || !isDir) && matchesName(name, path.Base(p)) {
			worst = worst.Or(disk.assessInProject(p))
		}
		return false
	})
	if !whole {
		return Damage{Loss: effect.LosesUnknown}
	}
	return worst
}

// assessAtAnyDepth judges whatever has a name anywhere below a directory. It goes by the
// files that git reports, and so answers for a tree that is too large to search.
func (disk *Disk) assessAtAnyDepth(dir, name string) Damage {
	goes := func(p string) bool {
		parts := strings.Split(strings.TrimPrefix(p, dir), "/")
		return slices.ContainsFunc(parts, func(part string) bool { return part != "" && matchesName(name, part) })
	}
	r := disk.RepoAt(dir)
	if r == nil || effect.Within(dir, r.Root+"/.git") {
		return disk.assessUntracked(dir, goes)
	}
	worst := r.assess(dir, goes)
	whole := disk.site.Walk(dir+"/.git", func(p string, _ bool) bool {
		if !worst.IsGrave() && goes(p) {
			worst = worst.Or(disk.assessInProject(p))
		}
		return !worst.IsGrave()
	})
	if !whole {
		return worst.Or(Damage{Loss: effect.LosesUnknown})
	}
	return worst
}

func (disk *Disk) assessInProject(p string) Damage {
	kind := disk.site.Lstat(p).Kind
	relative := strings.TrimPrefix(p, disk.site.RootOf(p))
	switch _, inGit, isGit := strings.Cut(disk.site.Fold(relative)+"/", "/.git/"); {
	case kind == site.Absent || kind == site.Symlink:
		return Damage{}
	case InOutput(relative):
		return Damage{}
	case isGit:
		first, _, _ := strings.Cut(inGit, "/")
		const vital = "objects refs head index logs packed-refs config modules"
		if !strings.HasSuffix(p, ".lock") && (first == "" || strs.OneOf(strings.ToLower(first), vital)) {
			return Damage{effect.LosesHistory, p}
		}
		return Damage{}
	case kind == site.Unseen:
		return Damage{Loss: effect.LosesUnknown}
	}
	var worst Damage
	if kind == site.Directory {
		if worst = disk.assessWorktrees(p); worst.IsGrave() || slices.Contains(disk.site.Worktrees(), p) {
			return worst
		}
	}
	r := disk.RepoAt(path.Dir(p))
	if kind == site.Directory && disk.site.Lstat(p+"/.git").Kind == site.Directory && (r == nil || !r.ignores(p)) {
		return Damage{effect.LosesHistory, p + "/.git"}
	}
	if r == nil {
		return worst.Or(disk.assessUntracked(p, everyFile))
	}
	return worst.Or(r.Assess(p))
}

// InOutput reports whether a path is in something that a tool makes again.
func InOutput(relative string) bool {
	for name := range strings.SplitSeq(relative, "/") {
		if name != "" && site.IsBuildOutput(name) {
			return true
		}
	}
	return false
}

// assessWorktrees judges the linked work trees at or below a directory by their own state.
func (disk *Disk) assessWorktrees(dir string) Damage {
	var worst Damage
	for _, root := range disk.site.Worktrees() {
		if !worst.IsGrave() && disk.site.Within(root, dir) {
			if r := disk.RepoAt(root); r != nil && r.Root == root {
				worst = worst.Or(r.Assess(root))
			}
		}
	}
	return worst
}
