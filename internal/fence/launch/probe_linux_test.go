package launch

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"unsafe"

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
	case "without": // a system call, which fails with an error from here on
		return execWithout(args[0], args[1], args[2:])
	case "kernel":
		return askKernel()
	case "signals": // until another one ends it
		signals := make(chan os.Signal, 8)
		signal.Notify(signals, unix.SIGINT, unix.SIGQUIT, unix.SIGUSR1)
		fmt.Println("got ready")
		for s := range signals {
			fmt.Println("got", unix.SignalName(s.(unix.Signal)))
		}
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

// askKernel finds out whether there can be a fence, without the code that is being tested.
func askKernel() error {
	if abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); int(abi) < 3 {
		return fmt.Errorf("the ABI is %d", int(abi))
	}
	return installFilter(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, allowCall)
}

var allowCall = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}

func execWithout(call, errno string, argv []string) error {
	number, _ := strconv.Atoi(call)
	code, _ := strconv.Atoi(errno)
	err := installFilter(0,
		unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(number), Jf: 1},
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(code)},
		allowCall,
	)
	if err != nil {
		return err
	}
	return unix.Exec(argv[0], argv, os.Environ())
}

func installFilter(flags uintptr, steps ...unix.SockFilter) error {
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := unix.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return errno
	}
	return nil
}
