package keeper

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/fence/pathrule"
)

// remove plays a command that deletes paths of the home, where a folder ends in a slash.
func (r *rig) remove(names string) {
	for name := range strings.FieldsSeq(names) {
		flags := map[bool]int{true: unix.AT_REMOVEDIR}[strings.HasSuffix(name, "/")]
		if !r.ask(unix.SYS_UNLINKAT, cwd, "~/"+name, flags).answered {
			check(r.t, unix.Unlinkat(cwd, r.home+"/"+name, flags))
		}
	}
}

// startNow has all that exists count as older than the command.
func (r *rig) startNow() { r.bin.started = unix.NsecToTimespec(time.Now().UnixNano() + 1) }

// binned ends the command, and returns the files that undo is handed.
func (r *rig) binned() string {
	r.bin.close()
	r.wantOnDisk(r.bin.linkOf(""), "absent")
	var files []string
	_ = filepath.WalkDir(r.bin.place, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(path, r.bin.place))
		}
		return nil
	})
	if files == nil {
		r.wantOnDisk(r.bin.place, "absent")
	}
	return r.inHome(files)
}

func TestOnlyAWipedToolIsHandedToUndo(t *testing.T) {
	for _, tt := range []struct{ name, files, removed, want string }{
		{"one file of many", ".tool/b", ".tool/a", ""},
		{"all files", ".tool/link->a", ".tool/a .tool/link", ".tool/a .tool/link"},
		{"the folder", "", ".tool/a .tool/", ".tool/a"},
		{"a file that is all its state", "", ".toolrc", ".toolrc"},
		{"one tool of two", ".tool/b", ".tool/a .config/tool/a", ".config/tool/a"},
		{"in a shared folder", ".local/share/n/a .local/share/m/a", ".local/share/n/a", ".local/share/n/a"},
		{"a cache", ".cache/tool/a", ".cache/tool/a .cache/tool/", ""},
		{"logs and locks", ".n/run.log .n/a.lock .n/a.pyc", ".n/run.log .n/a.lock .n/a.pyc .n/", ""},
		{"the project", "", "app/src/a", ""},
		{"before a refusal", ".tool/b", ".tool/a docs/a", ".tool/a"},
		{"before a refusal, and one in the project", ".tool/b", ".tool/a docs/a app/pawl.toml", ".tool/a"},
		{"before a refusal in the project", ".tool/b", ".tool/a app/pawl.toml", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, nil)
			r.make(tt.files)
			r.startNow()
			r.remove(tt.removed)
			if got := r.binned(); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAToolThatIsMadeAnewWasStillWiped(t *testing.T) {
	r := newRig(t, nil)
	check(t, os.Chmod(r.home+"/.tool", 0o750))
	r.make(".config/tool/b .config/tool/sub/a")
	r.startNow()
	r.remove(".tool/a .tool/ .config/tool/sub/a .config/tool/sub/")
	r.ask(unix.SYS_UNLINKAT, cwd, "~/.config/tool", unix.AT_REMOVEDIR) // which fails, as it is not empty
	r.make(".tool/new")
	if got := r.binned(); got != ".tool/a" {
		t.Errorf("got %q", got)
	}
	r.wantOnDisk(r.bin.place+r.home+"/.tool", "drwxr-x---")
}

func TestWhoseStateAPathIs(t *testing.T) {
	b := newBin(&fence.Plan{Roots: pathrule.Roots{Home: "/home/a", Projects: []string{"/home/a/.dotfiles"}}}, "")
	for path, want := range map[string]string{
		"/home/a/.tool/deep/a": "/home/a/.tool", "/home/a/.local/bin/a": "/home/a/.local/bin",
		"/home/a/.local/state/tool/a": "/home/a/.local/state/tool",
		"/home/a/.dotfiles/a":         "", "/home/a/notes/a": "", "/home/b/.tool/a": "",
	} {
		if got := b.toolOf(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	if b.noteRefused("/etc/hosts"); b.alarm {
		t.Error("a refusal outside the home has raised the alarm")
	}
}

func TestAToolThatIsMovedAsideAndWipedIsKeptUnderItsOwnName(t *testing.T) {
	for _, tt := range []struct{ name, from, made, removed, want string }{
		{"another takes its place", ".tool", ".tool/new", ".old/a .old/", ".tool/a"},
		{"nothing takes its place", ".tool", "", ".old/a .old/", ".tool/a"},
		{"from a shared folder", ".config/tool", "", ".old/a .old/", ".config/tool/a"},
		{"it lives on under the new name", ".tool", ".old/new", ".old/a", ""},
		{"it lives on, and a deletion is refused", ".tool", ".old/new", ".old/a docs/a", ".old/a"},
		{"a part of another tool", ".tool/part", "", ".old/a .old/", ".old/a"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, nil)
			r.make(tt.from + "/a")
			r.plan.WatchReads = true // so that the supervisor renames it
			r.startNow()
			r.want("done", r.rename("~/"+tt.from, "~/.old", 0))
			r.make(tt.made)
			r.remove(tt.removed)
			if got := r.binned(); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestARenameThatFailsMovesNothingInTheBin(t *testing.T) {
	r := newRig(t, nil)
	r.make(".other/b")
	r.startNow()
	r.want("ENOTEMPTY", r.rename("~/.tool", "~/.other", 0))
	r.remove(".other/b .other/")
	if got := r.binned(); got != ".other/b" {
		t.Errorf("got %q", got)
	}
}

func TestNoOldFileOfAToolGoesAfterARefusedDeletion(t *testing.T) {
	r := newRig(t, nil)
	r.make(".cache/a .tool/a.lock")
	r.startNow()
	r.remove(".profile .tool/a .tool/a.lock .cache/a app/src/a")
	r.wantOnDisk("~/.tool/a", "-")
	for _, name := range []string{"~/.tool/a.lock", "~/.cache/a", "~/app/src/a"} {
		r.wantOnDisk(name, "absent")
	}
	r.bin.started = unix.Timespec{} // so that it is the command's own
	r.remove(".tool/a")
	r.wantOnDisk("~/.tool/a", "absent")
	if got := r.binned(); got != "" {
		t.Errorf("got %q", got)
	}

	r.startNow()
	r.remove(".toolrc") // by a job that has outlived the command
	r.wantOnDisk("~/.toolrc", "absent")
	r.wantOnDisk(r.bin.linkOf(""), "absent")
}

func TestABinTakesOnlySoMuchOfOneTool(t *testing.T) {
	r := newRig(t, nil)
	var many strings.Builder
	for i := range maxBinnedFiles + 1 {
		fmt.Fprintf(&many, ".many/%d ", i)
	}
	r.make(many.String() + ".large/a .large/b")
	check(t, os.Truncate(r.home+"/.large/a", maxBinnedBytes))
	r.startNow()
	r.remove(many.String() + ".large/a .large/b .toolrc")
	got := r.binned()
	if strings.Count(got, ".many/") != maxBinnedFiles || !strings.HasPrefix(got, ".large/a .many") ||
		!strings.HasSuffix(got, ".toolrc") {
		t.Errorf("got %d files: %.40s", len(strings.Fields(got)), got)
	}
}
