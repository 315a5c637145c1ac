//go:build amd64 || arm64

package tree

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// searchOnly opens a directory for looking up names, which is cheaper than for reading.
const searchOnly = unix.O_PATH

// lstatAt is [unix.Fstatat] without its copy of the name on the heap, which at one
// call for each file would be most of what a scan allocates.
func lstatAt(dir int, name string, st *unix.Stat_t) error {
	var terminated [256]byte
	if len(name) >= len(terminated) {
		return unix.Fstatat(dir, name, st, unix.AT_SYMLINK_NOFOLLOW)
	}
	copy(terminated[:], name)
	_, _, errno := unix.Syscall6(unix.SYS_NEWFSTATAT, uintptr(dir),
		uintptr(unsafe.Pointer(&terminated)), uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
