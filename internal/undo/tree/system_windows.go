package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A folder is a directory in which names are looked up. The zero folder is closed.
type folder struct{ path string }

func (f *folder) open(path string) error {
	_, err := os.Stat(path)
	if err == nil {
		f.path = path
	}
	return err
}

func (f *folder) close() { f.path = "" }

func (f *folder) isOpen() bool { return f.path != "" }

// stat does not follow a symbolic link. A junction is ignored.
func (f *folder) stat(name string) (info, error) {
	path := filepath.Join(f.path, name)
	stat, err := os.Lstat(path)
	if err != nil {
		return info{}, err
	}
	i := info{kind: Ignored, perm: uint16(stat.Mode().Perm()), size: stat.Size(), modified: stat.ModTime().UnixNano()}
	switch stat.Mode().Type() {
	case 0:
		i.kind = File
	case fs.ModeDir:
		i.kind = Dir
	case fs.ModeSymlink:
		i.kind = Symlink
	}
	i.changed = max(changeTime(path), 1)
	i.seal(0)
	return i, nil
}

// changeTime returns when the file's data or attributes last changed, or 0 if it cannot be opened.
func changeTime(path string) int64 {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return 0
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written

	var basic struct { // FILE_BASIC_INFO
		created, accessed, written, changed windows.Filetime
		attributes, _                       uint32
	}
	out, size := (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))
	if windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, out, size) != nil {
		return 0
	}
	return basic.changed.Nanoseconds()
}

func isNotDir(err error) bool { return errors.Is(err, windows.ERROR_DIRECTORY) }

func openFile(path string) (*os.File, error) { return os.Open(path) }

// mapFile reads the file, since one that is mapped cannot be replaced. It does not tell the time.
func mapFile(path string) (data []byte, mapped bool, written time.Time, err error) {
	data, err = os.ReadFile(path)
	return data, false, written, err
}

func unmap([]byte) {}
