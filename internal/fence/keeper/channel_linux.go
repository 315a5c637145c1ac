package keeper

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// A channel is a socket or a pipe, without the poller that an os.File would start.
type channel int

func (c channel) Read(p []byte) (int, error) {
	for {
		switch n, err := unix.Read(int(c), p); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (c channel) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := unix.Write(int(c), p[written:])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return written, err
		}
		written += max(n, 0)
	}
	return written, nil
}

// sendDescriptor gives the other end of a socket a copy of a descriptor.
func (c channel) sendDescriptor(fd int) error {
	return unix.Sendmsg(int(c), []byte{0}, unix.UnixRights(fd), nil, unix.MSG_NOSIGNAL)
}

// receiveDescriptor returns what [channel.sendDescriptor] has sent. It closes on exec.
func (c channel) receiveDescriptor() (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(int(c), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return -1, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return fds[0], nil
		}
	}
	return -1, io.ErrUnexpectedEOF
}
