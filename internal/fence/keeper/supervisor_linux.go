package keeper

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// A supervisor answers the system calls that the filter holds up. It takes them one at a time.
type supervisor struct {
	*enclosure
	calls   []systemCall
	filter  program
	blocked func(fence.Block)

	mu sync.Mutex // each script of an installer has a listener of its own
	// made holds the paths that the command has made where it may only add.
	made pathSet
	// folders spares the common case a walk down the tree.
	folders map[folderKey]pathrule.Cursor
}

func newSupervisor(e *enclosure, blocked func(fence.Block)) *supervisor {
	calls := watchedCalls(e.plan)
	return &supervisor{
		enclosure: e, calls: calls, filter: newFilter(e.plan, calls), blocked: blocked,
		made: pathSet{}, folders: map[folderKey]pathrule.Cursor{},
	}
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id                   uint64
	pid, _               uint32
	number, architecture uint32
	_                    uint64
	arguments            [6]uint64
}

// A request is a system call that waits for an answer.
type request struct {
	*systemCall
	process
	arguments *[6]uint64
}

func (r *request) argument(a argument) uint64 {
	if a == 0 {
		return 0
	}
	return r.arguments[a-1]
}

// A reply is the answer to a request. The zero reply leaves the call to the kernel.
type reply struct {
	answered bool
	errno    unix.Errno

	opened      bool // the call returns a copy of fd
	fd          int
	closeOnExec bool
}

// result returns the reply for a call that ends with this error, or succeeds if it is nil.
func result(err error) reply {
	errno := unix.EIO
	if err == nil {
		errno = 0
	}
	errors.As(err, &errno)
	return reply{answered: true, errno: errno}
}

// descriptor returns the reply for a call that opens something.
func descriptor(fd int, err error, closeOnExec bool) reply {
	if err != nil {
		return result(err)
	}
	return reply{opened: true, fd: fd, closeOnExec: closeOnExec}
}

func control(listener int, request uintptr, argument unsafe.Pointer) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument))
	return errorOf(errno)
}

// serve answers requests until no process has the filter any more.
func (s *supervisor) serve(listener int) {
	var n notification
	var r request
	for {
		n = notification{}
		err := control(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
		switch {
		case err == nil:
			call := slices.IndexFunc(s.calls, func(c systemCall) bool { return c.number == n.number })
			r = request{&s.calls[call], process(n.pid), &n.arguments}
			send(listener, n.id, s.judge(&r))
		case errors.Is(err, unix.EINTR):
		case !errors.Is(err, unix.ENOENT) || isDeserted(listener): // or else the caller was killed
			return
		}
	}
}

func isDeserted(listener int) bool {
	events := []unix.PollFd{{Fd: int32(listener)}}
	_, err := unix.Poll(events, 0)
	return err == nil && events[0].Revents != 0
}

func send(listener int, id uint64, r reply) {
	if r.opened {
		defer unix.Close(r.fd)
		add := struct { // struct seccomp_notif_addfd
			id                         uint64
			flags, source, _, newFlags uint32
		}{id: id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(r.fd)}
		if r.closeOnExec {
			add.newFlags = unix.O_CLOEXEC
		}
		err := withoutSignals(func() error {
			return control(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
		})
		if err == nil {
			return
		}
		r = result(err) // the caller may have too many files open
	}
	response := struct { // struct seccomp_notif_resp
		id    uint64
		_     int64
		errno int32
		flags uint32
	}{id: id, errno: -int32(r.errno)}
	if !r.answered {
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	// Any other error means that the caller has been killed.
	for errors.Is(control(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)), unix.EINTR) {
	}
}

func (s *supervisor) judge(r *request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.op {
	case opKill:
		return s.kill(r, int32(r.argument(1)))
	case opKillByDescriptor:
		return s.kill(r, int32(r.processAt(int32(r.argument(1)))))
	case opBind:
		return s.bind(r)
	case opMount:
		const why = "that could uncover what it hides"
		s.blocked(fence.Block{Action: fence.Escalate, Target: "mount a file system", Why: why})
		return result(unix.EPERM)
	case opSocket:
		return s.socket(r)
	case opConnect, opSendTo:
		return s.connect(r, r.argument(r.value), r.argument(r.value+1))
	case opSendMessage:
		return s.sendMessages(r)
	}
	return s.change(r)
}

// kill lets a command signal only what a fenced command has started, in this call or an earlier one.
func (s *supervisor) kill(r *request, id int32) reply {
	signal := int32(r.argument(2))
	// A negative id is a group, which goes by its leader. Zero is the caller's own.
	target := process(max(id, -id))
	name := target.status("Name")
	switch {
	case signal == 0 || id == 0 || int(-id) == s.group || !r.shares("pid"):
		return reply{}
	case id == -1:
		name = "every process"
	case name == "" || target.keeper() != "":
		return reply{}
	case unix.Kill(int(id), 0) != nil || int(id) == os.Getpid():
		return result(unix.EPERM)
	default:
		name += " (process " + strconv.Itoa(int(target)) + ")"
	}
	s.blocked(fence.Block{Action: fence.Signal, Target: name, Why: "no fenced command started it"})
	return result(unix.EPERM)
}
