package ledger

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// journalPath returns where a ledger's journal is. It lies beside the file itself,
// and not beside a symbolic link to it.
func journalPath(ledger string, id uint64) string {
	if _, err := os.Readlink(ledger); err == nil {
		ledger, _ = filepath.EvalSymlinks(ledger) // the ledger has just been opened through it
	}
	return fmt.Sprintf("%s-%08x.journal", ledger, id)
}

// createJournal durably makes an empty journal. It has its full size from the start,
// so that adding an entry needs no room, and changes nothing but the entry's sectors.
func createJournal(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(emptyJournal())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		os.Remove(path)
		return err
	}
	syncDir(filepath.Dir(path))
	return nil
}

// openJournal returns a journal's file, which the caller must close, and its sectors.
func openJournal(path string, writable bool) (*os.File, []byte, error) {
	flag := os.O_RDONLY
	if writable {
		flag = os.O_RDWR
	}
	f, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, damaged{fmt.Errorf("its journal %s is missing", filepath.Base(path))}
	} else if err != nil {
		return nil, nil, err
	}
	sectors := make([]byte, journalSize)
	if _, err = f.ReadAt(sectors, 0); errors.Is(err, io.EOF) {
		err = damaged{fmt.Errorf("its journal %s is cut short", filepath.Base(path))}
	}
	return f, sectors, err
}

// syncDir has the names in a directory written through to the disk, where the system can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
