package history

import (
	"fmt"
	"hash/maphash"
	"iter"
	"os"
	"slices"
	"sync/atomic"

	"example.com/pawl/internal/client/transcript"
)

// Stats tells how a [Read] went. Only Progress may be used before it has ended.
type Stats struct {
	Unreadable      int    // lines
	FirstUnreadable string // its file and line

	read, size atomic.Int64
}

// Progress returns the bytes read so far, and the bytes in all.
func (s *Stats) Progress() (done, total int64) { return s.read.Load(), s.size.Load() }

func (s *Stats) skip(path string, line int) {
	if s.Unreadable++; s.Unreadable == 1 {
		s.FirstUnreadable = fmt.Sprintf("%s:%d", path, line)
	}
}

// Read yields the steps in the files in order of time, which budgets depend on.
// A call that several files hold comes once. An error ends it.
func Read(paths []string, stats *Stats) iter.Seq2[*transcript.Step, error] {
	return func(yield func(*transcript.Step, error) bool) {
		m := merger{stats: stats}
		defer m.close()
		if err := m.survey(paths); err != nil {
			yield(nil, err)
			return
		}
		copies := copies{seed: maphash.MakeSeed()}
		for {
			step, err := m.next()
			if err != nil {
				yield(nil, err)
			}
			if step == nil || (len(paths) == 1 || !copies.seen(step)) && !yield(step, nil) {
				return
			}
		}
	}
}

// A merger keeps a file open only from its first step to its last.
type merger struct {
	stats   *Stats
	waiting []*file // by the time of their first steps
	active  []*file // by the time of their next steps
}

func (m *merger) survey(paths []string) error {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file; save its content to one first", path)
		}
		m.stats.size.Add(info.Size())
		f := &file{path: path, start: info.ModTime()}
		if err := f.open(); err != nil {
			return err
		}
		if ok, _ := f.fill(new(Stats)); ok { // an error recurs when the file's turn comes
			f.start = f.steps[0].Time
		}
		f.close()
		m.waiting = append(m.waiting, f)
	}
	slices.SortStableFunc(m.waiting, func(a, b *file) int { return a.start.Compare(b.start) })
	return nil
}

// next returns the earliest step of any file, or nil at the end.
func (m *merger) next() (*transcript.Step, error) {
	for len(m.waiting) > 0 && (len(m.active) == 0 || m.waiting[0].start.Before(m.active[0].steps[0].Time)) {
		f := m.waiting[0]
		m.waiting = m.waiting[1:]
		if err := f.open(); err != nil {
			return nil, err
		}
		if err := m.queue(f); err != nil {
			return nil, err
		}
	}
	if len(m.active) == 0 {
		return nil, nil
	}
	f := m.active[0]
	step := f.steps[0]
	f.steps, m.active = f.steps[1:], slices.Delete(m.active, 0, 1)
	if err := m.queue(f); err != nil {
		return nil, err
	}
	return step, nil
}

// queue puts a file in its place among the active ones, or closes it at its end.
func (m *merger) queue(f *file) error {
	if ok, err := f.fill(m.stats); !ok {
		f.close()
		return err
	}
	i, _ := slices.BinarySearchFunc(m.active, f, func(a, b *file) int {
		return a.steps[0].Time.Compare(b.steps[0].Time)
	})
	m.active = slices.Insert(m.active, i, f)
	return nil
}

func (m *merger) close() {
	for _, f := range m.active {
		f.close()
	}
}

// copies recognises a call that another file has already given: the audit trail
// repeats the transcripts, and a forked session repeats its parent.
type copies struct {
	seed     maphash.Seed
	recorded transcript.Recent[uint64, bool]   // by session and call: the audit trail had it first
	file     transcript.Recent[uint64, string] // by call and time
}

func (c *copies) seen(step *transcript.Step) bool {
	const remembered = 20_000 // copies lie close together in time
	if step.ToolUseID == "" {
		return false
	}
	key := maphash.Comparable(c.seed, [2]string{step.SessionID, step.ToolUseID})
	if recorded, ok := c.recorded.Get(key); !ok {
		c.recorded.Put(key, step.Recorded, remembered)
	} else if recorded != step.Recorded {
		return true
	}
	call := maphash.Comparable(c.seed, [2]string{step.ToolUseID, string(step.Name)})
	key = maphash.Bytes(c.seed, step.ToolInput) ^ call + uint64(step.Time.UnixNano())
	path, ok := c.file.Get(key)
	if !ok {
		c.file.Put(key, step.Path, remembered)
	}
	return ok && path != step.Path
}
