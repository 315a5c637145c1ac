package keeper

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestTheSupervisorRemembersOnlySoManyFolders(t *testing.T) {
	r := newRig(t, nil)
	r.cursor(r.writes, "/a/b")
	r.cursor(r.writes, "/c/d")
	if _, known := r.folders[folderKey{r.writes, "/a"}]; !known {
		t.Errorf("it has only %d", len(r.folders))
	}
	for i := range 2 * maxFolders {
		r.cursor(r.writes, fmt.Sprint("/", i, "/file"))
	}
	if len(r.folders) > maxFolders+1 {
		t.Errorf("it has %d", len(r.folders))
	}
	r.want("EACCES ~/app/pawl.toml", r.open("pawl.toml", creating))
}

func TestARenameSearchesOnlySoManyFolders(t *testing.T) {
	r := newRig(t, nil)
	r.make("app/many/z/x.lock")
	r.want("EACCES ~/app/many/z/x.lock", r.rename("many", "b", 0))
	for i := range maxRenamed {
		check(t, os.Mkdir(fmt.Sprint("many/", i), 0o700))
	}
	r.want("kernel", r.rename("many", "b", 0))
}

func TestAFolderIsListedWholeAndOnce(t *testing.T) {
	dir, d := t.TempDir(), newDisk()
	const count = 300 // with these names, more than one buffer holds
	for i := range count {
		check(t, os.WriteFile(fmt.Sprint(dir, "/", strings.Repeat("n", 50), i), nil, 0o600))
	}
	first := d.list(dir)
	check(t, os.Mkdir(dir+"/later", 0o700))
	if len(first) != count || first[0].kind != unix.DT_REG || len(d.list(dir)) != count || d.list(dir+"/absent") != nil {
		t.Errorf("got %d entries, then %d", len(first), len(d.list(dir)))
	}
}

func TestTheKindOfAnEntryThatTheFileSystemLeavesOut(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(dir+"/a", 0o700))
	for given, want := range map[uint8]uint8{unix.DT_UNKNOWN: unix.DT_DIR, unix.DT_REG: unix.DT_REG} {
		record := unix.Dirent{Reclen: uint16(unsafe.Sizeof(unix.Dirent{})), Type: given}
		record.Name[0] = 'a'
		raw := unsafe.Slice((*byte)(unsafe.Pointer(&record)), record.Reclen)
		if got := appendEntries(nil, dir, raw); len(got) != 1 || got[0] != (entry{"a", want}) {
			t.Errorf("%d became %v", given, got)
		}
	}
}
