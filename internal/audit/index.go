package audit

import (
	"bytes"
	"hash/maphash"
	"os"
	"strconv"
	"time"
)

// hourLen is the length of the part of a time that names its hour.
const hourLen = len("2006-01-02T15")

// An index sums up a finished segment, so that totals need not read it and a
// search can pass it over. It is a cache, and no part of the chain.
//
// Its first line is the size of the segment that it describes. Most other lines
// are records that each stand for all those of one hour and session with the same
// kind, agent, project, person, machine, verdict, rules and remarks. Such a row has
// the time of the last of them, and their number in place of seq.
//
// A row with a call stands for one record, and keeps its seq. Those are the calls
// that were asked about, and the results that may belong to one: a call and its
// result can lie in different segments.

// damageRow stands for the lines of a segment that are no records.
const damageRow = "damaged\n"

// index returns the rows of a finished segment's index, which it makes if need be.
// They are in buf if they fit.
func (s segment) index(buf []byte) ([]byte, error) {
	info, err := os.Stat(s.path())
	if err != nil {
		return nil, ignoreMissing(err)
	}
	if rows, ok := s.storedIndex(info.Size(), buf); ok {
		return rows, nil
	}
	data, err := s.read(nil)
	if err != nil {
		return nil, err
	}
	rows := tally(data)
	_ = replaceFile(s.stem()+indexExt, append(indexTitle(info.Size()), rows...)) // a read-only trail is only slower
	return rows, nil
}

// storedIndex returns the rows on disk, if they are for a segment of this size.
func (s segment) storedIndex(size int64, buf []byte) (rows []byte, ok bool) {
	stored, _ := readFile(s.stem()+indexExt, buf)
	rows, ok = bytes.CutPrefix(stored, indexTitle(size))
	return rows, ok && bytes.HasSuffix(rows, []byte("\n"))
}

func indexTitle(size int64) []byte {
	return append(strconv.AppendInt([]byte(`{"v":2,"size":`), size, 10), "}\n"...)
}

func ignoreMissing(err error) error {
	if os.IsNotExist(err) {
		return nil
	}
	return err
}

func replaceFile(path string, data []byte) error {
	temporary := path + "." + newID(time.Now())
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// tally returns the index rows of a segment's content.
func tally(data []byte) []byte {
	x := indexer{places: make(map[string]int), asked: make(map[uint64]bool), seed: maphash.MakeSeed()}
	whole, _ := splitTorn(data)
	for line := range bytes.Lines(whole) {
		x.add(trimEOL(line))
	}
	var out []byte
	for _, r := range x.rows {
		out = append(append(appendStart(out, r.number), timeKey...), r.last...)
		out = append(append(out, r.group...), tookKey+"0"...)
		out = append(append(append(out, r.session...), r.call...), "}\n"...)
	}
	if x.damaged {
		out = append(out, damageRow...)
	}
	return out
}

type indexer struct {
	rows    []indexRow
	places  map[string]int  // in rows, by hour, group and session
	asked   map[uint64]bool // whether each call that the segment has judged was asked about, by its hash
	seed    maphash.Seed
	damaged bool
	key     []byte // scratch
}

type indexRow struct {
	number                     int64
	last, group, session, call []byte
}

func (x *indexer) add(line []byte) {
	if !looksWhole(line) {
		x.damaged = x.damaged || len(line) > 0
		return
	}
	stamp, group, _ := splitGroup(line)
	session, call := sessionAndCall(line)
	if call != nil && x.keepsApart(group, session, call) {
		x.rows = append(x.rows, indexRow{seqOf(line), stamp, group, session, call})
		return
	}

	x.key = append(append(append(x.key[:0], stamp[:hourLen]...), group...), session...)
	i, seen := x.places[string(x.key)]
	if !seen {
		i = len(x.rows)
		x.places[string(x.key)] = i
		x.rows = append(x.rows, indexRow{group: group, session: session})
	}
	row := &x.rows[i]
	row.number++
	if bytes.Compare(stamp, row.last) > 0 {
		row.last = stamp
	}
}

// keepsApart reports whether a record of a call needs a row of its own.
func (x *indexer) keepsApart(group, session, call []byte) bool {
	x.key = append(append(append(x.key[:0], personField(group)...), session...), call...)
	id := maphash.Bytes(x.seed, x.key)
	asked, judged := x.asked[id]
	if isDecision(group) {
		x.asked[id] = asked || isAsk(group)
		return isAsk(group)
	}
	return isResult(group) && (asked || !judged)
}
