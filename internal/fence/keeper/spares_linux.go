package keeper

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// spares are empty folders and files that have a Landlock rule before the command starts.
//
// Rules cannot be added later, so a folder that is made in the home, which is shut, would
// be shut too. But a rule follows its file. When the command makes ~/.tool, the supervisor
// moves a spare there, and from then on the command needs no help with it.
type spares struct {
	slot int // the folder that holds them, locked for as long as the fence stands

	folders pool
	// Without mounts, what the supervisor writes for the command must have a rule to be read back.
	readableFolders, readableFiles pool
}

// A pool is the spares of one kind that are left.
type pool struct {
	names []string
	isDir bool
}

// The numbers of spares. Past them the supervisor still makes the command's files, but
// without mounts the command cannot read those back before its next call.
const (
	spareFolders         = 8
	spareReadableFolders = 4
	spareReadableFiles   = 16
	maxSlots             = 256
)

// takeSpares returns spares that no other fence has a rule for. There are none if
// Pawl's state cannot be written. If holdsReads is set, the ruleset is about reading too.
func takeSpares(state string, rules *ruleset, holdsReads bool) *spares {
	s := &spares{slot: lockSlot(filepath.Join(state, "fence", "spares"))}
	fill := func(kind string, count int, isDir bool, rights uint64) pool {
		p := pool{isDir: isDir}
		for i := 0; i < count && s.slot >= 0; i++ {
			if name := kind + strconv.Itoa(i); s.prepare(rules, name, isDir, rights) {
				p.names = append(p.names, name)
			}
		}
		return p
	}
	rights := uint64(writeRights)
	if holdsReads {
		rights |= readRights
		s.readableFolders = fill("readable", spareReadableFolders, true, readRights)
		s.readableFiles = fill("file", spareReadableFiles, false, readRights)
	}
	s.folders = fill("folder", spareFolders, true, rights)
	return s
}

func lockSlot(dir string) int {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
	for i := range maxSlots {
		path := filepath.Join(dir, strconv.Itoa(i))
		fd, err := unix.Open(path, flags, 0)
		if err != nil && os.MkdirAll(path, 0o700) == nil {
			fd, err = unix.Open(path, flags, 0)
		}
		if err != nil {
			break
		}
		if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
			return fd
		}
		unix.Close(fd)
	}
	return -1
}

// prepare gives a spare its rule, and makes it first if an earlier command has used it.
func (s *spares) prepare(rules *ruleset, name string, isDir bool, rights uint64) bool {
	if rules.allowAt(s.slot, name, isDir, rights) == nil {
		return true
	}
	if isDir {
		_ = unix.Mkdirat(s.slot, name, 0o700) // the second try tells
	} else {
		_ = unix.Mknodat(s.slot, name, unix.S_IFREG|0o600, 0)
	}
	return rules.allowAt(s.slot, name, isDir, rights) == nil
}

// place moves a spare to a new entry of a folder, and reports whether it has.
func (s *spares) place(from *pool, dir int, name string, mode uint32) bool {
	for len(from.names) > 0 {
		spare := from.names[0]
		if !s.isUntouched(spare, from.isDir) {
			from.names = from.names[1:]
			continue
		}
		if unix.Renameat2(s.slot, spare, dir, name, unix.RENAME_NOREPLACE) != nil {
			return false // the entry exists, or is on another file system
		}
		from.names = from.names[1:]
		_ = unix.UtimesNanoAt(dir, name, nil, unix.AT_SYMLINK_NOFOLLOW) // it is ours, so these cannot fail
		_ = unix.Fchmodat(dir, name, mode, 0)
		return true
	}
	return false
}

// isUntouched removes a spare that an earlier command has put something in.
func (s *spares) isUntouched(name string, isDir bool) bool {
	path := descriptorPath(s.slot) + "/" + name
	var info unix.Stat_t
	untouched := unix.Lstat(path, &info) == nil && info.Size == 0 && info.Nlink == 1
	if isDir {
		entries, err := os.ReadDir(path)
		untouched = err == nil && len(entries) == 0
	}
	if !untouched {
		_ = os.RemoveAll(path) // if it stays, it is passed over again
	}
	return untouched
}

func descriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
