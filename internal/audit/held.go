package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// burst is how long a busy log keeps its files open. Opening them costs more than
// writing to them, but a file that is replaced or removed must soon be let go.
const burst = 10 * time.Millisecond

// heldFiles are the files that a log writes to. Each is nil while it is closed.
type heldFiles struct {
	headFile    *os.File
	segmentFile *os.File
	segmentName int64
	closer      *time.Timer // runs at the end of a burst
}

// lockHead opens the head for writing, once no other process has it.
func (l *Log) lockHead() (err error) {
	if l.headFile == nil {
		path := filepath.Join(l.dir, headName)
		if l.headFile, err = openPrivate(path); errors.Is(err, fs.ErrNotExist) {
			if err = os.MkdirAll(l.dir, 0o700); err == nil {
				l.headFile, err = openPrivate(path)
			}
		}
		if err != nil {
			return err
		}
	}
	return lock(l.headFile)
}

// turnTo makes a segment the one that is open.
func (h *heldFiles) turnTo(s segment) (err error) {
	if h.segmentFile != nil && h.segmentName == s.first {
		return nil
	}
	if err := closeFile(&h.segmentFile); err != nil {
		return err
	}
	h.segmentName = s.first
	h.segmentFile, err = openPrivate(s.path())
	return err
}

// release gives up the lock. With keep, the files stay open for the rest of a burst.
func (l *Log) release(keep bool) error {
	if !keep || unlock(l.headFile) != nil {
		return errors.Join(closeFile(&l.segmentFile), closeFile(&l.headFile))
	}
	if l.closer == nil {
		l.closer = time.AfterFunc(burst, func() {
			l.writing.Lock()
			defer l.writing.Unlock()
			l.closer = nil
			_ = l.release(false) // every write has been answered
		})
	}
	return nil
}

func closeFile(f **os.File) (err error) {
	if *f != nil {
		err = (*f).Close()
	}
	*f = nil
	return err
}
