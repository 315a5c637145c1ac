package keeper

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// A rig is a supervisor that is asked about calls as if this process had made them. Nothing is
// enforced, and a call that is left to the kernel is not made.
type rig struct {
	*supervisor
	t      *testing.T
	home   string
	walls  *walls
	blocks []fence.Block
	memory [][]byte // what arguments point to
}

// rigFiles are folders, links and files of the home.
const rigFiles = `app/.git/hooks/h app/src/a app/src/deep/x.lock app/pawl.toml app/private app/plain/deep/a
	app/linked/.git->../src app/docs->../docs app/loop->loop docs/a out/old out/full/a .profile .toolrc .tool/a
	.keys/id .keys/pub .config/tool/a vault/key .key->vault/key .home->. .broken->absent`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rigPlan(home string) *fence.Plan {
	type rule = pathrule.Rule
	secrets := rule{Paths: []string{"~/.{key,keys,home,broken}"}, Except: []string{"~/.keys/pub"}, IfPresent: true, Why: "secret"}
	return &fence.Plan{
		Roots: pathrule.Roots{Home: home, Projects: []string{home + "/app"}},
		Reads: []rule{{Paths: []string{"/"}, Allow: true}, secrets, {Paths: []string{"./private"}, Soft: true, Why: "private"}},
		Writes: []rule{
			{Paths: []string{".", "~/.*"}, Allow: true},
			{Paths: []string{"~/out/*"}, Allow: true, OnlyNew: true, Soft: true},
			{Paths: []string{"~/.{profile,zshrc,config/git,editor/init}"}, Why: "start-up"},
			{Paths: []string{"~/.cloud/token"}, IfPresent: true, Why: "secret"},
			{Paths: []string{"./pawl.toml", "./**/*.lock", "./{,moved/}.git/hooks", "./.agent/settings"}, Soft: true, Why: "protected"},
		},
		Anchors: []string{home + "/.cache"},
	}
}

// newRig returns a rig without mounts, in whose project the test runs. Adjust may change the plan.
func newRig(t *testing.T, adjust func(*fence.Plan)) *rig {
	t.Helper()
	if landlockABI() < 2 {
		t.Skip("there is no Landlock here")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	r := &rig{t: t, home: home}
	r.make(rigFiles)
	t.Chdir(home + "/app")
	defer unix.Umask(unix.Umask(0o022))

	plan := rigPlan(home)
	if adjust != nil {
		adjust(plan)
	}
	r.walls = r.buildWalls(plan, false)
	e := &enclosure{job: new(fence.Job), plan: plan, group: unix.Getpgrp(), proxy: &proxy{upstream: []uint16{3128}}}
	e.trees, err = compile(plan)
	check(t, err)
	e.readable, e.writable = setOf(r.walls.readable), setOf(r.walls.writable)
	e.spares = takeSpares(home+"/state", r.walls.rules, true)
	e.bin = newBin(plan, home+"/state/bin")
	e.bin.started = unix.Timespec{} // all files are the command's own, until startNow
	t.Cleanup(func() { unix.Close(e.spares.slot) })
	r.supervisor = newSupervisor(e, func(b fence.Block) { r.blocks = append(r.blocks, b) })
	return r
}

func (r *rig) buildWalls(plan *fence.Plan, mounts bool) *walls {
	w, err := buildWalls(plan, mounts)
	check(r.t, err)
	r.t.Cleanup(func() { unix.Close(w.rules.fd) })
	return w
}

// make makes each file, or each link that is given as PATH->TARGET.
func (r *rig) make(files string) {
	for file := range strings.FieldsSeq(files) {
		name, target, isLink := strings.Cut(r.home+"/"+file, "->")
		check(r.t, os.MkdirAll(filepath.Dir(name), 0o755))
		if isLink {
			check(r.t, os.Symlink(target, name))
		} else {
			check(r.t, os.WriteFile(name, []byte("text"), 0o644))
		}
	}
}

// pointer returns the address of a copy of the bytes.
func (r *rig) pointer(data []byte) uint64 {
	r.memory = append(r.memory, append(slices.Clone(data), 0))
	return uint64(uintptr(unsafe.Pointer(&r.memory[len(r.memory)-1][0])))
}

// ask puts a call to the supervisor. An argument is a number, bytes, or a text in which ~ is the home.
func (r *rig) ask(number uint32, arguments ...any) reply {
	var raw [6]uint64
	for i, argument := range arguments {
		switch a := argument.(type) {
		case int:
			raw[i] = uint64(a)
		case []byte:
			raw[i] = r.pointer(a)
		case string:
			raw[i] = r.pointer([]byte(strings.Replace(a, "~", r.home, 1)))
		}
	}
	r.blocks = nil
	call := slices.IndexFunc(r.calls, func(c systemCall) bool { return c.number == number })
	return r.judge(&request{&r.calls[call], process(os.Getpid()), &raw})
}

// want checks a reply. It is "kernel", "done", "opened" or an error's name, and then the target of any block.
func (r *rig) want(want string, got reply) {
	r.t.Helper()
	text := unix.ErrnoName(got.errno)
	switch {
	case got.opened:
		text = "opened"
		unix.Close(got.fd)
	case !got.answered:
		text = "kernel"
	case got.errno == 0:
		text = "done"
	}
	for _, b := range r.blocks {
		text += " " + strings.Replace(b.Target, r.home, "~", 1)
	}
	if text != want {
		r.t.Errorf("got %s, want %s", text, want)
	}
}

// wantOnDisk checks the mode of a path, as ls shows it, or that it is "absent".
func (r *rig) wantOnDisk(name, want string) {
	r.t.Helper()
	got := "absent"
	if info, err := os.Lstat(strings.Replace(name, "~", r.home, 1)); err == nil {
		got = info.Mode().String()
	}
	if !strings.HasPrefix(got, want) {
		r.t.Errorf("%s is %s, want %s", name, got, want)
	}
}

// inHome returns those of the paths that are in the home, sorted.
func (r *rig) inHome(paths []string) string {
	var names []string
	for _, path := range paths {
		if name, ok := strings.CutPrefix(path, r.home+"/"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

const cwd = unix.AT_FDCWD

func (r *rig) open(name string, flags int) reply {
	return r.ask(unix.SYS_OPENAT, cwd, name, flags, 0o666)
}
func (r *rig) mkdir(name string) reply    { return r.ask(unix.SYS_MKDIRAT, cwd, name, 0o700) }
func (r *rig) symlink(name string) reply  { return r.ask(unix.SYS_SYMLINKAT, "target", cwd, name) }
func (r *rig) link(from, to string) reply { return r.ask(unix.SYS_LINKAT, cwd, from, cwd, to, 0) }

func (r *rig) rename(from, to string, flags int) reply {
	return r.ask(unix.SYS_RENAMEAT2, cwd, from, cwd, to, flags)
}

// descriptor opens a path until the test ends.
func (r *rig) descriptor(name string, flags int) int {
	fd, err := unix.Open(strings.Replace(name, "~", r.home, 1), flags|unix.O_CLOEXEC, 0)
	check(r.t, err)
	r.t.Cleanup(func() { unix.Close(fd) })
	return fd
}
