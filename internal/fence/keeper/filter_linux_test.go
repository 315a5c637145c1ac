package keeper

import (
	"encoding/binary"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// answerTo runs a filter as the kernel would.
func (p program) answerTo(architecture, number uint32, arguments ...uint64) uint32 {
	data := make([]byte, argumentsOffset+6*8)
	binary.LittleEndian.PutUint32(data[numberOffset:], number)
	binary.LittleEndian.PutUint32(data[architectureOffset:], architecture)
	for i, a := range arguments {
		binary.LittleEndian.PutUint64(data[argumentsOffset+8*i:], a)
	}
	var loaded uint32
	for i := 0; ; i++ {
		switch step := p[i]; {
		case step.Code == unix.BPF_RET:
			return step.K
		case step.Code == unix.BPF_LD|unix.BPF_ABS:
			loaded = binary.LittleEndian.Uint32(data[step.K:])
		case step.Code == unix.BPF_JMP|unix.BPF_JEQ && loaded == step.K, step.Code == unix.BPF_JMP|unix.BPF_JSET && loaded&step.K != 0:
			i += int(step.Jt)
		default:
			i += int(step.Jf)
		}
	}
}

func TestWhatTheSupervisorHearsOf(t *testing.T) {
	const pass, notify, fails = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_USER_NOTIF, unix.SECCOMP_RET_ERRNO
	plans := [2]*fence.Plan{{}, {WatchReads: true, Offline: true, Signals: true}}
	for _, c := range []struct {
		number    uint32
		arguments []uint64
		want      [2]uint32
	}{
		{unix.SYS_READ, nil, [2]uint32{pass, pass}},
		{unix.SYS_MKDIRAT, nil, [2]uint32{notify, notify}},
		{unix.SYS_OPENAT, []uint64{0, 0, unix.O_RDWR}, [2]uint32{notify, notify}},
		{unix.SYS_OPENAT, nil, [2]uint32{pass, notify}},
		{unix.SYS_OPENAT, []uint64{0, 0, unix.O_DIRECTORY}, [2]uint32{pass, pass}},
		{unix.SYS_UTIMENSAT, nil, [2]uint32{pass, pass}},
		{unix.SYS_UTIMENSAT, []uint64{0, 1 << 32}, [2]uint32{notify, notify}},
		{unix.SYS_FCHMOD, nil, [2]uint32{notify, notify}},
		{unix.SYS_KILL, nil, [2]uint32{notify, pass}},
		{unix.SYS_SENDTO, nil, [2]uint32{pass, pass}},
		{unix.SYS_SENDTO, []uint64{0, 0, 0, 0, 1}, [2]uint32{pass, notify}},
		{unix.SYS_IOCTL, nil, [2]uint32{pass, pass}},
		{unix.SYS_IOCTL, []uint64{0, unix.TIOCSTI}, [2]uint32{fails | uint32(unix.EPERM), fails | uint32(unix.EPERM)}},
	} {
		for i, plan := range plans {
			if got := newFilter(plan, watchedCalls(plan)).answerTo(architecture, c.number, c.arguments...); got != c.want[i] {
				t.Errorf("call %d%v under %+v: got %#x", c.number, c.arguments, plan, got)
			}
		}
	}
	for i, want := range [2]uint32{pass, unix.SECCOMP_RET_KILL_PROCESS} {
		if got := newFilter(plans[i], nil).answerTo(unix.AUDIT_ARCH_I386, 0); got != want {
			t.Errorf("a foreign call under %+v: got %#x", plans[i], got)
		}
	}
}
