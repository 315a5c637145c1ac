package undo

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/tree"
)

// An openCall is a call that has begun and not ended. Its file starts with a frame
// that describes it. Whoever then scans a folder that it watches appends what they
// found, since the folder's index will not show those changes again.
type openCall struct {
	Call
	file    string
	began   time.Time
	lastPID int // the newest process when it began, where the system tells
	targets []snapshot
	watches []watch
	// Where it has watches, these say which changes there are to be expected.
	named  []Target
	expect Expectation
	bin    string // see [Scope.Bin]

	seen    []tree.Change // in the watched folders and the bin, the oldest first
	lingers bool          // it has ended, but a process that it started has not
}

// A snapshot is a target as it was when its call began.
type snapshot struct {
	Target
	index []byte
}

// The kinds of frame in the file of an open call.
const (
	beganFrame = iota
	seenFrame
	lingersFrame
)

// openFile returns the file of a call. Those of one session share a prefix.
func (s *Store) openFile(session, id string) string {
	return s.path("open", digest(session)+"-"+digest(id))
}

func (c *openCall) encode(w *codec.Writer) {
	w.Uint(beganFrame)
	c.Call.encode(w)
	w.Time(c.began)
	w.Int(c.lastPID)
	w.Int(len(c.targets))
	for _, target := range c.targets {
		w.Text(target.Path)
		w.Bool(target.Recursive)
		w.Bytes(target.index)
	}
	w.Int(len(c.watches))
	for _, watch := range c.watches {
		w.Text(watch.root)
		w.Bool(watch.worksIn)
	}
	w.Int(len(c.named))
	for _, target := range c.named {
		w.Text(target.Path)
		w.Bool(target.Recursive)
	}
	w.Bool(c.expect.Refs)
	w.Bool(c.expect.Checkout)
	w.Bool(c.expect.Unseen)
	if c.bin != "" {
		w.Text(c.bin)
	}
}

func (c *openCall) decodeBegan(r *codec.Reader) {
	c.decode(r)
	c.began, c.lastPID = r.Time(), int(r.Uint())
	for range r.Count() {
		c.targets = append(c.targets, snapshot{Target{Path: r.Text(), Recursive: r.Bool()}, r.Bytes()})
	}
	for range r.Count() {
		c.watches = append(c.watches, watch{r.Text(), r.Bool()})
	}
	for range r.Count() {
		c.named = append(c.named, Target{Path: r.Text(), Recursive: r.Bool()})
	}
	c.expect = Expectation{Refs: r.Bool(), Checkout: r.Bool(), Unseen: r.Bool()}
	if r.More() {
		c.bin = r.Text()
	}
}

// decodeOpen returns nil unless the data describes a call. A call that reaches Pawl
// through two hooks is described twice, and the first description counts.
func decodeOpen(data []byte) *openCall {
	var c *openCall
	for r := range codec.Frames(data) {
		switch kind := r.Uint(); {
		case kind == beganFrame && c == nil:
			c = new(openCall)
			c.decodeBegan(r)
		case kind == seenFrame && c != nil:
			c.seen = append(c.seen, tree.DecodeChanges(r)...)
		case kind == lingersFrame && c != nil:
			c.lingers = true
		}
		if r.Err() != nil {
			return nil
		}
	}
	return c
}

// readOpen returns nil if the call is not open.
func readOpen(file string) *openCall {
	data, _ := readFile(file) // a call whose file cannot be read is as good as closed
	c := decodeOpen(data)
	if c != nil {
		c.file = file
	}
	return c
}

// openCalls returns the open calls whose files' names have a prefix, the oldest first.
func (s *Store) openCalls(prefix string) ([]*openCall, error) {
	names, err := s.list("open")
	var calls []*openCall
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if c := readOpen(s.path("open", name)); c != nil {
			calls = append(calls, c)
		}
	}
	slices.SortFunc(calls, func(a, b *openCall) int { return a.began.Compare(b.began) })
	return calls, err
}

// frameOfSeen returns the frame that tells an open call of changes.
func frameOfSeen(changes []tree.Change) (frame codec.Writer) {
	frame.Frame(func(w *codec.Writer) {
		w.Uint(seenFrame)
		tree.EncodeChanges(w, changes)
	})
	return frame
}

// note appends a frame to the call's file, unless the call has been closed meanwhile.
func (c *openCall) note(frame []byte) error {
	file, err := os.OpenFile(c.file, os.O_WRONLY|os.O_APPEND|blob.NoWait, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(frame)
	return errors.Join(err, file.Close())
}

// watchOf returns the innermost of the call's watches that holds a path.
func (c *openCall) watchOf(path string) (watch, bool) {
	for _, w := range slices.Backward(c.watches) {
		if Within(path, w.root) {
			return w, true
		}
	}
	return watch{}, false
}

// names reports whether a path is among those that the call is known to change.
func (c *openCall) names(path string) bool {
	return slices.ContainsFunc(c.targets, func(t snapshot) bool { return t.covers(path) }) ||
		slices.ContainsFunc(c.named, func(t Target) bool { return t.covers(path) })
}
