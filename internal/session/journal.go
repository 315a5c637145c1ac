package session

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// The folders of the journals, under the state directory.
const (
	createdFolder  = "created"
	deniedFolder   = "denied"
	callsFolder    = "calls"
	policiesFolder = "policies"
)

// journalLife is how long a journal outlives its last line.
const journalLife = 30 * 24 * time.Hour

// A journal is the path of a file of lines that is only ever appended to, which
// orders the processes that share it without a lock. The empty journal keeps
// nothing.
//
// Losing a journal only makes Pawl more careful, so its methods report no errors.
type journal string

// journal returns the session's journal in one of the folders.
func (s Session) journal(folder string) journal {
	if s.State == "" {
		return ""
	}
	return journal(filepath.Join(s.State, folder, digest(s.ID)+".v1"))
}

// append adds lines, and returns the length of the journal up to their end, or
// zero if they could not be added.
func (j journal) append(lines string) (end int64) {
	if j == "" || lines == "" {
		return 0
	}
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE | syscall.O_NONBLOCK
	f, err := os.OpenFile(string(j), flags, 0o600)
	if err != nil && os.MkdirAll(filepath.Dir(string(j)), 0o700) == nil {
		f, err = os.OpenFile(string(j), flags, 0o600)
	}
	if err != nil {
		return 0
	}
	defer f.Close()
	if _, err := f.WriteString(lines); err != nil {
		return 0
	}
	end, _ = f.Seek(0, io.SeekCurrent)
	return end
}

// wholeJournal is an offset past the end of every journal.
const wholeJournal = 1 << 62

// view shows a function up to size bytes that come before the offset end.
func (j journal) view(end, size int64, look func(*io.SectionReader)) {
	if j == "" {
		return
	}
	f, err := os.OpenFile(string(j), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer f.Close()
	length, _ := f.Seek(0, io.SeekEnd)
	end = min(end, length)
	size = min(end, size)
	look(io.NewSectionReader(f, end-size, size))
}

// read returns up to size bytes that come before the offset end.
func (j journal) read(end, size int64) (text string) {
	j.view(end, size, func(r *io.SectionReader) {
		data := make([]byte, r.Size())
		if _, err := io.ReadFull(r, data); err == nil {
			text = string(data)
		}
	})
	return text
}

// find returns what follows a prefix in each line of the last size bytes that
// starts with it. Every result looks through a journal, so this holds little of it.
func (j journal) find(prefix string, size int64) (found []string) {
	j.view(wholeJournal, size, func(r *io.SectionReader) {
		const buffer = 16 << 10
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, min(r.Size(), buffer)), math.MaxInt)
		for lines.Scan() {
			if rest, ok := bytes.CutPrefix(lines.Bytes(), []byte(prefix)); ok {
				found = append(found, string(rest))
			}
		}
	})
	return found
}

// Sweep removes the journals of all sessions that have long been idle.
func (s Session) Sweep() {
	if s.State == "" {
		return
	}
	for _, folder := range []string{createdFolder, callsFolder, deniedFolder, policiesFolder} {
		dir := filepath.Join(s.State, folder)
		entries, _ := os.ReadDir(dir) // there may be none yet
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && s.Now.Sub(info.ModTime()) > journalLife {
				os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
