package git

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/disk"
	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/gitstate"
	"example.com/pawl/internal/effect/program"
	"example.com/pawl/internal/effect/site"
)

// wholePatch is the options with which git diff still prints all the changes in the work tree.
const wholePatch = "-C -c --no-pager --patch --unified --binary --full-index --no-color --no-ext-diff --no-prefix"

// show follows the commands that print files, of the work tree or of a commit.
func (g command) show(name string) {
	var parts []value.Value
	rest := g.Rest()
	if name == "grep" && !g.Has("-e") && len(rest) > 0 {
		rest = rest[1:]
	}
	for _, operand := range rest {
		p := operand.Text[strings.IndexByte(operand.Text, ':')+1:]
		if _, excluded := exclusion(operand.Text); excluded {
			continue
		}
		isPath := strings.ContainsAny(p, "./") && !strings.Contains(p, "..")
		if g.Has("--no-index") || isPath && !g.isUnknownSecret(p) {
			parts = append(parts, g.Read(p))
		}
	}
	ofWorkTree := g.HasOnly(wholePatch) && !strings.Contains(strings.Join(g.Words, " "), "..")
	if name == "diff" && g.Out != nil && ofWorkTree {
		parts = append(parts, g.changesIn(rest))
	}
	if name == "log" && !g.Has("--patch") {
		parts = nil
	}
	g.OutputWhole(value.Opaque(parts...))
}

// isUnknownSecret reports whether a path names secrets that git has never tracked, and so cannot show.
func (g command) isUnknownSecret(p string) bool {
	f := g.Resolve(p, false)
	if g.repo == nil || g.Has("--untracked") || !g.Disk.IsUntouched() || g.repo.State().Fetched {
		return false
	}
	// Given a file outside the work tree, git diff compares any two files.
	isOutside := func(a program.Arg) bool { return !effect.Within(g.Resolve(a.Text, false).Path, g.repo.Root) }
	return g.tree.Path == g.repo.Root && !strings.ContainsAny(p, "*?["+effect.Hole) && g.Site.IsSecret(f) &&
		!slices.ContainsFunc(g.Rest(), isOutside) && !g.repo.EverTracked(f.Path)
}

// compare follows git diff, which may also test the work tree or list its conflicts.
func (g command) compare() {
	whole := !slices.ContainsFunc(g.Rest(), func(a program.Arg) bool { return a.Text != "HEAD" })
	if g.repo != nil && whole && g.Has("--name-only") && g.Has("--diff-filter=U") {
		g.Print(value.Later(g.listConflicts))
		return
	}
	if whole && g.HasOnly("--quiet --exit-code -C") && g.Has("--quiet --exit-code") &&
		slices.ContainsFunc(g.sureChanges(), func(c gitstate.Change) bool {
			return c.Tree == 'M' && c.Index == ' ' && c.Hidden == gitstate.NotHidden
		}) {
		g.Status = lattice.Fails
	}
	g.show("diff")
}

// status prints the short form of git status, so that a test for a clean work tree is decided.
func (g command) status() {
	if g.Out == nil {
		return
	}
	if !g.Has("--porcelain --short") || !g.HasOnly("--porcelain --short -C") || len(g.Rest()) > 0 {
		g.Print(value.Opaque())
		return
	}
	g.Print(value.Value{Text: effect.Hole, Sure: true, Load: value.Defer(func() string {
		for _, c := range g.sureChanges() {
			if !c.Ignored() && !c.Untracked() && c.Hidden == gitstate.NotHidden { // a setting may hide untracked files
				return string([]byte{c.Index, c.Tree, ' '}) + effect.Hole
			}
		}
		return effect.Hole
	})})
}

// sureChanges returns the status of the work tree, unless the call may have changed it.
func (g command) sureChanges() []gitstate.Change {
	if g.repo == nil || !g.Disk.IsUntouched() {
		return nil
	}
	return g.repo.Changes(g.repo.Root)
}

// listConflicts leaves out those of a merge in the call, whose files had no changes to lose.
func (g command) listConflicts() string {
	return listing(g.repo, []string{"diff-files", "--name-only", "--diff-filter=U"})
}

// changesIn returns the output of git diff, which can be applied in reverse.
func (g command) changesIn(operands []program.Arg) value.Value {
	var v value.Value
	if len(g.excluded) > 0 {
		return v
	}
	for _, operand := range operands {
		if f := g.Resolve(operand.Text, false); g.Disk.KindOf(f) != site.Absent {
			v.Taints = append(v.Taints, value.Taint{Kind: value.FromChanges, Name: f.Path})
		}
	}
	if v.Taints == nil && g.repo != nil && len(operands) < 2 {
		v.Taints = []value.Taint{{Kind: value.FromChanges, Name: g.repo.Root}}
	}
	return v
}

// tell prints the answers that later commands often use.
func (g command) tell() {
	r := g.repo
	switch {
	case r == nil || g.Out == nil:
		g.Print(value.Opaque())
	case g.Has("--show-toplevel"):
		g.Print(value.Literal(effect.Native(r.Root) + "\n"))
	case g.Has("--git-dir --git-common-dir"):
		g.Print(value.Literal(effect.Native(r.Root) + "/.git\n"))
	case g.Has("--show-current"),
		(g.Has("--abbrev-ref") || g.Command == "symbolic-ref") && slices.Contains(g.Words, "HEAD"):
		g.Print(value.Literal(r.Branch() + "\n"))
	case g.Command == "branch" && !g.Has("--remotes --format --contains --no-merged -a --all -v"):
		g.Print(value.Later(g.listBranches))
	case g.Command == "ls-files" && g.tree.Path == r.Root && !slices.ContainsFunc(g.Words, effect.HasHole):
		g.Print(value.Later(g.listTracked))
	default:
		g.Print(value.Opaque())
	}
}

func (g command) listBranches() string {
	args := []string{"for-each-ref", "--format=%(HEAD) %(refname:short)", "refs/heads"}
	if g.Has("--merged") {
		into := cmp.Or(g.Value("--merged"), strings.Join(program.Texts(g.Rest()), ""), g.repo.Branch())
		args = append(args, "--merged="+into)
	}
	return listing(g.repo, args)
}

func listing(r *disk.Repo, args []string) string {
	if names := r.Ask(args...); !r.Broken() {
		return names + "\n"
	}
	return effect.Hole
}

// listTracked asks git ls-files, with those of its options that only select.
func (g command) listTracked() string {
	args := []string{"ls-files"}
	for option := range strings.FieldsSeq("--others --ignored --cached --exclude-standard --directory --deleted") {
		if g.Has(option) {
			args = append(args, option)
		}
	}
	return listing(g.repo, slices.Concat(args, []string{"--"}, program.Texts(g.Rest())))
}

func (g command) archive() {
	pathspecs := []string{"."}
	if rest := g.Rest(); len(rest) > 1 {
		pathspecs = program.Texts(rest[1:])
	}
	v := value.Opaque()
	for _, spec := range pathspecs {
		if !g.Has("--prefix") {
			v.Taints = append(v.Taints, value.Taint{Kind: value.FromCommit, Name: spec})
		}
	}
	g.Output(v)
}
