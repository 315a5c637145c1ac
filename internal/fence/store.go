package fence

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A Store holds the grants and reports of one session. It lies in Pawl's state,
// which no fenced command can read or change, so none can forge a grant.
//
// A client tells the launcher nothing of a call but its session and its command,
// so those name the files.
type Store struct{ dir string }

// The endings of a command's files. A grant that has been used is kept under another
// name, so that what it restricts still holds if the command starts a second time.
const (
	waiting  = ".grant"
	used     = ".used"
	reported = ".report"
	binned   = ".bin"
)

// keepSessions is how long the files of a session that never ended are kept.
const keepSessions = 7 * 24 * time.Hour

func sessionsDir(state string) string { return filepath.Join(state, "fence", "sessions") }

// OpenStore returns the store of a session. It touches nothing yet.
func OpenStore(state, session string) Store {
	return Store{filepath.Join(sessionsDir(state), digest(session))}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (s Store) file(command, ending string) string {
	return filepath.Join(s.dir, digest(strings.TrimSpace(command))+ending)
}

// Put leaves a grant for the next start of the command.
func (s Store) Put(command string, g *Grant) error {
	text := encode(g.write)
	if len(text) > maxText/2 {
		return fmt.Errorf("the fence's grant is over %d MB", maxText/2>>20)
	}
	return WriteFile(s.file(command, waiting), text)
}

// Revoke withdraws a command's grant, if it has one.
func (s Store) Revoke(command string) { _ = os.Remove(s.file(command, waiting)) }

// Take uses up a command's grant. It returns nil if there is none.
func (s Store) Take(command string) (*Grant, error) {
	path := s.file(command, waiting)
	g, err := readGrant(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// This fails inside the client's own sandbox, where the state is read-only. The
	// grant then lasts until the same command is judged again.
	_ = os.Rename(path, s.file(command, used))
	return g, err
}

// Tightened reports whether a command that has no grant may be one that was
// approved for the tight fence: the same one started twice, or one that another
// hook has rewritten.
func (s Store) Tightened(command string) bool {
	files := []string{s.file(command, used)}
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), waiting) {
			files = append(files, filepath.Join(s.dir, entry.Name()))
		}
	}
	for _, file := range files {
		if g, err := readGrant(file); err == nil && g.Mode == Tight {
			return true
		}
	}
	return false
}

// Used returns the grant with which the command last started, or nil.
func (s Store) Used(command string) *Grant {
	g, _ := readGrant(s.file(command, used))
	return g
}

func readGrant(path string) (*Grant, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	g := new(Grant)
	if err := decode(data, g.take); err != nil {
		return nil, fmt.Errorf("cannot read the grant %s: %w", path, err)
	}
	return g, nil
}

// ReportFile returns the path for a command's report.
func (s Store) ReportFile(command string) string { return s.file(command, reported) }

// BinBeside returns the folder in which a command leaves, for undo, the state of tools that it has wiped.
func BinBeside(reportFile string) string { return strings.TrimSuffix(reportFile, reported) + binned }

// Store writes a job's report. That fails inside a client's own sandbox, and the command runs all the same.
func (j *Job) Store(r Report) { _ = WriteFile(j.ReportFile, r.Encode()) }

// Report returns the report of the command's last run, which is empty if there is none.
func (s Store) Report(command string) Report {
	data, err := os.ReadFile(s.ReportFile(command))
	if err != nil {
		return Report{}
	}
	r, err := DecodeReport(data)
	if err != nil {
		return Report{}
	}
	return r
}

// Forget removes a command's report.
func (s Store) Forget(command string) { _ = os.Remove(s.ReportFile(command)) }

// Close removes the session's files, and those of any session that was abandoned long ago.
func (s Store) Close(now time.Time) {
	_ = os.RemoveAll(s.dir) // what is left goes with the abandoned ones
	sessions, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, session := range sessions {
		if info, err := session.Info(); err == nil && now.Sub(info.ModTime()) > keepSessions {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(s.dir), session.Name()))
		}
	}
}

// WriteFile writes one of the fence's files, and makes its folder if need be. A
// reader that comes too early finds the last line missing.
func WriteFile(path string, text []byte) error {
	const flags = syscall.O_WRONLY | syscall.O_CREAT | syscall.O_EXCL | syscall.O_CLOEXEC
	fd, err := syscall.Open(path, flags, 0o600) // an os.File would start the poller
	if err != nil {
		// A new file is far cheaper than a truncated one, which ext4 flushes when it is closed.
		if os.Remove(path) != nil {
			_ = os.MkdirAll(filepath.Dir(path), 0o700) // the second try tells
		}
		if fd, err = syscall.Open(path, flags, 0o600); err != nil {
			return &fs.PathError{Op: "create", Path: path, Err: err}
		}
	}
	n, err := syscall.Write(fd, text)
	if err = cmp.Or(err, syscall.Close(fd)); err == nil && n == len(text) {
		return nil
	}
	_ = os.Remove(path) // on a full disk, half a grant would refuse the command that frees space
	return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(err, io.ErrShortWrite)}
}
