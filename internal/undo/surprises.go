package undo

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// Surprises are changes that could not be told from a call beforehand.
type Surprises struct {
	Files []tree.Change // of a repository's own files, only its hooks and its settings
	Refs  []RefChange
	// Repositories are the git directories that were deleted.
	Repositories []string
}

func (c *openCall) surprises(step *Step, blobs *blob.Store) (s Surprises) {
	stashed := slices.ContainsFunc(step.Refs, func(r RefChange) bool { return r.Name == Stash })
	if step.Exact || c.expect.Checkout && (!c.expect.Unseen || stashed) {
		return s
	}
	var byGit map[string]bool
	if c.expect.Checkout {
		byGit = restaged(step.Changes, c.watches, blobs)
	}
	for _, change := range step.Changes {
		if c.names(change.Path) || step.Doubts(change.Path) || byGit[change.Path] {
			continue
		}
		dir, rest, inGit := gitdir.Split(change.Path)
		_, watched := c.watchOf(change.Path)
		switch {
		case !watched && !inGit && change.After.Kind == tree.File: // a tool's own file, from the bin and made anew
		case inGit && rest == "HEAD" && change.After.Kind == tree.Absent:
			s.Repositories = append(s.Repositories, dir)
		case change.Before.Kind == tree.Dir && change.After.Kind != tree.File:
		case change.After.Kind == tree.Dir && change.Before.Kind == tree.Absent:
		case inGit && (!gitdir.IsSetting(change.Path) || change.After.Kind == tree.Absent):
		case inGit && (rest == "config" && c.expect.Refs || strings.HasSuffix(rest, ".sample")):
		default:
			s.Files = append(s.Files, change)
		}
	}
	if !c.expect.Refs && len(step.Doubtful) == 0 {
		s.Refs = slices.DeleteFunc(slices.Clone(step.Refs), func(r RefChange) bool {
			holds := func(dir string) bool { return Within(r.GitDir, dir) }
			return c.names(r.GitDir) || slices.ContainsFunc(s.Repositories, holds)
		})
	}
	return s
}

// restaged returns the files in the watched folders whose entries in git's index have changed.
func restaged(changes []tree.Change, watches []watch, blobs *blob.Store) map[string]bool {
	balance := make(map[gitdir.Staged]int)
	for _, c := range changes {
		if !gitdir.IsIndex(c.Path) {
			continue
		}
		for sign, state := range map[int]tree.State{-1: c.Before, +1: c.After} {
			entries, _ := gitdir.ParseIndex(Content(state, blobs)) // if it cannot be read, all counts as changed
			for _, e := range entries {
				balance[e] += sign
			}
		}
	}
	paths := make(map[string]bool)
	for e, n := range balance {
		for _, w := range watches {
			if n != 0 {
				paths[filepath.Join(w.root, e.Path)] = true
			}
		}
	}
	return paths
}

// Losses returns the work that a step's surprises destroyed, other than the agent's
// own: files that were deleted or lost most of what they held, and branches, tags
// and stashes that are gone.
func (s *Store) Losses(step *Step) []Item {
	var losses []Item
	for _, dir := range step.Surprises.Repositories {
		losses = append(losses, Item{Verb: "deleted", Path: dir})
	}
	for _, ref := range step.Surprises.Refs {
		if ref.New == "" && !strings.HasPrefix(ref.Name, "refs/remotes/") && ref.Name != "HEAD" {
			verb, noun := ref.Words()
			losses = append(losses, Item{Verb: verb, Git: noun})
		}
	}
	destroyed := destroyedFiles(step, s.Blobs())
	if len(destroyed) == 0 {
		return losses
	}
	own := s.madeBy(step.Session)
	return append(losses, slices.DeleteFunc(destroyed, func(l Item) bool { return own[l.Path] })...)
}

func destroyedFiles(step *Step, blobs *blob.Store) (losses []Item) {
	const maxCompared = 200
	moved := make(map[blob.Ref]bool)
	for _, c := range step.Changes {
		moved[c.After.Content] = true
	}
	compared := 0
	for _, c := range step.Surprises.Files {
		before, after := c.Before.Content, c.After.Content
		switch {
		case c.Before.Kind != tree.File || moved[before] || gitdir.Holds(c.Path):
		case c.After.Kind != tree.File:
			if !isJournal(c.Path) {
				losses = append(losses, Item{Verb: "deleted", Path: c.Path})
			}
		case isJournal(c.Path):
		case after.Size == 0:
			losses = append(losses, Item{Verb: "emptied", Path: c.Path})
		case after.Size < before.Size/2:
			losses = append(losses, Item{Verb: "overwrote", Path: c.Path})
		case compared < maxCompared && after.Size <= blob.ChunkSize:
			compared++
			if mostlyReplaced(Content(c.Before, blobs), Content(c.After, blobs)) {
				losses = append(losses, Item{Verb: "overwrote", Path: c.Path})
			}
		}
	}
	return losses
}

func isJournal(path string) bool {
	return slices.ContainsFunc(JournalSuffixes(), func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}

// mostlyReplaced reports whether a text has lost more than half of its words. A
// formatter moves words about, and loses none.
func mostlyReplaced(before, after []byte) bool {
	if bytes.IndexByte(before, 0) >= 0 {
		return false // a database or an image changes in ways that cannot be read
	}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	kept := make(map[string]bool)
	for word := range bytes.FieldsFuncSeq(after, isSeparator) {
		kept[string(word)] = true
	}
	balance := 0
	for word := range bytes.FieldsFuncSeq(before, isSeparator) {
		if kept[string(word)] {
			balance++
		} else {
			balance--
		}
	}
	return balance < 0
}

// madeBy returns the files that a session has lately created, and that nobody else
// has changed between its calls.
func (s *Store) madeBy(session string) map[string]bool {
	const lately = 12 * time.Hour
	steps, _ := s.Steps(time.Now().Add(-lately)) // without them, nothing is known to be its own
	own, last := make(map[string]bool), make(map[string]tree.State)
	for _, step := range steps {
		if step.Session != session || !step.ByAgent() {
			continue
		}
		for _, c := range step.Changes {
			own[c.Path] = c.Before.Kind == tree.Absent || own[c.Path] && last[c.Path] == c.Before
			last[c.Path] = c.After
		}
	}
	return own
}
