// Package history reads the undo journal for people: which calls changed what,
// which of them a command means, and the difference that they made.
package history

import (
	"slices"
	"time"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/tree"
)

// An Entry is a step that changed something: a call's, or a restore's.
type Entry struct {
	*undo.Step
	Turn   int  // counted in its session
	Undone bool // and not done again
}

// A History is entries, the oldest first.
type History []Entry

// Load returns the entries that have ended since a moment.
func Load(store *undo.Store, since time.Time) (History, error) {
	steps, err := store.Steps(since)
	// An undo counts unless it was undone in its turn, so the newest is looked at first.
	undone := make(map[int64]bool)
	for _, step := range slices.Backward(steps) {
		if !undone[step.Began.UnixNano()] {
			for _, ended := range step.Undid {
				undone[ended.UnixNano()] = true
			}
		}
	}
	var h History
	turns := make(map[string]int)
	for i, step := range steps {
		supersedes := func(later *undo.Step) bool { return later.Supersedes(step) }
		switch {
		case step.Kind == undo.Unfinished && slices.ContainsFunc(steps[i:], supersedes):
		case step.Kind == undo.Prompted:
			turns[step.Session]++
		case step.ByAgent() || step.Kind == undo.Restored:
			h = append(h, Entry{step, turns[step.Session], undone[step.Ended.UnixNano()]})
		}
	}
	return h, err
}

// Where returns the entries that pass a test.
func (h History) Where(test func(Entry) bool) History {
	return slices.DeleteFunc(slices.Clone(h), func(e Entry) bool { return !test(e) })
}

// In returns the entries that were made in a project, or changed something there.
// If there are none, it tries the projects above: a folder stops looking like
// part of one when the repository is deleted.
func (h History) In(project string) History {
	physical := undo.Physical(project)
	found := h.Where(func(e Entry) bool { return e.Project == project || e.Touches(physical) })
	if len(found) > 0 {
		return found
	}
	return h.Where(func(e Entry) bool { return undo.Within(project, e.Project) && e.Touches(undo.Physical(e.Project)) })
}

// Touches reports whether the entry changed anything at or below any of the paths.
func (e Entry) Touches(paths ...string) bool {
	return slices.ContainsFunc(e.Changes, func(c tree.Change) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return undo.Within(c.Path, path) })
	})
}

// Span is how much of a history belongs with one entry.
type Span uint8

// The spans.
const (
	Call Span = iota
	Turn
	Session
)

// Around returns the entries that share a call, a turn or a session with one.
func (h History) Around(anchor Entry, span Span) History {
	return h.Where(func(e Entry) bool {
		switch {
		case !anchor.ByAgent() || !e.ByAgent() || e.Session != anchor.Session:
			return e.Step == anchor.Step
		case span == Call:
			return e.Began.Equal(anchor.Began) && e.ID == anchor.ID
		}
		return span == Session || e.Turn == anchor.Turn
	})
}

// Steps returns the entries' steps.
func (h History) Steps() []*undo.Step {
	steps := make([]*undo.Step, len(h))
	for i, e := range h {
		steps[i] = e.Step
	}
	return steps
}

// Net returns what the entries changed between them, as if they were one step.
func (h History) Net() ([]tree.Change, []undo.RefChange) {
	var changes []tree.Change
	var refs []undo.RefChange
	for _, e := range h {
		changes = append(changes, e.Changes...)
		for _, ref := range e.Refs {
			// Stashes have no names, so one is followed by its id.
			i := slices.IndexFunc(refs, func(r undo.RefChange) bool {
				sameName := r.GitDir == ref.GitDir && r.Name == ref.Name
				return sameName && (r.Name != undo.Stash || r.Old+r.New == ref.Old+ref.New)
			})
			if i < 0 {
				refs = append(refs, ref)
			} else {
				refs[i].New = ref.New
			}
		}
	}
	return tree.Net(changes), slices.DeleteFunc(refs, func(r undo.RefChange) bool { return r.Old == r.New })
}
