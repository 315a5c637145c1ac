package restore

import (
	"slices"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/tree"
)

// Why a path is held for someone else's sake.
const (
	changedSince   = "it has changed since"
	changedBetween = "someone else changed it between two of the calls, so it goes back only to their version"
	changedDuring  = "someone else may have changed it while the call ran"
)

// An edit is one step's change to a path.
type edit struct {
	*tree.Change
	step *undo.Step
}

// A history is the edits to one path, the oldest first.
type history []edit

// rewind follows a history back from the present state, and returns the state to
// put back. If it stops short because someone else's work is in the way, it says why.
func (h history) rewind(now tree.Sighting, same func(a, b tree.State) bool, force bool) (want tree.State, why string) {
	r := rewinding{left: slices.Clone(h), same: same, visited: []tree.State{now.State}}
	for _, e := range h {
		if now.Is(e.After) {
			r.visited[0] = e.After // if it was never read, it is known by its stamp
		}
	}
	for {
		// Bringing back a file that is gone replaces nothing, whoever deleted it.
		for e, ok := r.next(); ok; e, ok = r.next() {
			if !force && e.step.Doubts(e.Path) && now.Kind != tree.Absent && !isEmptied(now) {
				return r.state(), changedDuring
			}
			r.undo(e)
		}
		r.dropExplained()
		switch {
		case len(r.left) == 0:
			return r.state(), ""
		case force:
			r.undo(r.left[len(r.left)-1])
		case len(r.undone) > 0:
			return r.state(), changedBetween
		default:
			return r.state(), changedSince
		}
	}
}

func isEmptied(now tree.Sighting) bool { return now.Kind == tree.File && now.Content.Size == 0 }

type rewinding struct {
	left, undone history
	visited      []tree.State // the present state, and each one before it so far
	same         func(a, b tree.State) bool
}

func (r *rewinding) state() tree.State { return r.visited[len(r.visited)-1] }

// next returns the newest edit that led to the state reached. It need not be the
// newest of all, since calls can overlap.
func (r *rewinding) next() (edit, bool) {
	for _, e := range slices.Backward(r.left) {
		if r.same(e.After, r.state()) {
			return e, true
		}
	}
	return edit{}, false
}

func (r *rewinding) undo(e edit) {
	r.left = slices.DeleteFunc(r.left, func(other edit) bool { return other == e })
	r.undone, r.visited = append(r.undone, e), append(r.visited, e.Before)
}

// dropExplained drops the edits that need no undoing: those that start from a state
// already passed, and so were undone before, and those made in the course of a longer call.
func (r *rewinding) dropExplained() {
	passed := slices.Clone(r.visited)
	r.left = slices.DeleteFunc(r.left, func(e edit) bool {
		explained := slices.ContainsFunc(passed, func(s tree.State) bool { return r.same(s, e.Before) }) ||
			slices.ContainsFunc(r.undone, func(outer edit) bool {
				return outer.step.Began.Before(e.step.Began) && outer.step.Ended.After(e.step.Ended)
			})
		if explained {
			passed = append(passed, e.After)
		}
		return explained
	})
}
