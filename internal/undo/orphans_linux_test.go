package undo

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAProcessThatOutlivesItsCommandIsFound(t *testing.T) {
	project, elsewhere := Physical(t.TempDir()), Physical(t.TempDir())
	before := system.lastPID()
	cmd := exec.Command("sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
	cmd.Dir, cmd.SysProcAttr = project, &syscall.SysProcAttr{Setsid: true}
	out, err := cmd.Output()
	pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	if err != nil || pid <= 0 {
		t.Fatalf("got %q, %v", out, err)
	}
	defer syscall.Kill(pid, syscall.SIGKILL) //nolint:errcheck // it ends by itself too

	if !system.hasOrphans(before, []watch{{root: elsewhere}, {root: project}}) {
		t.Error("the job was not found")
	}
	if system.hasOrphans(before, []watch{{root: elsewhere}}) {
		t.Error("a job was found where none works")
	}
	d := newDesk(t, "a")
	d.open(d.whole())
	daemon := exec.Command("sh", "-c", "(cd /; PWD=$OLDPWD exec sleep 60) >/dev/null 2>&1 & echo $!")
	daemon.Dir, daemon.SysProcAttr = d.project, cmd.SysProcAttr
	out, _ = daemon.Output()
	if pid, _ := strconv.Atoi(strings.TrimSpace(string(out))); pid > 0 {
		defer syscall.Kill(pid, syscall.SIGKILL) //nolint:errcheck // likewise
		awaitProgram(pid, "sleep")
	}
	if d.end(Ending{}); !exists(d.openFile("s", "1")) {
		t.Error("a call was closed while its daemon runs")
	}

	own := exec.Command("sleep", "60")
	own.Dir, own.SysProcAttr = elsewhere, cmd.SysProcAttr
	if err := own.Start(); err != nil {
		t.Fatal(err)
	}
	if system.hasOrphans(before, []watch{{root: elsewhere}}) {
		t.Error("a process whose parent lives was taken for an orphan")
	}
	_ = own.Process.Kill()
	_ = own.Wait()
}

// awaitProgram waits until a process has become a program. It gets the name before the environment.
func awaitProgram(pid int, name string) {
	hasStarted := func() bool {
		named := system.readStatus(strconv.Itoa(pid))["Name"] == name
		environment, _ := os.ReadFile(fmt.Sprint(system, "/", pid, "/environ"))
		return named && len(environment) > 0
	}
	for late := after(5 * time.Second); !hasStarted() && !late(); {
		time.Sleep(time.Millisecond)
	}
}

// describe adds a process to a folder that stands in for the system's.
func describe(t *testing.T, p processes, pid int, program, status string) {
	dir := fmt.Sprint(p, "/", pid)
	status = "Name: " + program + "\n" + strings.ReplaceAll(status, ", ", "\n")
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/status", []byte(status), 0o600),
		os.WriteFile(dir+"/cmdline", []byte("/bin/"+program+"\x00-x"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhichProcessesAreOrphans(t *testing.T) {
	const after = 100
	p := processes(t.TempDir())
	for pid, program := range map[int]string{10: "bash", 11: "systemd", 110: "pawl-fence", 111: "bash"} {
		describe(t, p, pid, program, "")
	}
	for _, c := range []struct {
		program, status string
		want            bool
	}{
		{"serve", "Tgid: 200, PPid: 10, NSsid: 10", false},
		{"serve", "Tgid: 200, PPid: 10, NSsid: 50", false},
		{"serve", "Tgid: 200, PPid: 10, NSsid: 111", false},
		{"serve", "Tgid: 200, PPid: 10, NSsid: 150", true},
		{"serve", "Tgid: 200, PPid: 11, NSsid: 10", true},
		{"serve", "Tgid: 200, PPid: 110, NSsid: 10", true},
		{"serve", "Tgid: 200, PPid: 1, NSsid: 10", os.Getppid() != 1},
		{"serve", "Tgid: 199, PPid: 11, NSsid: 10", false},
		{"pawl-fence", "Tgid: 200, PPid: 11, NSsid: 10", false},
	} {
		if describe(t, p, 200, c.program, c.status); p.isOrphan("200", after) != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}

	err := errors.Join(os.Symlink("/work (deleted)", string(p)+"/200/cwd"), os.Symlink("/", string(p)+"/111/cwd"),
		os.WriteFile(string(p)+"/111/environ", []byte("OLDPWD=/old\x00PWD=/app\x00"), 0o600))
	if got := p.workplace("200") + p.workplace("111") + p.workplace("10"); err != nil || got != "/work/app" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNewerProcessesAreFoundHoweverTheIDsHaveMoved(t *testing.T) {
	own, p := os.Getpid(), processes(t.TempDir())
	for _, offset := range []int{-2000, -500, 0, 5, 300, 1000} {
		describe(t, p, own+offset, "serve", "")
	}
	// Ids are given as their distance from this process's.
	for _, c := range []struct {
		after, newest int
		want          string
	}{
		{-3, 900, "[-2 -1]"}, {3, 5, "[4 5]"}, {-1000, 900, "[-500 5 300 1000]"}, {6, 1000, "[300 1000]"},
		{500, 5, "[-2000 -500 5 1000]"},
	} {
		_ = os.WriteFile(string(p)+"/loadavg", fmt.Appendf(nil, "0.1 0.1 0.1 1/99 %d\n", own+c.newest), 0o600)
		var got []int
		for _, pid := range p.newerProcesses(own + c.after) {
			n, _ := strconv.Atoi(pid)
			got = append(got, n-own)
		}
		if slices.Sort(got); fmt.Sprint(got) != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
