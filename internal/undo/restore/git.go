package restore

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/paths"
	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

func isDatabase(path string) bool { return paths.Database.Has(filepath.ToSlash(path)) }

// isScratch reports whether a file of a git directory is one that git overwrites
// in passing. Nobody's work is in it, so it holds nothing up.
func isScratch(path string) bool {
	_, rest, _ := gitdir.Split(path)
	switch filepath.Base(rest) {
	case "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE":
		return true
	}
	return strings.HasSuffix("/"+rest, "/logs/HEAD")
}

// sameIndex returns a comparison by which two versions of an index are the same if
// they stage the same things. Every git status can rewrite the rest.
func (p *planner) sameIndex(now tree.Sighting) func(a, b tree.State) bool {
	parsed := make(map[tree.State][]gitdir.Staged)
	parse := func(state tree.State) []gitdir.Staged {
		entries, done := parsed[state]
		if done || state.Kind != tree.File {
			return entries
		}
		data := undo.Content(state, p.blobs)
		if state == now.State {
			data, _ = os.ReadFile(now.Path) // what cannot be read is like no other index
		}
		if found, ok := gitdir.ParseIndex(data); ok {
			entries = append([]gitdir.Staged{}, found...) // not nil, even if nothing is staged
		}
		parsed[state] = entries
		return entries
	}
	return func(a, b tree.State) bool {
		return a == b || parse(a) != nil && parse(b) != nil && slices.Equal(parse(a), parse(b))
	}
}

// checkRefs catches a ref that would not get its old value from the old files,
// because git has packed the refs since. Taking away a loose ref uncovers the packed one.
func (p *planner) checkRefs() {
	if len(p.request.Paths) > 0 {
		return
	}
	seen := make(map[string]bool)
	packed := make(map[string]map[string]string) // by git directory
	for _, step := range p.request.Steps {
		for _, ref := range step.Refs {
			path, packedRefs := filepath.Join(ref.GitDir, ref.Name), filepath.Join(ref.GitDir, "packed-refs")
			history := p.histories[path]
			if seen[path] || history == nil || history[0].Before.Kind != tree.Absent || p.histories[packedRefs] != nil {
				continue
			}
			seen[path] = true
			if packed[ref.GitDir] == nil {
				text, _ := os.ReadFile(packedRefs) // without the file, nothing is packed
				packed[ref.GitDir] = gitdir.ParsePackedRefs(string(text))
			}
			if packed[ref.GitDir][ref.Name] != ref.Old {
				p.Held = append(p.Held, Hold{Path: path, Why: repacked(ref), Conflict: !p.request.Force})
			}
		}
	}
}

func repacked(ref undo.RefChange) string {
	command := "git update-ref " + ref.Name + " " + ref.Old
	if ref.Old == "" {
		command = "git update-ref -d " + ref.Name
	}
	return "git has packed the refs since; `" + command + "` puts this one back"
}

// spareObjects keeps the git objects that the steps added, unless their whole
// repository goes. Later commits may rest on them, and git prunes the others itself.
func (p *planner) spareObjects(ctx context.Context) {
	gone := make(map[string]bool) // the object databases that the steps made
	for _, a := range p.Actions {
		if a.Want.Kind == tree.Absent && filepath.Base(a.Now.Path) == "objects" && gitdir.InObjects(a.Now.Path) {
			gone[a.Now.Path] = true
		}
	}
	for database := range gone {
		p.removeRest(ctx, database)
	}
	p.Actions = slices.DeleteFunc(p.Actions, func(a Action) bool {
		path := a.Now.Path
		if a.Want.Kind != tree.Absent || !gitdir.InObjects(path) {
			return false
		}
		for ; gitdir.InObjects(path); path = filepath.Dir(path) {
			if gone[path] {
				return false
			}
		}
		// What only speeds git up can name commits that it no longer has.
		return !strings.Contains(a.Now.Path, "commit-graph")
	})
}

// removeRest plans the removal of the objects that earlier restores have spared or brought back.
func (p *planner) removeRest(ctx context.Context, database string) {
	planned := p.planned()
	_ = filepath.WalkDir(database, func(path string, _ fs.DirEntry, _ error) error {
		if now, err := p.look(ctx, path); err == nil && !planned[path] { // what stays keeps its folder
			p.Actions = append(p.Actions, Action{Now: now})
		}
		return nil
	})
}

func (p *planner) planned() map[string]bool {
	paths := make(map[string]bool, len(p.Actions))
	for _, a := range p.Actions {
		paths[a.Now.Path] = true
	}
	return paths
}

// addPruned brings back the objects that have been pruned from a repository whose
// refs or index are put back, since those may need them.
func (p *planner) addPruned(ctx context.Context) error {
	repositories := make(map[string]bool)
	for _, a := range p.Actions {
		if dir, _, ok := gitdir.Split(a.Now.Path); ok && a.Want.Kind == tree.File {
			repositories[dir] = true
		}
	}
	if len(repositories) == 0 {
		return nil
	}
	for dir := range repositories {
		_ = p.store.Refresh(ctx, dir) // a store that cannot be written must not stop the plan
	}
	later, err := p.store.Steps(p.request.Steps[0].Began)
	planned := p.planned()
	for _, step := range later {
		for _, c := range step.Changes {
			if step.Kind != undo.Pruned || planned[c.Path] || !repositories[unitOf(c.Path)] {
				continue
			}
			if now, err := p.look(ctx, c.Path); err == nil && now.Kind == tree.Absent {
				planned[c.Path] = true
				p.Actions = append(p.Actions, Action{now, c.Before})
			}
		}
	}
	return err
}
