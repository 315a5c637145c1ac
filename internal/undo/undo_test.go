//go:build unix

package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/pawl/internal/undo/codec"
	"example.com/pawl/internal/undo/tree"
)

// A desk is a store and a project, in which git is said to ignore build.
type desk struct {
	*testing.T
	*Store
	project string
	calls   int
	last    *Step
}

func newDesk(t *testing.T, names ...string) *desk {
	home := Physical(t.TempDir())
	d := &desk{T: t, project: filepath.Join(home, "app"),
		Store: &Store{State: filepath.Join(home, "state"), Home: home}}
	d.Git = func(_ context.Context, _ string, args ...string) (string, error) {
		return "", map[bool]error{false: errors.New("not ignored")}[args[len(args)-1] == "./build"]
	}
	d.write(".git/HEAD", "ref: refs/heads/main\n")
	for _, name := range names {
		d.write(name, "the text of "+name)
	}
	return d
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) at(name string) string { return filepath.Join(d.project, name) }

func (d *desk) write(name, text string) {
	d.must(os.MkdirAll(filepath.Dir(d.at(name)), 0o755))
	d.must(os.WriteFile(d.at(name), []byte(text), 0o644))
}

func (d *desk) whole() Scope { return Scope{Folders: []string{d.project}} }

func (d *desk) open(scope Scope) Coverage {
	d.calls++
	coverage, err := d.Begin(d.Context(), Call{Project: d.project, Session: "s", ID: fmt.Sprint(d.calls)}, scope)
	d.must(err)
	return coverage
}

func (d *desk) record(step *Step) { d.last = step }

func (d *desk) end(e Ending) {
	e.Session, e.ID = "s", fmt.Sprint(d.calls)
	d.must(d.End(d.Context(), e, d.record))
}

// recorded checks the summary of the step since the last check, with a ? for each doubtful path.
func (d *desk) recorded(want string) *Step {
	d.Helper()
	step, got := d.last, ""
	if d.last = nil; step != nil {
		got = Sentence(Summarize(step.Changes, step.Refs), d.project, 9) + strings.Repeat("?", len(step.Doubtful))
	}
	if got != want {
		d.Fatalf("recorded %q, want %q", got, want)
	}
	return step
}

func TestBuildOutputIsLeftOutButSourcesOfTheSameNameAreNot(t *testing.T) {
	names := []string{"build/a", "node_modules/a", "src/build/a", "src/a.pyc", "target/CACHEDIR.TAG", ".git/index.lock",
		".git/build/a"}
	d := newDesk(t, names...)
	d.State = d.at("state")
	d.open(d.whole())
	for _, name := range names {
		d.write(name, "new")
	}
	d.end(Ending{})
	if step := d.recorded("changed src/build/a, git's own files"); len(step.Changes) != 2 {
		t.Errorf("got %+v", step.Changes)
	}

	for _, c := range []struct {
		target Target
		want   string
	}{
		{Target{Path: "build", Recursive: true}, ""},
		{Target{Path: "build/a", Recursive: true}, ""},
		{Target{Path: "build"}, ""},
		{Target{Path: "build/a"}, "changed build/a"},
		{Target{Path: "build", Recursive: true, Precious: true}, "changed build/a"},
	} {
		c.target.Path = d.at(c.target.Path)
		d.open(Scope{Targets: []Target{c.target}})
		d.write("build/a", fmt.Sprint(d.calls))
		d.end(Ending{})
		d.recorded(c.want)
	}
}

func TestOnlyATargetIsLookedAt(t *testing.T) {
	d := newDesk(t, "a", "b", "real", "dir/c")
	d.must(os.Symlink("real", d.at("link")))
	d.open(Scope{Targets: []Target{{Path: d.at("a")}, {Path: d.at("link")}, {Path: d.at("new/deep/file")},
		{Path: d.at("dir")}}})
	for _, name := range []string{"a", "b", "link", "new/deep/file", "dir/c"} {
		d.write(name, "new")
	}
	d.end(Ending{})
	step := d.recorded("changed a, real; added new/ (1 file)")
	if folders, _ := d.list("folders"); len(folders) > 0 || !step.Exact || step.Surprises.Files != nil {
		t.Errorf("there are the indexes %v, or the step is not exact: %+v", folders, step)
	}
	d.end(Ending{})
	d.recorded("")
}

func TestCoverageSaysWhatIsNotSaved(t *testing.T) {
	d := newDesk(t, "small/a")
	d.Size = 1 << 20
	d.write("big/film", strings.Repeat("x", 1<<18+1))
	c := d.open(d.whole())
	want := []Miss{{d.at("big/film"), tree.TooLarge.String()}}
	if c.Whole() || !cmp.Equal(c.Missed, want) || c.Saved(d.at("big")) || !c.Saved(d.at("small")) ||
		!c.Saved(d.at("big/f")) {
		t.Errorf("got %+v", c)
	}
	for _, scope := range []Scope{{Folders: []string{d.Home}}, {Folders: []string{"/"}},
		{Targets: []Target{{Path: d.Home, Recursive: true}}}} {
		if c := d.open(scope); c.Count != 1 || c.Saved(d.project) ||
			readOpen(d.openFile("s", fmt.Sprint(d.calls))) != nil {
			t.Errorf("%v: got %+v", scope, c)
		}
	}
}

func TestAFolderThatIsBusyIsLeftToUpkeep(t *testing.T) {
	d := newDesk(t, "a")
	var deferred []string
	d.Defer = func(folders []string) error { deferred = folders; return nil }
	lock, err := (&transaction{Store: d.Store}).lockFolder(t.Context(), d.project)
	d.must(err)
	ctx, cancel := context.WithTimeout(t.Context(), 60*time.Millisecond)
	defer cancel()
	c, err := d.Begin(ctx, Call{}, d.whole())
	if err != nil || c.Saved(d.at("a")) || !slices.Contains(deferred, d.project) {
		t.Fatalf("got %+v, %v, and deferred %v", c, err, deferred)
	}
	lock.Close()
	for n := range 100 {
		d.write(fmt.Sprint("many/", n), fmt.Sprint(n))
	}
	touch(lock.Path()) // a call is waiting, so it takes more than one go
	d.must(d.Upkeep(t.Context(), deferred))
	used := d.Used()
	if c := d.open(d.whole()); !c.Whole() || used < 100*4096 || d.Used() > used+4096 {
		t.Errorf("got %+v, and the store grew from %d to %d", c, used, d.Used())
	}
}

func TestACallSavesTheBacklogEvenWhileUpkeepRuns(t *testing.T) {
	d := newDesk(t)
	for n := range 100 {
		d.write(fmt.Sprint("many/", n), fmt.Sprint(n))
	}
	time.Sleep(25 * time.Millisecond) // a file that has only just changed is always read
	asked := 0
	d.Defer = func([]string) error { asked++; return nil }
	d.must(d.Refresh(t.Context(), d.project)) // there is no checkpoint to refresh yet
	tx, err := d.begin(t.Context())
	d.must(err)
	d.must(tx.advance(t.Context(), d.project, after(0)))
	tx.close()

	d.must(os.WriteFile(d.upkeepLock(d.project), nil, 0o600))
	if c := d.open(d.whole()); !c.Whole() || asked != 1 {
		t.Errorf("%d files are unsaved, and upkeep was asked for %d times", c.Count, asked)
	}
	d.open(d.whole()) // the first call stays open beside this one

	d.must(os.RemoveAll(d.at("many")))
	d.write(".git/HEAD", "ref: refs/heads/other\n")
	d.end(Ending{})
	d.recorded("deleted many/ (100 files); moved HEAD")
	if seen := readOpen(d.openFile("s", "1")).seen; len(seen) != 102 {
		t.Errorf("the first call was told of %d changes", len(seen))
	}
}

func TestACallThatLingersOrNeverEndsIsClosedWithItsTurn(t *testing.T) {
	d := newDesk(t, "a", "b")
	d.open(d.whole())
	d.write("a", "in the call")
	d.end(Ending{Lingers: true})
	d.recorded("changed a")
	d.write("b", "in the background")
	d.must(d.EndTurn(t.Context(), "another", true, d.record))
	d.recorded("")
	d.must(d.EndTurn(t.Context(), "s", true, d.record))
	lingered := d.recorded("changed b")
	d.write("b", "the person's")
	d.must(d.EndTurn(t.Context(), "s", true, d.record))
	d.recorded("")

	d.open(d.whole())
	d.write("a", "whose?")
	d.must(d.EndTurn(t.Context(), "s", false, d.record))
	if unfinished := d.recorded("changed a?"); lingered.Kind != Lingered || unfinished.Kind != Unfinished {
		t.Errorf("the kinds are %d and %d", lingered.Kind, unfinished.Kind)
	}
}

func TestLookingAtAnOpenCallTakesNothingFromIt(t *testing.T) {
	d := newDesk(t, "a")
	d.open(d.whole())
	d.write("a", "new")
	d.must(d.Flush(t.Context(), d.project, true, d.record))
	d.must(d.Flush(t.Context(), d.project+"-other", false, d.record))
	d.recorded("")
	d.must(d.Flush(t.Context(), d.project, false, d.record))
	early := d.recorded("changed a?")
	d.must(d.Flush(t.Context(), d.project, false, d.record))
	d.recorded("")
	d.end(Ending{})
	if !d.recorded("changed a").Supersedes(early) {
		t.Error("the early step still counts")
	}
}

func TestAnEditDuringAPromptIsDoubtful(t *testing.T) {
	d := newDesk(t, "early", "late")
	d.open(d.whole())
	c := readOpen(d.openFile("s", "1"))
	pause := func() { time.Sleep(20 * time.Millisecond) }
	pause()
	d.write("early", "the person's")
	pause()
	approved := time.Now()
	pause()
	d.write("late", "the call's")
	d.must(d.finish(t.Context(), c, closing{ranFrom: approved}, d.record))
	if !d.recorded("changed early, late?").Doubts(d.at("early")) {
		t.Error("the wrong file is doubtful")
	}
}

func TestLossesAreOnlyUnforeseenDestructionOfOthersWork(t *testing.T) {
	d := newDesk(t, "deleted", "emptied", "replaced", "formatted", "moved", "named", "a.db-wal", "retouched")
	d.write("cut", strings.Repeat("line\n", 9))
	d.write(".git/refs/heads/spike", "1111\n")
	d.write(".git/packed-refs", "2222 refs/tags/v1\n3333 refs/remotes/origin/a\n4444 refs/heads/main\n")
	d.write(".git/logs/refs/stash", "0000 5555 one\n5555 6666 two\n")
	d.open(d.whole())
	d.write("own", "the agent's")
	d.write("adopted", "the agent's")
	d.end(Ending{})
	d.write("adopted", "the person's")
	d.open(d.whole())
	d.write("adopted", "the person's, extended")
	d.write("retouched", "the text of retouched!")
	d.end(Ending{})

	scope := d.whole()
	scope.Targets = []Target{{Path: d.at("named")}}
	d.open(scope)
	for _, name := range []string{"deleted", "named", "own", "adopted", "retouched", "a.db-wal",
		".git/refs/heads/spike"} {
		d.must(os.Remove(d.at(name)))
	}
	d.must(os.Rename(d.at("moved"), d.at("elsewhere")))
	for name, text := range map[string]string{
		"emptied": "", "cut": "line\n", "replaced": "wholly other words", "formatted": "the\n\ttext, of\n\tformatted;",
		".git/packed-refs": "7777 refs/heads/main\n", ".git/logs/refs/stash": "0000 6666 two\n",
	} {
		d.write(name, text)
	}
	d.end(Ending{})
	const want = "deleted the branch spike, the tag v1, adopted, deleted, retouched; dropped a stash; emptied " +
		"emptied; overwrote cut, replaced"
	if got := Sentence(d.Losses(d.last), d.project, 9); got != want {
		t.Errorf("got %q", got)
	}

	d.open(d.whole())
	d.must(os.RemoveAll(d.at(".git")))
	d.end(Ending{})
	if got := Sentence(d.Losses(d.recorded("deleted .git")), d.project, 9); got != "deleted .git" {
		t.Errorf("got %q", got)
	}
}

// fill makes calls that each leave a new version of a file, of so many blocks.
func (d *desk) fill(calls, blocks int) {
	for range calls {
		d.open(Scope{Targets: []Target{{Path: d.at("a")}}})
		d.write("a", fmt.Sprintf("%*d", blocks*4096, d.calls))
		d.end(Ending{})
	}
}

// undoable returns how many steps there are, and checks that all they need is there.
func (d *desk) undoable() int {
	d.Helper()
	steps, err := d.Steps(time.Time{})
	d.must(err)
	for _, step := range steps {
		for _, state := range []tree.State{step.Changes[0].Before, step.Changes[0].After} {
			if _, err := d.Blobs().Read(state.Content); state.Saved() && err != nil {
				d.Fatalf("call %s: %v", step.ID, err)
			}
		}
	}
	return len(steps)
}

func TestTheStoreKeepsToItsSizeAndItsAge(t *testing.T) {
	d := newDesk(t, "a")
	d.Size = 100 * 4096
	tidyings := 0
	d.Defer = func([]string) error { tidyings++; return nil }
	d.fill(7, 10)
	if tidyings != 0 {
		t.Error("a store with room was to be tidied")
	}
	d.fill(5, 10)
	if d.Used() > d.Size || tidyings == 0 || d.last.Changes[0].After.Unsaved != tree.NoRoom {
		t.Errorf("%d bytes are used, after %d requests to tidy", d.Used(), tidyings)
	}

	// Once they have aged, the three steps that found no room stay, with enough others to fill half of it.
	for _, c := range []struct {
		later time.Duration
		steps int
	}{{0, 12}, {time.Hour, 8}, {DefaultKeep - time.Hour, 8}, {DefaultKeep + time.Hour, 0}} {
		d.must(d.Tidy(t.Context(), time.Now().Add(c.later)))
		if got := d.undoable(); got != c.steps {
			t.Errorf("after %v, %d steps are left, want %d", c.later, got, c.steps)
		}
	}
	if left, _ := filepath.Glob(d.path("objects", "*", "*")); len(left) > 0 || d.Used() != 0 {
		t.Errorf("%d bytes are used, by %v", d.Used(), left)
	}
}

func TestTidyingSparesOpenCallsAndMendsAPowerCut(t *testing.T) {
	d := newDesk(t, "a", "../outside")
	d.Size = 20 * 4096
	d.open(Scope{Folders: []string{d.project}, Targets: []Target{{Path: filepath.Join(d.Home, "outside")}}})
	d.write("a", "new")
	d.write("../outside", "new")
	d.must(d.Warm(t.Context(), d.project)) // now only the open call knows the old version
	d.must(d.Tidy(t.Context(), time.Now().Add(time.Hour)))
	d.end(Ending{})
	for _, c := range d.recorded("changed a, " + filepath.Join(d.Home, "outside")).Changes {
		if !strings.HasPrefix(string(Content(c.Before, d.Blobs())), "the text of") {
			t.Errorf("the old %s is lost", c.Path)
		}
	}

	objects, _ := filepath.Glob(d.path("objects", "*", "*"))
	for _, object := range objects {
		d.must(os.Truncate(object, 0))
	}
	time.Sleep(25 * time.Millisecond)
	d.must(d.Tidy(t.Context(), time.Now()))
	d.open(d.whole())
	d.must(os.Remove(d.at("a")))
	d.end(Ending{})
	if got := Content(d.recorded("deleted a").Changes[0].Before, d.Blobs()); string(got) != "new" {
		t.Errorf("after a power cut, the copy holds %q", got)
	}
}

func TestTheStoreIsPrivateAndTellsOnce(t *testing.T) {
	d := newDesk(t, "a")
	d.open(d.whole())
	if !d.Once("s", "full") || d.Once("s", "full") || !d.Once("t", "full") {
		t.Error("a session is not told exactly once")
	}
	d.must(filepath.Walk(d.State, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestVersionOneStillOpens(t *testing.T) {
	s := &Store{State: "testdata"}
	steps, err := s.Steps(time.Time{})
	if err != nil || len(steps) != 1 {
		t.Fatalf("got %v, %v", steps, err)
	}
	step, c := steps[0], readOpen(s.openFile("s", "2"))
	got := Sentence(Summarize(step.Changes, step.Refs), step.Project, 9) + ": " +
		string(Content(step.Changes[0].Before, s.Blobs()))
	if got != "deleted notes.txt, the branch spike: my notes\n" || step.Record != 7 ||
		!step.Doubts("/home/dev/app/notes.txt") {
		t.Errorf("got %q from %+v", got, step)
	}
	if c == nil || c.Summary != "acme" || len(slices.Collect(tree.Decode("/", c.targets[0].index).Contents())) != 1 {
		t.Errorf("got %+v", c)
	}
}

// addSample seeds a fuzz test with what the frames of a sample hold, since no mutation gets past a checksum.
func addSample(f *testing.F, dir string) {
	const frameHeader = 16
	files, _ := filepath.Glob(filepath.Join("testdata/undo/v1", dir, "*"))
	data, _ := os.ReadFile(files[0])
	f.Add(data[frameHeader:])
}

func FuzzStep(f *testing.F) {
	addSample(f, "journal")
	f.Fuzz(func(t *testing.T, data []byte) {
		step := decodeStep(codec.NewReader(data), time.Time{})
		if step == nil {
			return
		}
		var w codec.Writer
		step.encode(&w)
		if diff := cmp.Diff(step, decodeStep(codec.NewReader(w), time.Time{})); diff != "" {
			t.Error(diff)
		}
		Sentence(Summarize(step.Changes, step.Refs), step.Project, 9)
		for _, c := range step.Changes {
			splitRef(c.Path)
		}
	})
}

func FuzzOpenCall(f *testing.F) {
	addSample(f, "open")
	f.Fuzz(func(t *testing.T, data []byte) {
		var w, again codec.Writer
		w.Frame(func(w *codec.Writer) { *w = append(*w, data...) })
		if c := decodeOpen(w); c != nil {
			if again.Frame(c.encode); decodeOpen(again).Call != c.Call {
				t.Errorf("%+v did not come back", c.Call)
			}
		}
	})
}
