package preload

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// Program preloads a program's file. It takes about a millisecond if that has
// been done already. Many kernels and file systems cannot do it, and the error
// then means only that the program starts as it did before.
func Program(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := int(info.Size()) / hugePage * hugePage
	mapping, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	defer unix.Munmap(mapping) //nolint:errcheck // it fails only for a mapping that does not exist

	err = unix.Madvise(mapping, unix.MADV_COLLAPSE)
	// The pages of a file that was just written cannot be moved until they are on the disk.
	if errors.Is(err, unix.EAGAIN) && file.Sync() == nil {
		err = unix.Madvise(mapping, unix.MADV_COLLAPSE)
	}
	return err
}
