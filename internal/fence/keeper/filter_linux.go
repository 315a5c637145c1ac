package keeper

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// watchedCalls returns the calls that the supervisor must hear of under a plan.
func watchedCalls(plan *fence.Plan) []systemCall {
	calls := pathCalls()
	if !plan.Signals {
		calls = append(calls, signalCalls()...)
	}
	if plan.Offline {
		calls = append(calls, networkCalls()...)
	}
	return calls
}

// writeFlags are the flags with which an open can change a file.
const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// A program is classic BPF over the kernel's struct seccomp_data.
type program []unix.SockFilter

// The offsets in struct seccomp_data.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// loadHalf loads the low half of an argument, or with half set to 1 the high one.
func loadHalf(a argument, half uint32) program {
	return load(argumentsOffset + 8*uint32(a-1) + 4*half)
}

func answer(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func fail(errno unix.Errno) program { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs the body if the loaded word passes a test. The body must answer.
func (p program) when(test uint16, operand uint32, body program) program {
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: operand, Jf: uint8(len(body))}
	return append(append(p, jump), body...)
}

func (p program) then(rest program) program { return append(p, rest...) }

// newFilter returns the filter that sends the calls to the supervisor. What it can
// tell from the arguments alone it decides itself, which is a hundred times cheaper.
func newFilter(plan *fence.Plan, calls []systemCall) program {
	pass, notify := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_USER_NOTIF)
	unlessNull := func(a argument) program {
		const anyBit = ^uint32(0)
		return loadHalf(a, 0).when(unix.BPF_JSET, anyBit, notify).
			then(loadHalf(a, 1)).when(unix.BPF_JSET, anyBit, notify).then(pass)
	}

	var native program
	for _, call := range calls {
		body := notify
		switch {
		case call.op == opOpen && plan.WatchReads:
			body = loadHalf(call.flags, 0).when(unix.BPF_JSET, writeFlags, notify).
				when(unix.BPF_JSET, unix.O_DIRECTORY|unix.O_PATH, pass).then(notify)
		case call.op == opOpen:
			body = loadHalf(call.flags, 0).when(unix.BPF_JSET, writeFlags, notify).then(pass)
		case call.op == opAttributes && call.at.path != 0:
			body = unlessNull(call.at.path)
		case call.op == opSendTo:
			body = unlessNull(call.value)
		}
		native = native.when(unix.BPF_JEQ, call.number, body)
	}
	// A ring would make calls that no filter sees. Programs do without when told that there is none.
	native = native.when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, fail(unix.ENOSYS))
	// This would type a command into the person's own shell.
	noTyping := loadHalf(2, 0).when(unix.BPF_JEQ, unix.TIOCSTI, fail(unix.EPERM)).then(pass)
	native = native.when(unix.BPF_JEQ, unix.SYS_IOCTL, noTyping)

	// A 32-bit program has other numbers. Landlock holds its files, but nothing would hold its network.
	foreign := pass
	if plan.Offline {
		foreign = answer(unix.SECCOMP_RET_KILL_PROCESS)
	}
	const x32 = 0x40000000
	skipForeign := program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture, Jt: uint8(len(foreign))}}
	return load(architectureOffset).then(skipForeign).then(foreign).
		then(load(numberOffset)).when(unix.BPF_JSET, x32, foreign).then(native).then(pass)
}

// install puts the filter on the calling thread, and returns the descriptor to listen on.
func (p program) install() (listener int, err error) {
	if architecture == 0 {
		return -1, errors.New("the supervisor runs on amd64 and arm64 only")
	}
	// Once the supervisor has a call, only a fatal signal interrupts it, so nothing is done twice.
	// The last flag keeps older kernels from slowing the command down with mitigations.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	header := unix.SockFprog{Len: uint16(len(p)), Filter: &p[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return -1, fmt.Errorf("cannot listen through seccomp: %w", errno)
	}
	// Since Linux 6.6 the two can hand one processor back and forth. Earlier ones are only slower.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return int(fd), nil
}
