package keeper

import (
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestADescriptorHasTheFlagsThatWereAskedFor(t *testing.T) {
	r := newRig(t, nil)
	for i, flags := range []int{0, unix.O_CLOEXEC, unix.O_NONBLOCK} {
		got := r.open(fmt.Sprint("~/.new", i), creating|flags)
		status, err := unix.FcntlInt(uintptr(got.fd), unix.F_GETFL, 0)
		check(t, err)
		if got.closeOnExec != (flags == unix.O_CLOEXEC) || status&unix.O_NONBLOCK != flags&unix.O_NONBLOCK {
			t.Errorf("asked for %#x, got %+v with %#x", flags, got, status)
		}
		r.want("opened", got)
	}
}

func TestASpareLooksNew(t *testing.T) {
	r := newRig(t, nil)
	longAgo := time.Now().AddDate(-1, 0, 0)
	check(t, os.Chtimes(r.home+"/state/fence/spares/0/folder0", longAgo, longAgo))
	r.want("done", r.mkdir("~/.new"))
	info, err := os.Stat(r.home + "/.new")
	check(t, err)
	if time.Since(info.ModTime()) > time.Hour {
		t.Errorf("it dates from %v", info.ModTime())
	}
}

func TestWhenTheSparesRunOut(t *testing.T) {
	r := newRig(t, nil)
	for i := range spareFolders + spareReadableFolders + 1 {
		name := fmt.Sprint("/.new", i)
		r.want("done", r.mkdir("~"+name))
		r.wantOnDisk("~"+name, "drwx------")
		writable, readable := r.writable[r.home+name], r.readable[r.home+name]
		if writable != (i < spareFolders) || readable != (i < spareFolders+spareReadableFolders) {
			t.Errorf("%s is writable: %v, readable: %v", name, writable, readable)
		}
	}
	// What may be read already needs no spare, and a file without one is still made.
	for i := range spareReadableFiles + 1 {
		r.want("opened", r.open(fmt.Sprint("~/out/file", i), creating))
		r.want("opened", r.open(fmt.Sprint("~/.file", i), exclusive))
		if got := r.readable[fmt.Sprint(r.home, "/.file", i)]; got != (i < spareReadableFiles) {
			t.Errorf("file %d is readable: %v", i, got)
		}
	}
}

func TestAChangeThatFailsLeavesTheRulesAlone(t *testing.T) {
	r := newRig(t, nil)
	r.make(".other/a")
	r.want("ENOTEMPTY", r.rename("~/.tool", "~/.other", 0))
	r.want("EISDIR", r.ask(unix.SYS_UNLINKAT, cwd, "~/.tool", 0))
	r.want("kernel", r.mkdir("~/.tool/new"))
	r.want("EISDIR", r.ask(unix.SYS_TRUNCATE, "~/.other", 0))

	// A file that is replaced takes its rule with it, and no other.
	r.want("done", r.rename("~/.other/a", "~/.toolrc", 0))
	if r.writable[r.home+"/.toolrc"] || r.writable[""] || !r.writable[r.home+"/.tool"] {
		t.Errorf("writable: %v", r.writable)
	}
}

func TestTruncatingANewFile(t *testing.T) {
	r := newRig(t, nil)
	r.make(".later")
	r.want("done", r.ask(unix.SYS_TRUNCATE, "~/.later", 2))
	if text, _ := os.ReadFile(r.home + "/.later"); string(text) != "te" {
		t.Errorf("it holds %q", text)
	}
	r.want("done", r.ask(unix.SYS_UNLINKAT, cwd, "~/.toolrc", 0))
	if r.writable[r.home+"/.toolrc"] {
		t.Error("a rule has outlived its file")
	}
}

func TestMakingAPipe(t *testing.T) {
	r := newRig(t, nil)
	r.want("done", r.ask(unix.SYS_MKNODAT, cwd, "~/.pipe", unix.S_IFIFO|0o600))
	r.wantOnDisk("~/.pipe", "prw-------")
	r.want("ENXIO", r.open("~/.pipe", unix.O_WRONLY)) // the supervisor must not wait for a reader
	r.want("EEXIST", r.ask(unix.SYS_MKNODAT, cwd, "~/docs/a", unix.S_IFIFO|0o600))
}

func TestTheModeOfAFileForAProcessThatHasGone(t *testing.T) {
	if got := process(-1).masked(0o666); got != 0o600 {
		t.Errorf("got %#o", got)
	}
}
