package gitstate

import (
	"path"
	"slices"
	"strings"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// Branch returns the branch that is checked out: "" if there is none, and
// [effect.Hole] if that is not known.
func (r *Repo) Branch() string {
	if name, ok := r.site.HeadBranch(r.Root); ok {
		return name
	}
	if name := r.Ask("branch", "--show-current"); !r.broken {
		return name
	}
	return effect.Hole
}

// DefaultBranch returns the branch that origin's HEAD names, or "".
func (r *Repo) DefaultBranch() string {
	name, _ := strings.CutPrefix(r.commonFile("refs/remotes/origin/HEAD"), "ref: refs/remotes/origin/")
	return name
}

// HasBranch reports whether there is a local branch of that name.
func (r *Repo) HasBranch(name string) bool { return r.hasRef("refs/heads/" + name) }

// IsOnlyAtOrigin reports whether origin has a branch that has not been checked out here.
func (r *Repo) IsOnlyAtOrigin(name string) bool {
	return !r.HasBranch(name) && r.hasRef("refs/remotes/origin/"+name)
}

func (r *Repo) hasRef(ref string) bool {
	return r.commonFile(ref) != "" || strings.Contains(r.commonFile("packed-refs")+"\n", " "+ref+"\n")
}

// Upstream returns the remote-tracking ref that the repository's own settings give a branch, or "".
func (r *Repo) Upstream(branch string) string {
	_, section, _ := strings.Cut(r.commonFile("config"), `[branch "`+branch+`"]`)
	section, _, _ = strings.Cut(section, "[")
	settings := map[string]string{}
	for line := range strings.Lines(section) {
		key, text, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(key)] = strings.TrimSpace(text)
	}
	if name, ok := strings.CutPrefix(settings["merge"], "refs/heads/"); ok && settings["remote"] != "." {
		return "refs/remotes/" + settings["remote"] + "/" + name
	}
	return settings["merge"]
}

// IsAtHead reports whether the files of a branch and of the one that is checked out show the same commit.
func (r *Repo) IsAtHead(branch string) bool {
	current, _ := r.site.HeadBranch(r.Root)
	if !strings.HasPrefix(branch, "refs/") {
		branch = "refs/heads/" + branch
	}
	id := r.commonFile("refs/heads/" + current)
	return id != "" && id == r.commonFile(branch)
}

// IsLocked reports whether git has left its lock on the index, and so refuses to change it.
func (r *Repo) IsLocked() bool {
	return r.site.Lstat(r.site.GitDir(r.Root)+"/index.lock").Kind == site.Regular
}

// HasStash reports whether anything is stashed.
func (r *Repo) HasStash() bool { return r.Ask("for-each-ref", "refs/stash") != "" }

// FilesOnlyIn returns the files that a commit has and the index lacks. A name that
// is no commit's has none.
func (r *Repo) FilesOnlyIn(commit string) []string {
	return r.differing(commit, "--diff-filter=D")
}

// ChangedSinceFork returns the set of files that a commit's history has changed since it
// left that of HEAD. A merge of the commit writes no others.
func (r *Repo) ChangedSinceFork(commit string) map[string]bool {
	changed := map[string]bool{}
	names := r.Ask("diff", "--name-only", "-z", "--no-renames", "--no-relative", "HEAD..."+commit, "--")
	for _, name := range records(names) {
		changed[path.Join(r.Root, name)] = true
	}
	return changed
}

// differing returns the files in which the index differs from a commit or a tree.
func (r *Repo) differing(commit string, options ...string) []string {
	args := []string{"diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-missing"}
	names := records(r.Ask(slices.Concat(args, options, []string{"--end-of-options", commit, "--"})...))
	for i, name := range names {
		names[i] = path.Join(r.Root, name)
	}
	return names
}

// InConflict reports whether a merge, a rebase, a cherry-pick or a revert waits to be finished.
func (r *Repo) InConflict() bool {
	return r.ownFile("MERGE_HEAD")+r.ownFile("REBASE_HEAD")+r.ownFile("CHERRY_PICK_HEAD")+r.ownFile("REVERT_HEAD") != ""
}

// StagedSinceConflict returns the files that have been staged since git stopped at a
// conflict, as far as git has recorded what it left.
func (r *Repo) StagedSinceConflict() []string {
	if r.ownFile("AUTO_MERGE") == "" {
		return nil
	}
	return r.differing("AUTO_MERGE", "--diff-filter=AMT")
}

// maxCompared is how many commits of other branches are searched for a branch's changes.
const maxCompared = "300"

// HoldsOnlyCopy reports whether a ref has work that no other branch or tag does. Refs are
// named in full, and those in gone do not count as others. Work is also kept if
// another has the same changes in commits of its own, as after a squash or a rebase.
func (r *Repo) HoldsOnlyCopy(ref string, gone []string) bool {
	others := otherRefs(append(slices.Clip(gone), ref))
	var own []string
	base := ""
	for id := range strings.FieldsSeq(r.Ask(slices.Concat(
		[]string{"rev-list", "--boundary", "--topo-order", "--ignore-missing", ref, "--not"}, others)...)) {
		if boundary, ok := strings.CutPrefix(id, "-"); !ok {
			own = append(own, id)
		} else if base == "" {
			base = boundary
		}
	}
	if len(own) == 0 {
		return false
	}
	return base == "" || !r.isReplayed(ref, base, others)
}

// otherRefs returns the arguments that select every branch and tag but the given ones.
func otherRefs(except []string) []string {
	var args []string
	kinds := []struct{ prefix, option string }{
		{"refs/heads/", "--branches"}, {"refs/remotes/", "--remotes"}, {"refs/tags/", "--tags"},
	}
	for _, kind := range kinds {
		for _, ref := range except {
			if name, ok := strings.CutPrefix(ref, kind.prefix); ok {
				args = append(args, "--exclude="+name)
			}
		}
		if kind.option == "--remotes" {
			args = append(args, "--exclude=*/HEAD") // which only points at another
		}
		args = append(args, kind.option)
	}
	return args
}

// isReplayed reports whether other refs have the changes from base to ref: all in one
// commit, or commit by commit.
func (r *Repo) isReplayed(ref, base string, others []string) bool {
	names := records(r.Ask("diff-tree", "-r", "-z", "--name-only", base, ref))
	if len(names) == 0 {
		return false
	}
	pathspecs := []string{"--"}
	for _, name := range names[:min(len(names), maxArguments)] {
		pathspecs = append(pathspecs, ":(literal)"+name)
	}
	// If the paths are too many to name, some find the commits, whose whole patches are compared.
	log := slices.Concat([]string{"log", "--no-merges", "--no-show-signature", "--format=%x00"}, patchOptions)
	search := slices.Concat(log, []string{"--full-history", "-n", maxCompared}, others, []string{"^" + ref})
	if len(names) > maxArguments {
		search = append(search, "--full-diff")
	}
	elsewhere := patches(r.Ask(append(search, pathspecs...)...))
	if len(elsewhere) == 0 {
		return false
	}
	isElsewhere := func(patch string) bool { return slices.Contains(elsewhere, patch) }
	whole := patches(r.Ask(slices.Concat([]string{"diff-tree", "-r"}, patchOptions, []string{base, ref})...))
	if slices.ContainsFunc(whole, isElsewhere) {
		return true
	}
	each := patches(r.Ask(slices.Concat(log, []string{ref, "--not"}, others)...))
	return len(each) > 0 && !slices.ContainsFunc(each, func(patch string) bool { return !isElsewhere(patch) })
}

// patchOptions make git print a patch that depends on no setting, and runs no program.
var patchOptions = []string{
	"--patch", "--unified=0", "--inter-hunk-context=0", "--diff-algorithm=myers", "--full-index", "--no-renames",
	"--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short",
}

// patches splits output at NULs into patches, without what depends on the rest of a
// file: line numbers, and the ids of text files.
func patches(output string) []string {
	var found []string
	for _, text := range records(output) {
		var patch strings.Builder
		ids := ""
		for line := range strings.SplitSeq(text, "\n") {
			switch {
			case line == "" || strings.HasPrefix(line, "@@"):
			case strings.HasPrefix(line, "index "):
				ids = line
			case strings.HasPrefix(line, "Binary files "):
				patch.WriteString(ids + "\n")
			default:
				patch.WriteString(line + "\n")
			}
		}
		if patch.Len() > 0 {
			found = append(found, patch.String())
		}
	}
	return found
}
