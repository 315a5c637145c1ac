package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// maxMounts bounds the paths that are made read-only. The supervisor holds the rest.
const maxMounts = 256

// privatize keeps this namespace's mounts from reaching the one that it was copied from.
// It fails where a namespace can be made but not used, as under Ubuntu's AppArmor.
func privatize() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "") }

// mount shuts the existing paths that Landlock leaves open. The rest of their file system
// stays one mount, so links and renames work as before.
func (w *walls) mount() error {
	for _, path := range w.frozen[:min(len(w.frozen), maxMounts)] {
		if err := bind(path, path, unix.MOUNT_ATTR_RDONLY); !isBeyondReach(err) {
			return fmt.Errorf("cannot make %s read-only: %w", path, err)
		}
	}
	for _, path := range w.hidden {
		if err := mask(path); !isBeyondReach(err) {
			return fmt.Errorf("cannot cover %s: %w", path, err)
		}
	}
	// The working directory may be under one of the new mounts. If it cannot be entered, it stays as it was.
	if dir, err := unix.Getwd(); err == nil {
		_ = unix.Chdir(dir)
	}
	if os.Geteuid() == 0 {
		return nil
	}
	return adoptSSHSettings()
}

// mask covers a path with something that cannot be opened.
func mask(path string) error {
	if kindOf(path) == unix.DT_DIR {
		return unix.Mount("pawl", path, "tmpfs", unix.MS_RDONLY, "mode=000")
	}
	// Not even root can open a device where devices are forbidden.
	return bind(os.DevNull, path, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
}

// isBeyondReach reports whether, after a mount, the command cannot get at what was at
// its path: the mount is there, or the path has gone or is shut to this user.
func isBeyondReach(err error) bool {
	return err == nil || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES)
}

func bind(source, target string, attributes uint64) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	attr := unix.MountAttr{Attr_set: attributes}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// adoptSSHSettings lays the user's own copy over the machine's settings for ssh. In a user
// namespace root's files seem to be nobody's, and ssh refuses to include such a file.
func adoptSSHSettings() error {
	const dir = "/etc/ssh/ssh_config.d"
	entries, _ := os.ReadDir(dir)
	if len(entries) == 0 {
		return nil
	}
	texts := make([][]byte, len(entries))
	for i, entry := range entries {
		texts[i], _ = os.ReadFile(filepath.Join(dir, entry.Name())) // ssh could not read it either
	}
	err := unix.Mount("pawl", dir, "tmpfs", 0, "mode=755")
	for i := 0; i < len(entries) && err == nil; i++ {
		err = os.WriteFile(filepath.Join(dir, entries[i].Name()), texts[i], 0o444)
	}
	return err
}
