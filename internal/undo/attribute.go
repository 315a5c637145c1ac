package undo

import (
	"slices"
	"time"

	"example.com/pawl/internal/undo/tree"
)

// The system does not say who changed a file, only that it changed while a call was
// open. If other calls were open too, this file decides whose change it was.

// attribute takes out of a step what others are known to have changed, and marks
// as doubtful what they may have.
func (t *transaction) attribute(step *Step, c *openCall, how closing) error {
	// A call enters the journal before it closes, so in this order none is missed.
	open, err := t.openCalls("")
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(other *openCall) bool {
		return other.Session == c.Session || other.lingers || other.abandoned()
	})
	ended, err := t.Steps(c.began)
	if err != nil {
		return err
	}
	ended = slices.DeleteFunc(ended, func(other *Step) bool {
		return other.Kind == Pruned || step.Supersedes(other)
	})

	own := step.Changes[:0]
	for _, change := range step.Changes {
		change, doubtful := c.lessEnded(change, ended, how.scanned)
		claim := c.claimOfOpen(change.Path, open)
		if change.Before == change.After || claim == theirs {
			continue
		}
		own = append(own, change)
		if doubtful || claim == contested || how.doubtAll || predates(change, c.began, how.ranFrom) {
			step.Doubtful = append(step.Doubtful, change.Path)
		}
	}
	step.Changes = own
	return nil
}

// lessEnded returns what is left of a change without the parts that other steps
// account for, and whether another session may have had a hand in the rest.
func (c *openCall) lessEnded(change tree.Change, ended []*Step, scanned time.Time) (rest tree.Change, doubtful bool) {
	type part struct {
		tree.Change
		foreign bool
	}
	var parts []part
	for _, other := range ended {
		found, ok := tree.Find(other.Changes, change.Path)
		foreign := other.Session != c.Session
		switch {
		case !ok:
		case foreign && other.Doubts(change.Path) && !c.lingers:
			doubtful = doubtful || !c.names(change.Path) // its claim is no better than this call's
		default:
			parts = append(parts, part{found, foreign})
			// If it was still at work during the scan, that may have caught its write half done.
			doubtful = doubtful || foreign && other.Ended.After(scanned)
		}
	}
	for len(parts) > 0 && parts[0].Before == change.Before {
		change.Before, parts = parts[0].After, parts[1:]
	}
	// Unless it began from what this call saved, that copy may be of a write half done too.
	doubtful = doubtful || slices.ContainsFunc(parts, func(p part) bool { return p.foreign })
	for last := len(parts) - 1; last >= 0 && parts[last].After == change.After; last-- {
		change.After, parts = parts[last].Before, parts[:last]
	}
	return change, doubtful
}

// A claim is what the other open calls make of a change.
type claim uint8

const (
	unclaimed claim = iota
	contested
	theirs // they will record it
)

// claimOfOpen weighs the open calls of other sessions. A call that names a path has
// the best claim to it, then one that works in its folder, then one that can reach it.
func (c *openCall) claimOfOpen(path string, open []*openCall) claim {
	result := unclaimed
	for _, other := range open {
		switch mine, yours := c.stake(path), other.stake(path); {
		case yours == noStake || yours < mine:
		case yours == worksThere && mine == canReach:
			return theirs
		default:
			result = contested // even one that names the path may yet be declined
		}
	}
	return result
}

type stake uint8

const (
	noStake stake = iota
	canReach
	worksThere
	namesIt
)

func (c *openCall) stake(path string) stake {
	w, watched := c.watchOf(path)
	switch {
	case c.names(path):
		return namesIt
	case !watched:
		return noStake
	case w.worksIn:
		return worksThere
	}
	return canReach
}

// predates reports whether a file was last written while its call waited at a prompt.
func predates(change tree.Change, began, ranFrom time.Time) bool {
	if change.After.Kind != tree.File {
		return false
	}
	changed := tree.ChangeTime(change.Path)
	return changed.After(began) && changed.Before(ranFrom)
}
