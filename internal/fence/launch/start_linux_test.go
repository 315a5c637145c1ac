package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/selftest"
	"example.com/pawl/internal/layout"
)

// Whatever the kernel refuses, the command either does not run or the report says what held.
func TestWhenASystemCallFails(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	_, whole := s.run(nil, "true")
	var ordinary, looking, watched, tight, installs fence.Grant
	looking.Mode, watched.Watched, tight.Mode, installs.Installs = fence.Looking, true, fence.Tight, []string{"~/.config/known"}
	const supervisor = "+" + fence.HeldBySeccomp
	unsupervised := strings.Replace(whole.Held, supervisor, "", 1)
	mountFault := whole.Held
	if whole.HeldBy(fence.HeldByMounts) {
		mountFault = "refused: read-only"
	}
	for _, c := range []struct {
		call  int
		errno unix.Errno
		grant fence.Grant
		want  string
	}{
		{unix.SYS_LANDLOCK_CREATE_RULESET, unix.ENOSYS, ordinary, "refused: no Landlock"},
		{unix.SYS_LANDLOCK_CREATE_RULESET, unix.ENOSYS, looking, "refused: no Landlock"},
		{unix.SYS_LANDLOCK_RESTRICT_SELF, unix.E2BIG, ordinary, "refused: cannot enforce"},
		{unix.SYS_LANDLOCK_RESTRICT_SELF, unix.E2BIG, looking, "refused: cannot enforce"},
		{unix.SYS_PRCTL, unix.EPERM, ordinary, "refused: cut short: operation not permitted"},
		{unix.SYS_PRCTL, unix.EPERM, looking, "refused: privileges"},
		{unix.SYS_SOCKETPAIR, unix.EMFILE, ordinary, "refused: cannot make a socket"},
		{unix.SYS_SENDMSG, unix.EPERM, ordinary, "refused: unexpected EOF"},
		{unix.SYS_RECVMSG, unix.EPERM, ordinary, "refused: not permitted"},
		{unix.SYS_CAPGET, unix.EPERM, ordinary, "refused: capabilities"},
		{unix.SYS_CAPSET, unix.EPERM, ordinary, "refused: capabilities"},
		{unix.SYS_MOUNT, unix.EPERM, ordinary, fence.HeldByLandlock + supervisor},
		{unix.SYS_OPEN_TREE, unix.EPERM, ordinary, mountFault},
		{unix.SYS_MOUNT_SETATTR, unix.EPERM, ordinary, mountFault},
		{unix.SYS_MOVE_MOUNT, unix.EPERM, ordinary, mountFault},
		{unix.SYS_OPEN_TREE, unix.ENOENT, ordinary, whole.Held},
		{unix.SYS_OPEN_TREE, unix.EACCES, ordinary, whole.Held},
		{unix.SYS_SECCOMP, unix.EINVAL, ordinary, unsupervised},
		{unix.SYS_SECCOMP, unix.EBUSY, watched, unsupervised},
		{unix.SYS_SECCOMP, unix.EINVAL, watched, "refused: seccomp"},
		{unix.SYS_SECCOMP, unix.EBUSY, tight, "refused: seccomp"},
		{unix.SYS_SECCOMP, unix.EBUSY, installs, unsupervised},
		{unix.SYS_SECCOMP, unix.EINVAL, installs, "refused: seccomp"},
		{unix.SYS_SOCKET, unix.EMFILE, tight, "refused: cut short: too many open files"},
		{unix.SYS_LISTEN, unix.EPERM, tight, "refused: loopback"},
		{unix.SYS_SOCKET, unix.EPERM, installs, whole.Held},
		{unix.SYS_LISTEN, unix.EPERM, installs, whole.Held},
		{unix.SYS_CONNECT, unix.EPERM, installs, "refused: supervisor: operation not permitted"},
	} {
		const script = "${" + fence.ScriptShellVariable + ":-sh} -c 'echo ran'"
		cmd := s.command(&c.grant, script)
		cmd.Args = append([]string{cmd.Path, "probe", "without", fmt.Sprint(c.call), fmt.Sprint(int(c.errno))}, cmd.Args...)
		text, _ := cmd.CombinedOutput()
		output, held := string(text), s.store().Report(script).Held
		cause, refused := strings.CutPrefix(c.want, "refused: ")
		if refused && (cmd.ProcessState.ExitCode() != cannotRun || !strings.Contains(output, cause)) ||
			!refused && (output != "ran\n" || held != c.want) {
			t.Errorf("call %d failing with %v: want %s; got %q, held by %s", c.call, c.errno, c.want, output, held)
		}
	}
}

func TestAKeeperThatIsKilled(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	if got, _ := s.run(&fence.Grant{Signals: true}, "kill -9 $PPID"); got.status != cannotRun || !strings.Contains(got.output, "killed") {
		t.Errorf("%+v", got)
	}
}

func TestACommandThatOnlyLooks(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	s.write(".cache/old", "")
	const script = "set -e; echo > .git/index; echo > ~/.cache/new; echo > /dev/null; ! touch new; ! touch ~/.known/new"
	if got, report := s.run(&fence.Grant{Mode: fence.Looking}, script); got.status != 0 || report.HeldBy(fence.HeldByMounts) {
		t.Errorf("%+v, %+v", got, report)
	}
	if got, _ := s.run(&fence.Grant{Mode: fence.Looking, Shows: []string{"relative"}}, "true"); got.status != cannotRun {
		t.Errorf("under a bad pattern: %+v", got)
	}
}

func TestStandingInForAShell(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	state := layout.Layout{Home: s.home}.State()
	check(t, fence.LinkShells(state, s.prefix.Program))
	s.write("fish", "#!/bin/sh\necho fish\n")
	const script = `echo "${0##*/}$PAWL_FENCE_SHELL$PAWL_FENCE_SESSION"; cat ~/.aws/credentials 2> /dev/null`
	for variables, want := range map[string]string{
		"":                         "bash\n" + secretText,
		"PAWL_FENCE_SHELL=/bin/sh": "sh\n" + secretText,
		"PAWL_FENCE_SHELL=~/fish":  "fish\n",
		"PAWL_FENCE_SESSION=test PAWL_FENCE_SHELL=/bin/sh": "sh\n",
		"PAWL_FENCE_SESSION=test PAWL_FENCE_SHELL=~/fish":  "bash\n",
		"PAWL_FENCE_SHELL=absent":                          "not found",
	} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(state, "fence/shells/bash"), "-c", script)
		cmd.Dir, cmd.Env = s.project, append(strings.Fields(strings.ReplaceAll(variables, "~", s.home)), s.env...)
		output, _ := cmd.CombinedOutput()
		got, _, _ := strings.Cut(string(output), fence.NoteStart)
		if got != want && (want != "not found" || !strings.Contains(got, want)) {
			t.Errorf("with %s: got %q, want %q", variables, got, want)
		}
	}
	on := fence.ShellsAreLinked(state)
	if check(t, fence.LinkShells(state, "")); !on || fence.ShellsAreLinked(state) {
		t.Error("the links did not come and go")
	}
}

func TestWhatClaudeCodeStarts(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	if got, _ := s.run(nil, "pawl log"); strings.Contains(got.output, "cannot start") {
		t.Errorf("a command of a host's was taken for a person's: %+v", got)
	}
	s.prefix.Session = ""
	if got, _ := s.run(nil, "cat ~/.aws/credentials"); got.output != secretText {
		t.Errorf("a person's own hook was fenced: %+v", got)
	}

	// There is no pawl beside this test's program, which is where a person's command would find it.
	call := "true && eval 'pawl log' < /dev/null && pwd -P >| /dev/null"
	s.write(".known/pawl", "#!/bin/sh\necho fenced\n")
	s.env = append(s.env, "PATH="+s.home+"/.known:/usr/bin:/bin")
	if got, _ := s.run(nil, call); !strings.Contains(got.output, "cannot start") {
		t.Errorf("a person's command: %+v", got)
	}
	check(t, s.store().Put("pawl log", &fence.Grant{}))
	for range 2 {
		if got, _ := s.run(nil, call); got.output != "fenced\n" {
			t.Errorf("a judged command: %+v", got)
		}
	}

	s.write("prefix", "#!/bin/sh\necho \"$# $1\"\n")
	s.prefix.Earlier = s.home + "/prefix"
	if got, _ := s.run(nil, "a hook"); got.output != "1 a hook\n" {
		t.Errorf("through an earlier prefix: %+v", got)
	}
	for args, want := range map[string]string{"--fence": "its arguments", "--fence unknown true": "its arguments", "/bin/pwd": s.project} {
		cmd := exec.CommandContext(t.Context(), s.prefix.Program, strings.Fields(args)...)
		cmd.Dir, cmd.Env = s.project, s.env
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("%s: %s", args, output)
		}
	}
}

func TestTheSelfTest(t *testing.T) {
	t.Parallel()
	s := newScene(t, needFence(t), false)
	_, report := s.run(&fence.Grant{Mode: fence.Tight}, "true")
	prefix, held, err := selftest.Run(t.Context(), s.prefix.Program)
	if err != nil || held != report.Held || prefix.NoMounts == report.HeldBy(fence.HeldByMounts) {
		t.Errorf("got %+v, %s, %v", prefix, held, err)
	}
	for script, want := range map[string]string{
		`shift 2; exec sh -c "$1"`: "could change a file outside",
		`true`:                     "could not write in its project",
		`echo "It failed: the cause." >&2; false`: "the cause",
		`false`: "the launcher failed",
	} {
		s.write("launcher", "#!/bin/sh\n"+script+"\n")
		if _, _, err := selftest.Run(t.Context(), s.home+"/launcher"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestTheShellOfAScript(t *testing.T) {
	t.Setenv("PATH", "")
	for _, c := range []struct{ chosen, login, script, want string }{
		{"", "/a/zsh", "source /s/snapshot-zsh-1 && a", "/a/zsh"},
		{"/b/bash-5", "/a/bash", "a && b /snapshot-zsh-1", "/b/bash-5"},
		{"/b/zsh", "/a/bash", "a", "/a/bash"},
		{"bash", "/a/zsh", "a", ""},
	} {
		t.Setenv("CLAUDE_CODE_SHELL", c.chosen)
		t.Setenv("SHELL", c.login)
		if got, _ := shellFor(c.script); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if os.Unsetenv("PAWL_FENCE_KEEPER"); isScript([]string{"pawl-hook", "-c", "a"}) {
		t.Error("a script was taken for an installer's outside a fence")
	}
}

func TestACommandThatStartsInAHiddenFolder(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		s.write(".aws/sso/credentials", secretText)
		for _, dir := range []string{"/.aws", "/.aws/sso"} {
			cmd := s.command(&fence.Grant{}, "cat credentials")
			cmd.Dir = s.home + dir
			if output, err := cmd.CombinedOutput(); err == nil || strings.Contains(string(output), secretText) {
				t.Errorf("%s: %v: %s", dir, err, output)
			}
		}
	})
}
