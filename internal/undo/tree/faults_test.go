//go:build unix

package tree

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
)

func (s *subject) at(name string) string { return filepath.Join(s.root, name) }

func (s *subject) look(name string) Sighting {
	s.Helper()
	seen, err := Look(s.Context(), s.at(name), make([]byte, blob.ChunkSize))
	s.must(err)
	return seen
}

func TestWhatCannotBeReadIsKeptAsItWasKnown(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	s := newSubject(t, "dir/a", "dir/sub/b", "file")
	s.finds("", 0)
	for _, mode := range []os.FileMode{0, 0o100, 0o400} {
		s.must(os.Chmod(s.at("dir"), mode))
		s.finds("dir", 0)
		s.settle(0)
	}
	if _, err := Look(t.Context(), s.at("dir/a"), nil); err == nil || !ChangeTime(s.at("dir/a")).IsZero() {
		t.Error("a file was seen through a closed folder")
	}
	s.must(os.Chmod(s.at("dir"), 0o755))
	s.finds("dir", 0)

	s.must(os.Chmod(s.at("file"), 0))
	s.finds("file", 1)
	if seen := s.look("file"); seen.Unsaved != Unreadable {
		t.Errorf("got %+v", seen)
	}
}

func TestAFileThatGoesWhileItIsSavedIsUnreadable(t *testing.T) {
	s := newSubject(t, "file", "becomes-a-folder")
	s.must(os.Symlink("file", s.at("link")))
	seen := []Sighting{s.look("file"), s.look("link")}
	ix := New(s.root)
	sc := &scan{Index: ix, Options: s.Options, fresh: map[string]listing{}, unknown: map[string]bool{}}
	s.must(sc.refresh(t.Context(), top, false, true))
	s.must(errors.Join(os.RemoveAll(s.root), os.MkdirAll(s.at("becomes-a-folder"), 0o700), sc.saveAll(t.Context())))
	for _, u := range sc.unread {
		if u.entry.unsaved() != Unreadable {
			t.Errorf("%s: got %d", u.entry.name(), u.entry.unsaved())
		}
	}
	for _, gone := range seen {
		if _, err := gone.Save(t.Context(), s.Blobs); !errors.Is(err, os.ErrNotExist) || gone.Stands() {
			t.Errorf("%s: got %v", gone.Path, err)
		}
	}
	if _, err := (source{iotest.ErrReader(syscall.EIO)}).Read(nil); !errors.As(err, new(readError)) {
		t.Errorf("got %v", err)
	}
}

// A countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	if *c.left--; *c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAScanThatRunsOutOfTimeLosesNoChange(t *testing.T) {
	for allowed := range 16 {
		s := newSubject(t, "a/b/c", "a/d")
		s.finds("", 0)
		s.write("a/b/c", "new")
		s.write("a/e/f", "new")
		ix, err := Load(s.root, s.file)
		s.must(err)
		left := allowed
		early, err := ix.Scan(countdown{context.Background(), &left}, s.Options)
		if err == nil && len(early) != 3 || err != nil && len(ix.changed) > 0 || allowed == 0 && err == nil {
			t.Fatalf("after %d: got %v, %v", allowed, early, err)
		}
		for _, why := range ix.Unsaved() {
			if why != Pending || ix.AtRisk() == "" {
				t.Errorf("after %d, a file is unsaved because %s", allowed, why)
			}
		}
		later, err := ix.Scan(t.Context(), s.Options)
		if net := Net(append(early, later...)); err != nil || len(net) != 3 || ix.AtRisk() != "" {
			t.Errorf("after %d: got %v, %v", allowed, net, err)
		}
	}

	left := 0
	if _, err := New(t.TempDir()).Scan(countdown{context.Background(), &left}, Options{}); err == nil {
		t.Error("a first scan went on without time")
	}
	sc := &scan{Index: New(t.TempDir()), fresh: map[string]listing{}, listed: maxEntries}
	if err := sc.refresh(t.Context(), top, false, false); !errors.Is(err, ErrTooMany) {
		t.Errorf("got %v", err)
	}
}

func TestASightingStandsUntilTheFileReallyChanges(t *testing.T) {
	s := newSubject(t, "file", "dir/a")
	s.must(syscall.Mkfifo(s.at("pipe"), 0o600))
	s.must(os.Symlink("loop", s.at("loop")))
	file, dir, pipe := s.look("file"), s.look("dir"), s.look("pipe")
	if pipe.State != (State{Kind: Ignored}) || s.look("loop/a").State != (State{}) || dir.Unsaved != 0 {
		t.Errorf("got %+v and %+v", pipe, dir)
	}
	unread := file.info.state()
	link := unread
	link.Kind = Symlink
	if !file.Is(unread) || file.Is(link) {
		t.Error("a file is not known by its kind and stamp")
	}
	time.Sleep(10 * time.Millisecond)
	s.must(os.Link(s.at("file"), s.at("dir/second-name")))
	if !file.Stands() || !dir.Stands() || s.look("file").Is(unread) {
		t.Error("a second name counts as a change, or does not move the stamp")
	}
	if s.write("file", "FILE"); file.Stands() {
		t.Error("an edit does not count")
	}
}

func TestLongNamesPipesAndChangesOfKind(t *testing.T) {
	long := strings.Repeat("n", 200)
	s := newSubject(t, long+"/"+long, "file", "skip/a")
	s.Ignore = func(path string, kind Kind) bool { return kind == Dir && filepath.Base(path) == "skip" }
	s.finds("", 0)
	s.settle(0)
	if ix, _ := Load(s.root, s.file); len((&scan{Index: ix, Options: s.Options}).stale(t.Context())) > 0 {
		t.Error("a tree that is as it was looks stale")
	}
	s.write(long+"/"+long, "new")
	s.must(errors.Join(os.Remove(s.at("file")), syscall.Mkfifo(s.at("file"), 0o600), os.RemoveAll(s.at("skip"))))
	s.write("skip", "now a file")
	s.finds("file "+long+"/"+long, 0)
	s.write("skip", "and followed")
	s.finds("skip", 0)
}

func TestAChangeWithinATickIsFoundWithoutAStamp(t *testing.T) {
	s := newSubject(t, "dir/a")
	s.finds("", 0)
	s.settle(0)
	ix, err := Load(s.root, s.file)
	s.must(err)
	// This is the index of a scan that came just before a change which left the stamps as they were.
	ix.listings[filepath.Join("root", "dir")] = listing{}
	dir, _ := ix.listings["root"].cut()
	dir.set(dir.stamp(), racy, dir.state())
	if changes, err := ix.Scan(t.Context(), s.Options); err != nil || len(changes) != 1 {
		t.Errorf("got %v, %v", changes, err)
	}
}

func TestNewRulesReachEveryFolder(t *testing.T) {
	s := newSubject(t, "a/b/c/file")
	s.Rules = "1"
	s.finds("", 0)
	s.settle(0)
	s.Rules, s.Ignore = "2", func(path string, _ Kind) bool { return filepath.Base(path) == "c" }
	s.finds("", 0)
	s.write("a/b/c/file", "new")
	s.finds("", 0)
}

func TestADamagedIndexIsNoIndex(t *testing.T) {
	s := newSubject(t, "a")
	s.finds("", 0)
	whole, _ := os.ReadFile(s.file)
	if ix := Decode(s.root, append(whole, make([]byte, 20)...)); ix.intact || len(ix.listings) == 0 {
		t.Error("zeros after a batch were taken for one, or cost the batch")
	}
	garbage := append(binary.LittleEndian.AppendUint64(whole, 2), 0, 0xff)
	if ix := Decode(s.root, garbage); ix.intact || len(ix.listings) > 0 {
		t.Error("a batch that cannot be read was passed over")
	}
	entry := listing{}.add("name", 0, 0, State{})
	for _, l := range []listing{entry[:len(entry)-1], listing{}.add("", 0, 0, State{})} {
		if e, _ := l.cut(); e != nil {
			t.Errorf("got %q", e)
		}
	}
	if _, err := Load(s.root, s.root); err == nil {
		t.Error("a folder was loaded as an index")
	}
	if changes := DecodeChanges(codec.NewReader([]byte{5, 0, 9, 0, 0, 0})); len(changes) > 1 {
		t.Errorf("got %v", changes)
	}
}

func TestChangesToOnePathAddUp(t *testing.T) {
	one, two := State{Kind: File}, State{Kind: Dir}
	net := Net([]Change{{"b", State{}, one}, {"a", one, two}, {"b", one, two}, {"a", two, one}})
	if len(net) != 1 || net[0] != (Change{"b", State{}, two}) {
		t.Errorf("got %v", net)
	}
}
