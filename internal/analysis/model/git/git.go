// Package git is the model of git: what its commands save, discard and show.
package git

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/invoke"
	"example.com/pawl/internal/analysis/lang"
	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// A command is one command of git.
type command struct {
	*invoke.Invocation
	tree effect.File // the directory that it works in
	repo *disk.Repo  // nil if there is none, or it cannot be seen

	excluded []string // the patterns of its pathspecs that leave files out
}

// FileModels follow the commands of git that are much like other programs.
type FileModels struct{ Move, Patch func() }

// Follow follows one command of git.
func Follow(c *invoke.Invocation, files FileModels) {
	if len(c.Operands) == 0 {
		return
	}
	name := c.Operands[0].Text
	g := command{Invocation: c, tree: c.Resolve(cmp.Or(c.Value("--work-tree"), "."), true)}
	if c.Has("--work-tree") && !effect.Within(c.Resolve(".", true).Path, g.tree.Path) {
		c.Process.Dir = g.tree.Path
	}
	if g.tree.Remote == "" {
		g.repo = c.Disk.RepoAt(g.tree.Path)
	}
	for _, spec := range g.Rest() {
		if pattern, ok := exclusion(spec.Text); ok {
			g.excluded = append(g.excluded, g.Resolve(pattern, false).Path)
		}
	}
	g.Effect().Disposable = g.Site.Place(g.tree) == effect.InTemp && g.refsDisposable() &&
		!g.Has("--global --system --file")
	g.noteBranch()
	g.extendReach()
	g.follow(name, files)
	g.markShared()
	if g.repo != nil && g.Parent.Reach > program.Looks && strs.OneOf(name, "merge tag branch checkout switch") {
		g.repo.NoteRan(g.Parent)
	}
}

func (g command) follow(name string, files FileModels) {
	switch name {
	case "reset", "checkout", "switch", "restore", "checkout-index", "read-tree":
		g.checkOut()
	case "merge", "rebase", "cherry-pick", "revert", "am":
		g.merge()
	case "clean":
		g.clean()
	case "rm":
		g.removeTracked()
	case "mv":
		files.Move()
		g.stageMoved()
	case "apply":
		files.Patch()
	case "add":
		g.add()
	case "commit":
		g.commit()
	case "stash":
		g.stash()
	case "branch", "update-ref":
		g.changeBranches()
	case "tag":
		g.tag()
	case "push":
		g.push()
	case "worktree":
		g.worktree()
	case "submodule":
		g.submodule()
	case "status":
		g.status()
	case "diff", "diff-index":
		g.compare()
	case "show", "cat-file", "log", "blame", "grep":
		g.show(name)
	case "rev-parse", "ls-files", "symbolic-ref":
		g.tell()
	case "clone", "fetch", "pull":
		g.fetchFrom()
	case "archive":
		g.archive()
	case "init":
		g.init()
	default:
		g.other(name)
	}
}

// merge follows the commands that may stop at a conflict.
func (g command) merge() {
	switch rest := g.Rest(); {
	case g.repo == nil:
	case g.Has("--abort") && !g.repo.InConflict(): // the call's own merge
		g.repo.ForgetRan("merge", "merge")
	case g.Has("--abort --skip") && g.repo.InConflict():
		g.resetMerge()
	case g.Has("--abort --skip --continue --quit") || g.Command == "am" || g.Command == "revert":
	case g.Command == "rebase" && len(rest) == 2:
		g.bringIn(rest[0].Text, rest[1].Text)
		g.repo.SwitchTo(rest[1].Text)
	default:
		g.bringIn(program.Texts(rest)...)
	}
	g.ActAsDescribed()
}

// bringIn reports the ignored files and the hidden edits that a merge of some commits, or else
// of the upstream branch, would overwrite.
func (g command) bringIn(commits ...string) {
	if len(commits) == 0 {
		commits = []string{g.repo.Upstream(g.repo.Branch())}
	}
	for _, commit := range commits {
		if !strings.Contains(commit, "..") {
			g.overwriteUntracked(checkout{source: commit}, nil)
		}
	}
	// A merge that other edits get in the way of stashes them, resets the work tree, and puts them back.
	isEdit := func(c gitstate.Change) bool {
		return c.Edited(true) && c.Hidden == gitstate.NotHidden && !g.repo.IsSaved(c)
	}
	if g.repo.HidesFiles() && slices.ContainsFunc(g.repo.Changes(g.repo.Root), isEdit) {
		g.resetAssumed([]string{g.repo.Root})
	}
}

// exclusion returns the pattern of a pathspec such as :!dist.
func exclusion(spec string) (string, bool) {
	for _, magic := range []string{":!", ":^", ":(exclude)"} {
		if pattern, ok := strings.CutPrefix(spec, magic); ok {
			return pattern, true
		}
	}
	return "", false
}

// excludes reports whether one of the command's pathspecs leaves a file out.
func (g command) excludes(p string) bool {
	return slices.ContainsFunc(g.excluded, func(pattern string) bool {
		return effect.Within(p, pattern) || strs.MatchText(pattern, p)
	})
}

// refsDisposable reports whether the branches and stashes are as disposable as the
// work tree. Those of a linked one belong to another.
func (g command) refsDisposable() bool {
	d, _ := g.Disk.EntryOf(g.tree)
	linked := d != nil && d.Linked || g.repo != nil && g.Site.Lstat(g.repo.Root+"/.git").Kind == site.Regular
	return g.disposable() && !linked && !g.Has("--git-dir") && !g.Vars.IsExported("GIT_DIR")
}

// disposable reports whether nothing in the work tree can matter.
func (g command) disposable() bool {
	d, _ := g.Disk.EntryOf(g.tree)
	return g.Site.Place(g.tree) == effect.InTemp || g.tree.Remote == effect.Throwaway || d != nil && d.Repository
}

// other follows an alias, or does as the description says.
func (g command) other(name string) {
	if rest := g.Rest(); name == "config" && len(rest) > 1 && g.repo != nil {
		g.repo.Set(rest[len(rest)-2].Text, rest[len(rest)-1].Text)
	}
	alias := ""
	if g.Command == "" && !effect.HasHole(name) {
		alias = g.setting("alias." + name)
	}
	if alias == "" {
		g.ActAsDescribed()
		return
	}
	code, isShell := strings.CutPrefix(alias, "!")
	if !isShell {
		code = "git " + alias
	} else if g.repo != nil {
		g.Process.Dir = g.repo.Root
	}
	lang.Shell(g.Process, value.Literal(code+` "$@"`), g.Argv[g.Operands[0].Index+1:]...)
}

// setting returns the value that a setting has for the command, or "".
func (g command) setting(key string) string {
	for _, given := range slices.Backward(g.Values("-c")) {
		name, text, hasValue := strings.Cut(given.Text, "=")
		if !hasValue {
			text = "true"
		}
		if strings.EqualFold(name, key) {
			return text
		}
	}
	if g.repo == nil {
		return ""
	}
	return g.repo.Setting(key)
}

func (g command) worktree() {
	switch rest := program.Texts(g.Rest()); {
	case len(rest) < 2:
	case rest[0] == "add":
		g.resetBranch()
		g.makeRepository(g.Resolve(rest[1], true))
	case rest[0] == "remove":
		g.removeWorktree(g.worktreeNamed(rest[1]))
	}
}

// worktreeNamed returns the work tree that a path names, or else that it is the end of.
func (g command) worktreeNamed(name string) effect.File {
	f := g.Resolve(name, true)
	if g.Disk.KindOf(f) == site.Absent {
		for _, root := range g.Site.Worktrees() {
			if strings.HasSuffix(root, "/"+name) {
				return effect.File{Path: root, Named: root}
			}
		}
	}
	return f
}

// removeWorktree follows git worktree remove. Without force git refuses to lose edits and
// untracked files, but it still deletes ignored ones.
func (g command) removeWorktree(f effect.File) {
	r, place := g.Disk.RepoAt(f.Path), g.Site.Place(f)
	switch seen := r != nil && r.Root == f.Path && place != effect.InTemp; {
	case seen && g.Has("--force"):
		g.ReportLoss(f, false, "delete", r.Assess(f.Path))
	case seen:
		g.discard(r, slices.DeleteFunc(r.Changes(r.Root), func(c gitstate.Change) bool {
			return !c.Ignored() && c.Hidden == gitstate.NotHidden
		}), "delete")
	case g.Has("--force") && (g.Disk.KindOf(f) == site.Unseen || place != effect.InProject):
		g.Lose(f, false, "delete")
	}
}

// init makes a folder that the call has made into a repository of its own.
func (g command) init() {
	dir := g.tree
	if rest := g.Rest(); len(rest) > 0 {
		dir = g.Resolve(rest[0].Text, true)
	}
	if d, rest := g.Disk.EntryOf(dir); d != nil && rest == "" && d.Fresh {
		repository := *d
		repository.Repository = true
		g.Disk.Put(dir, repository)
	}
	if own := dir.Child(".git"); g.Disk.KindOf(dir) != site.Absent && g.Disk.KindOf(own) == site.Absent {
		g.Emit(effect.Effect{Kind: effect.Writes, File: own, Creates: true})
	}
	g.makeRepository(dir)
}

func (g command) makeRepository(dir effect.File) {
	if g.Disk.KindOf(dir) == site.Absent {
		g.Emit(effect.Effect{Kind: effect.Writes, File: dir, Creates: true})
		linked := g.Command == "worktree"
		g.Disk.Put(dir, disk.Entry{Kind: site.Directory, Fresh: true, Repository: true, Linked: linked})
	}
}

// fetchBranches follows what fetch and pull do here. A pull is judged by what was last fetched.
func (g command) fetchBranches(operands []string) {
	if len(operands) < 2 && g.Command == "pull" {
		g.bringIn()
	}
	for _, refspec := range operands[min(1, len(operands)):] {
		spec, forced := strings.CutPrefix(refspec, "+")
		from, to, _ := strings.Cut(spec, ":")
		if g.Command == "pull" {
			g.bringIn("refs/remotes/" + operands[0] + "/" + from)
		}
		to = strings.TrimPrefix(to, "refs/heads/")
		if (forced || g.Has("--force")) && g.repo.HasBranch(to) && !g.refsDisposable() {
			g.Effect().Loses = cmp.Or(g.Effect().Loses, g.repo.DropRef("heads", to))
		}
	}
}

// fetchFrom follows clone, fetch and pull.
func (g command) fetchFrom() {
	if g.repo != nil {
		g.repo.Update(func(s *disk.GitState) { s.Fetched = true })
	}
	rest := g.Rest()
	if g.repo != nil && g.Command != "clone" {
		g.fetchBranches(program.Texts(rest))
	}
	if len(rest) == 0 {
		return
	}
	host, _ := process.CutHost(rest[0].Text)
	g.Connect(effect.Request{Host: host})
	if g.Command == "clone" {
		dir := g.Resolve(strings.TrimSuffix(path.Base(rest[0].Text), ".git"), true)
		if len(rest) > 1 {
			dir = g.Resolve(rest[1].Text, true)
		}
		if g.makeRepository(dir); host != "" {
			g.Disk.NoteDownload(dir, rest[0].Text)
		}
	}
}
