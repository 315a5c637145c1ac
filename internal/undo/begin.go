package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

// A call never waits long for undo. After saveTime, a worktree's contents are left for
// [Store.Upkeep] to save. After scanTime, so is a repository, and finding them is given up.
const (
	saveTime = 1500 * time.Millisecond
	scanTime = 3 * time.Second
)

// errUnfinished is the error of a folder that could not be looked through in time.
var errUnfinished = errors.New("there was no time to look through all of it")

// Coverage says what was left unsaved of a scope. Build output does not count.
type Coverage struct {
	Missed []Miss // the first of them
	Count  int    // how many there are
	// AtRisk is a file or a folder, where the call works, that there was no time to
	// save and that git could not bring back either. It is "" if there is none.
	AtRisk string
}

// maxMissed is how many misses a [Coverage] lists.
const maxMissed = 1000

// A Miss is a file or a folder that is not saved.
type Miss struct {
	Path string
	Why  string // completes "It was not saved, because ..."
}

// Whole reports whether everything was saved.
func (c *Coverage) Whole() bool { return c.Count == 0 }

// Saved reports whether a path of the scope was saved, with all that is below it.
func (c *Coverage) Saved(path string) bool {
	link, target := Unfollowed(path), Physical(path)
	return c.Count == len(c.Missed) && !slices.ContainsFunc(c.Missed, func(m Miss) bool {
		return Within(m.Path, link) || Within(m.Path, target) || Within(target, m.Path)
	})
}

func (c *Coverage) miss(path, why string) {
	c.Count++
	if len(c.Missed) < maxMissed {
		c.Missed = append(c.Missed, Miss{path, why})
	}
}

func (c *Coverage) risk(w watch, path string) {
	if w.worksIn {
		c.AtRisk = cmp.Or(c.AtRisk, path)
	}
}

func (c *Coverage) add(ix *tree.Index) {
	for path, why := range ix.Unsaved() {
		c.miss(path, why.String())
	}
}

// Begin saves what is in the scope, and opens the call. After an error nothing
// of the call can be undone.
func (s *Store) Begin(ctx context.Context, call Call, scope Scope) (Coverage, error) {
	ctx, enough, cancel := limitTime(ctx)
	defer cancel()
	t, err := s.begin(ctx)
	if err != nil {
		return Coverage{}, err
	}
	defer t.close()

	var coverage Coverage
	c := &openCall{Call: call, file: s.openFile(call.Session, call.ID)}
	watches, tooWide := s.watches(scope)
	for _, dir := range tooWide {
		coverage.miss(dir, errTooWide.Error())
	}
	// The targets go first, since they are what the call is known to change.
	for _, target := range t.expand(ctx, scope.Targets, call.Project, watches) {
		if err := t.saveTarget(ctx, c, target, enough, &coverage); err != nil {
			return coverage, err
		}
	}
	// The folders stay locked until the call is open, or a change could fall between the two.
	var locked []watch
	for _, w := range watches {
		lock, err := t.lockFolder(ctx, w.root)
		if err == nil {
			defer lock.Close()
			locked = append(locked, w)
		} else if err := t.giveUp(w, err, &coverage); err != nil {
			return coverage, err
		}
	}
	// Other worktrees get what time is left.
	for _, worksIn := range [...]bool{true, false} {
		for _, w := range locked {
			if w.worksIn != worksIn {
				continue
			}
			if err := t.saveWatch(ctx, c, w, enough, &coverage); err != nil {
				return coverage, err
			}
		}
	}
	if len(c.targets)+len(c.watches) == 0 {
		return coverage, nil
	}
	c.began = time.Now()
	if len(c.watches) > 0 {
		slices.SortFunc(c.watches, compareWatches)
		c.lastPID, c.expect, c.bin = system.lastPID(), scope.Expect, scope.Bin
		for _, target := range scope.Targets {
			c.named = append(c.named, Target{Path: Unfollowed(target.Path), Recursive: target.Recursive})
		}
	}
	var w codec.Writer
	w.Frame(c.encode)
	return coverage, appendTo(c.file, w)
}

// limitTime bounds the work of one call, and leaves a third of the caller's time for its own.
// The function enough says when to stop saving contents.
func limitTime(ctx context.Context) (_ context.Context, enough func() bool, _ context.CancelFunc) {
	allowed := scanTime
	if deadline, ok := ctx.Deadline(); ok {
		allowed = min(allowed, time.Until(deadline)*2/3)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, allowed, errUnfinished)
	return ctx, after(min(saveTime, allowed/2)), cancel
}

// after returns a function that reports whether so much time has passed.
func after(d time.Duration) func() bool {
	start := time.Now()
	return func() bool { return time.Since(start) >= d }
}

// Cancel closes a call that did not run.
func (s *Store) Cancel(session, id string) {
	_ = os.Remove(s.openFile(session, id)) // most calls were never opened
}

// saveWatch checkpoints a folder for a call. Even while Upkeep works through a first
// checkpoint, the call saves all that it has time for.
func (t *transaction) saveWatch(
	ctx context.Context, c *openCall, w watch, enough func() bool, coverage *Coverage,
) error {
	if gitdir.Holds(w.root) {
		enough = nil // it stands in for the committed files that there was no time for
	}
	err := t.checkpoint(ctx, w.root, enough, func(ix *tree.Index) {
		coverage.add(ix)
		coverage.risk(w, ix.AtRisk())
	})
	if err != nil {
		return t.giveUp(w, err, coverage)
	}
	c.watches = append(c.watches, w)
	return nil
}

// giveUp notes a folder that is not saved because of a limit. It returns any other error.
func (t *transaction) giveUp(w watch, err error, coverage *Coverage) error {
	limit := limitOf(err)
	if limit == nil {
		return err
	}
	if errors.Is(limit, errUnfinished) {
		t.pending = append(t.pending, w.root)
	}
	coverage.miss(w.root, limit.Error())
	coverage.risk(w, w.root)
	return nil
}

// limitOf returns the limit that a scan ran into, or nil if its error is of another kind.
func limitOf(err error) error {
	for _, limit := range [...]error{errUnfinished, tree.ErrTooMany} {
		if errors.Is(err, limit) {
			return limit
		}
	}
	return nil
}

func (t *transaction) saveTarget(
	ctx context.Context, c *openCall, target Target, enough func() bool, coverage *Coverage,
) error {
	if target.Recursive && t.isTooWide(target.Path) {
		coverage.miss(target.Path, errTooWide.Error())
		return nil
	}
	ix := tree.New(target.Path)
	_, err := ix.Scan(ctx, t.targetOptions(ctx, target, enough))
	if limit := limitOf(err); limit != nil {
		coverage.miss(target.Path, limit.Error())
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", target.Path, err)
	}
	coverage.add(ix)
	c.targets = append(c.targets, snapshot{target, ix.Encode()})
	return nil
}

func (t *transaction) targetOptions(ctx context.Context, target Target, enough func() bool) tree.Options {
	t.blobs.Room = t.size() - t.used.bytes
	return tree.Options{
		Blobs: t.blobs, MaxFile: t.size() / fileShare, Enough: enough, Shallow: !target.Recursive,
		Ignore: func(path string, _ tree.Kind) bool { return t.ignores(ctx, path) },
	}
}
