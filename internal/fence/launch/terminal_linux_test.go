package launch

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// openTerminal returns the two ends of a new terminal.
func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { keyboard.Close() })
	raw, err := keyboard.SyscallConn() // Fd would turn deadlines off
	check(t, err)
	var number uint32
	check(t, raw.Control(func(fd uintptr) {
		check(t, unix.IoctlSetPointerInt(int(fd), unix.TIOCSPTLCK, 0))
		number, err = unix.IoctlGetUint32(int(fd), unix.TIOCGPTN)
	}))
	check(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { terminal.Close() })
	check(t, keyboard.SetDeadline(time.Now().Add(time.Minute)))
	return keyboard, terminal
}

// A terminal signals its whole foreground group, so a launcher that passed its signals on would double them.
func TestSignalsInATerminal(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	keyboard, terminal := openTerminal(t)
	// By default a terminal discards its output after it has sent a signal, and the answer may be in there.
	cmd := s.command(nil, "stty noflsh && exec $PROBE signals")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, cmd.Start())
	screen := bufio.NewReader(keyboard)
	wantNext := func(want string) {
		t.Helper()
		line, err := screen.ReadString('\n')
		if _, got, _ := strings.Cut(strings.TrimSpace(line), "got "); got != want {
			t.Fatalf("got %q, %v; want %s", line, err, want)
		}
	}
	wantNext("ready")

	for key, name := range map[string]string{"\x03": "SIGINT", "\x1c": "SIGQUIT"} {
		_, err := keyboard.WriteString(key)
		check(t, err)
		wantNext(name)
	}
	// The launcher cannot tell the first two from the terminal's, so only the last is passed on.
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1} {
		check(t, cmd.Process.Signal(signal))
	}
	wantNext("SIGUSR1")
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
}
