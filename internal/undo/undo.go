// Package undo saves what a tool call can touch before it runs, and works out
// afterwards what it really changed. Package restore puts that back.
//
// It knows nothing of how a call is judged. [Store.Begin] is given a [Scope], and
// [Store.End] adds a [Step] to the journal. Between the two the call is open.
//
// The store is a private directory that any number of processes may use at once:
//
//	objects/   the contents of files, by hash (package blob)
//	folders/   an index of each folder that was checkpointed (package tree)
//	open/      a file for each call that is open
//	journal/   the steps, in a file for each hour
//	told/      what the person has been told already
//
// Whatever refers to a content is written after it, and every write is either
// atomic or shows when it was cut short. So a process may be killed at any point.
package undo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"example.com/pawl/internal/undo/blob"
)

// The limits of a store, unless they are set.
const (
	defaultSize = 2 << 30
	DefaultKeep = 14 * 24 * time.Hour
)

// fileShare is the part of the store that one file may take.
const fileShare = 4

// A Store holds the means to undo calls. Making one touches nothing. It is safe
// for concurrent use.
type Store struct {
	State string // Pawl's state directory, which holds the store and is never saved
	Home  string // too wide to be checkpointed, like any folder above it

	Size int64         // the most room it may take, in bytes
	Keep time.Duration // how long a step can be undone

	// Git returns the output of a git command that only reads. Without it, no
	// folder is known to be ignored by git.
	Git func(ctx context.Context, root string, args ...string) (string, error)

	// Defer arranges for [Store.Upkeep] to be called with the folders, without
	// waiting for it. If it is nil or fails, later calls go on with the saving,
	// and the store is tidied in the course of a call.
	Defer func(folders []string) error
}

// Dir returns the store's directory, whose name is the version of its format.
func (s *Store) Dir() string { return filepath.Join(s.State, "undo", "v1") }

func (s *Store) path(names ...string) string {
	return filepath.Join(append([]string{s.Dir()}, names...)...)
}

func (s *Store) size() int64         { return cmp.Or(s.Size, defaultSize) }
func (s *Store) keep() time.Duration { return cmp.Or(s.Keep, DefaultKeep) }

// Blobs returns the store's contents, for reading.
func (s *Store) Blobs() *blob.Store { return &blob.Store{Dir: s.path("objects")} }

// Hold keeps the store from being tidied until release is called, and returns its
// contents with no limit on their growth. It is for a restore, which must keep
// whatever it replaces.
func (s *Store) Hold(ctx context.Context) (blobs *blob.Store, release func(), err error) {
	t, err := s.begin(ctx)
	if err != nil {
		return nil, nil, err
	}
	const unlimited = 1 << 62
	t.blobs.Room = unlimited
	return t.blobs, t.close, nil
}

// Once reports whether this is the first time that a session has had a topic to tell of.
func (s *Store) Once(session, topic string) bool {
	file, err := blob.Create(s.path("told", digest(session+"\x00"+topic)), os.O_EXCL)
	file.Close() // even if it is nil
	return !errors.Is(err, fs.ErrExist)
}

// A transaction is one use of the store, during which it is not tidied.
type transaction struct {
	*Store
	lock    *flock.Flock
	blobs   *blob.Store
	used    usage
	pending []string // the folders that are left partly unsaved
	state   string   // State without symbolic links, once it has been needed
}

func (s *Store) begin(ctx context.Context) (*transaction, error) {
	lock, err := acquire(ctx, s.path("lock"), (*flock.Flock).TryRLock)
	if err != nil {
		return nil, err
	}
	return &transaction{Store: s, lock: lock, blobs: s.Blobs(), used: s.readUsage()}, nil
}

// close ends the transaction, and sees to whatever it has left to do.
func (t *transaction) close() {
	due := t.addUsage(t.used, t.blobs.Added())
	t.lock.Close()
	if !due && len(t.pending) == 0 || t.Defer != nil && t.Defer(t.pending) == nil {
		return
	}
	if due {
		ctx, cancel := context.WithTimeout(context.Background(), lockWait)
		defer cancel()
		_ = t.Tidy(ctx, time.Now()) // it comes due again
	}
}

// lockWait bounds the wait for a lock where the caller has no deadline to offer.
const lockWait = time.Second

// acquire takes a lock on a file, which it makes if need be.
func acquire(ctx context.Context, path string, try func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	const poll = 2 * time.Millisecond
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDONLY|blob.NoWait))
	for madeDir := false; ; {
		locked, err := try(lock)
		if errors.Is(err, fs.ErrNotExist) && !madeDir {
			madeDir, err = true, os.MkdirAll(filepath.Dir(path), 0o700)
		} else if !locked && err == nil {
			select {
			case <-time.After(poll):
			case <-ctx.Done():
				err = fmt.Errorf("another process is using the undo store: %w", context.Cause(ctx))
			}
		}
		if locked || err != nil {
			return lock, err
		}
	}
}

// readFile is [os.ReadFile] for a small file, with fewer system calls.
func readFile(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|blob.NoWait, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// appendTo adds data to a file in one write, so that writers do not interleave.
func appendTo(path string, data []byte) error {
	file, err := blob.Create(path, os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// digest returns a file name that stands for any text.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
