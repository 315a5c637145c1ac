package session

import (
	"io"
	"os"
	"path/filepath"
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

// append adds lines, and returns the length of the journal up to their end, or
// zero if they could not be added.
func (j journal) append(lines string) (end int64) {
	if j == "" || lines == "" {
		return 0
	}
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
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

// read returns up to size bytes that come before the offset end.
func (j journal) read(end, size int64) string {
	if j == "" {
		return ""
	}
	f, err := os.Open(string(j))
	if err != nil {
		return ""
	}
	defer f.Close()
	length, _ := f.Seek(0, io.SeekEnd)
	end = min(end, length)
	text := make([]byte, min(end, size))
	if _, err := f.ReadAt(text, end-int64(len(text))); err != nil {
		return ""
	}
	return string(text)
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
