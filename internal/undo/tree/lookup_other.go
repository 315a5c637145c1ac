//go:build unix && !(linux && (amd64 || arm64))

package tree

import "golang.org/x/sys/unix"

const searchOnly = unix.O_RDONLY

func lstatAt(dir int, name string, st *unix.Stat_t) error {
	return unix.Fstatat(dir, name, st, unix.AT_SYMLINK_NOFOLLOW)
}
