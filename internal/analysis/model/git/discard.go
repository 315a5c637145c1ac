package git

import (
	"iter"
	"path"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// A scope is what one pathspec selects: all at or below a path, or what a pattern matches there.
type scope struct{ path, pattern string }

func (s scope) has(p string) bool {
	return effect.Within(p, s.path) && (s.pattern == "" || strs.MatchText(s.pattern, p))
}

// scopes returns what pathspecs select. For one that cannot be judged, it reports a loss
// that is unknown. It returns none where nothing can matter.
func (g command) scopes(pathspecs []string, verb string) []scope {
	if g.disposable() {
		return nil
	}
	var scopes []scope
	for _, spec := range pathspecs {
		if g.repo == nil || effect.HasHole(spec) && effect.KnownDir(g.Absolute(spec)) == "" {
			f := g.Resolve(strings.TrimPrefix(spec, ":/"), true)
			g.ReportLoss(f, false, verb, disk.Damage{Loss: effect.LosesUnknown})
			continue
		}
		if _, ok := exclusion(spec); ok && len(pathspecs) > 1 {
			continue
		} else if ok {
			spec = "."
		}
		scopes = append(scopes, g.scopeOf(spec))
	}
	return scopes
}

// scopeOf returns what one pathspec selects, or more.
func (g command) scopeOf(spec string) scope {
	p := g.Resolve(spec, false).Path
	if rest, ok := strings.CutPrefix(strings.Replace(spec, ":(top)", ":/", 1), ":/"); ok {
		p = path.Join(g.repo.Root, rest)
	} else if strings.HasPrefix(spec, ":(") { // such as :(icase) or :(glob)
		p = g.repo.Root
	}
	pattern := strings.ReplaceAll(p, effect.Hole, "*")
	isPlain := !strings.ContainsAny(strings.TrimPrefix(pattern, g.repo.Root), "*?[")
	if isPlain || !strings.Contains(pattern, "*") && g.Site.Lstat(p).Kind != site.Absent { // as is pages/[id].js
		return scope{path: p}
	}
	if rest, ok := strings.CutPrefix(pattern, g.repo.Root); ok {
		pattern = effect.QuoteGlob(g.repo.Root) + rest
	}
	return scope{g.repo.Root, pattern}
}

// changesWhere returns the changes in some scopes for which goes is true.
func (g command) changesWhere(scopes []scope, goes func(gitstate.Change) bool) []gitstate.Change {
	for _, s := range scopes {
		g.repo.Expect(s.path)
	}
	var found []gitstate.Change
	for _, s := range scopes {
		for _, c := range g.repo.Changes(s.path) {
			if (s.pattern == "" || s.has(c.Path)) && !g.excludes(c.Path) && goes(c) {
				found = append(found, c)
			}
		}
	}
	return found
}

// discard reports changes of a repository that would be thrown away, and whether that is
// a grave loss. Past a screenful it reports only those that lose something.
func (g command) discard(r *disk.Repo, changes []gitstate.Change, verb string) (grave bool) {
	const screenful = 50
	for i, c := range changes {
		d := r.AssessChange(c)
		if i < screenful || d.Loss != effect.LosesNothing {
			g.ReportLoss(effect.File{Path: c.Path, Named: c.Path}, true, verb, d)
		}
		if c.Ignored() {
			g.Disk.Doubt(effect.File{Path: c.Path, Named: c.Path})
		}
		if grave = grave || d.IsGrave(); grave && i >= screenful {
			break
		}
	}
	return grave
}

func (g command) clean() {
	if !g.Has("--force --interactive") && !strings.Contains(strings.ToLower(g.Value("-c")), "requireforce") {
		return
	}
	pathspecs, excluded := program.Texts(g.Rest()), program.Texts(g.Values("--exclude"))
	if len(pathspecs) == 0 {
		pathspecs = []string{"."}
	}
	forces := 0
	for _, o := range g.Options {
		if o.Is("--force") {
			forces++
		}
	}
	scopes, untouched := g.scopes(pathspecs, "clean"), g.Disk.IsUntouched()
	for i, s := range scopes {
		// Asked for an ignored file in an ignored folder, git removes the whole folder.
		if above := g.repo.Repo.Changes(s.path); g.Has("-X") && len(above) > 0 && above[0].Ignored() &&
			effect.Within(s.path, above[0].Path) {
			scopes[i].path = above[0].Path
		}
	}
	g.discard(g.repo, g.changesWhere(scopes, func(c gitstate.Change) bool {
		switch {
		case strs.IsExcluded(c.Path, excluded) || strs.IsExcluded(path.Dir(c.Path), excluded):
			return false
		case c.Ignored():
			return g.Has("-x -X")
		case !c.Untracked() || g.Has("-X") || g.repo.IsStaged(c.Path) == lattice.Succeeds:
			return false
		case g.repo.IsRepository(c):
			return forces > 1
		}
		// With neither -d nor a path, git stays out of folders that it does not track.
		dir := path.Dir(c.Path)
		return g.Has("-d") || len(g.Rest()) > 0 || dir == g.tree.Path || !untouched || g.repo.TracksAny(dir)
	}), "delete")
	for p, e := range g.entriesIn(scopes) { // the new files that the call has moved or saved something to
		isNew := g.Site.Lstat(p).Kind == site.Absent && g.repo.IsStaged(p) != lattice.Succeeds &&
			!g.repo.IsSaved(gitstate.Change{Index: '?', Path: p})
		if e.Matters() && isNew && !strs.IsExcluded(p, excluded) && (g.Has("-x") || g.repo.Ignores(p) == g.Has("-X")) {
			g.Remove(effect.Native(p), true)
		}
	}
}

// entriesIn yields what the call has left in some scopes, by its path.
func (g command) entriesIn(scopes []scope) iter.Seq2[string, *disk.Entry] {
	return func(yield func(string, *disk.Entry) bool) {
		for _, s := range scopes {
			root := effect.File{Path: s.path}
			if e, rest := g.Disk.EntryOf(root); e != nil && rest == "" && s.has(s.path) && !yield(s.path, e) {
				return
			}
			for p, e := range g.Disk.EntriesIn(root) {
				if s.has(p) && !g.excludes(p) && !effect.Within(p, g.repo.Root+"/.git") && !yield(p, e) {
					return
				}
			}
		}
	}
}

// removeTracked follows git rm. Without force it spares the edits that it notices.
func (g command) removeTracked() {
	if g.Has("--cached") {
		if g.repo != nil {
			g.repo.Unstage()
		}
		return
	}
	forced := g.Has("--force")
	for _, spec := range program.Texts(g.Rest()) {
		var worst disk.Damage
		if forced || g.repo != nil && (g.repo.HidesFiles() || g.repo.InConflict()) {
			scopes := g.scopes([]string{spec}, "delete")
			for _, c := range g.changesWhere(scopes, func(c gitstate.Change) bool {
				return c.Edited(true) && (forced || c.Hidden == gitstate.AssumeUnchanged || c.Resolved)
			}) {
				worst = worst.Or(g.repo.AssessChange(c))
			}
			for _, sub := range g.submodulesIn(scopes) {
				worst = worst.Or(g.repo.Assess(sub.Root))
			}
		}
		g.ReportLoss(g.Resolve(spec, false), true, "delete", worst)
		g.Disk.Doubt(g.Resolve(spec, false))
	}
}
