//go:build unix

package tree

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo/codec"
)

// work returns the folders that a scan would list, and the contents that it would read.
func (s *subject) work() string {
	ix, err := Load(s.root, s.file)
	s.must(err)
	defer ix.Close()
	sc := &scan{Index: ix, Options: s.Options, now: time.Now(), fresh: map[string]listing{}, unknown: map[string]bool{}}
	s.must(sc.refreshStale(s.Context()))
	got := slices.Sorted(maps.Keys(sc.fresh))
	for _, u := range sc.unread {
		got = append(got, "+"+u.entry.name())
	}
	return strings.Join(got, " ")
}

func TestAScanListsAndReadsOnlyWhatHasChanged(t *testing.T) {
	s := newSubject(t, append(many(30), "a/b/c", "a/d/e", "a/f", "skip/g", "gone/sub/h")...)
	s.must(os.Mkdir(s.at("empty"), 0o700))
	var asked []string
	s.Rules, s.Ignore = "1", func(path string, _ Kind) bool {
		asked = append(asked, filepath.Base(path))
		return filepath.Base(path) == "skip"
	}
	s.finds("", 0)
	if slices.Contains(asked, "root") {
		t.Error("the root could have been left out")
	}
	for _, c := range []struct {
		change            func()
		work, found, asks string
	}{
		{func() {}, "", "", ""},
		{func() { s.write("a/f", "new") }, "root/a +f", "a/f", ""},
		{func() { s.write("dir/007", "new") }, "root/dir +007", "dir/007", ""},
		{func() { s.write("a/b/new", "") }, "root/a root/a/b +new", "a/b/new", "new"},
		{func() { s.write("top", "") }, " root +top", "top", "top"},
		{func() { s.must(os.RemoveAll(s.at("gone"))) }, " root root/gone root/gone/sub", "gone gone/sub gone/sub/h",
			""},
		{func() {}, "", "", ""},
	} {
		s.settle(0)
		c.change()
		if got := s.work(); got != c.work {
			t.Errorf("the work is %q, want %q", got, c.work)
		}
		asked, s.Rules = nil, map[string]string{"": "1"}[s.Rules] // no rules means the same rules
		if s.finds(c.found, 0); strings.Join(asked, " ") != c.asks {
			t.Errorf("for %s, it asked about %v", c.found, asked)
		}
	}

	s.Rules = "2"
	for _, asks := range []bool{true, false} {
		asked = nil
		if s.finds("", 0); slices.Contains(asked, "c") != asks {
			t.Errorf("it asked about %v", asked)
		}
	}
}

func TestAChangeAppendsJustItsOwnListing(t *testing.T) {
	s := newSubject(t, append(many(700), "small/a", "gone/b")...) // enough to be mapped
	s.must(os.Mkdir(s.at("small/empty"), 0o700))
	s.finds("", 0)
	s.settle(0)
	files := func() int { open, _ := os.ReadDir("/dev/fd"); return len(open) }
	before, _ := os.ReadFile(s.file)
	open := files()
	s.write("small/a", "new")
	s.finds("small/a", 0)
	after, _ := os.ReadFile(s.file)
	if added, ok := strings.CutPrefix(string(after), string(before)); !ok || len(added) > 200 || files() != open {
		t.Errorf("%d bytes were added, and %d files left open", len(added), files()-open)
	}
	if maps, _ := os.ReadFile("/proc/self/maps"); strings.Contains(string(maps), s.file) {
		t.Error("the index is still mapped")
	}

	s.must(os.RemoveAll(s.at("gone")))
	s.finds("gone gone/b", 0)
	ix, _ := Load(s.root, s.file)
	defer ix.Close()
	contents := slices.Collect(ix.Contents())
	if _, kept := ix.listings["root/gone"]; kept || len(contents) != 701 || len(ix.order) != len(ix.listings)+1 {
		t.Errorf("%d contents, in the folders %v", len(contents), ix.order)
	}
}

func TestOnlyAnObjectThatGitHasSealedIsLinked(t *testing.T) {
	const sealed, open, other = ".git/objects/ab/sealed", ".git/objects/ab/open", "read-only"
	s := newSubject(t, sealed, open, other)
	s.must(errors.Join(os.Chmod(s.at(sealed), 0o444), os.Chmod(s.at(other), 0o444),
		os.Mkdir(s.at(".git/objects/cd"), 0o555)))
	s.finds("", 0)
	ix, _ := Load(s.root, s.file)
	var immutables []string
	for _, entries := range ix.listings {
		for e := range entries.all() {
			if e.has(immutable) {
				immutables = append(immutables, e.name())
			}
		}
	}
	if links, _ := filepath.Glob(s.Blobs.Dir + "/*/*.link"); len(links) != 1 || fmt.Sprint(immutables) != "[sealed]" {
		t.Errorf("%v are taken for objects, and there are %d links", immutables, len(links))
	}
}

func TestAFileThatHasJustChangedIsReadAgain(t *testing.T) {
	s := newSubject(t, "a")
	now, err := statPath(s.at("a"))
	s.must(err)
	sc := &scan{Index: New(s.root), Options: s.Options, now: time.Unix(0, now.changed)}
	first := entry(sc.describe(nil, "root", "a", nil, now))
	first.set(first.stamp(), first.flags(), State{Kind: File}) // as if it had been saved
	sc.now = sc.now.Add(time.Minute)
	if again := entry(sc.describe(nil, "root", "a", first, now)); again.unsaved() != Pending || again.has(racy) {
		t.Errorf("got %+v", again.state())
	}
}

func TestSavingAContentLaterIsNoChange(t *testing.T) {
	entryOf := func(s State) entry { return entry(listing{}.add("a", 7, 0, s)) }
	one, two, unread := State{Kind: File}, State{Kind: File}, State{Kind: File, Unsaved: Pending}
	two.Content.Size = 2
	for _, c := range []struct {
		old, now State
		changed  bool
	}{{unread, one, false}, {one, unread, false}, {one, two, true}} {
		if _, changed := changeOf(entryOf(c.old), entryOf(c.now)); changed != c.changed {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestChangesAreStoredWithoutRepeatingTheirFolder(t *testing.T) {
	dir := strings.Repeat("d", 100)
	changes := []Change{{dir + "/a", State{Kind: Dir}, State{}}, {dir + "/b", State{}, State{Kind: Dir}}}
	var w codec.Writer
	if EncodeChanges(&w, changes); len(w) > 120 || !slices.Equal(DecodeChanges(codec.NewReader(w)), changes) {
		t.Errorf("got %q", w)
	}
}
