package ledger

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncData has a file's content written through to the disk, without waiting for its times.
func syncData(f *os.File) error { return os.NewSyscallError("fdatasync", unix.Fdatasync(int(f.Fd()))) }
