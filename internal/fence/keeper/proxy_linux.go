package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// A proxy is an offline command's way to the hosts that it may reach. The keeper only
// listens. Most commands never connect, so pawl is started to serve the first that does.
type proxy struct {
	listener int
	url      string
	upstream []uint16 // the ports of the person's own proxies
	// refusals is a pipe on which pawl writes each block, as a report.
	refusals [2]int
}

func newProxy() (*proxy, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: fd}
	err = errors.Join(
		unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		unix.Listen(fd, unix.SOMAXCONN),
		unix.Pipe2(p.refusals[:], unix.O_CLOEXEC|unix.O_NONBLOCK),
	)
	address, nameErr := unix.Getsockname(fd)
	if err = errors.Join(err, nameErr); err != nil {
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	p.url = "http://127.0.0.1:" + strconv.Itoa(address.(*unix.SockaddrInet4).Port)
	for _, url := range fence.Proxies() {
		url = strings.TrimSuffix(url, "/")
		if port, err := strconv.ParseUint(url[strings.LastIndexByte(url, ':')+1:], 10, 16); err == nil {
			p.upstream = append(p.upstream, uint16(port))
		}
	}
	return p, nil
}

func (p *proxy) isUpstream(port uint16) bool { return slices.Contains(p.upstream, port) }

// serve waits for a connection, and starts pawl. That reads the job, and ends when its input does.
func (p *proxy) serve(job *fence.Job) error {
	connection := []unix.PollFd{{Fd: int32(p.listener), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(connection, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	defer unix.Close(p.listener) // so that connections are refused, and do not hang, if pawl fails
	var input [2]int
	if err := unix.Pipe2(input[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	defer unix.Close(input[0])
	self, err := os.Executable()
	if err != nil {
		return err
	}
	pawl := filepath.Join(filepath.Dir(self), "pawl")
	files := []uintptr{uintptr(input[0]), uintptr(p.refusals[1]), 2, uintptr(p.listener)}
	attr := syscall.ProcAttr{Env: os.Environ(), Files: files}
	_, err = syscall.ForkExec(pawl, []string{pawl, fence.ProxyCommand}, &attr)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", pawl, err)
	}
	return fence.Send(channel(input[1]), job.Encode())
}

// blocks returns what the proxy has refused since it was last asked.
func (p *proxy) blocks() (blocks []fence.Block) {
	for {
		text, err := fence.Receive(channel(p.refusals[0]))
		if err != nil {
			return blocks
		}
		report, _ := fence.DecodeReport(text) // what cannot be read has no blocks
		blocks = append(blocks, report.Blocks...)
	}
}
