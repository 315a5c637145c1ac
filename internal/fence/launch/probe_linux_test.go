package launch

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// probe makes a call that no shell can, and exits with 1 if it fails.
func probe(what string, args []string) {
	if err := attempt(what, args); err != nil {
		fmt.Println(what, args, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func attempt(what string, args []string) error {
	switch what {
	case "truncate":
		return unix.Truncate(args[0], 1)
	case "rename":
		return unix.Rename(args[0], args[1])
	case "exchange":
		return unix.Renameat2(unix.AT_FDCWD, args[0], unix.AT_FDCWD, args[1], unix.RENAME_EXCHANGE)
	case "openat2":
		_, err := unix.Openat2(unix.AT_FDCWD, args[0], &unix.OpenHow{Flags: unix.O_WRONLY | unix.O_CREAT, Mode: 0o600})
		return err
	case "lock":
		_, err := unix.Open(args[0], unix.O_RDONLY|unix.O_CREAT, 0o600)
		return err
	case "fchmod":
		fd, err := unix.Open(args[0], unix.O_RDONLY, 0)
		return cmp.Or(err, unix.Fchmod(fd, 0o600))
	case "mkstemp":
		_, err := unix.Open(args[0], unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
		return err
	case "signal-by-pidfd":
		pid, _ := strconv.Atoi(args[0])
		fd, err := unix.PidfdOpen(pid, 0)
		return cmp.Or(err, unix.PidfdSendSignal(fd, unix.SIGTERM, nil, 0))
	case "signal-by-folder":
		fd, err := unix.Open("/proc/"+args[0], unix.O_RDONLY|unix.O_DIRECTORY, 0)
		return cmp.Or(err, unix.PidfdSendSignal(fd, unix.SIGTERM, nil, 0))
	case "unwatched": // what the supervisor cannot read, it leaves to the kernel
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
			return err
		}
		return os.WriteFile(args[0], []byte("changed"), 0o600)
	case "dial":
		_, err := net.Dial(args[0], args[1])
		return err
	case "serve-and-dial":
		if _, err := net.Listen(args[0], args[1]); err != nil {
			return err
		}
		return attempt("dial", args)
	case "device": // that of a new socket
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		_ = unix.BindToDevice(fd, "") // an attempt to untie it
		device, err := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE)
		fmt.Printf("device=%s.\n", device)
		return err
	case "socket":
		var n [3]int
		for i := range n {
			n[i], _ = strconv.Atoi(args[i])
		}
		_, err := unix.Socket(n[0], n[1], n[2])
		return err
	}
	return fmt.Errorf("no such probe")
}
