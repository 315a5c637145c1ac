package tree

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// stale returns the directories with an entry that is not as the index has it.
// This is nearly all the work of a usual scan.
func (s *scan) stale(ctx context.Context) (stale []string) {
	const perWorker = 16 << 10 // bytes of listings that repay starting a thread
	const run = 32             // directories that a worker takes at once
	var mu sync.Mutex
	inParallel((len(s.order)+run-1)/run, len(s.stored)/perWorker, func(next func() (int, bool)) {
		c := checker{scan: s}
		defer c.base.close()
		for i, ok := next(); ok && ctx.Err() == nil; i, ok = next() {
			for _, dir := range s.order[i*run : min((i+1)*run, len(s.order))] {
				if entries, known := s.listings[dir]; known && !c.current(dir, entries) {
					mu.Lock()
					stale = append(stale, strings.Clone(dir))
					mu.Unlock()
				}
			}
		}
	})
	return stale
}

// inParallel shares the numbers below n among at most so many workers.
func inParallel(n, workers int, work func(next func() (int, bool))) {
	const most = 8
	var taken atomic.Int64
	next := func() (int, bool) {
		i := int(taken.Add(1)) - 1
		return i, i < n
	}
	var others sync.WaitGroup
	for range min(workers, runtime.GOMAXPROCS(0), most) - 1 {
		others.Go(func() { work(next) })
	}
	work(next)
	others.Wait()
}

// A checker is one worker that compares listings with the disk.
type checker struct {
	*scan
	base    folder // open on the directory of the index that is named by baseDir
	baseDir string
	name    []byte // scratch space
}

// enter opens a base from which a directory is at most one step away, and returns
// that step. Opening costs as much as many steps, so neighbours share their parent.
func (c *checker) enter(dir string, entries listing) (step string, ok bool) {
	const many = 20 * nameAt
	base := dir
	if len(entries) < many {
		cut := strings.LastIndexByte(dir, filepath.Separator)
		base, step = dir[:max(cut, 0)], dir[cut+1:]
	}
	if c.base.isOpen() && base == c.baseDir {
		return step, true
	}
	c.base.close()
	c.baseDir = base
	return step, c.base.open(c.path(base, "")) == nil
}

// current reports whether a directory's listing needs no refreshing.
func (c *checker) current(dir string, entries listing) bool {
	if dir == top && len(entries) == 0 {
		return false // the root may have appeared, and no stamp would show it
	}
	step, ok := c.enter(dir, entries)
	if !ok {
		return false
	}
	c.name = append(c.name[:0], step...)
	if step != "" {
		c.name = append(c.name, filepath.Separator)
	}
	prefix := len(c.name)
	for e := range entries.all() {
		if c.due(e) {
			return false
		}
		if e.kind() == Ignored || e.has(immutable) {
			continue
		}
		c.name = append(c.name[:prefix], e.name()...)
		if now, err := c.base.stat(view(c.name)); err != nil || now.stamp != e.stamp() {
			return false
		}
	}
	return true
}

// due reports whether an entry must be read even if its stamp is the same.
func (s *scan) due(e entry) bool {
	switch e.unsaved() {
	case Pending:
		return !s.SkipPending
	case NoRoom:
		return s.Blobs.Fits(e.size())
	case TooLarge:
		return e.size() <= s.MaxFile
	}
	return e.has(racy)
}
