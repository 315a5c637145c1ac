package keeper

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// The addresses in these tests are only judged. Nothing is sent to them.

func socketAddress(family uint16, rest string) []byte {
	return append(binary.NativeEndian.AppendUint16(nil, family), rest...)
}

func internetAddress(text string) []byte {
	address := netip.MustParseAddrPort(text)
	port := string(binary.BigEndian.AppendUint16(nil, address.Port()))
	if address.Addr().Is4() {
		return socketAddress(unix.AF_INET, port+string(address.Addr().AsSlice()))
	}
	return socketAddress(unix.AF_INET6, port+"\x00\x00\x00\x00"+string(address.Addr().AsSlice()))
}

func offlineRig(t *testing.T) *rig {
	return newRig(t, func(plan *fence.Plan) {
		plan.Offline = true
		plan.Sockets = []pathrule.Rule{
			{Paths: []string{"/"}, Allow: true},
			{Paths: []string{"/**/agent*"}, Soft: true, Why: "agent"},
			{Paths: []string{"./private"}, Why: "engine"},
		}
	})
}

func (r *rig) connect(address []byte) reply { return r.ask(unix.SYS_CONNECT, 0, address, len(address)) }

func TestSockets(t *testing.T) {
	r := offlineRig(t)
	for arguments, want := range map[[3]int]string{
		{unix.AF_UNIX, unix.SOCK_STREAM}:                      "kernel",
		{unix.AF_NETLINK, unix.SOCK_RAW}:                      "kernel",
		{unix.AF_PACKET, unix.SOCK_DGRAM}:                     "EAFNOSUPPORT",
		{unix.AF_INET, unix.SOCK_STREAM | unix.SOCK_NONBLOCK}: "opened",
		{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_TCP}:    "opened",
		{unix.AF_INET, unix.SOCK_DGRAM, unix.IPPROTO_UDP}:     "opened",
		{unix.AF_INET, unix.SOCK_DGRAM}:                       "opened",
		{unix.AF_INET, unix.SOCK_DGRAM, unix.IPPROTO_ICMP}:    "EPROTONOSUPPORT",
		{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP}:  "EPROTONOSUPPORT",
		{unix.AF_INET, unix.SOCK_SEQPACKET}:                   "EPROTONOSUPPORT",
		{unix.AF_INET6, unix.SOCK_RAW}:                        "EPROTONOSUPPORT",
	} {
		r.want(want, r.ask(unix.SYS_SOCKET, arguments[0], arguments[1], arguments[2]))
	}
	for _, flag := range []int{0, unix.SOCK_CLOEXEC} {
		got := r.ask(unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM|flag, 0)
		if r.want("opened", got); got.closeOnExec != (flag != 0) {
			t.Errorf("with the flag %d: %+v", flag, got)
		}
	}
}

func TestAddresses(t *testing.T) {
	r := offlineRig(t)
	for _, address := range []string{"127.0.0.2:80", "0.0.0.0:80", "[::1]:80", "[::ffff:127.0.0.1]:80"} {
		r.want("kernel", r.connect(internetAddress(address)))
	}
	for _, address := range []string{"192.0.2.1:80", "[2001:db8::1]:80", "127.0.0.1:3128"} {
		r.want("EACCES "+address, r.connect(internetAddress(address)))
	}
	r.want("EFAULT", r.connect(nil))
	r.want("kernel", r.connect(socketAddress(unix.AF_NETLINK, "")))

	far := internetAddress("192.0.2.1:53")
	denies, asks := fence.Stop{Action: fence.Connect, Denies: true}, fence.Stop{Action: fence.Connect}
	for sealed, stops := range map[bool][]fence.Stop{true: {denies, asks}, false: {asks, {Action: fence.Write, Denies: true}}} {
		r.job.Stops = stops
		if r.ask(unix.SYS_SENDTO, 0, 0, 0, 0, far, len(far)); r.blocks[0].Sealed != sealed {
			t.Errorf("under %+v: %+v", stops, r.blocks)
		}
	}

	message := func(address uint64, length int) []byte {
		header := make([]byte, unix.SizeofMsghdr+8)
		binary.NativeEndian.PutUint64(header, address)
		binary.NativeEndian.PutUint32(header[8:], uint32(length))
		return header
	}
	near := message(r.pointer(internetAddress("127.0.0.1:53")), len(far))
	batch := append(append(append(message(0, 8), message(r.pointer(far), 0)...), near...), message(r.pointer(far), len(far))...)
	r.want("kernel", r.ask(unix.SYS_SENDMMSG, 0, batch, 3))
	r.want("EACCES 192.0.2.1:53", r.ask(unix.SYS_SENDMMSG, 0, batch, 4))
	r.want("EFAULT", r.ask(unix.SYS_SENDMSG, 0, 0))
}

func TestLocalSockets(t *testing.T) {
	r := offlineRig(t)
	r.make("app/agent.1")
	connect := func(name string) reply { return r.connect(socketAddress(unix.AF_UNIX, name)) }
	r.want("kernel", connect(""))
	r.want("kernel", connect("src/a"))
	r.want("kernel", connect("agent.absent"))
	r.want("kernel", connect("\x00/pawl-test/other"))
	r.want("EACCES ~/app/agent.1", connect("agent.1"))
	r.want("EACCES ~/app/private", connect("private"))
	r.want("EACCES @/pawl-test/agent", connect("\x00/pawl-test/agent"))
	r.sockets = nil
	r.want("kernel", connect("private"))
}

// The signals are only judged, and none is sent.
func TestSignals(t *testing.T) {
	r := newRig(t, nil)
	if process(os.Getpid()).keeper() != "" {
		t.Skip("every process of this test is a fenced one")
	}
	child := exec.CommandContext(t.Context(), "sleep", "600")
	check(t, child.Start())
	id := child.Process.Pid
	kill := func(id, signal int) reply { return r.ask(unix.SYS_KILL, id, signal) }
	blocked := fmt.Sprintf("EPERM sleep (process %d)", id)
	r.want(blocked, kill(id, 15))
	r.want(blocked, r.ask(unix.SYS_RT_SIGQUEUEINFO, id, 15))
	r.want("EPERM every process", kill(-1, 15))
	r.want("EPERM", kill(os.Getpid(), 15))
	r.want("EPERM", kill(-id, 15)) // it leads no group
	r.want("kernel", kill(id, 0))
	r.want("kernel", kill(0, 15))
	r.want("kernel", r.ask(unix.SYS_PIDFD_SEND_SIGNAL, 9999, 15))
	r.group = id
	r.want("kernel", kill(-id, 15))
	check(t, child.Process.Kill())
	_ = child.Wait()
	r.want("kernel", kill(id, 15))
	r.want("EPERM mount a file system", r.ask(unix.SYS_MOUNT))
}

func TestTheProxyIsStartedByItsFirstConnection(t *testing.T) {
	for _, url := range []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"} {
		t.Setenv(url, map[string]string{"HTTPS_PROXY": "http://127.0.0.1:3129/", "HTTP_PROXY": "proxy.test"}[url])
	}
	p, err := newProxy()
	check(t, err)
	if !p.isUpstream(3129) || p.isUpstream(0) {
		t.Errorf("the person's proxies are at %v", p.upstream)
	}
	address, err := unix.Getsockname(p.listener)
	check(t, err)
	client, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	defer unix.Close(client)
	check(t, unix.Connect(client, address))

	// There is no pawl beside this test's program.
	k := &keeper{enclosure: &enclosure{job: new(fence.Job), proxy: p}}
	if k.serveProxy(); len(k.report.Blocks) != 1 || !k.report.Blocks[0].Sealed {
		t.Errorf("got %+v", k.report)
	}
	refused := fence.Report{Blocks: []fence.Block{{Action: fence.Connect, Target: "a.test"}}}
	check(t, fence.Send(channel(p.refusals[1]), refused.Encode()))
	if got := p.blocks(); len(got) != 1 || got[0] != refused.Blocks[0] {
		t.Errorf("got %+v", got)
	}
}
