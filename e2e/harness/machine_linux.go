package harness

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pawl/internal/proc"
	"example.com/pawl/internal/scripted"
)

// runLimit bounds any one program, generously: suites share a small machine.
const runLimit = 3 * time.Minute

// A Machine is a scratch home with one git project in it. Relative paths given
// to its methods are in the project. Its methods fail the test on any error.
type Machine struct {
	Home    string
	Project string
	Bin     string   // first on PATH; holds this machine's own pawl and pawl-hook
	Env     []string // the whole environment of every program; later entries win
	// User runs every program, if it is set. Only root can set it.
	User *syscall.Credential

	t   testing.TB
	dir string
}

// New returns a machine that is removed when the test ends.
func New(t testing.TB) *Machine {
	t.Helper()
	if scratch == "" {
		t.Fatal("the suite's TestMain must call harness.Main")
	}
	m := &Machine{t: t}
	dir, err := os.MkdirTemp(scratch, "m") //nolint:usetesting // must lie outside the temporary directory
	m.check(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	m.dir, m.Home, m.Bin = dir, filepath.Join(dir, "home"), filepath.Join(dir, "bin")
	m.Project = filepath.Join(m.Home, "shop")
	tmp := filepath.Join(dir, "tmp")
	for _, d := range []string{m.Project, m.Bin, tmp} {
		m.check(os.MkdirAll(d, 0o755))
	}
	for _, name := range []string{"pawl", "pawl-hook"} {
		m.check(os.Symlink(Bin(name), filepath.Join(m.Bin, name)))
	}
	node, err := exec.LookPath("node")
	m.check(err)
	m.Env = []string{
		"HOME=" + m.Home, "TMPDIR=" + tmp, "LANG=C.UTF-8", "SHELL=/bin/bash",
		"PATH=" + m.Bin + ":" + filepath.Dir(node) + ":/usr/local/bin:/usr/bin:/bin",
	}
	m.Write(filepath.Join(m.Home, ".gitconfig"),
		"[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
	m.Must("git", "init", "-q")
	return m
}

func (m *Machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// Path returns the absolute form of a path.
func (m *Machine) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Project, path)
}

// Write creates a file and its directories. A script, with "#!", is executable.
func (m *Machine) Write(path, content string) {
	m.t.Helper()
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	m.check(os.MkdirAll(filepath.Dir(m.Path(path)), 0o755))
	m.check(os.WriteFile(m.Path(path), []byte(content), mode))
}

// WriteJSON creates a file that holds the value.
func (m *Machine) WriteJSON(path string, value any) {
	m.t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	m.check(err)
	m.Write(path, string(data)+"\n")
}

// Read returns a file's content, and "" if there is no such file.
func (m *Machine) Read(path string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.Path(path))
	if !errors.Is(err, fs.ErrNotExist) {
		m.check(err)
	}
	return string(data)
}

// Exists reports whether anything is at the path.
func (m *Machine) Exists(path string) bool {
	_, err := os.Lstat(m.Path(path))
	return err == nil
}

// Await waits until something holds. It may be called from any goroutine.
func (m *Machine) Await(what string, holds func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(runLimit / 2); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Errorf("never: %s", what)
			return
		}
	}
}

// Command prepares a program to run in the project. Once started, it is killed
// with its children when the test ends. A bare name is looked for in Bin first.
func (m *Machine) Command(name string, args ...string) *exec.Cmd {
	if own := filepath.Join(m.Bin, name); m.Exists(own) {
		name = own
	}
	ctx, cancel := context.WithTimeout(m.t.Context(), runLimit)
	m.t.Cleanup(cancel)
	cmd := proc.Command(ctx, name, args...)
	cmd.Dir, cmd.Env = m.Project, slices.Clone(m.Env)
	cmd.SysProcAttr.Credential = m.User
	return cmd
}

// An Output is what a program left behind.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a command from [Machine.Command], which may exit with any status.
func (m *Machine) Run(cmd *exec.Cmd) Output {
	m.t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := proc.Run(cmd)
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		m.t.Fatalf("%s: %v\n%s\n%s", cmd, err, &stdout, &stderr)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs a program that has to succeed, and returns its standard output.
func (m *Machine) Must(name string, args ...string) string {
	m.t.Helper()
	out := m.Run(m.Command(name, args...))
	if out.ExitCode != 0 {
		m.t.Fatalf("%s %q: exit status %d\n%s\n%s", name, args, out.ExitCode, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Pawl is [Machine.Must] for the pawl command.
func (m *Machine) Pawl(args ...string) string {
	m.t.Helper()
	return m.Must("pawl", args...)
}

// RefundTool is Claude Code's name for the refund server's tool.
const RefundTool = "mcp__billing__process_refund"

// Refund returns a turn in which Claude Code's model asks for a refund.
func Refund(order string, amount any) scripted.Turn {
	return scripted.Use(RefundTool, scripted.Args{"order_id": order, "amount": amount})
}

// Billing returns the command line of a refund server that reports to
// [Machine.Refunds].
func (m *Machine) Billing() []string { return []string{Bin("billing"), m.ledger()} }

func (m *Machine) ledger() string { return filepath.Join(m.dir, "refunds.jsonl") }

// ExplainFailures has the refund server add the text to its errors.
func (m *Machine) ExplainFailures(text string) {
	m.t.Helper()
	m.Write(m.ledger()+".error", text)
}

// AddBilling registers the refund server in the project's .mcp.json, started
// through the wrapper if one is given.
func (m *Machine) AddBilling(wrapper ...string) {
	m.t.Helper()
	argv := slices.Concat(wrapper, m.Billing())
	server := map[string]any{"command": argv[0], "args": argv[1:]}
	m.WriteJSON(".mcp.json", map[string]any{"mcpServers": map[string]any{"billing": server}})
}

// Refunds returns the arguments of each call that reached the refund server,
// as JSON text.
func (m *Machine) Refunds() []string {
	m.t.Helper()
	return strings.FieldsFunc(m.Read(m.ledger()), func(r rune) bool { return r == '\n' })
}

// WantRefunds checks the arguments of every call that reached the refund server.
func (m *Machine) WantRefunds(want ...string) {
	m.t.Helper()
	if got := m.Refunds(); !slices.Equal(got, want) {
		m.t.Errorf("the refund server got %q, want %q", got, want)
	}
}

// ApproveLast approves, as a person would, the newest code in the audit trail, if any.
func (m *Machine) ApproveLast() {
	m.t.Helper()
	advice := regexp.MustCompile("pawl approve ([^`]+)`")
	if codes := advice.FindAllStringSubmatch(m.Pawl("log", "--json"), -1); codes != nil {
		m.Pawl("approve", "--yes", codes[len(codes)-1][1])
	}
}
