package keeper

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// Flag is the first argument of pawl-hook when it is a keeper.
const Flag = "--fence-keeper"

// What a keeper tells the front, once.
const (
	ended    = 'e' // the command's status and report follow
	failed   = 'f' // the cause follows; the command has not run
	noMounts = 'm' // its namespace is of no use; the command has not run
)

var errNoMounts = errors.New("mounts are refused")

// Run runs a job in a fence, with this process's files and environment, and waits for
// the command but not for its background jobs. It uses mounts if it is asked to and can.
func Run(job *fence.Job, mounts bool) (syscall.WaitStatus, fence.Report, error) {
	if mounts {
		if status, report, err := run(job, true); !errors.Is(err, errNoMounts) {
			return status, report, err
		}
	}
	return run(job, false)
}

func run(job *fence.Job, mounts bool) (status syscall.WaitStatus, report fence.Report, err error) {
	keeper, err := startKeeper(mounts)
	if err != nil {
		return 0, report, err
	}
	defer unix.Close(int(keeper))
	_ = fence.Send(keeper, job.Encode()) // if the keeper has stopped listening, its answer says why
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2)
	plan, err := fence.NewPlan(job)
	if err != nil {
		return 0, report, err
	}
	walls, err := buildWalls(plan, mounts)
	if err != nil {
		return 0, report, err
	}
	if walls.send(keeper) != nil {
		_ = unix.Shutdown(int(keeper), unix.SHUT_WR) // so that it answers, if it has not yet
	}
	defer relay(signals, keeper)()

	answer, err := fence.Receive(keeper)
	if err != nil || len(answer) == 0 {
		return 0, report, errors.New("its keeper was killed")
	}
	detail := string(answer[1:])
	switch answer[0] {
	case noMounts:
		return 0, report, errNoMounts
	case failed:
		return 0, report, errors.New(detail)
	}
	number, text, _ := strings.Cut(detail, " ")
	code, err := strconv.Atoi(number)
	report, _ = fence.DecodeReport([]byte(text)) // the command has run, whatever its report says
	return syscall.WaitStatus(code), report, err
}

// startKeeper starts this program again, and returns a channel to it.
func startKeeper(mounts bool) (channel, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return -1, fmt.Errorf("cannot make a socket: %w", err)
	}
	// The keeper's end keeps its number, so that every other descriptor can keep its own.
	defer unix.Close(ends[1])
	unix.CloseOnExec(ends[0])

	argv := []string{os.Args[0], Flag, strconv.Itoa(ends[1])}
	attr := syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	if mounts {
		argv, attr.Sys = append(argv, "mounts"), namespaces()
	}
	if _, err = syscall.ForkExec("/proc/self/exe", argv, &attr); err == nil {
		return channel(ends[0]), nil
	}
	unix.Close(ends[0])
	if mounts {
		return -1, errNoMounts
	}
	return -1, fmt.Errorf("cannot start its keeper: %w", err)
}

// namespaces returns what gives the keeper mounts of its own. The user stays who they are.
func namespaces() *syscall.SysProcAttr {
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 { // in a user namespace, root would lose its rights over others' files
		return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	}
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE},
	}
}

// relay passes signals on to the command, until the function that it returns is called.
func relay(signals <-chan os.Signal, keeper channel) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case s := <-signals:
				// A terminal sends these two to the whole group, so the command has had them.
				if s != unix.SIGINT && s != unix.SIGQUIT || !isInForeground() {
					_, _ = keeper.Write([]byte{byte(s.(unix.Signal))}) // the command may just have ended
				}
			}
		}
	}()
	return func() { close(done) }
}

func isInForeground() bool {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// Exit ends this process as a command ended: with its status, or by its signal.
func Exit(status syscall.WaitStatus) {
	if !status.Signaled() {
		os.Exit(status.ExitStatus())
	}
	// Go's own handlers would print a trace, and the command has left any core file that is wanted.
	runtime.LockOSThread()
	var defaultAction [4]uint64 // a struct sigaction
	const maskSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(status.Signal()), uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), status.Signal())
	os.Exit(128 + int(status.Signal()))
}
