package keeper

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// startShell runs sh with the arguments, and returns the process whose id it prints. It waits until its input ends.
func (r *rig) startShell(title string, arguments ...string) process {
	cmd := exec.CommandContext(r.t.Context(), "/bin/sh", arguments...)
	cmd.Args[0] = title
	in, err := cmd.StdinPipe()
	check(r.t, err)
	out, err := cmd.StdoutPipe()
	check(r.t, err)
	check(r.t, cmd.Start())
	r.t.Cleanup(func() {
		in.Close()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	check(r.t, err)
	id, err := strconv.Atoi(strings.TrimSpace(line))
	check(r.t, err)
	return process(id)
}

func TestWhoActsForAProgram(t *testing.T) {
	r := newRig(t, nil)
	const waits = "echo $$; read line"
	for _, name := range []string{r.home + "/app/hook", r.home + "/docs/helper", r.home + "/docs/git"} {
		check(t, os.WriteFile(name, []byte(waits), 0o600))
	}
	for _, c := range []struct {
		title     string
		arguments []string
		want      bool
	}{
		{"git", []string{"-c", waits}, true},
		{"git fetch: a title", []string{"-c", waits}, true},
		{"sh", []string{"../docs/git"}, true},
		{"git", []string{"-c", "sh ../docs/helper; :"}, true},
		{"git", []string{"-c", "sh hook; :"}, false},
		{"sh", []string{"hook", "git"}, false},
		{"sh", []string{"-c", waits, "git status"}, false},
		{"sh", []string{"-c", waits, "a", "git"}, false},
	} {
		if p := r.startShell(c.title, c.arguments...); p.actsFor([]string{"git"}, r.plan.Projects) != c.want {
			t.Errorf("%s %q: want %v", c.title, c.arguments, c.want)
		}
	}
	// The line ends at the keeper, which this process stands for.
	if r.startShell("sh", "-c", waits).actsFor([]string{"keeper", "go"}, nil) {
		t.Error("what started the keeper counts")
	}
}

func TestWhatAPathMeansToAProcess(t *testing.T) {
	r := newRig(t, nil)
	r.make("app/self->self/a app/absolute->" + r.home + "/docs")
	other := r.startShell("sh", "-c", "cd ../out; echo $$; read line")
	for _, c := range []struct {
		name   string
		follow bool
		want   string
	}{
		{"old", true, "~/out/old"},
		{"/proc/self/cwd/old", true, "~/out/old"},
		{"/proc/thread-self/cwd/old", true, "~/out/old"},
		{"/proc/self/fd/0", true, ""}, // a pipe
		{"/proc/self/fd/0", false, other.file("fd/0")},
		{"../app/docs", true, "~/docs"},
		{"../app/docs", false, "~/app/docs"},
		{"../app/docs/", true, "~/docs"},
		{"../app/absolute/a", false, "~/docs/a"},
		{"../app/docs/../out", false, "~/out"},
		{"../app/absent/../docs", true, "~/docs"},
		{"../app/src/../src/self", true, "~/app/src/self"},
		{"../app/self", true, ""},
	} {
		got, ok := other.resolve(cwd, c.name, c.follow)
		if want := strings.Replace(c.want, "~", r.home, 1); got != want || ok != (want != "") {
			t.Errorf("%+v: got %q, %v", c, got, ok)
		}
	}
	if got, ok := other.resolve(9999, "old", true); ok {
		t.Errorf("from a bad descriptor: %s", got)
	}
	if got, ok := other.resolve(9999, r.home+"/docs", true); got != r.home+"/docs" || !ok {
		t.Errorf("an absolute path needs no descriptor: %s", got)
	}
}

func TestTheProcessThatADescriptorStandsFor(t *testing.T) {
	r, self := newRig(t, nil), process(os.Getpid())
	other := r.startShell("sh", "-c", "echo $$; read line")
	handle, err := unix.PidfdOpen(int(other), 0)
	check(t, err)
	defer unix.Close(handle)
	for fd, want := range map[int]process{
		handle: other, r.descriptor(other.file(""), unix.O_DIRECTORY): other, r.descriptor("src", unix.O_DIRECTORY): 0,
	} {
		if got := self.processAt(int32(fd)); got != want {
			t.Errorf("descriptor %d: got %d, want %d", fd, got, want)
		}
	}
	if _, err := process(-1).borrow(0); err == nil || !process(-1).shares("pid") {
		t.Errorf("a process that has gone: %v", err)
	}
}

// The last fenced process may end after the keeper has reaped an orphan, and before it has reaped the command.
func TestTheKeeperWaitsForTheCommandWhateverEndsFirst(t *testing.T) {
	r := newRig(t, nil)
	start := func(script string) int {
		id, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", script}, &syscall.ProcAttr{Env: os.Environ()})
		check(t, err)
		return id
	}
	var deserted [2]int
	check(t, unix.Pipe2(deserted[:], unix.O_CLOEXEC))
	defer unix.Close(deserted[0])
	unix.Close(deserted[1])
	r.job.ReportFile = r.home + "/state/report"

	var orphanEnds unix.Siginfo
	check(t, unix.Waitid(unix.P_PID, start("exit"), &orphanEnds, unix.WEXITED|unix.WNOWAIT, nil))
	k := &keeper{enclosure: r.enclosure, front: -1, listener: deserted[0], command: start("sleep 0.1")}
	if k.reap(); !k.ended {
		t.Error("it has left without the command's status")
	}
}
