package audit

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"example.com/pawl/internal/jsonvalue"
)

// segmentSpan is how long one file is written to, so that retention can be kept to the day.
const segmentSpan = 24 * time.Hour

// The keys of the input of the trail's own records.
const (
	throughKey  = "through"   // Retention: the last record removed
	tornKey     = "torn"      // Repair: the unfinished line
	headLostKey = "head_lost" // Repair
)

// A writer appends to a trail whose lock it holds.
type writer struct {
	*Log
	head
	now   time.Time
	notes []Body // the trail's own records, which go first
}

// write appends records, and returns the name of the segment that it finished, if any.
func (l *Log) write(bodies []Body, now time.Time) (finished int64, err error) {
	w := writer{Log: l, now: now}
	defer func() { err = errors.Join(err, l.release(err == nil && (l.crowded || l.closer != nil))) }()
	if err := l.lockHead(); err != nil {
		return 0, err
	}
	if w.head, err = readHead(w.headFile); err != nil {
		return 0, err
	}
	if w.first == 0 {
		if err := w.findHead(); err != nil {
			return 0, err
		}
	}
	if err := w.openSegment(); err != nil {
		return 0, err
	}
	var expired []segment
	if w.last.Seq >= w.first && (w.size >= l.opts.FileSize || now.Sub(time.Unix(w.begun, 0)) >= segmentSpan) {
		finished, expired = w.first, w.expire()
		if err := w.begin(); err != nil {
			return 0, err
		}
		if err := w.openSegment(); err != nil {
			return 0, err
		}
	}
	if err := w.append(bodies); err != nil {
		return 0, err
	}
	l.newest = w.last.Seq
	for _, s := range expired { // what cannot be removed now is tried again with the next file
		_ = os.Remove(s.stem() + indexExt)
		_ = os.Remove(s.path())
	}
	return finished, nil
}

func (w *writer) segment() segment { return segment{w.dir, w.first} }

func (w *writer) saveHead() error {
	_, err := w.headFile.WriteAt(w.encode(), 0)
	return err
}

// begin names a new segment. The head is saved first, so that no segment is ever without one.
func (w *writer) begin() error {
	w.first, w.size, w.begun = w.last.Seq+1, 0, w.now.Unix()
	return w.saveHead()
}

func (w *writer) append(bodies []Body) error {
	bodies = append(w.notes, bodies...)
	size := 0
	for _, body := range bodies {
		size += body.SealedLen()
	}
	lines := make([]byte, 0, size)
	for _, body := range bodies {
		lines = append(w.last.Seal(lines, body), '\n')
	}
	if _, err := w.segmentFile.WriteAt(lines, w.size); err != nil {
		return errors.Join(err, w.segmentFile.Truncate(w.size))
	}
	w.size += int64(len(lines))
	return w.saveHead()
}

func (w *writer) note(r *Record) {
	r.Time = w.now
	w.notes = append(w.notes, Encode(Scrub(r, w.opts.Redactor)))
}

func ownRecord(kind Kind, reason, key string, value jsonvalue.Value) *Record {
	return &Record{Kind: kind, Reason: reason, Input: jsonvalue.NewObject(jsonvalue.Member{Key: key, Value: value})}
}

// Expired returns the record by which a [Checker] tells retention from
// tampering. It must be stored before those up to through are removed.
func Expired(through int64) *Record {
	last := strconv.FormatInt(through, 10)
	return ownRecord(Retention, "Records up to "+last+" were removed, being past the trail's age or size.", throughKey,
		jsonvalue.NewNumber(last))
}

// findHead starts a new trail, or carries on with one whose head is gone.
func (w *writer) findHead() error {
	list, err := segments(w.dir)
	if err != nil {
		return err
	}
	if len(list) == 0 {
		return w.begin()
	}
	newest := list[len(list)-1]
	data, err := newest.read(nil)
	if err != nil {
		return err
	}
	whole, _ := splitTorn(data)
	w.head = head{last: Link{Seq: newest.first - 1}, first: newest.first, size: int64(len(whole)), begun: w.now.Unix()}
	if last, ok := lastLink(whole); ok {
		w.last = last
	}
	w.note(ownRecord(Repair, "The head file was missing or damaged, so records may have been removed before this one.",
		headLostKey, jsonvalue.NewBool(true)))
	return nil
}

// openSegment opens the current segment, and reconciles it with the head.
func (w *writer) openSegment() error {
	if err := w.turnTo(w.segment()); err != nil {
		return err
	}
	size, err := w.segmentFile.Seek(0, io.SeekEnd)
	if err == nil && size != w.size {
		err = w.recover(w.segmentFile)
	}
	return err
}

// recover deals with a segment that is not as the head remembers it. Records
// that a dying writer added are adopted, and its unfinished line is moved into
// a record. The head never goes back, so whatever was removed stays a gap.
func (w *writer) recover(f *os.File) error {
	data, err := w.segment().read(nil)
	if err != nil {
		return err
	}
	whole, torn := splitTorn(data)
	if isSealed(torn) { // only the line break is missing
		if _, err := f.WriteAt([]byte("\n"), int64(len(data))); err != nil {
			return err
		}
		whole, torn = splitTorn(append(data, '\n'))
	}
	for line := range bytes.Lines(whole) {
		if prev, own, ok := unseal(trimEOL(line)); ok && prev == w.last && intact(trimEOL(line), own) {
			w.last = own
		}
	}
	w.size = int64(len(whole))
	if len(torn) == 0 {
		return nil
	}
	w.note(ownRecord(Repair, "A write was cut short. Its unfinished line is kept here.", tornKey,
		jsonvalue.NewString(string(torn))))
	return f.Truncate(w.size)
}

// expire returns the segments that retention removes, and puts that on record.
// A trail that cannot be listed is not pruned, and is still written to.
func (w *writer) expire() []segment {
	// Age is counted to when the finished segment began, so that one jump of the
	// clock removes nothing.
	now := time.Unix(min(w.begun, w.now.Unix()), 0)
	list, _ := segments(w.dir)
	total := w.opts.FileSize
	for i, s := range slices.Backward(list) {
		info, err := os.Stat(s.path())
		if err != nil {
			return nil
		}
		total += info.Size()
		if total <= w.opts.MaxSize && now.Sub(info.ModTime()) <= w.opts.Keep {
			continue
		}
		data, _ := s.read(nil)
		if last, ok := lastLink(data); ok {
			w.note(Expired(last.Seq))
			return list[:i+1]
		}
	}
	return nil
}
