package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/tree"
)

// abandonedAfter is the age at which an open call is taken to be that of a client that has died.
const abandonedAfter = 15 * time.Minute

// endSlack allows for starting the hook that ends a call, and for clocks that differ.
const endSlack = 2 * time.Second

// An Ending is what is known of how a call ended.
type Ending struct {
	Session, ID string
	// Took is how long the call itself ran, without any wait at a prompt. Zero means unknown.
	Took time.Duration
	// Lingers says that the call has left a process running.
	Lingers bool
}

// A Recorder is shown each step before it enters the journal, and gives it its Record.
type Recorder func(*Step)

// End works out what an open call has changed, and closes it. A call that has left
// a process running stays open until [Store.EndTurn]. End does nothing for a call
// that is not open, and records nothing for one that changed nothing.
func (s *Store) End(ctx context.Context, e Ending, record Recorder) error {
	c := readOpen(s.openFile(e.Session, e.ID))
	if c == nil {
		return nil
	}
	how := closing{kind: Called}
	how.stayOpen = e.Lingers || c.lastPID > 0 && system.hasOrphans(c.lastPID, c.watches)
	if e.Took > 0 {
		how.ranFrom = time.Now().Add(-e.Took - endSlack)
	}
	if err := s.finish(ctx, c, how, record); err != nil || !how.stayOpen {
		return err
	}
	var frame codec.Writer
	frame.Frame(func(w *codec.Writer) { w.Uint(lingersFrame) })
	return c.note(frame)
}

// EndTurn closes the calls of a session that are still open. Unless the agent has
// been at work until now, the changes that it finds may be the person's.
func (s *Store) EndTurn(ctx context.Context, session string, atWork bool, record Recorder) error {
	calls, err := s.openCalls(digest(session))
	for _, c := range calls {
		err = errors.Join(err, s.finish(ctx, c, closing{kind: c.lateKind(), doubtAll: !atWork}, record))
	}
	return err
}

// Flush records what the open calls of a project have changed so far, so that it
// can be shown and undone, and closes those that were abandoned. A call may be
// waiting at a prompt, so these changes may be the person's.
func (s *Store) Flush(ctx context.Context, project string, onlyAbandoned bool, record Recorder) error {
	calls, err := s.openCalls("")
	for _, c := range calls {
		if Within(project, c.Project) && (c.abandoned() || !onlyAbandoned) {
			how := closing{kind: c.lateKind(), doubtAll: true, stayOpen: !onlyAbandoned}
			err = errors.Join(err, s.finish(ctx, c, how, record))
		}
	}
	return err
}

func (c *openCall) abandoned() bool { return time.Since(c.began) > abandonedAfter }

func (c *openCall) lateKind() StepKind {
	if c.lingers {
		return Lingered
	}
	return Unfinished
}

// A closing says how to finish a call.
type closing struct {
	kind     StepKind
	stayOpen bool
	doubtAll bool
	ranFrom  time.Time // what last changed before this was not changed by the call
	scanned  time.Time // when the search for changes began
}

// finish records what has changed since a call began, less what other steps account
// for. Those include its own earlier ones, so ending a call twice does no harm.
func (s *Store) finish(ctx context.Context, c *openCall, how closing, record Recorder) error {
	ctx, enough, cancel := limitTime(ctx)
	defer cancel()
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.close()

	how.scanned = time.Now()
	changes, err := t.changesOf(ctx, c, enough)
	if err != nil {
		return err // the call stays open, for the end of the turn to try again
	}
	step := &Step{Kind: how.kind, Call: c.Call, Began: c.began, Exact: len(c.watches) == 0, Changes: changes}
	if len(changes) > 0 {
		if err := t.attribute(step, c, how); err != nil {
			return err
		}
	}
	if onlyRefreshed(step.Changes, t.blobs) {
		step.Changes = nil
	}
	if len(step.Changes) > 0 {
		step.Refs = RefChanges(step.Changes, t.blobs, false)
		step.Surprises = c.surprises(step, t.blobs)
		record(step)
		if _, err := t.append(step); err != nil {
			return err
		}
	}
	if !how.stayOpen {
		s.Cancel(c.Session, c.ID)
	}
	return nil
}

// changesOf returns all that differs in a call's scope from when it began.
func (t *transaction) changesOf(ctx context.Context, c *openCall, enough func() bool) ([]tree.Change, error) {
	for _, w := range c.watches {
		lock, err := t.lockFolder(ctx, w.root)
		if err == nil {
			err = t.scanFolder(ctx, w.root, tree.Options{Enough: enough, SkipPending: true}, func(*tree.Index) {})
			lock.Close()
		}
		if errors.Is(err, errUnfinished) {
			t.pending = append(t.pending, w.root)
		}
		if err != nil {
			return nil, err
		}
	}
	var changes []tree.Change
	if len(c.watches) > 0 {
		if err := t.emptyBin(ctx, c, enough); err != nil {
			return nil, err
		}
		data, err := readFile(c.file)
		if now := decodeOpen(data); now != nil {
			changes = now.seen
		} else if !errors.Is(err, os.ErrNotExist) { // or else another hook has finished it
			return nil, errors.Join(err, codec.ErrDamaged)
		}
	}
	for _, target := range c.targets {
		found, err := tree.Decode(target.Path, target.index).Scan(ctx, t.targetOptions(ctx, target.Target, enough))
		if err != nil {
			return nil, fmt.Errorf("cannot look at %s: %w", target.Path, err)
		}
		changes = append(changes, found...)
	}
	return slices.Clip(tree.Net(changes)), nil
}
