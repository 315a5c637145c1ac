package undo

import (
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
)

// usage is the running estimate of the store's size. Processes that add to it at the
// same moment may lose one another's share, until tidying counts everything again.
type usage struct {
	bytes      int64
	whenTidied int64 // what bytes was after the last tidying
	tidied     time.Time
}

// readUsage returns the zero usage for a store that is new.
func (s *Store) readUsage() (u usage) {
	data, _ := readFile(s.path("usage"))
	for r := range codec.Frames(data) {
		return usage{bytes: int64(r.Uint()), whenTidied: int64(r.Uint()), tidied: r.Time()}
	}
	return u
}

func (s *Store) writeUsage(u usage) error {
	var w codec.Writer
	w.Frame(func(w *codec.Writer) {
		w.Uint(uint64(u.bytes))
		w.Uint(uint64(u.whenTidied))
		w.Time(u.tidied)
	})
	// Writing in place spares a flush, and what is left of a longer frame is passed over.
	file, err := blob.Create(s.path("usage"), 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(w)
	return err
}

// tidyEvery is how often a store is tidied even if it has room.
const tidyEvery = 24 * time.Hour

// addUsage counts bytes that were stored, and reports whether the caller should
// now have the store tidied. It tells only one caller so.
func (s *Store) addUsage(last usage, added int64) (tidy bool) {
	now := time.Now()
	if added == 0 && !s.isDue(last, now) {
		return false
	}
	u := s.readUsage()
	u.bytes += added
	tidy = s.isDue(u, now)
	if tidy || u.tidied.IsZero() {
		u.whenTidied, u.tidied = u.bytes, now
	}
	return s.writeUsage(u) == nil && tidy
}

// isDue reports whether the store is old or full enough to be tidied. One that is
// full is tidied again once it has grown, or its newest steps have aged.
func (s *Store) isDue(u usage, now time.Time) bool {
	since := now.Sub(u.tidied)
	crowded := u.bytes > s.size()/4*3
	return !u.tidied.IsZero() && since > min(tidyEvery, s.keep()) ||
		crowded && (u.bytes-u.whenTidied > s.size()/50 || since > alwaysKept)
}

// Used returns about how many bytes the store takes.
func (s *Store) Used() int64 { return s.readUsage().bytes }
