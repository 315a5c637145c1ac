package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// lockWait bounds the wait for other processes, each of which needs the file
// for about a millisecond.
const lockWait = 10 * time.Second

type file struct {
	path   string
	system bootClock
	turn   chan struct{} // queues this process's goroutines, so that only one polls the lock

	// The file as it was when it made bbolt panic, and the error. Each panic can
	// leak a map, so the same file is not tried again.
	ruined os.FileInfo
	ruin   error
}

func newFile(path string) *file {
	return &file{path: path, system: systemClock{}, turn: make(chan struct{}, 1)}
}

// transact opens the file and runs body, which may commit. Reading a
// file that does not exist does not run body.
func (f *file) transact(ctx context.Context, writable bool, body func(*contents) error) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return f.explain(bolterrors.ErrTimeout)
	}
	// bbolt's own wait sleeps for 50 ms at a time, and cannot be cancelled.
	deadline := time.Now().Add(lockWait)
	for pause := time.Millisecond; ; pause = min(2*pause, 32*time.Millisecond) {
		err := f.try(writable, body)
		if errors.Is(err, fs.ErrNotExist) {
			if !writable {
				return nil
			}
			if err = f.create(); err == nil {
				err = f.try(writable, body)
			}
		}
		if !errors.Is(err, bolterrors.ErrTimeout) || ctx.Err() != nil || time.Now().After(deadline) {
			return f.explain(err)
		}
		time.Sleep(rand.N(pause))
	}
}

// try is transact without waiting or creating.
func (f *file) try(writable bool, body func(*contents) error) (err error) {
	// bbolt trusts its pages: damage makes it panic, or read outside its map.
	var handle *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged{fmt.Errorf("%v", cause)}
			f.ruined, _ = os.Stat(f.path) // nil never matches
			f.ruin = err
			abandon(handle)
		}
	}()
	db, err := bolt.Open(f.path, 0o600, &bolt.Options{
		ReadOnly: !writable, Timeout: time.Nanosecond, NoStatistics: true,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			handle, err = f.openExisting(name, flag, mode)
			return handle, err
		},
	})
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Begin(writable)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	c := &contents{tx: tx}
	defer c.close()
	if err := c.load(); err != nil {
		return err
	}
	return body(c)
}

// openExisting keeps bbolt from starting afresh on a file that was emptied.
func (f *file) openExisting(name string, flag int, mode os.FileMode) (*os.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, damaged{errors.New("it is empty or not a regular file")}
	}
	if os.SameFile(info, f.ruined) && info.ModTime().Equal(f.ruined.ModTime()) {
		return nil, f.ruin
	}
	return os.OpenFile(name, flag&^os.O_CREATE, mode)
}

// create makes an empty ledger under another name and moves it into place, so
// that a process that is killed meanwhile leaves no half of one.
func (f *file) create() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return bolterrors.ErrTimeout
	}
	defer lock.Close()
	if _, err := os.Lstat(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := f.path + ".new"
	os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket([]byte(treeName))
		return errors.Join(err, addJournal(tx, f.path))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, f.path); err != nil {
		return err
	}
	syncDir(filepath.Dir(f.path))
	return nil
}

// explain adds how to recover to an error.
func (f *file) explain(err error) error {
	_, newer := errors.AsType[newerFormat](err)
	_, system := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return nil
	case newer:
		return fmt.Errorf("the ledger %s is from a newer Pawl (%w); upgrade Pawl", f.path, err)
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("the ledger %s is locked by another process; "+
			"try again, or end the process that has it open", f.path)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("cannot use the ledger (%w); make %s and its directory writable by this user", err, f.path)
	case isDamage(err), !system && !isGrowthFailure(err):
		return fmt.Errorf("the ledger %s is damaged (%w); a person can restore it and its journal from a backup, "+
			"or move it aside to start every budget from zero", f.path, err)
	}
	return fmt.Errorf("cannot write the ledger (%w); check that %s is a directory on a disk with free space",
		err, filepath.Dir(f.path))
}

// isGrowthFailure recognises the errors from which bbolt drops the system's cause.
func isGrowthFailure(err error) bool {
	return strings.HasPrefix(err.Error(), "file resize error") || strings.HasPrefix(err.Error(), "file sync error")
}
