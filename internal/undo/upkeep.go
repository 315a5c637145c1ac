package undo

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"

	"example.com/pawl/internal/undo/tree"
)

// Warm starts the first checkpoint of a project, so that its first call need not
// wait for it. It returns quickly, and leaves a large project to [Store.Upkeep].
func (s *Store) Warm(ctx context.Context, project string) error {
	const brief = 150 * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, 2*brief, errUnfinished)
	defer cancel()
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.close()
	watches, _ := s.watches(Scope{Folders: []string{project}})
	enough := after(brief)
	for _, w := range watches {
		err := t.advance(ctx, w.root, enough)
		if errors.Is(err, errUnfinished) {
			t.pending = append(t.pending, w.root)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Refresh brings the checkpoint of a folder up to date, if there is one.
func (s *Store) Refresh(ctx context.Context, root string) error {
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.close()
	if _, err := os.Stat(t.indexFile(root)); err != nil {
		return nil //nolint:nilerr // there is none
	}
	return t.advance(ctx, root, after(0))
}

// advance saves as much of a folder as there is time for.
func (t *transaction) advance(ctx context.Context, root string, enough func() bool) error {
	lock, err := t.lockFolder(ctx, root)
	if err != nil {
		return err
	}
	defer lock.Close()
	return t.checkpoint(ctx, root, enough, func(*tree.Index) {})
}

// Upkeep does the work that is too slow for a call: it finishes saving the
// folders, or tidies the store if there are none. It gives way to calls as it goes,
// and leaves a folder alone that another process is seeing to.
func (s *Store) Upkeep(ctx context.Context, folders []string) error {
	worker := *s
	worker.Defer = func([]string) error { return nil } // this is where it would be deferred to
	var err error
	for _, root := range folders {
		err = errors.Join(err, worker.complete(ctx, root))
	}
	if len(folders) == 0 || s.Used() > s.size()/2 {
		err = errors.Join(err, s.Tidy(ctx, time.Now()))
	}
	return err
}

// upkeepLock is the file that exists, and is locked, while Upkeep is saving a folder.
func (s *Store) upkeepLock(root string) string { return s.indexFile(root) + ".upkeep" + lockSuffix }

func (s *Store) complete(ctx context.Context, root string) error {
	const (
		slice = 15 * time.Second       // the most work that is lost if the process is killed
		pause = 300 * time.Millisecond // for a call that is waiting, and for its end if it is a short one
	)
	once, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	only, err := acquire(once, s.upkeepLock(root), (*flock.Flock).TryLock)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err != nil {
		return err
	}
	defer os.Remove(only.Path())
	defer only.Close()
	for {
		t, err := s.begin(ctx)
		if err != nil {
			return err
		}
		over := after(slice)
		err = t.advance(ctx, root, func() bool { return over() || s.isWanted(root) })
		t.close()
		if err != nil || len(t.pending) == 0 || ctx.Err() != nil {
			return err
		}
		time.Sleep(pause)
	}
}
