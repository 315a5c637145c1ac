package harness

import (
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"example.com/pawl/internal/proc"
)

// Unprivileged prepares a program that refuses to run as root. It gets a user
// namespace in which it is somebody else.
func (m *Machine) Unprivileged(program string, args ...string) *exec.Cmd {
	return m.Command("unshare", append([]string{"--map-user=1", "--map-group=1", program}, args...)...)
}

// Unhurried returns a machine's command without its time limit. It still ends with the test.
func (m *Machine) Unhurried(limited *exec.Cmd) *exec.Cmd {
	cmd := proc.Command(m.t.Context(), limited.Path, limited.Args[1:]...)
	cmd.Dir, cmd.Env = limited.Dir, limited.Env
	return cmd
}

// Postgres prepares a PostgreSQL server on a directory, which it sets up unless it holds a database.
func (m *Machine) Postgres(dir, address string, options ...string) *exec.Cmd {
	m.t.Helper()
	if !m.Exists(filepath.Join(dir, "PG_VERSION")) {
		initdb := m.Unprivileged(Tool(m.t, "initdb"), "-D", dir, "--username=pawl", "--auth=trust", "--no-sync",
			"--encoding=UTF8")
		if out := m.Run(initdb); out.ExitCode != 0 {
			m.t.Fatal(out.Stderr)
		}
	}
	host, port, err := net.SplitHostPort(address)
	m.check(err)
	args := append([]string{"-D", dir, "-h", host, "-p", port, "-k", ""}, options...)
	cmd := m.Unhurried(m.Unprivileged(Tool(m.t, "postgres"), args...))
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) } // so that it frees its shared memory
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// PostgresURL returns the URL of the database of a server from [Machine.Postgres].
func PostgresURL(address string) string {
	return "postgres://pawl@" + address + "/postgres?sslmode=disable"
}
