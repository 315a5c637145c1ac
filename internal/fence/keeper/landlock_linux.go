package keeper

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock's rights. The fence uses none that came after ABI 3 (Linux 6.2), so it is
// the same on every later kernel.
const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileRights are those that a rule on a single file may have.
	fileRights  = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// knownRights returns the rights that a version of Landlock has.
func knownRights(abi int) (uint64, error) {
	switch {
	case abi < 2: // with which no file could be moved to another folder
		return 0, errors.New("this kernel has no Landlock, or one from before Linux 5.19")
	case abi == 2:
		return (readRights | writeRights) &^ unix.LANDLOCK_ACCESS_FS_TRUNCATE, nil
	}
	return readRights | writeRights, nil
}

// A ruleset is a Landlock ruleset that is being filled.
type ruleset struct {
	fd      int
	handled uint64
}

// landlockABI returns the kernel's version of Landlock, or -1.
func landlockABI() int {
	abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(abi)
}

// newRuleset returns a ruleset that denies the given rights everywhere.
func newRuleset(rights uint64) (*ruleset, error) {
	known, err := knownRights(landlockABI())
	if err != nil {
		return nil, err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: rights & known}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr.Handled_access_fs), 0)
	if errno != 0 {
		return nil, fmt.Errorf("cannot make a Landlock ruleset: %w", errno)
	}
	return &ruleset{fd: int(fd), handled: attr.Handled_access_fs}, nil
}

// opener returns a function that gives rights on a path, and notes it in a list. A path
// that cannot have a rule, having just been removed for example, stays shut.
func (r *ruleset) opener(rights uint64, opened *[]string) func(path string, kind uint8) {
	return func(path string, kind uint8) {
		if r.allowAt(unix.AT_FDCWD, path, kind == unix.DT_DIR, rights) == nil {
			*opened = append(*opened, path)
		}
	}
}

func (r *ruleset) allowAt(dir int, path string, isDir bool, rights uint64) error {
	// Another command could put a link where a folder has just been seen.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(dir, path, &how)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if !isDir {
		rights &= fileRights
	}
	return r.allow(fd, rights)
}

func (r *ruleset) allow(fd int, rights uint64) error {
	attr := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	return errorOf(errno)
}

// enforce holds the calling thread, and all that it starts, to the ruleset.
func (r *ruleset) enforce() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot give up privileges: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return fmt.Errorf("cannot enforce the Landlock ruleset: %w", errno)
	}
	return nil
}

func errorOf(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
