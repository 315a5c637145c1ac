package keeper

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
)

// An installer makes tens of thousands of files, and no supervisor can hear of each
// cheaply: the kernel's part of one round trip costs as much as making the file. But
// its own code is not unseen, and it starts all that is through a shell of our choice.
// So it runs within the walls alone, and each script puts itself under the supervisor.

// AddressVariable holds the socket on which a keeper waits for an installer's scripts.
const AddressVariable = "PAWL_FENCE_KEEPER"

// canSpareInstaller reports whether the command is an installer that needs nothing of the supervisor.
func (k *keeper) canSpareInstaller() bool {
	isShut := func(dir string) bool { return !k.isOpen(dir) }
	return k.job.Installs != nil && !k.plan.Offline && !slices.ContainsFunc(k.job.Installs, isShut)
}

// awaitScripts supervises each script that asks for it. It returns the variables that make the scripts ask.
func (k *keeper) awaitScripts(s *supervisor) (variables []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// The kernel chooses a name, which is no file.
	err = errors.Join(unix.Bind(socket, new(unix.SockaddrUnix)), unix.Listen(socket, unix.SOMAXCONN))
	address, nameErr := unix.Getsockname(socket)
	if err = errors.Join(err, nameErr); err != nil {
		return nil, err
	}
	go func() {
		defer unix.Close(socket) // so that scripts fail, and do not hang
		for {
			script, _, err := unix.Accept4(socket, unix.SOCK_CLOEXEC)
			if err != nil {
				return
			}
			go k.superviseScript(s, channel(script))
		}
	}()
	name := address.(*unix.SockaddrUnix).Name
	return []string{fence.ScriptShellVariable + "=" + self, AddressVariable + "=" + name}, nil
}

// superviseScript sends a script the filter, and serves the listener that comes back.
func (k *keeper) superviseScript(s *supervisor, script channel) {
	defer unix.Close(int(script))
	peer, err := unix.GetsockoptUcred(int(script), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || !process(peer.Pid).isBelow(process(os.Getpid())) { // any user can connect
		return
	}
	filter, _ := binary.Append(nil, binary.NativeEndian, s.filter) // its size is fixed
	_ = fence.Send(script, filter)                                 // if the script has gone, no listener comes
	listener, err := script.receiveDescriptor()
	if err != nil {
		return
	}
	defer unix.Close(listener)
	k.supervised.Store(true)
	s.serve(listener)
}

// RunScript is the shell of an installer's scripts. It puts this process under its
// keeper's supervisor, and replaces it with sh. It returns only if it fails.
func RunScript(script string) error {
	runtime.LockOSThread()
	shell, err := exec.LookPath("sh")
	if err != nil {
		return err
	}
	// What the script starts is supervised already.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == fence.ScriptShellVariable || name == AddressVariable
	})
	// A process can have only one supervisor, so a fence inside a fence goes without.
	if err := join(os.Getenv(AddressVariable)); err != nil && !errors.Is(err, unix.EBUSY) {
		return fmt.Errorf("cannot put a script under the supervisor: %w", err)
	}
	return syscall.Exec(shell, []string{"sh", "-c", script}, env)
}

func join(address string) error {
	keeper, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := unix.Connect(keeper, &unix.SockaddrUnix{Name: address}); err != nil {
		return err
	}
	text, err := fence.Receive(channel(keeper))
	if err != nil {
		return err
	}
	filter := make(program, len(text)/unix.SizeofSockFilter)
	if _, err := binary.Decode(text, binary.NativeEndian, filter); err != nil {
		return err
	}
	listener, err := filter.install()
	if err != nil {
		return err
	}
	return channel(keeper).sendDescriptor(listener)
}
