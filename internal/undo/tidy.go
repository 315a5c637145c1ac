package undo

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/tree"
)

// alwaysKept is the age up to which nothing is dropped for lack of room. The store
// would rather refuse new contents than forget an accident that has just happened.
const alwaysKept = 15 * time.Minute

// Tidy drops the steps and checkpoints that are too old, and then the oldest of
// the others until the store is well within its size.
func (s *Store) Tidy(ctx context.Context, now time.Time) error {
	census, err := s.Blobs().Census()
	if err != nil {
		return err
	}
	lock, err := acquire(ctx, s.path("lock"), (*flock.Flock).TryLock)
	if err != nil {
		return err
	}
	defer lock.Close()

	t := &tidying{Store: s, census: census, now: now, watched: make(map[string]bool)}
	// Nothing is swept unless all that is in use has been marked.
	for _, stage := range []func() error{t.markOpen, t.markNewestFirst, t.forgetTold, census.Sweep} {
		if err := stage(); err != nil {
			return err
		}
	}
	return s.writeUsage(usage{bytes: t.kept(), whenTidied: t.kept(), tidied: now})
}

type tidying struct {
	*Store
	census  *blob.Census
	now     time.Time
	watched map[string]bool // the names of the indexes that open calls rest on

	records int64 // the size of the indexes and the journal that are kept
	recent  int64 // the size of all that is kept regardless
	spared  int64 // the size of the restores that are kept although the store is full
	full    bool
}

func (t *tidying) kept() int64 { return t.census.Marked() + t.records }

// keeps reports whether to keep something that was last used at a given time. It
// must be asked about the newest first.
func (t *tidying) keeps(used time.Time) bool {
	age := t.now.Sub(used)
	if age <= min(alwaysKept, t.keep()) {
		t.recent = t.kept()
		return true
	}
	// Even beside a project that fills the store, a twentieth goes to older steps.
	t.full = t.full || t.kept() > max(t.size()/2, t.recent+t.size()/20)
	return age <= t.keep() && !t.full
}

// spares reports whether to keep a restore for which there is no room. What it replaced
// may be a person's edit that exists nowhere else, so a tenth of the store is set aside.
func (t *tidying) spares(step *Step) bool {
	size := t.spared
	for _, c := range step.Changes {
		size += c.Before.Content.Size + c.After.Content.Size
	}
	if step.Kind != Restored || t.now.Sub(step.Ended) > t.keep() || size > t.size()/10 {
		return false
	}
	t.spared = size
	return true
}

func (t *tidying) markOpen() error {
	names, err := t.list("open")
	for _, name := range names {
		c := readOpen(t.path("open", name))
		if c == nil || t.now.Sub(c.began) > t.keep() {
			err = errors.Join(err, os.Remove(t.path("open", name)))
			continue
		}
		t.markChanges(c.seen)
		for _, target := range c.targets {
			t.markIndex(tree.Decode(target.Path, target.index))
		}
		for _, w := range c.watches {
			t.watched[digest(w.root)] = true
		}
	}
	return err
}

func (t *tidying) markChanges(changes []tree.Change) {
	for _, c := range changes {
		for _, state := range [...]tree.State{c.Before, c.After} {
			if state.Saved() {
				t.census.Mark(state.Content)
			}
		}
	}
}

func (t *tidying) markIndex(ix *tree.Index) (whole bool) {
	whole = true
	for content := range ix.Contents() {
		whole = t.census.Mark(content) && whole
	}
	return whole
}

// A holder is an index, or a file of the journal.
type holder struct {
	os.FileInfo
	path string
	tidy func(holder) error
}

func (t *tidying) markNewestFirst() error {
	var holders []holder
	for dir, tidy := range map[string]func(holder) error{"folders": t.tidyIndex, "journal": t.tidySegment} {
		names, err := t.list(dir)
		if err != nil {
			return err
		}
		for _, name := range names {
			if info, err := os.Stat(t.path(dir, name)); err == nil && !strings.HasSuffix(name, lockSuffix) {
				holders = append(holders, holder{info, t.path(dir, name), tidy})
			}
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return b.ModTime().Compare(a.ModTime()) })
	for _, h := range holders {
		if strings.HasPrefix(h.Name(), blob.TempPrefix) {
			h.tidy = func(h holder) error { return os.Remove(h.path) }
		}
		if err := h.tidy(h); err != nil {
			return err
		}
	}
	return nil
}

// tidyIndex also drops an index whose contents a power cut has taken, so that they are saved again.
func (t *tidying) tidyIndex(h holder) error {
	watched := t.watched[h.Name()]
	if t.keeps(h.ModTime()) || watched {
		ix, err := tree.Load("", h.path)
		if err != nil {
			return err
		}
		whole := t.markIndex(ix)
		ix.Close()
		if whole || watched {
			t.records += h.Size()
			t.keeps(h.ModTime()) // to count it among the recent, if it is
			return nil
		}
	}
	_ = os.Remove(h.path + lockSuffix) // nobody holds it while the store is being tidied
	return os.Remove(h.path)
}

func (t *tidying) tidySegment(h holder) error {
	steps, err := readSteps(h.path, time.Time{})
	if err != nil {
		return err
	}
	all := len(steps)
	for i, step := range slices.Backward(steps) {
		if t.keeps(step.Ended) || t.spares(step) {
			t.markChanges(step.Changes)
		} else {
			steps[i] = nil
		}
	}
	steps = slices.DeleteFunc(steps, func(step *Step) bool { return step == nil })
	if len(steps) == 0 {
		return os.Remove(h.path)
	}
	t.records += h.Size()
	if len(steps) == all {
		return nil
	}
	var kept codec.Writer
	for _, step := range steps {
		kept.Frame(step.encode)
	}
	err = blob.WriteFile(h.path, func(w io.Writer) error {
		_, err := w.Write(kept)
		return err
	})
	return errors.Join(err, os.Chtimes(h.path, h.ModTime(), h.ModTime()))
}

func (t *tidying) forgetTold() error {
	names, err := t.list("told")
	for _, name := range names {
		if info, statErr := os.Stat(t.path("told", name)); statErr == nil && t.now.Sub(info.ModTime()) > tidyEvery {
			err = errors.Join(err, os.Remove(t.path("told", name)))
		}
	}
	return err
}
