package git

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// wholeTree is the pathspec of the whole work tree.
const wholeTree = ":/"

const discardEdits = "discard the changes to"

// A checkout is how a command puts committed content over the work tree.
type checkout struct {
	pathspecs []string // whose edits it throws away; none if it keeps all
	staged    bool     // staged edits go too
	source    string   // the commit that the content comes from; empty for the index or HEAD
}

// checkOut follows checkout, switch, restore, reset and their plumbing.
func (g command) checkOut() {
	if g.Command == "reset" {
		g.uncommit()
	}
	c := g.readCheckout()
	scopes := g.scopes(c.pathspecs, "discard the changes in")
	grave := g.discard(g.repo, g.changesWhere(scopes, func(change gitstate.Change) bool {
		return g.overwrites(change, c.staged)
	}), discardEdits)
	if !grave {
		g.overwriteUntracked(c, scopes)
	}
	g.overwriteBrought(scopes)
	g.resetSubmodules(scopes)
	if g.Command == "reset" && g.Has("--merge") {
		g.resetMerge()
	}

	if g.repo != nil && (g.Command == "reset" && !g.Has("--soft") || g.Has("--staged")) {
		g.repo.Unstage()
	}
	for _, spec := range c.pathspecs {
		if f := g.Resolve(spec, false); spec != wholeTree {
			recursive := f.Path != g.Site.Project() && (c.staged || g.Has("--source"))
			g.Emit(effect.Effect{Kind: effect.Writes, File: f, Recursive: recursive})
		}
	}
	if strs.OneOf(g.Command, "checkout switch") && (len(c.pathspecs) == 0 || c.pathspecs[0] == wholeTree) {
		g.switchBranch()
	}
}

// readCheckout works out from the arguments what is overwritten, and with what.
func (g command) readCheckout() checkout {
	before, after, dashes := g.CutDashes()
	first := ""
	if len(before) > 0 {
		first = before[0].Text
	}
	switch {
	case g.Has("--patch") || g.Command == "restore" && g.Has("--staged") && !g.Has("--worktree"):
		return checkout{}
	case g.Has("--pathspec-from-file") && g.Command != "reset":
		return checkout{[]string{wholeTree}, g.Has("--staged") || first != "", cmp.Or(g.Value("--source"), first)}
	case g.Command == "restore":
		return checkout{program.Texts(g.Rest()), g.Has("--staged"), g.Value("--source")}
	case g.Command != "checkout" || g.Has("-b -B --orphan"):
	case dashes && len(after) > 0:
		return checkout{program.Texts(after), first != "", first}
	case first != "" && g.isPathspec(first):
		return checkout{pathspecs: program.Texts(before)}
	case len(before) > 1:
		return checkout{program.Texts(before[1:]), true, first}
	}
	switch {
	case g.Has("--hard --force --discard-changes") || g.Command == "read-tree" && g.Has("--reset") && g.Has("-u"):
		return checkout{[]string{wholeTree}, true, first}
	case g.Command != "reset" || g.Has("--keep --merge"):
		return checkout{source: first}
	}
	return checkout{}
}

// isPathspec tells a path from the name of a branch.
func (g command) isPathspec(word string) bool {
	if word == "." || strings.HasPrefix(word, ":") || strings.ContainsAny(word, "*?[") {
		return true
	}
	kind := g.Disk.KindOf(g.Resolve(word, false))
	return kind != site.Absent && kind != site.Unseen && (g.repo == nil || !g.repo.HasBranch(word))
}

// overwrites reports whether a forced checkout of a changed file throws an edit away.
func (g command) overwrites(c gitstate.Change, staged bool) bool {
	switch added := g.repo.IsStaged(c.Path); {
	case c.Hidden == gitstate.SkipWorktree:
		return g.Has("--ignore-skip-worktree-bits")
	case c.Hidden == gitstate.AssumeUnchanged:
		return true
	case added != lattice.Fails && staged:
		return !c.Ignored()
	case added == lattice.Succeeds:
		return false
	}
	return c.Edited(staged) && !g.repo.IsSaved(c)
}

// overwriteUntracked reports the files that git does not track now, and replaces with the
// source's. It does that to ignored files even without force.
func (g command) overwriteUntracked(c checkout, forced []scope) {
	if g.repo == nil || g.disposable() || strs.OneOf(c.source, "HEAD @") || c.source == "" || effect.HasHole(c.source) {
		return
	}
	source := c.source
	if source == "-" {
		source = "@{-1}"
	} else if strs.OneOf(g.Command, "checkout switch") && g.repo.IsOnlyAtOrigin(source) {
		source = "origin/" + source
	}
	if g.repo.IsAtHead(source) && len(forced) == 0 {
		return
	}
	var inTheWay []scope
	for _, p := range g.repo.FilesOnlyIn(source) {
		selected := len(c.pathspecs) == 0 || slices.ContainsFunc(forced, func(s scope) bool { return s.has(p) })
		if selected && g.Site.Lstat(p).Kind != site.Absent {
			inTheWay = append(inTheWay, scope{path: p})
		}
	}
	if strs.OneOf(g.Command, "merge pull cherry-pick") && len(inTheWay) > 0 {
		brought := g.repo.ChangedSinceFork(source)
		inTheWay = slices.DeleteFunc(inTheWay, func(s scope) bool { return !brought[s.path] })
	}
	g.discard(g.repo, g.changesWhere(inTheWay, func(change gitstate.Change) bool {
		return change.Ignored() || change.Untracked() && len(forced) > 0
	}), "overwrite")
}

// overwriteBrought follows the checkout of tracked files that the call has moved or copied another to.
func (g command) overwriteBrought(scopes []scope) {
	for p, e := range g.entriesIn(scopes) {
		isBrought := e.Source != nil || len(g.Disk.CopiesIn(effect.File{Path: p})) > 0
		isUntracked := func(c gitstate.Change) bool { return c.Untracked() || c.Ignored() }
		if isBrought && g.Site.Lstat(p).Kind == site.Regular && !slices.ContainsFunc(g.repo.Changes(p), isUntracked) {
			g.Write(effect.Native(p), value.Opaque(), process.Overwriting)
		}
	}
}

// resetBranch follows the option that makes a branch anew even if it exists.
func (g command) resetBranch() {
	if reset := g.Value("-B --force-create"); reset != "" && reset != g.repo.Branch() && !g.refsDisposable() {
		g.Effect().Loses = g.repo.DropRef("heads", reset)
	}
}

// switchBranch follows a checkout or a switch that changes the branch, and may reset it.
func (g command) switchBranch() {
	g.resetBranch()
	named := ""
	if rest := g.Rest(); len(rest) > 0 {
		named = rest[0].Text
	}
	if branch := cmp.Or(g.Value("-b -B --create --force-create --orphan"), named); branch != "" && g.repo != nil {
		g.repo.SwitchTo(branch)
	}
}

// resetMerge follows git reset --merge, which is also how a merge or a rebase is aborted.
// It throws away what is staged, and what has been made of a conflict.
func (g command) resetMerge() {
	if g.repo == nil {
		return
	}
	isStaged := func(c gitstate.Change) bool { return c.Index != ' ' && c.Edited(true) }
	scopes := g.scopes([]string{wholeTree}, "discard the changes in")
	if g.repo.InConflict() { // then most of what is staged is git's own doing
		byHand := g.repo.StagedSinceConflict()
		isStaged = func(c gitstate.Change) bool { return c.Resolved || slices.Contains(byHand, c.Path) }
	}
	g.discard(g.repo, g.changesWhere(scopes, isStaged), discardEdits)
	g.resetSubmodules(scopes)
}

// uncommit forgets the call's own commits if a reset moves the branch off them.
func (g command) uncommit() {
	before, after, _ := g.CutDashes()
	if g.repo == nil || !g.repo.HasSaved() || len(before) != 1 || len(after) > 0 {
		return
	}
	to, branch := before[0].Text, g.repo.Branch()
	if to != "HEAD" && to != "@" && to != branch && !g.isPathspec(to) && !g.repo.HasKept(branch) {
		g.repo.Restage(branch) // which any reset but a soft one then undoes
		g.repo.Unsave(branch)
	}
}
