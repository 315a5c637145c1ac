package undo

import (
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
	before := lastPID()
	cmd := exec.Command("sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
	cmd.Dir, cmd.SysProcAttr = project, &syscall.SysProcAttr{Setsid: true}
	out, err := cmd.Output()
	pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	if err != nil || pid <= 0 {
		t.Fatalf("got %q, %v", out, err)
	}
	defer syscall.Kill(pid, syscall.SIGKILL) //nolint:errcheck // it ends by itself too

	if !hasOrphans(before, []watch{{root: elsewhere}, {root: project}}) {
		t.Error("the job was not found")
	}
	if hasOrphans(before, []watch{{root: elsewhere}}) {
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
	if hasOrphans(before, []watch{{root: elsewhere}}) {
		t.Error("a process whose parent lives was taken for an orphan")
	}
	_ = own.Process.Kill()
	_ = own.Wait()
}

func awaitProgram(pid int, name string) {
	for late := after(5 * time.Second); readStatus(strconv.Itoa(pid))["Name"] != name && !late(); {
		time.Sleep(time.Millisecond)
	}
}

func TestWhatTheFencesKeeperAdoptsIsAnOrphanButTheKeeperIsNot(t *testing.T) {
	before := lastPID()
	keeper := exec.Command("sh", "-c", "sleep 60 & echo $!; wait")
	keeper.Args[0] = "pawl-fence"
	out, _ := keeper.StdoutPipe()
	if err := keeper.Start(); err != nil {
		t.Fatal(err)
	}
	var job int
	if _, err := fmt.Fscan(out, &job); err != nil {
		t.Fatal(err)
	}
	awaitProgram(job, "sleep")
	if !isOrphan(strconv.Itoa(job), before) || isOrphan(strconv.Itoa(keeper.Process.Pid), before) {
		t.Error("the wrong one is an orphan")
	}

	// The ids may be few, many, or have run out and begun again.
	const beyondAll = 1 << 30
	for _, after := range []int{job - 1, os.Getpid() - 1000, beyondAll} {
		pids := newerProcesses(after)
		has := func(pid int) bool { return slices.Contains(pids, strconv.Itoa(pid)) }
		if !has(job) || has(os.Getpid()) || slices.Contains(pids, "self") || has(after) {
			t.Errorf("after %d, got %v", after, pids)
		}
	}
	_ = syscall.Kill(job, syscall.SIGKILL)
	_ = keeper.Wait()
}
