package audit

import (
	"encoding/hex"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	headName = "head"
	headSize = 160 // fixed, so that one write replaces it whole
	lockWait = 3 * time.Second
)

// A head says where the chain ends. It spares a writer the reading of the last
// record, and it is the witness that shows when the last records are removed.
// Its file is also the trail's lock.
type head struct {
	last  Link
	first int64 // names the segment being written
	size  int64 // of that segment
	begun int64 // when that segment was, in Unix seconds
}

func (h head) encode() []byte {
	out := make([]byte, 0, headSize)
	for _, n := range [...]int64{version, h.first, h.size, h.begun} {
		out = append(strconv.AppendInt(out, n, 10), ' ')
	}
	out = append(out, h.last.String()...)
	for len(out) < headSize-1 {
		out = append(out, ' ')
	}
	return append(out, '\n')
}

// readHead returns the zero head if the file is empty or damaged.
func readHead(f *os.File) (head, error) {
	var buf [headSize]byte
	n, err := f.ReadAt(buf[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return head{}, err
	}
	var h head
	var format int64
	numbers := [...]*int64{&format, &h.first, &h.size, &h.begun}
	fields := strings.Fields(string(buf[:n]))
	if len(fields) != len(numbers)+1 {
		return head{}, nil
	}
	for i, number := range numbers {
		if *number, err = strconv.ParseInt(fields[i], 10, 64); err != nil || *number < 0 {
			return head{}, nil
		}
	}
	if format != version {
		return head{}, errors.New(f.Name() + " has format " + fields[0] + ", which this Pawl cannot read")
	}
	if h.last, err = ParseLink(fields[len(numbers)]); err != nil {
		return head{}, nil
	}
	return h, nil
}

// ParseLink reads what [Link.String] wrote.
func ParseLink(text string) (Link, error) {
	number, digits, _ := strings.Cut(text, ":")
	seq, err := strconv.ParseInt(number, 10, 64)
	hash, hexErr := hex.DecodeString(digits)
	if err != nil || hexErr != nil || seq < 0 || 2*len(hash) != hashLen {
		return Link{}, errors.New("want a record's number, a colon and its hash of 64 digits")
	}
	return Link{seq, [hashLen / 2]byte(hash)}, nil
}

// lock waits for the lock on a file, which closing it gives up.
func lock(f *os.File) error {
	const firstPause, longestPause = 50 * time.Microsecond, 5 * time.Millisecond
	start := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if locked, err := tryLock(f); locked || err != nil {
			return err
		}
		if time.Since(start) > lockWait {
			return errors.New("another process has held " + f.Name() + " for " + lockWait.String())
		}
		time.Sleep(pause)
	}
}
