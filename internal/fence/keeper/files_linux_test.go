package keeper

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

const (
	creating  = unix.O_WRONLY | unix.O_CREAT
	exclusive = creating | unix.O_EXCL
)

func TestOpeningToWrite(t *testing.T) {
	r := newRig(t, nil)
	r.make("app/to-profile->../.profile")
	r.want("kernel", r.open("src/new", creating))
	r.want("kernel", r.open("~/.toolrc", unix.O_WRONLY))
	r.want("kernel", r.open("", creating))
	r.want("kernel", r.open("loop", creating))
	r.want("kernel", r.open("pawl.toml", unix.O_PATH|unix.O_WRONLY))
	r.want("kernel", r.open("~/docs", unix.O_TMPFILE|unix.O_WRONLY))
	r.want("kernel", r.open("pawl.toml", unix.O_CREAT))
	r.want("kernel", r.open("~/docs/absent", unix.O_WRONLY))
	r.want("kernel", r.open("to-profile", unix.O_WRONLY|unix.O_NOFOLLOW))
	r.want("kernel", r.open("to-profile", exclusive))
	r.want("kernel", r.open("private", unix.O_WRONLY))
	r.want("kernel", r.ask(unix.SYS_OPENAT2, cwd, "pawl.toml", 0, unix.SizeofOpenHow))
	r.want("kernel", r.open(strings.Repeat("/", unix.PathMax)+r.home+"/.profile", creating))
	r.want("EACCES ~/.profile", r.open(strings.Repeat("./", 200)+"to-profile", creating))
	r.want("EACCES ~/app/private", r.open("private", unix.O_RDWR))
	r.want("EACCES ~/docs/a", r.open("/proc/thread-self/cwd/docs/a", unix.O_TRUNC))
	r.want("EACCES ~/docs/new", r.open("src/../../docs/new", unix.O_CREAT))
	r.want("EACCES ~/out/old", r.open("~/out/old", creating))
	r.want("EEXIST", r.open("pawl.toml", exclusive))
	r.want("ENOENT", r.open("~/docs/absent/new", creating))
	r.want("ENOENT", r.open("absent/a.lock", creating))
	r.make("docs/__pycache__/old")
	r.want("EACCES", r.open("~/docs/__pycache__/a.pyc", creating))

	// The supervisor opens these itself, and what the command has added is its own.
	r.want("opened", r.open("~/out/new", creating))
	r.want("opened", r.open("~/out/new", unix.O_WRONLY))
	r.want("opened", r.open("~/.newrc", exclusive))
	r.want("EEXIST", r.open("~/.newrc", exclusive))
	r.want("ENOENT", r.open("~/.absent/a", creating))
	r.want("opened", r.ask(unix.SYS_OPENAT, cwd, "~/.read-only", creating, 0o400))
	r.wantOnDisk("~/.read-only", "-r--------")
	if !r.readable[r.home+"/.newrc"] || r.readable[r.home+"/.read-only"] || r.readable[r.home+"/out/new"] {
		t.Errorf("only a file that could not be read back takes a spare: %v", r.readable)
	}

	var info unix.Stat_t
	check(t, unix.Stat(r.home+"/docs/a", &info))
	r.outputs = []output{{info: info}}
	r.want("kernel", r.open("~/docs/a", creating))
	r.want("EACCES ~/.profile", r.open("~/.profile", creating))
}

func TestOpeningToRead(t *testing.T) {
	r := newRig(t, nil)
	r.want("kernel", r.open("private", unix.O_RDONLY))

	r.plan.WatchReads = true
	r.make(".later .later-folder/a")
	r.want("EACCES ~/app/private", r.open("private", unix.O_RDONLY))
	r.want("EACCES ~/.keys/id", r.open("/usr/lib/../.."+r.home+"/.keys/id", unix.O_RDONLY))
	r.want("kernel", r.open("~/.keys", unix.O_DIRECTORY))
	r.want("kernel", r.open("~/.keys/absent", unix.O_RDONLY))
	r.want("kernel", r.open("~/.keys/pub", unix.O_RDONLY))
	r.want("kernel", r.open("~/.later-folder", unix.O_RDONLY))
	r.want("opened", r.open("~/.later", unix.O_RDONLY))

	for name, want := range map[string]bool{
		"/usr/lib/a": true, "/usr/share/a": true, "/lib/a": true, "/lib64/a": true, "/usr/src/a": false, "/lib/../a": false,
	} {
		if isLibrary(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestChangingOnePath(t *testing.T) {
	r := newRig(t, nil)
	chmod := func(name string, flags int) reply { return r.ask(unix.SYS_FCHMODAT2, cwd, name, 0, flags) }
	r.want("EACCES ~/docs", chmod("docs", 0))
	r.want("kernel", chmod("docs", unix.AT_SYMLINK_NOFOLLOW))
	r.want("kernel", r.ask(unix.SYS_LSETXATTR, "docs"))
	r.want("kernel", chmod("~/.toolrc", 0))
	r.want("kernel", chmod("", 0))
	r.want("ENOENT", chmod("~/docs/absent", 0))
	r.want("EEXIST", r.mkdir("~/docs"))
	r.want("kernel", r.mkdir("new"))
	r.want("kernel", r.ask(unix.SYS_TRUNCATE, "~/.toolrc", 0))
	r.want("EACCES ~/docs/a", r.ask(unix.SYS_TRUNCATE, "docs/a", 0))
	r.make("app/to-profile->../.profile")
	r.want("EACCES ~/.profile", r.ask(unix.SYS_TRUNCATE, "to-profile", 0))
	r.want("ENOENT", r.ask(unix.SYS_TRUNCATE, "~/.absent", 0))
	r.want("EACCES", r.ask(unix.SYS_MKNODAT, cwd, "~/.device", unix.S_IFCHR))

	docs, removed := r.descriptor("~/docs", unix.O_DIRECTORY), r.descriptor("~/out/old", unix.O_RDONLY)
	r.want("EACCES ~/docs/a", r.ask(unix.SYS_UNLINKAT, docs, "a", 0))
	r.want("EACCES ~/docs", r.ask(unix.SYS_FCHOWN, docs))
	r.want("EACCES ~/docs/a", r.ask(unix.SYS_UNLINKAT, cwd, "docs/a", 0))
	r.want("kernel", r.ask(unix.SYS_UNLINKAT, cwd, "docs", 0))
	r.want("kernel", r.ask(unix.SYS_UNLINKAT, cwd, "src/../docs", 0))
	r.want("kernel", r.ask(unix.SYS_UNLINKAT, 9999, "a", 0))
	r.make("out/old(deleted)")
	check(t, os.Rename(r.home+"/out/old(deleted)", r.home+"/out/old"))
	check(t, os.WriteFile(r.home+"/out/old (deleted)", nil, 0o600))
	r.want("kernel", r.ask(unix.SYS_FCHMOD, removed))
	r.want("kernel", chmod("/proc/self/fd/"+strconv.Itoa(removed), 0))

	// A link must not stand in for a folder with protected paths, but for those that count only if they exist.
	r.want("EACCES ~/app/.agent", r.symlink(".agent"))
	r.want("EACCES ~/.cache", r.symlink("~/.cache"))
	r.want("done", r.symlink("~/.cloud"))
	r.want("done", r.symlink("~/out/link"))
	r.wantOnDisk("~/.cloud", "L")
	r.want("ENOTEMPTY", r.ask(unix.SYS_UNLINKAT, cwd, "~/.tool", unix.AT_REMOVEDIR))
	r.want("kernel", r.mkdir("~/.tool/still-open"))
	r.want("done", r.ask(unix.SYS_UNLINKAT, cwd, "~/.toolrc", 0))
	r.want("opened", r.open("~/.toolrc", creating))
}

func TestNewFoldersTakeSpares(t *testing.T) {
	r := newRig(t, nil)
	spares := r.home + "/state/fence/spares/0/"
	check(t, os.WriteFile(spares+"folder0/left", nil, 0o600))
	check(t, os.WriteFile(spares+"file0", []byte("left"), 0o600))
	check(t, os.Link(spares+"file1", r.home+"/app/second-name"))

	r.want("done", r.mkdir("~/.new"))
	r.wantOnDisk("~/.new", "drwx------")
	r.wantOnDisk("~/.new/left", "absent")
	r.want("kernel", r.mkdir("~/.new/inner"))
	r.want("EEXIST", r.mkdir("~/.new"))
	r.want("opened", r.open("~/.file", creating))
	for _, name := range []string{"folder0", "folder1", "file0", "file1", "file2"} {
		r.wantOnDisk(spares+name, "absent")
	}
	r.wantOnDisk(spares+"folder2", "d")
	r.wantOnDisk(spares+"file3", "-")

	// One that could hold a protected path may be read, but each change in it is judged.
	r.want("done", r.mkdir("~/.editor"))
	r.want("done", r.mkdir("~/.editor/plugins"))
	r.want("EACCES ~/.editor/init", r.open("~/.editor/init", creating))
	r.wantOnDisk(spares+"readable0", "absent")
	if !r.readable[r.home+"/.editor"] || r.writable[r.home+"/.editor"] {
		t.Errorf("readable: %v, writable: %v", r.readable, r.writable)
	}

	second, none := takeSpares(r.home+"/state", r.walls.rules, false), takeSpares("/dev/null", r.walls.rules, true)
	defer unix.Close(second.slot)
	r.wantOnDisk("~/state/fence/spares/1/folder7", "d")
	r.wantOnDisk("~/state/fence/spares/1/file0", "absent")
	r.wantOnDisk("~/state/fence/spares/2", "absent")
	if none.folders.names != nil {
		t.Errorf("without a state there are %+v", none)
	}
}

func TestLinking(t *testing.T) {
	r := newRig(t, nil)
	r.want("kernel", r.link("src/a", "b"))
	r.want("kernel", r.link("src/a", ""))
	r.want("kernel", r.link("absent", "~/.b"))
	r.want("kernel", r.link("", "~/.b"))
	r.want("kernel", r.link("src/a", ".agent"))
	r.want("kernel", r.link("docs", "b"))
	r.want("EXDEV", r.ask(unix.SYS_LINKAT, cwd, "docs", cwd, "b", unix.AT_SYMLINK_FOLLOW))
	r.want("EXDEV", r.link("pawl.toml", "b"))
	r.want("EEXIST", r.link("src/a", "pawl.toml"))
	r.want("EACCES ~/app/.agent", r.link("docs", ".agent"))
	r.want("done", r.link("~/.toolrc", "b"))
	r.want("done", r.link("src/a", "~/out/b"))
	r.want("done", r.ask(unix.SYS_UNLINKAT, cwd, "~/out/b", 0))
	r.want("ENOENT", r.link("src/a", "~/.absent/b"))
}

func TestRenaming(t *testing.T) {
	r := newRig(t, nil)
	r.want("kernel", r.rename("plain", "moved", 0))
	r.want("kernel", r.rename("", "pawl.toml", 0))
	r.want("kernel", r.rename("pawl.toml", "", 0))
	r.want("kernel", r.rename("absent", "pawl.toml", 0))
	r.want("kernel", r.rename("plain", "private", unix.RENAME_EXCHANGE))
	r.want("kernel", r.rename("src/a", ".agent", 0))
	r.want("kernel", r.rename("plain", "src", 0))
	r.want("EEXIST", r.rename("src/a", "pawl.toml", unix.RENAME_NOREPLACE))
	r.want("EACCES ~/app/src/deep/x.lock", r.rename("src", "b", 0))
	r.want("EACCES ~/app/src/deep/x.lock", r.rename("plain", "src", unix.RENAME_EXCHANGE))
	r.want("EACCES ~/app/.agent", r.rename("docs", ".agent", 0))
	r.want("ENOENT", r.rename("linked", "moved", 0)) // for want of the folder in which its link would be refused
	r.want("EINVAL", r.rename("~/.toolrc", "src/a", unix.RENAME_EXCHANGE))

	// Programs copy where Landlock's rules would be wrong at the new place.
	r.want("EXDEV", r.rename("src/a", "~/.a", 0))
	r.want("EXDEV", r.rename("~/.tool", "~/.editor", 0))
	r.want("done", r.rename("loop", "~/.loop", 0))
	r.want("ENOTEMPTY", r.rename("~/.tool", "~/.keys", 0))
	r.want("done", r.rename("~/.tool", "~/.tool", 0))
	r.want("kernel", r.mkdir("~/.tool/new"))
	r.want("done", r.rename("~/.tool", "~/.moved", 0))
	r.want("kernel", r.mkdir("~/.moved/new"))
	r.want("ENOENT", r.mkdir("~/.tool/new"))
	r.want("done", r.rename("~/.moved", "tool", 0))
	r.want("done", r.rename("~/.toolrc", "~/.editor", 0))

	r.want("done", r.rename("plain", "~/out/plain", 0))
	r.want("done", r.rename("~/out/plain", "~/out/again", 0))
	r.wantOnDisk("~/out/again/deep/a", "-")
	r.want("EACCES ~/out/full", r.rename("~/out/full", "full", 0))
	r.plan.WatchReads = true
	r.want("done", r.rename("src/a", "~/.a", 0))
}

func TestBinding(t *testing.T) {
	r := newRig(t, nil)
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	defer unix.Close(socket)
	bind := func(family uint16, name string) reply {
		raw := socketAddress(family, name)
		return r.ask(unix.SYS_BIND, socket, raw, len(raw))
	}
	r.want("kernel", bind(unix.AF_INET, "a.lock"))
	r.want("kernel", bind(unix.AF_UNIX, "\x00a.lock"))
	r.want("kernel", bind(unix.AF_UNIX, "pawl.toml"))
	r.want("kernel", bind(unix.AF_UNIX, "s"))
	r.want("kernel", r.ask(unix.SYS_BIND, socket, 0, 10))
	r.want("kernel", r.ask(unix.SYS_BIND, socket, 0, 0))
	r.want("EACCES ~/app/a.lock", bind(unix.AF_UNIX, "a.lock"))
	r.want("done", bind(unix.AF_UNIX, "../.s"))
	r.wantOnDisk("~/.s", "S")

	// What it has failed to make is not its own.
	r.want("EINVAL", bind(unix.AF_UNIX, "../out/s"))
	r.make("out/s")
	r.want("EACCES ~/out/s", r.open("~/out/s", creating))
	socket = -1
	r.want("kernel", bind(unix.AF_UNIX, "../.t"))
}

func TestWalls(t *testing.T) {
	r := newRig(t, func(plan *fence.Plan) {
		plan.Sockets = []pathrule.Rule{{Paths: []string{"/"}, Allow: true}, {Paths: []string{"~/docs/a"}, Why: "engine"}}
		plan.Writes = append(plan.Writes,
			pathrule.Rule{Paths: []string{"/dev"}, Allow: true},
			pathrule.Rule{Paths: []string{"/dev/null", "./private"}, Soft: true, Why: "so"},
			pathrule.Rule{Paths: []string{"./src"}, Except: []string{"./src/**/free"}, Soft: true, Why: "so"},
			pathrule.Rule{Paths: []string{"./plain"}, Except: []string{"./plain/free"}, Soft: true, Why: "so"},
		)
	})
	mounted := r.buildWalls(r.plan, true)
	r.plan.WatchReads = true
	watched := r.buildWalls(r.plan, true)
	for _, c := range []struct {
		got  []string
		want string
	}{
		{r.walls.writable, ".config/tool .keys .tool .toolrc app"},
		{r.walls.readable, ".config .keys/pub .profile .tool .toolrc app docs out"},
		{r.walls.readLinks, ".broken .home .key"},
		{append(r.walls.frozen, r.walls.hidden...), ""},
		{mounted.readable, ""},
		{mounted.hidden, ".keys/id app/private docs/a vault/key"},
		{mounted.frozen, "app/.git/hooks app/pawl.toml app/plain/deep"},
		{watched.hidden, "app/private docs/a"},
	} {
		if got := r.inHome(c.got); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if setOf(mounted.frozen).holds("/dev/null") {
		t.Error("a device is to be frozen")
	}

	// Outside the home, mounts hide what is denied even if reads are watched.
	r.plan.Home += "/out"
	r.plan.Reads = append(r.plan.Reads, pathrule.Rule{Paths: []string{r.home + "/vault/key"}, Why: "secret"})
	if w := r.buildWalls(r.plan, true); !setOf(w.hidden).holds(r.home + "/vault/key") {
		t.Errorf("got %+v", w)
	}
	for _, rules := range []*[]pathrule.Rule{&r.plan.Reads, &r.plan.Writes, &r.plan.Sockets} {
		*rules = append(*rules, pathrule.Rule{Paths: []string{"relative"}})
		if _, err := buildWalls(r.plan, false); err == nil {
			t.Error("a bad pattern has built walls")
		}
		*rules = nil
	}
}

func TestNamesOfPrograms(t *testing.T) {
	for word, want := range map[string]bool{
		"git": true, "/usr/bin/git": true, "git-remote-http": true, "git2.1": true, "gitk": false, "my-git": false, "a /git": false,
	} {
		if names(word, []string{"other", "git"}) != want {
			t.Errorf("%s: want %v", word, want)
		}
	}
	r, self := newRig(t, nil), process(os.Getpid())
	for word, want := range map[string]bool{"src/a": true, "src": false, "docs/a": false, "absent": false, "": false} {
		if self.isProjectCode(word, r.plan.Projects) != want {
			t.Errorf("%s: want %v", word, want)
		}
	}
	if !self.isBelow(self.parent()) || self.parent().isBelow(self) {
		t.Error("the line of descent is wrong")
	}
}

func TestWhatTheUserCannotReadNeedsNoWall(t *testing.T) {
	r := newRig(t, func(plan *fence.Plan) {
		plan.Reads = append(plan.Reads, pathrule.Rule{Paths: []string{"/etc/shadow"}, Why: "secret"})
	})
	if !exists("/etc/shadow") {
		t.Skip("there is no /etc/shadow here")
	}
	needsWall := unix.Access("/etc/shadow", unix.R_OK) == nil
	walled, covered := !setOf(r.walls.readable).holds("/etc/shadow"), setOf(r.buildWalls(r.plan, true).hidden)["/etc/shadow"]
	if walled != needsWall || covered != needsWall {
		t.Errorf("walled: %v, covered: %v, want %v", walled, covered, needsWall)
	}

	// The user's own file may have its mode changed.
	check(t, os.Chmod("private", 0))
	if isUnreadable("private") {
		t.Error("the user's own file counts as unreadable")
	}
}

func TestABlockedReadIsReportedWhereNothingCanBeWritten(t *testing.T) {
	r := newRig(t, func(plan *fence.Plan) {
		plan.WatchReads, plan.Reads = true, nil
	})
	r.want("EACCES /etc/passwd", r.open("/etc/passwd", unix.O_RDONLY))
}
