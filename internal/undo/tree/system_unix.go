//go:build unix

package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/undo/blob"
)

// A folder is an open directory, in which names are looked up without walking
// its path each time. The zero folder is closed.
type folder struct {
	fd     int
	opened bool
}

func (f *folder) open(path string) (err error) {
	f.fd, err = unix.Open(path, searchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	f.opened = err == nil
	return err
}

func (f *folder) close() {
	if f.opened {
		unix.Close(f.fd)
	}
	f.opened = false
}

func (f *folder) isOpen() bool { return f.opened }

// stat does not follow a symbolic link.
func (f *folder) stat(name string) (info, error) {
	var st unix.Stat_t
	if err := lstatAt(f.fd, name, &st); err != nil {
		return info{}, err
	}
	i := info{kind: Ignored, perm: uint16(st.Mode & 0o7777), size: st.Size}
	i.modified, i.changed = st.Mtim.Nano(), st.Ctim.Nano()
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		i.kind = File
	case unix.S_IFDIR:
		i.kind = Dir
	case unix.S_IFLNK:
		i.kind = Symlink
	}
	i.seal(st.Ino)
	return i, nil
}

func isNotDir(err error) bool { return errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) }

// openFile neither follows a link nor waits for a pipe, should one have taken the file's place.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

// mapFile returns the bytes of a file. A large one is mapped, which spares copying it.
func mapFile(path string) (data []byte, mapped bool, written time.Time, err error) {
	const worthMapping = 32 << 10
	file, err := os.OpenFile(path, os.O_RDONLY|blob.NoWait, 0)
	if err != nil {
		return nil, false, written, err
	}
	defer file.Close()
	var stat fs.FileInfo
	if stat, err = file.Stat(); err != nil {
		return nil, false, written, err
	}
	if stat.Size() < worthMapping {
		data = make([]byte, stat.Size())
		_, err = io.ReadFull(file, data)
		return data, false, stat.ModTime(), err
	}
	data, err = unix.Mmap(int(file.Fd()), 0, int(stat.Size()), unix.PROT_READ, unix.MAP_SHARED)
	return data, err == nil, stat.ModTime(), err
}

func unmap(data []byte) {
	_ = unix.Munmap(data) // it fails only for what was not mapped
}
