package launch

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pawl/internal/fence"
)

func TestStatusAndFiles(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		if got, _ := s.run(nil, "echo out; exit 7"); got != (outcome{"out\n", 7}) {
			t.Errorf("got %+v", got)
		}
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGSEGV} {
			cmd := s.command(nil, fmt.Sprintf("ulimit -c 0; exec sh -c 'kill -%d $$'", signal))
			output, _ := cmd.CombinedOutput()
			if got := cmd.ProcessState.Sys().(syscall.WaitStatus); got.Signal() != signal || len(output) > 0 {
				t.Errorf("%v became %v, with %q", signal, cmd.ProcessState, output)
			}
		}

		// The input, a file outside the project as the output, and a fourth descriptor.
		out, err := os.Create(s.home + "/Documents/out")
		check(t, err)
		defer out.Close()
		cmd := s.command(nil, "cat >> /dev/stdout; echo third >> /dev/fd/3")
		cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = strings.NewReader("in "), out, []*os.File{out}
		check(t, cmd.Run())
		if text, _ := os.ReadFile(out.Name()); string(text) != "in third\n" {
			t.Errorf("the output is %q", text)
		}
	})
}

// start runs a script until it has printed a line.
func (s *scene) start(script string) (*exec.Cmd, *bufio.Reader) {
	cmd := s.command(nil, script)
	out, in, err := os.Pipe()
	check(s.t, err)
	s.t.Cleanup(func() { out.Close() })
	cmd.Stdout, cmd.SysProcAttr = in, &syscall.SysProcAttr{Setsid: true} // without this test's terminal
	check(s.t, cmd.Start())
	in.Close()
	check(s.t, out.SetDeadline(time.Now().Add(time.Minute)))
	lines := bufio.NewReader(out)
	_, err = lines.ReadString('\n')
	check(s.t, err)
	return cmd, lines
}

func TestSignalsReachTheCommand(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGQUIT} {
			cmd, _ := s.start("trap 'exit 3' TERM QUIT; echo ready; while :; do sleep 0.02; done")
			check(t, cmd.Process.Signal(signal))
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
				t.Errorf("after %v: %v", signal, cmd.ProcessState)
			}
		}

		cmd, lines := s.start("echo ready; exec sleep 600")
		check(t, cmd.Process.Kill())
		_ = cmd.Wait()
		if _, err := lines.ReadByte(); err == nil || os.IsTimeout(err) {
			t.Errorf("the command outlived its front: %v", err)
		}
	})
}

func TestBackgroundJobs(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		check(t, syscall.Mkfifo(s.project+"/go", 0o600))
		const job = "read < go; mkdir ~/.late; echo > pawl.toml; echo > go; exec sleep 600"
		const start = "setsid bash -c '" + job + "' > /dev/null 2>&1 & echo $! > pid"
		if got, _ := s.run(nil, start); got.status != 0 {
			t.Fatalf("%+v", got)
		}
		// A later call may signal it, and it has stayed fenced and served meanwhile.
		got, report := s.run(nil, "echo > go; read < go; kill $(cat pid) && test -d ~/.late && test ! -e pawl.toml")
		if got.status != 0 || report.Blocks != nil {
			t.Errorf("%+v, %+v", got, report)
		}
		if late := s.store().Report(start).Blocks; len(late) != 1 || late[0].Target != s.project+"/pawl.toml" {
			t.Errorf("the call that started the job has the blocks %+v", late)
		}
	})
}

func TestTheStatusIsNotAnOrphans(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	const script = "(sh -c 'exit 5' & echo $! > pid); while test -e /proc/$(cat pid); do sleep 0.01; done; exit 7"
	if got, _ := s.run(nil, script); got.status != 7 {
		t.Errorf("%+v", got)
	}
}

func TestTheSupervisorOutlivesCallersThatAreKilled(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	const script = `exec 2> /dev/null
		for i in $(seq 50); do
			for j in 1 2 3 4; do (while :; do : > busy; done) & done
			sleep 0.002; kill -9 $(jobs -p); wait
		done
		timeout 20 mkdir ~/.served`
	if got, _ := s.run(nil, script); got.status != 0 {
		t.Errorf("%+v", got)
	}
}

func TestTheKeeperStaysForAsLongAsAJob(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	check(t, syscall.Mkfifo(s.project+"/go", 0o600))
	hasEnded := func(id string) bool {
		status, err := os.ReadFile("/proc/" + strings.TrimSpace(id) + "/status")
		return err != nil || strings.Contains(string(status), "(zombie)")
	}
	for _, grant := range []*fence.Grant{{}, {Installs: []string{"~/.config/known"}}} { // with a supervisor, and without
		keeper, _ := s.run(grant, "(read < go) > /dev/null 2>&1 & echo $PPID")
		if time.Sleep(100 * time.Millisecond); hasEnded(keeper.output) {
			t.Errorf("under %+v, it has left before the job", grant)
		}
		check(t, os.WriteFile(s.project+"/go", []byte("\n"), 0o600))
		for deadline := time.Now().Add(time.Minute); !hasEnded(keeper.output); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("under %+v, it has outlived the job", grant)
			}
		}
	}
}

func TestSignalsToOthers(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		other := exec.CommandContext(t.Context(), "sleep", "600")
		other.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		check(t, other.Start())
		for _, format := range []string{"kill -0 %d && kill %[1]d", "kill -- -%d", "$PROBE signal-by-pidfd %d", "$PROBE signal-by-folder %d"} {
			got, report := s.run(nil, fmt.Sprintf(format, other.Process.Pid))
			if got.status == 0 || len(report.Blocks) != 1 || !strings.HasPrefix(report.Blocks[0].Target, "sleep") {
				t.Errorf("%s: %+v, %+v", format, got, report)
			}
		}
		if got, _ := s.run(nil, "! kill $PPID && mkdir ~/.served"); got.status != 0 {
			t.Errorf("the keeper was not spared: %+v", got)
		}
		if got, _ := s.run(&fence.Grant{Signals: true}, fmt.Sprint("kill ", other.Process.Pid)); got.status != 0 {
			t.Fatalf("%+v", got)
		}
		_ = other.Wait()
	})
}

func TestTightFence(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		listen := func(network, address string) string {
			l, err := net.Listen(network, address)
			check(t, err)
			t.Cleanup(func() { l.Close() })
			return l.Addr().String()
		}
		local, upstream := listen("tcp", "127.0.0.1:0"), listen("tcp", "127.0.0.1:0")
		agent, database := listen("unix", s.home+"/.known/a"), listen("unix", s.home+"/.known/d")
		s.env = append(s.env, "SSH_AUTH_SOCK="+agent, "HTTPS_PROXY=http://"+upstream,
			"GITHUB_TOKEN="+secretText, "DB=postgres://app:"+secretText+"@db.example.com/app", "EDITOR=vi")
		tight := &fence.Grant{Mode: fence.Tight}

		got, report := s.run(tight, "set -e; env; $PROBE device; $PROBE dial tcp "+local+"; $PROBE dial unix "+database+
			"; $PROBE serve-and-dial unix agent.1; $PROBE dial udp 127.0.0.1:9")
		for text, want := range map[string]bool{
			secretText: false, "SSH_AUTH_SOCK": false, upstream: false,
			"EDITOR=vi": true, "HTTPS_PROXY=http://127.0.0.1:": true, "device=lo.": true,
		} {
			if strings.Contains(got.output, text) != want || got.status != 0 || !report.HeldBy(fence.HeldByProxy) {
				t.Errorf("%q must be there: %v; got %+v, %+v", text, want, got, report)
			}
		}
		for _, target := range []string{"unix " + agent, "tcp " + upstream} {
			got, report := s.run(tight, "$PROBE dial "+target)
			if got.status == 0 || len(report.Blocks) != 1 || report.Blocks[0].Action != fence.Dial {
				t.Errorf("%s: %+v, %+v", target, got, report)
			}
			if got, _ := s.run(&fence.Grant{}, "$PROBE dial "+target); got.status != 0 {
				t.Errorf("%s, in the ordinary fence: %+v", target, got)
			}
		}
		// A packet socket, a raw one, and multipath TCP.
		if got, _ := s.run(tight, "! $PROBE socket 17 3 0 && ! $PROBE socket 2 3 1 && ! $PROBE socket 2 1 262"); got.status != 0 {
			t.Errorf("%+v", got)
		}
	})
}

func TestAGrantIsForOneRun(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		const script = "cat ~/.aws/credentials"
		first, _ := s.run(&fence.Grant{Shows: []string{"~/.aws"}}, script)
		if second, _ := s.run(nil, script); first.status != 0 || second.status == 0 {
			t.Errorf("first %+v, then %+v", first, second)
		}

		// What a grant restricts still holds the second time, and for a command that was rewritten.
		s.run(&fence.Grant{Mode: fence.Tight}, "true")
		_, again := s.run(nil, "true")
		_, other := s.run(nil, ":")
		s.command(&fence.Grant{Mode: fence.Tight}, "never run")
		_, rewritten := s.run(nil, ":")
		if !again.HeldBy(fence.HeldByProxy) || other.HeldBy(fence.HeldByProxy) || !rewritten.HeldBy(fence.HeldByProxy) {
			t.Errorf("again %+v, another %+v, rewritten %+v", again, other, rewritten)
		}
	})
}

func TestAFenceThatCannotStartRefuses(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		const script = "echo ran"
		for name, prepare := range map[string]func(*scene) *exec.Cmd{
			"damaged": func(s *scene) *exec.Cmd {
				cmd := s.command(&fence.Grant{}, script)
				check(t, os.Truncate(strings.Replace(s.store().ReportFile(script), ".report", ".grant", 1), 20))
				return cmd
			},
			"stands for more than": func(s *scene) *exec.Cmd {
				return s.command(&fence.Grant{Shows: []string{"/" + strings.Repeat("{a,b}", 11)}}, script)
			},
			"home directory": func(s *scene) *exec.Cmd {
				s.env = s.env[1:]
				return s.command(nil, script)
			},
		} {
			cmd := prepare(newScene(t))
			output, _ := cmd.CombinedOutput()
			cause := strings.Replace(name, "damaged", "cut short, or too long", 1)
			if text := string(output); cmd.ProcessState.ExitCode() != cannotRun || strings.Contains(text, "ran\n") ||
				!strings.Contains(text, cause) || !strings.Contains(text, "--no-fence") {
				t.Errorf("%s: %v, %s", name, cmd.ProcessState, output)
			}
		}
	})
}

func TestAsClaudeCodesPrefix(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		s.write("my prefix", "#!/bin/sh\necho \"$1\" >> ~/prefix.log\nexec bash -c \"$2\"\n")
		s.prefix.Session, s.prefix.Earlier = "", s.home+"/my prefix --option"
		s.env = append(s.env, "AI_AGENT=claude-code_harness")

		if got, _ := s.run(nil, "cat ~/.aws/credentials"); got.output != secretText {
			t.Errorf("a person's own hook was fenced: %+v", got)
		}
		const command = "cat ~/'.aws/credentials'"
		call := "true && eval " + quote(command) + " < /dev/null && pwd -P >| /dev/null"
		if got, _ := s.run(nil, call); got.status == 0 {
			t.Errorf("a call was not fenced: %+v", got)
		}
		check(t, s.store().Put(command, &fence.Grant{Project: s.project, Shows: []string{"~/.aws"}}))
		if got, _ := s.run(nil, call); got.output != secretText {
			t.Errorf("a call did not find its grant: %+v", got)
		}
		if log, _ := os.ReadFile(s.home + "/prefix.log"); string(log) != strings.Repeat("--option\n", 3) {
			t.Errorf("the earlier prefix logged %q", log)
		}
	})
}

func TestOnlyTheScriptsOfAnInstallerAreSupervised(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		installs := &fence.Grant{Installs: []string{"~/.config/known"}}
		inScript := func(script string) string { return "$" + fence.ScriptShellVariable + " -c " + quote(script) }
		got, report := s.run(installs, "mkdir node_modules && ! rm ~/Documents/thesis.md")
		if got.status != 0 || report.HeldBy(fence.HeldBySeccomp) {
			t.Errorf("the installer itself: %+v, %+v", got, report)
		}

		script := inScript("mkdir -p ~/.new/$$ && ! echo > pawl.toml && ! env | grep -e PAWL_ -e npm_")
		got, report = s.run(installs, script+" & "+script+" && wait $!")
		if got.status != 0 || len(report.Blocks) != 1 || !report.HeldBy(fence.HeldBySeccomp) {
			t.Errorf("two scripts at once: %+v, %+v", got, report)
		}
		if got, _ := s.run(installs, "PAWL_FENCE_KEEPER=@gone "+inScript("true")); got.status != cannotRun {
			t.Errorf("a script without a keeper: %+v", got)
		}

		for _, g := range []fence.Grant{{Installs: []string{"~/.absent"}}, {Installs: installs.Installs, Mode: fence.Tight}} {
			if _, report := s.run(&g, "true"); !report.HeldBy(fence.HeldBySeccomp) {
				t.Errorf("%+v is not supervised", g)
			}
		}
	})
}

func TestBlockedReadsOfACommandThatSucceeds(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		const script = "cat ~/.aws/credentials 2>&1 | true"
		if _, report := s.run(&fence.Grant{Watched: true}, script); report.Blocks != nil {
			t.Errorf("it did without, and yet: %+v", report)
		}
		got, report := s.run(&fence.Grant{Watched: true, Unchecked: true}, script)
		if len(report.Blocks) != 1 || !report.Blocks[0].Tolerated || !strings.Contains(got.output, "`pawl allow`") {
			t.Errorf("%+v, %+v", got, report)
		}
		s.prefix.Quiet = true
		if got, report := s.run(nil, "rm -f ~/.bashrc 2> /dev/null"); got.output != "" || report.Blocks == nil {
			t.Errorf("a quiet launcher: %+v, %+v", got, report)
		}
	})
}
