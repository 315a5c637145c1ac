// Package restore puts back what steps of the undo journal changed.
//
// [Prepare] compares the steps with the disk and changes nothing. [Plan.Apply]
// first keeps everything that it will replace, as a step that can be undone in its
// turn, and then replaces each file atomically.
package restore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// A Request says what to put back.
type Request struct {
	Steps []*undo.Step // the oldest first
	Paths []string     // absolute; if there are any, only what is at or below them
	Force bool         // also replace what someone else has changed
}

// A Plan is what a restore would do.
type Plan struct {
	Actions []Action // sorted by path
	Held    []Hold   // sorted by path

	store   *undo.Store
	request Request
}

// An Action gives a path an earlier state.
type Action struct {
	Now  tree.Sighting
	Want tree.State
}

// A Hold is a path that is not put back, or not all the way.
type Hold struct {
	Path string
	Why  string // a clause about the path, such as "it has changed since"
	// Conflict says that it is held for the sake of someone else's work, and that Force overrules that.
	Conflict bool
}

// Conflicts reports whether Force would put back more.
func (p *Plan) Conflicts() bool {
	return slices.ContainsFunc(p.Held, func(h Hold) bool { return h.Conflict })
}

// Digest stands for all that the plan would do, so that consent to one plan is not taken for consent to another.
func (p *Plan) Digest() string {
	var w codec.Writer
	for _, a := range p.Actions {
		w.Text(a.Now.Path)
		a.Now.Encode(&w)
		a.Want.Encode(&w)
	}
	sum := sha256.Sum256(w)
	return hex.EncodeToString(sum[:])
}

// Items says what the plan will do, with verbs in the imperative.
func (p *Plan) Items() []undo.Item {
	changes := make([]tree.Change, len(p.Actions))
	for i, a := range p.Actions {
		changes[i] = tree.Change{Path: a.Now.Path, Before: a.Now.State, After: a.Want}
	}
	verbs := map[string]string{
		"added": "bring back", "made": "bring back", "changed": "put back",
		"moved": "move", "deleted": "remove", "dropped": "remove",
	}
	items := undo.Summarize(changes, undo.RefChanges(changes, p.store.Blobs(), true))
	for i := range items {
		items[i].Verb = verbs[items[i].Verb]
	}
	return items
}

// Prepare works out how to undo steps, given what the disk holds now.
func Prepare(ctx context.Context, store *undo.Store, r Request) (*Plan, error) {
	p := &planner{
		Plan: &Plan{store: store, request: r}, blobs: store.Blobs(),
		buffer: make([]byte, blob.ChunkSize), histories: histories(r), real: make(map[string]bool),
	}
	for _, path := range slices.Sorted(maps.Keys(p.histories)) {
		if err := p.consider(ctx, path); err != nil {
			return nil, err
		}
	}
	p.checkRefs()
	p.holdTogether(ctx)
	p.spareObjects(ctx)
	p.spareFullFolders()
	if err := p.addPruned(ctx); err != nil {
		return nil, err
	}
	slices.SortFunc(p.Actions, func(a, b Action) int { return strings.Compare(a.Now.Path, b.Now.Path) })
	slices.SortStableFunc(p.Held, func(a, b Hold) int { return strings.Compare(a.Path, b.Path) })
	return p.Plan, nil
}

type planner struct {
	*Plan
	blobs     *blob.Store
	buffer    []byte
	histories map[string]history
	real      map[string]bool // whether each folder exists and is reached through no link
}

// covers reports whether a change is to be undone. The folders above a named path
// come along, since it cannot be put back without them, and so do a database's journals.
func (r Request) covers(c tree.Change) bool {
	return len(r.Paths) == 0 || slices.ContainsFunc(r.Paths, func(path string) bool {
		return undo.Within(c.Path, path) || unitOf(c.Path) == path ||
			undo.Within(path, c.Path) && c.Before.Kind == tree.Dir && c.After.Kind != tree.Dir
	})
}

// histories returns the changes to each path that the request covers.
func histories(r Request) map[string]history {
	found := make(map[string]history)
	for _, step := range r.Steps {
		for i := range step.Changes {
			if c := &step.Changes[i]; r.covers(*c) {
				found[c.Path] = append(found[c.Path], edit{c, step})
			}
		}
	}
	return found
}

func (p *planner) consider(ctx context.Context, path string) error {
	now, err := p.look(ctx, path)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		// Its folder's permissions may be among the things to put back.
		p.Held = append(p.Held, Hold{Path: path, Why: "it cannot be looked at: " + err.Error()})
		return nil
	}
	same := func(a, b tree.State) bool { return a == b }
	if gitdir.IsIndex(path) {
		same = p.sameIndex(now)
	}
	want, why := p.histories[path].rewind(now, same, p.request.Force)
	if why != "" {
		p.Held = append(p.Held, Hold{Path: path, Why: why, Conflict: true})
	}
	switch {
	case now.Is(want):
	case want.Unsaved == tree.Pending:
		why := "it was not saved, because " + want.Unsaved.String() + "; `git restore` has it if it was committed"
		p.Held = append(p.Held, Hold{Path: path, Why: why})
	case want.Unsaved != 0:
		p.Held = append(p.Held, Hold{Path: path, Why: "it was not saved, because " + want.Unsaved.String()})
	case now.Kind == tree.Ignored:
		p.Held = append(p.Held, Hold{Path: path, Why: "a socket, a pipe or a device is in its place"})
	default:
		p.Actions = append(p.Actions, Action{now, want})
	}
	return nil
}

// look takes a path below a symbolic link for absent: what the link leads to is something else.
func (p *planner) look(ctx context.Context, path string) (tree.Sighting, error) {
	dir := filepath.Dir(path)
	if _, known := p.real[dir]; !known {
		p.real[dir] = isReal(dir)
	}
	if !p.real[dir] {
		return tree.Sighting{Path: path}, nil
	}
	return tree.Look(ctx, path, p.buffer)
}

func isReal(dir string) bool { return undo.Physical(dir) == dir }

// unitOf returns the repository or the database that a file is part of, or else
// its own path. The parts of a unit make sense only together.
func unitOf(path string) string {
	if dir, _, ok := gitdir.Split(path); ok {
		return dir
	}
	for _, suffix := range undo.JournalSuffixes() {
		if database, ok := strings.CutSuffix(path, suffix); ok {
			return database
		}
	}
	return path
}

// holdTogether holds all of a unit if any part of it is held.
func (p *planner) holdTogether(ctx context.Context) {
	p.checkJournals(ctx)
	held := make(map[string]Hold)
	p.Held = slices.DeleteFunc(p.Held, func(h Hold) bool { return isScratch(h.Path) })
	for _, h := range p.Held {
		// A repository that lacks a file is still better than none.
		if h.Conflict || !gitdir.Holds(h.Path) && !p.request.Force {
			held[unitOf(h.Path)] = h
		}
	}
	p.Actions = slices.DeleteFunc(p.Actions, func(a Action) bool {
		path := a.Now.Path
		cause, ok := held[unitOf(path)]
		if !ok || cause.Path == path && !gitdir.Holds(path) {
			return false
		}
		if !gitdir.Holds(path) { // a repository's other files would only be noise
			why := "it belongs with " + filepath.Base(cause.Path)
			p.Held = append(p.Held, Hold{Path: path, Why: why, Conflict: true})
		}
		return true
	})
}

// checkJournals looks beside each file that is put back for a journal that has been
// written since. A database would take it for its own, and be corrupted.
func (p *planner) checkJournals(ctx context.Context) {
	for _, a := range slices.Clone(p.Actions) {
		if a.Want.Kind != tree.File || !isDatabase(a.Now.Path) {
			continue
		}
		history := p.histories[a.Now.Path]
		for _, suffix := range undo.JournalSuffixes() {
			journal, err := p.look(ctx, a.Now.Path+suffix)
			switch {
			case err != nil || journal.Content.Size == 0 || p.histories[journal.Path] != nil:
			case journal.Changed().Before(history[len(history)-1].step.Ended):
			case p.request.Force:
				p.Actions = append(p.Actions, Action{Now: journal})
			default:
				p.Held = append(p.Held, Hold{Path: journal.Path, Why: changedSince, Conflict: true})
			}
		}
	}
}
