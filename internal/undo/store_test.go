//go:build unix

package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/tree"
)

// settle checkpoints the project once no stamp is racy, so that nothing is read again unless it must be.
func (d *desk) settle() {
	time.Sleep(25 * time.Millisecond)
	d.must(d.Warm(d.Context(), d.project))
}

func TestACheckpointIsKeptOnlyWhileAllOfItsContentsAre(t *testing.T) {
	for _, lost := range []string{"", "a", "z"} {
		d := newDesk(t, "a", "z")
		d.settle()
		seen, _ := tree.Look(t.Context(), d.at(lost), make([]byte, blob.ChunkSize))
		if name := fmt.Sprintf("%x", seen.Content.ID); lost != "" {
			d.must(os.Remove(d.path("objects", name[:1], name[1:])))
		}
		if d.must(d.Tidy(t.Context(), time.Now())); exists(d.indexFile(d.project)) != (lost == "") {
			t.Errorf("having lost %q, the checkpoint is kept or dropped wrongly", lost)
		}
		if got := Content(d.play(d.whole(), "a").Changes[0].Before, d.Blobs()); string(got) != "the text of a" {
			t.Errorf("having lost %q, the copy holds %q", lost, got)
		}
	}
}

func TestACallThatChangesNothingLeavesTheStoreAsItWas(t *testing.T) {
	d := newDesk(t, "a")
	d.Size = 1 << 20
	d.write("large", strings.Repeat("x", 1<<18+1))
	d.Defer = func(folders []string) error { t.Errorf("upkeep was started for %v", folders); return nil }
	d.settle()
	then := time.Now().Add(-30 * time.Second).Truncate(time.Second)
	kept := []string{d.path("usage"), d.indexFile(d.project)}
	for _, path := range kept {
		d.must(os.Chtimes(path, then, then))
	}
	d.open(d.whole())
	size := func() int { data, _ := os.ReadFile(d.openFile("s", "1")); return len(data) }
	before := size()
	d.write("../other/b", "")
	d.must(d.Warm(t.Context(), filepath.Join(d.Home, "other")))
	d.write("../other/c", "")
	d.must(d.Warm(t.Context(), filepath.Join(d.Home, "other")))
	if d.must(d.Warm(t.Context(), d.project)); size() != before {
		t.Error("the call was told of nothing, or of a folder that it does not watch")
	}
	d.end(Ending{})
	for _, path := range kept {
		if info, _ := os.Stat(path); !info.ModTime().Equal(then) {
			t.Errorf("%s was written", path)
		}
	}
	if open, _ := d.list("open"); len(open) > 0 || exists(d.path("journal")) {
		t.Errorf("there is a journal, or %v is open", open)
	}
}

func TestWhatIsStoredDoesNotPutOffTheNextTidying(t *testing.T) {
	d := newDesk(t, "a")
	then := time.Now().Add(-time.Hour)
	d.must(d.writeUsage(usage{tidied: then}))
	if d.fill(1, 1); !d.readUsage().tidied.Equal(then) || d.Used() == 0 {
		t.Errorf("got %+v", d.readUsage())
	}

	stray := d.path("folders", blob.TempPrefix+"1")
	d.must(appendTo(stray, nil))
	tx, err := d.begin(t.Context())
	d.must(err)
	tx.pending = []string{d.project}
	if tx.close(); !exists(stray) {
		t.Error("a backlog had the store tidied")
	}
	d.obstruct(d.path("usage"))
	if d.addUsage(usage{}, defaultSize) {
		t.Error("a store that cannot note its tidying would be tidied on every call")
	}
}

func TestTidyingRewritesOnlyTheHoursThatLoseAStep(t *testing.T) {
	d := newDesk(t, "a")
	d.Size = 100 * 4096
	d.Defer = func([]string) error { return nil }
	d.must(d.Append(&Step{Kind: Prompted}))
	d.fill(7, 10)
	hours, _ := filepath.Glob(d.path("journal", "*"))
	before, _ := os.Stat(hours[0])
	d.must(d.Tidy(t.Context(), time.Now()))
	if after, _ := os.Stat(hours[0]); !os.SameFile(before, after) {
		t.Error("the journal was rewritten")
	}
	d.must(d.Tidy(t.Context(), time.Now().Add(time.Hour)))
	if steps, _ := d.Steps(time.Time{}); steps[0].Kind == Prompted {
		t.Error("a step was spared that is no restore")
	}
}

func TestAnOpenCallThatIsClosedOrDamagedMeanwhile(t *testing.T) {
	d := newDesk(t, "a")
	d.open(d.whole())
	c := readOpen(d.openFile("s", "1"))
	d.write("a", "new")
	d.must(os.WriteFile(c.file, []byte("damaged"), 0o600))
	if d.finish(t.Context(), c, closing{}, d.record) == nil {
		t.Error("the damage was not reported")
	}
	d.Cancel("s", "1")
	d.must(d.finish(t.Context(), c, closing{}, d.record))
	d.recorded("")

	for _, part := range []string{"open", "journal/9", "journal/" + segment(time.Now())} {
		d := newDesk(t, "a")
		d.open(Scope{Targets: []Target{{Path: d.at("a")}}})
		c := readOpen(d.openFile("s", "1"))
		d.write("a", "new")
		d.must(os.MkdirAll(d.path("journal"), 0o700))
		d.must(os.RemoveAll(d.path(part)))
		if strings.HasPrefix(part, "journal/2") {
			d.must(os.Symlink("missing/file", d.path(part))) // it reads as empty, and cannot be written
		} else {
			d.must(os.Symlink(d.path(part), d.path(part)))
		}
		if d.finish(t.Context(), c, closing{}, d.record) == nil {
			t.Errorf("without its %s, the store reported nothing", part)
		}
	}
}

func TestALimitIsToldFromAFault(t *testing.T) {
	d := newDesk(t, "a")
	tx := &transaction{Store: d.Store}
	var c Coverage
	if err := tx.giveUp(watch{d.project, true}, tree.ErrTooMany, &c); err != nil || tx.pending != nil ||
		c.AtRisk == "" {
		t.Errorf("a folder that is too large gave %v, and left %v to upkeep", err, tx.pending)
	}
	d.must(d.Warm(t.Context(), d.project))
	if !exists(d.indexFile(d.at(".git"))) {
		t.Error("the repository was not warmed")
	}
	d.obstruct(d.indexFile(d.project) + lockSuffix)
	if _, err := d.Begin(t.Context(), Call{}, d.whole()); err == nil || d.Warm(t.Context(), d.project) == nil {
		t.Error("a lock that cannot be had was not reported")
	}
	if c := d.open(Scope{Targets: []Target{{Path: d.Home}}}); !c.Whole() {
		t.Errorf("the mode of a home cannot be saved: %+v", c)
	}
}

func TestTheEdgesOfAScope(t *testing.T) {
	d := newDesk(t, "../node_modules/src/a", "../tree/.git")
	if got := d.play(Scope{Folders: []string{d.at("../tree")}}, "../tree/.git").Changes; len(got) != 1 {
		t.Errorf("the file that names a worktree's repository is not saved: %v", got)
	}
	project := filepath.Join(d.Home, "node_modules")
	target := Target{Path: project + "/src", Recursive: true}
	if _, ok := (&transaction{Store: d.Store}).treeFor(t.Context(), target, project); !ok {
		t.Error("a project was taken for output because of its name")
	}
	if (watch{root: "/p"}).scans("/q/a") || (Target{Path: "/p", Recursive: true}).covers("/q/a") {
		t.Error("a folder holds what lies beside it")
	}
	if got := Unfollowed(filepath.Join(d.Home, "link", "a")); os.Symlink("app", d.Home+"/link") != nil ||
		Unfollowed(got) != d.at("a") {
		t.Error("a link on the way was not followed")
	}
	d.write("../main/.git/worktrees/w/gitdir", d.Home+"/main/w/.git")
	d.write("../main/w/.git", "gitdir: ../.git/worktrees/w")
	d.write("../main/.git/worktrees/w/HEAD", "")
	d.write("../main/.git/worktrees/w/commondir", "../..")
	d.write("../main/.git/worktrees/x/gitdir", d.Home+"/tree2/.git")
	d.write("../tree2/.git", "gitdir: ../main/.git/worktrees/x")
	d.write("../main/.git/worktrees/y/gitdir", d.Home+"/tree2/y/.git")
	d.write("../tree2/y/.git", "gitdir: x")
	watches, _ := d.watches(Scope{Folders: []string{d.Home + "/main/w"}})
	if got := d.short(fmt.Sprint(watches)); got != "[{~/main true} {~/main/.git true} {~/tree2 false}]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNoSurprise(t *testing.T) {
	file, link := version('1'), tree.State{Kind: tree.Symlink, Content: blob.Ref{Size: 1}}
	c := new(openCall)
	step := &Step{Changes: []tree.Change{{Path: "/p/a", Before: file}, {Path: "/p/link", Before: link}}}
	step.Doubtful, step.Refs = []string{"/p/a"}, []RefChange{{Name: "refs/tags/v1", Old: "1"}}
	step.Surprises = c.surprises(step, nil)
	if s := step.Surprises; len(s.Files) != 1 || s.Refs != nil || len(destroyedFiles(step, nil)) > 0 {
		t.Errorf("got %+v", s)
	}
	if step.Exact = true; c.surprises(step, nil).Files != nil {
		t.Error("a target was a surprise")
	}
}

func TestRefsAreReadFromTheDiskWhereAChangeDoesNotHoldThem(t *testing.T) {
	d := newDesk(t)
	d.write(".git/refs/heads/a", "1")
	d.write(".git/logs/refs/stash", "0 5 one\n")
	step := d.play(d.whole(), ".git/packed-refs=2 refs/heads/a\n3 refs/stash; .git/logs/refs/stash=0 5 one\n5 6 two")
	if got := Sentence(Summarize(nil, step.Refs), d.project, 9); got != "made a stash" {
		t.Errorf("got %q", got)
	}
	planned := []tree.Change{{Path: d.at(".git/refs/heads/a"), Before: version('1')}} // the store lacks that version
	if got := RefChanges(planned, d.Blobs(), true); len(got) != 1 || got[0].Old != "1" || got[0].New != "2" {
		t.Errorf("got %+v", got)
	}
	d.must(os.Symlink("target", d.at("link")))
	if link := d.play(d.whole(), "link").Changes[0].Before; Content(link, d.Blobs()) != nil {
		t.Error("a link has the content of a file")
	}
}

func TestAFolderIsSummedUpOnlyIfItCameOrWent(t *testing.T) {
	d := newDesk(t, "old/sub/a", "kept/a")
	d.open(d.whole())
	d.must(errors.Join(os.RemoveAll(d.at("old")), os.Chmod(d.at("kept"), 0o700)))
	d.write("kept/a", "new")
	d.end(Ending{})
	d.recorded("deleted old/ (1 file); changed kept, kept/a")
}
