package undo

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// A RefChange is a ref that was made, moved or deleted, or a stash that was made or dropped.
type RefChange struct {
	GitDir string // of a submodule, or else of the repository
	Name   string // such as refs/heads/main, HEAD or [Stash]
	// Old and New are an object's id, or "ref: " and a name. Empty means that there was none.
	Old, New string
}

// Stash is the name of each [RefChange] that is about one stash.
const Stash = "stash"

func (r *RefChange) fields() []*string { return []*string{&r.GitDir, &r.Name, &r.Old, &r.New} }

// RefChanges says what changes to the files of git directories mean for their refs.
// If they are only planned, the disk still holds the state before them.
func RefChanges(changes []tree.Change, blobs *blob.Store, planned bool) []RefChange {
	v := versions{changes, blobs, planned}
	names := make(map[string][]string) // of the refs that may have changed, by git directory
	var refs []RefChange
	for _, c := range changes {
		dir, name := splitRef(c.Path)
		switch name {
		case "":
		case "logs/refs/stash":
			refs = append(refs, v.stashes(dir, c.Path)...)
		case "packed-refs":
			before, after := v.texts(c.Path)
			names[dir] = slices.AppendSeq(names[dir], maps.Keys(gitdir.ParsePackedRefs(before+"\n"+after)))
		default:
			names[dir] = append(names[dir], name)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[dir])
		refs = append(refs, v.refs(dir, slices.Compact(names[dir]))...)
	}
	return refs
}

// splitRef returns the git directory and the name of a file that bears on refs. For any other the name is "".
func splitRef(path string) (dir, name string) {
	_, rest, _ := gitdir.Split(path)
	rest = "/" + rest
	at := strings.Index(rest, "/refs/")
	switch {
	case strings.HasSuffix(rest, "/logs/refs/stash"):
		name = "logs/refs/stash"
	case strings.Contains(rest[:max(at, 0)]+"/", "/logs/") || strings.HasSuffix(rest, "/logs/HEAD"):
		return "", ""
	case at >= 0:
		name = rest[at+1:]
	case strings.HasSuffix(rest, "/HEAD") || strings.HasSuffix(rest, "/packed-refs"):
		name = filepath.Base(path)
	default:
		return "", ""
	}
	return path[:len(path)-len(name)-1], name
}

// versions reads small files as they were before and after some changes.
type versions struct {
	changes []tree.Change
	blobs   *blob.Store
	planned bool
}

// texts returns "" for a version that does not exist or cannot be had.
func (v versions) texts(path string) (before, after string) {
	c, changed := tree.Find(v.changes, path)
	if !changed || v.planned {
		data, _ := os.ReadFile(path)
		before = string(data)
	} else {
		before = string(Content(c.Before, v.blobs))
	}
	if !changed {
		return before, before
	}
	return before, string(Content(c.After, v.blobs))
}

// Content returns nil unless the state is that of a file whose content can be had.
func Content(state tree.State, blobs *blob.Store) []byte {
	const most = 64 << 20
	if state.Kind != tree.File || !state.Saved() || state.Content.Size > most {
		return nil
	}
	data, err := blobs.Read(state.Content)
	if err != nil {
		return nil
	}
	return data
}

func (v versions) refs(dir string, names []string) (refs []RefChange) {
	before, after := v.texts(filepath.Join(dir, "packed-refs"))
	packedBefore, packedAfter := gitdir.ParsePackedRefs(before), gitdir.ParsePackedRefs(after)
	for _, name := range names {
		before, after := v.texts(filepath.Join(dir, name))
		ref := RefChange{
			GitDir: dir, Name: name,
			Old: cmp.Or(strings.TrimSpace(before), packedBefore[name]),
			New: cmp.Or(strings.TrimSpace(after), packedAfter[name]),
		}
		if ref.Old != ref.New && name != "refs/stash" {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (v versions) stashes(dir, log string) (refs []RefChange) {
	before, after := v.texts(log)
	old, now := gitdir.ParseReflog(before), gitdir.ParseReflog(after)
	for _, id := range old {
		if !slices.Contains(now, id) {
			refs = append(refs, RefChange{GitDir: dir, Name: Stash, Old: id})
		}
	}
	for _, id := range now {
		if !slices.Contains(old, id) {
			refs = append(refs, RefChange{GitDir: dir, Name: Stash, New: id})
		}
	}
	return refs
}

// onlyRefreshed reports whether changes amount to no more than git leaves behind
// when it looks at a worktree: an index with the same entries and newer times.
func onlyRefreshed(changes []tree.Change, blobs *blob.Store) bool {
	if slices.ContainsFunc(changes, func(c tree.Change) bool { return !gitdir.IsIndex(c.Path) }) {
		return false // without the cost of reading an index
	}
	for _, c := range changes {
		before, ok := gitdir.ParseIndex(Content(c.Before, blobs))
		after, alsoOK := gitdir.ParseIndex(Content(c.After, blobs))
		if !ok || !alsoOK || !slices.Equal(before, after) {
			return false
		}
	}
	return true
}

// Words says what happened to a ref, as a verb and its object.
func (r RefChange) Words() (verb, noun string) {
	switch branch, isBranch := strings.CutPrefix(r.Name, "refs/heads/"); {
	case r.Name == Stash && r.New == "":
		return "dropped", "a stash"
	case r.Name == Stash:
		return "made", "a stash"
	case isBranch:
		noun = "the branch " + branch
	case strings.HasPrefix(r.Name, "refs/tags/"):
		noun = "the tag " + strings.TrimPrefix(r.Name, "refs/tags/")
	default:
		noun = strings.TrimPrefix(strings.TrimPrefix(r.Name, "refs/"), "remotes/")
	}
	if _, rest, _ := gitdir.Split(r.GitDir); rest != "" {
		noun += " of " + filepath.Base(rest)
	}
	switch {
	case r.Old == "":
		return "made", noun
	case r.New == "":
		return "deleted", noun
	}
	return "moved", noun
}
