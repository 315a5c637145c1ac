package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/tree"
)

func (s *Store) indexFile(root string) string { return s.path("folders", digest(root)) }

const lockSuffix = ".lock"

// lockFolder waits for a folder's index. If it must wait it says so, by the time
// of the lock's file, and [Store.Upkeep] gives way.
func (t *transaction) lockFolder(ctx context.Context, root string) (*flock.Flock, error) {
	return acquire(ctx, t.indexFile(root)+lockSuffix, func(lock *flock.Flock) (bool, error) {
		locked, err := lock.TryLock()
		if !locked {
			touch(lock.Path())
		}
		return locked, err
	})
}

// isWanted reports whether a process has been waiting for a folder within the last moment.
func (s *Store) isWanted(root string) bool {
	const moment = 100 * time.Millisecond
	info, err := os.Stat(s.indexFile(root) + lockSuffix)
	return err == nil && time.Since(info.ModTime()).Abs() < moment
}

func touch(path string) {
	now := time.Now()
	_ = os.Chtimes(path, now, now) // only speed rests on these times
}

// checkpoint saves a folder as it is now. The caller holds its lock.
func (t *transaction) checkpoint(
	ctx context.Context, root string, enough func() bool, inspect func(*tree.Index),
) error {
	return t.scanFolder(ctx, root, tree.Options{Enough: enough, Rules: ignoreRules(root)}, func(ix *tree.Index) {
		inspect(ix)
		for _, why := range ix.Unsaved() {
			if why == tree.Pending {
				t.pending = append(t.pending, root)
				break
			}
		}
		if time.Since(ix.Written()) > time.Minute {
			touch(t.indexFile(root)) // tidying drops the folders that were used least lately
		}
	})
}

// scanFolder brings a folder's index up to date, having told the open calls what
// it found. The caller holds the folder's lock.
func (t *transaction) scanFolder(ctx context.Context, root string, o tree.Options, inspect func(*tree.Index)) error {
	ix, err := tree.Load(root, t.indexFile(root))
	if err != nil {
		return err
	}
	defer ix.Close()

	// A tenth of the store is kept for targets, which matter more than a folder's last files.
	t.blobs.Room = t.size() - t.size()/10 - t.used.bytes
	ownGitDir := filepath.Join(root, ".git") // it has an index of its own
	o.Blobs, o.MaxFile = t.blobs, t.size()/fileShare
	o.Ignore = func(path string, kind tree.Kind) bool {
		return kind == tree.Dir && path == ownGitDir || t.ignores(ctx, path)
	}
	changes, err := ix.Scan(ctx, o)
	if err == nil {
		err = t.publish(root, changes)
	}
	if err == nil {
		err = ix.Store(t.indexFile(root))
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", root, err)
	}
	inspect(ix)
	return nil
}

// publish hands a folder's changes to the calls that watch it. Changes made while
// no call is open are the person's, and are not recorded.
func (t *transaction) publish(root string, changes []tree.Change) error {
	if len(changes) == 0 {
		return nil
	}
	calls, err := t.openCalls("")
	frame := frameOfSeen(changes)
	for _, c := range calls {
		if slices.ContainsFunc(c.watches, func(w watch) bool { return w.root == root }) {
			err = errors.Join(err, c.note(frame))
		}
	}
	pruned := slices.DeleteFunc(changes, func(c tree.Change) bool {
		return c.After.Kind != tree.Absent || !c.Before.Saved() || !gitdir.IsObject(c.Path)
	})
	if err == nil && len(pruned) > 0 {
		_, err = t.append(&Step{Kind: Pruned, Changes: pruned})
	}
	return err
}
