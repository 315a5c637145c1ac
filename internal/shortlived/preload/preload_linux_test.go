package preload

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAPreloadedFileIsMappedInHugePages(t *testing.T) {
	const size = 2 * hugePage
	file, err := os.Create(filepath.Join(t.TempDir(), "program"))
	if err != nil {
		t.Fatal(err)
	}
	page := bytes.Repeat([]byte("code"), 1024)
	for range size / len(page) { // small writes leave small pages
		if _, err := file.Write(page); err != nil {
			t.Fatal(err)
		}
	}
	file.Close()
	if err := Program(file.Name()); err != nil {
		t.Skipf("this system cannot preload a file: %v", err)
	}

	if file, err = os.Open(file.Name()); err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	mapping, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(mapping) //nolint:errcheck // the mapping exists
	if !bytes.Equal(mapping, bytes.Repeat(page, size/len(page))) {
		t.Error("the file's content changed")
	}
	usage, err := os.ReadFile("/proc/self/smaps_rollup")
	if err != nil || !regexp.MustCompile(`FilePmdMapped: +[1-9]`).Match(usage) {
		t.Errorf("no file is mapped in huge pages (%v):\n%s", err, usage)
	}
}

func TestAMissingProgramIsAnError(t *testing.T) {
	if err := Program(filepath.Join(t.TempDir(), "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
