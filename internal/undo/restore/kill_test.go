//go:build unix

package restore_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/restore"
)

// work is what a process does that is to be killed. It says when it starts.
func work(t *testing.T, home, job string) {
	s := sceneAt(t, home)
	fmt.Println("ready")
	switch job {
	case "begin":
		s.begin("killed", s.whole())
	case "end":
		s.must(s.store.End(t.Context(), undo.Ending{Session: "one", ID: "1"}, func(*undo.Step) {}))
	case "tidy":
		s.must(s.store.Tidy(t.Context(), time.Now()))
	case "restore":
		s.undo(s.session("one"))
	}
}

// kill starts a job again and again, and kills it a little later each time, until it
// gets to finish. After each kill it calls check.
func (s *scene) kill(job string, check func()) (kills int) {
	for delay := 100 * time.Microsecond; ; delay += delay/4 + rand.N(delay/4) {
		cmd := exec.Command(os.Args[0], "-test.run=^TestAKillAtAnyPointLosesNothing$")
		cmd.Env = append(os.Environ(), "VICTIM_HOME="+s.home, "VICTIM_JOB="+job)
		out, err := cmd.StdoutPipe()
		s.must(err)
		s.must(cmd.Start())
		said := bufio.NewReader(out)
		_, _ = said.ReadString('\n')
		time.Sleep(delay)
		_ = cmd.Process.Kill()
		rest, _ := said.ReadString(0)
		if err := cmd.Wait(); err == nil {
			return kills
		} else if cmd.ProcessState.Exited() {
			s.t.Fatalf("%s failed after %d kills: %s", job, kills, rest)
		}
		kills++
		check()
	}
}

func TestAKillAtAnyPointLosesNothing(t *testing.T) {
	if home := os.Getenv("VICTIM_HOME"); home != "" {
		work(t, home, os.Getenv("VICTIM_JOB"))
		return
	}
	s := newScene(t)
	s.repository()
	const files = 60
	name := func(n int) string { return fmt.Sprintf("dir%d/file%d", n%6, n) }
	for n := range files {
		s.write(name(n), strings.Repeat(name(n), n*n*3))
	}
	before := s.picture(s.project)
	kills := s.kill("begin", func() { s.matches(s.project, before) })
	s.store.Cancel("killed", "1")

	s.begin("one", s.whole())
	s.git("branch -D spike")
	s.remove("dir0")
	for n := 1; n < files; n += 2 {
		s.write(name(n), "agent"+name(n))
		s.write("new/"+name(n), "agent"+name(n))
	}
	after := s.picture(s.project)
	kills += s.kill("end", func() {})
	kills += s.kill("tidy", func() {})
	kills += s.kill("restore", func() {
		for path, now := range s.picture(s.project) {
			if !strings.HasPrefix(now, "d") && !strings.Contains(path, undo.TempPrefix) && now != before[path] &&
				now != after[path] {
				t.Fatalf("%s is neither as before nor as after: %.60q", path, now)
			}
		}
	})
	s.matches(s.project, before)

	// Taking back all the attempts brings back what they replaced.
	var attempts restore.Request
	for _, e := range s.history() {
		if e.Kind == undo.Restored {
			attempts.Steps = append(attempts.Steps, e.Step)
		}
	}
	s.undo(attempts)
	s.matches(s.project, after)
	t.Logf("%d kills, and %d attempts to restore", kills, len(attempts.Steps))
}
