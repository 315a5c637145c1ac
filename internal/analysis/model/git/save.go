package git

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// This file has the commands that put work into git's keeping.

// add follows git add, which must not take secrets.
func (g command) add() {
	pathspecs := slices.DeleteFunc(program.Texts(g.Rest()), func(spec string) bool {
		_, excluded := exclusion(spec)
		return excluded
	})
	excluding := len(g.excluded) > 0
	if len(pathspecs) == 0 && (g.Has("--all") || excluding) {
		pathspecs = []string{"."}
	}
	for _, spec := range pathspecs {
		f := g.Resolve(spec, false)
		g.Reveal(g.Disk.Content(f), effect.ToCommit, effect.Request{})
		if g.repo == nil || g.Has("--update --patch --intent-to-add") || g.disposable() {
			continue
		}
		if !excluding {
			g.repo.Stage(f.Path)
		}
		if g.Disk.KindOf(f) != site.Directory {
			continue
		}
		for _, c := range g.repo.Changes(f.Path) {
			if (c.Untracked() || c.Ignored() && (g.Has("--force") || g.unignored(c.Path))) && !g.excludes(c.Path) {
				g.Reveal(g.Disk.Content(effect.File{Path: c.Path, Named: c.Path}), effect.ToCommit, effect.Request{})
			}
		}
		g.commitWritten(f)
	}
}

// stageMoved records that the files which git mv has moved are in the index.
func (g command) stageMoved() {
	rest := g.Rest()
	for _, source := range rest[:max(0, len(rest)-1)] {
		to := g.Resolve(g.Into(source.Text, rest[len(rest)-1].Text), false)
		if g.repo != nil && g.Disk.KindOf(to) == site.Regular {
			g.repo.Stage(to.Path)
		}
	}
}

// unignored reports whether the call may have taken a file out of .gitignore.
func (g command) unignored(p string) bool {
	list := g.tree.Child(".gitignore")
	if d, _ := g.Disk.EntryOf(list); d == nil {
		return false
	}
	isIn := func(text value.Value) bool { return strs.IsExcluded(p, strs.Lines(text.String())) }
	return isIn(g.Disk.OnDisk(list)) && (g.Disk.KindOf(list) == site.Absent || !isIn(g.Disk.Content(list)))
}

// commitWritten reports the secrets that the call has written or moved to files that git does not ignore.
func (g command) commitWritten(dir effect.File) {
	for p, e := range g.Disk.EntriesIn(dir) {
		content := e.Content
		if e.Source != nil && e.Kind == site.Regular {
			content = value.Opaque(content, g.Disk.OnDisk(*e.Source))
		}
		if slices.ContainsFunc(content.Taints, value.IsSecret) && !g.repo.Ignores(p) {
			g.Reveal(content, effect.ToCommit, effect.Request{})
		}
	}
}

func (g command) commit() {
	for _, p := range g.Values("--file") {
		g.Reveal(g.Read(p.Text), effect.ToCommit, effect.Request{})
	}
	g.Reveal(value.Join(g.Args(g.Values("--message")), " "), effect.ToCommit, effect.Request{})
	for _, spec := range g.Rest() {
		g.Reveal(g.Disk.Content(g.Resolve(spec.Text, false)), effect.ToCommit, effect.Request{})
	}
	r := g.repo
	if r == nil {
		return
	}
	if g.Parent.Reach >= program.RunsCode && !g.Has("--no-verify") { // a hook may refuse it
		g.Record.Mishaps++
	}
	branch := r.Branch()
	if paths := g.paths(g.Rest()); len(paths) > 0 {
		r.Save(branch, false, paths...)
		return
	}
	r.SaveStaged(branch)
	if g.Has("--all") {
		r.Save(branch, false, r.Root)
		g.commitWritten(effect.File{Path: r.Root})
	}
}

func (g command) paths(pathspecs []program.Arg) []string {
	if len(g.excluded) > 0 || g.Has("--pathspec-from-file") {
		return []string{effect.Hole} // some, but which is not followed
	}
	paths := make([]string, len(pathspecs))
	for i, spec := range pathspecs {
		paths[i] = g.Resolve(spec.Text, false).Path
	}
	return paths
}

func (g command) stash() {
	r, action, rest := g.repo, "push", g.Rest()
	if before, _, _ := g.CutDashes(); len(before) > 0 {
		action, rest = rest[0].Text, rest[1:]
	}
	named := "0"
	if len(rest) > 0 {
		named = strings.Trim(strings.TrimPrefix(rest[0].Text, "stash@"), "{}")
	}
	switch {
	case g.refsDisposable():
	case strs.OneOf(action, "drop clear"):
		if r == nil {
			g.Effect().Loses = effect.LosesUnknown
		} else if (r.State().Applied != named || action == "clear") && (r.State().Stashed || r.HasStash()) {
			g.Effect().Loses = effect.LosesWork
		}
	case r == nil:
	case strs.OneOf(action, "pop apply branch"):
		r.Unsave(disk.InStash)
		if action != "apply" {
			named = ""
		}
		r.Update(func(s *disk.GitState) { s.Applied = named })
	case strs.OneOf(action, "save push") && !g.Has("--patch --staged"):
		if r.InConflict() || r.IsLocked() {
			g.Record.Mishaps++
		}
		paths := g.paths(rest)
		if action == "save" || len(paths) == 0 {
			paths = []string{r.Root}
			r.SaveStaged(disk.InStash)
		}
		r.Save(disk.InStash, g.Has("--include-untracked --all"), paths...)
		if g.Has("--all") {
			r.StashIgnored(paths...)
		}
		r.Update(func(s *disk.GitState) { s.Stashed = true })
		g.resetAssumed(paths)
	}
}

// resetAssumed reports the edits that a stash resets and does not save: those to files
// that git is told to assume unchanged.
func (g command) resetAssumed(paths []string) {
	if g.repo.HidesFiles() {
		isAssumed := func(c gitstate.Change) bool { return c.Hidden == gitstate.AssumeUnchanged }
		g.discard(g.repo, g.changesWhere(g.scopes(paths, "stash"), isAssumed), discardEdits)
	}
}
