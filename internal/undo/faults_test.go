//go:build unix

package undo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
)

// obstruct puts a link that leads to itself in the place of a path, and returns the function that mends that.
func (d *desk) obstruct(path string) (mend func()) {
	aside := filepath.Join(d.Home, "aside")
	d.must(os.Rename(path, aside))
	d.must(os.Symlink(path, path))
	return func() { d.must(errors.Join(os.Remove(path), os.Rename(aside, path))) }
}

// Whatever part of the store fails, each use that needs it says so, and the open call loses nothing.
func TestAFaultOfTheStoreIsReportedAndLosesNothing(t *testing.T) {
	for part, want := range map[string]string{
		"lock":          "begin target end warm refresh upkeep tidy hold",
		"objects":       "begin target end warm refresh upkeep",
		"folders":       "begin end warm upkeep tidy",
		"folders/INDEX": "begin end warm upkeep",
		"open":          "begin target warm refresh upkeep tidy",
		"journal":       "end tidy append",
		"journal/HOUR":  "end append",
	} {
		t.Run(part, func(t *testing.T) {
			d := newDesk(t, "a", "b")
			d.fill(1, 1)
			d.open(d.whole())
			d.must(os.Remove(d.at("b")))
			d.write("a", "new")
			ctx, other := t.Context(), Call{Session: "s", ID: "other"}
			begin := func(scope Scope) error {
				defer d.Cancel(other.Session, other.ID)
				_, err := d.Begin(ctx, other, scope)
				return err
			}
			uses := map[string]func() error{
				"begin":   func() error { return begin(d.whole()) },
				"target":  func() error { return begin(Scope{Targets: []Target{{Path: d.at("a")}}}) },
				"end":     func() error { return d.End(ctx, Ending{Session: "s", ID: "2"}, func(*Step) {}) },
				"warm":    func() error { return d.Warm(ctx, d.project) },
				"refresh": func() error { return d.Refresh(ctx, d.project) },
				"upkeep":  func() error { return d.Upkeep(ctx, []string{d.project}) },
				"tidy":    func() error { return d.Tidy(ctx, time.Now()) },
				"hold":    func() error { _, _, err := d.Hold(ctx); return err },
				"append":  func() error { return d.Append(&Step{Kind: Prompted}) },
			}
			names := strings.NewReplacer("INDEX", digest(d.project), "HOUR", segment(time.Now()))
			d.must(d.Prompt(d.project, "s")) // in case the hour has just changed
			mend := d.obstruct(d.path(names.Replace(part)))
			for use := range strings.FieldsSeq(want) {
				if uses[use]() == nil {
					t.Errorf("%s reported nothing", use)
				}
			}
			mend()
			d.end(Ending{})
			b := d.recorded("deleted b; changed a").Changes[1]
			if string(Content(b.Before, d.Blobs())) != "the text of b" {
				t.Error("the deleted file is lost")
			}
		})
	}
}

func TestACallWhoseEndFindsNoTimeStaysOpen(t *testing.T) {
	d := newDesk(t, "a")
	var deferred []string
	d.Defer = func(folders []string) error { deferred = folders; return nil }
	late, cancel := context.WithDeadlineCause(t.Context(), time.Now(), errUnfinished)
	defer cancel()
	for _, scope := range []Scope{{Targets: []Target{{Path: d.at("a")}}}, d.whole()} {
		d.open(scope)
		d.write("a", time.Now().String())
		if d.EndTurn(late, "s", true, d.record) == nil || len(deferred) != len(scope.Folders) {
			t.Errorf("there was no error, or upkeep was given %v", deferred)
		}
		d.end(Ending{})
		d.recorded("changed a")
	}
	deferred = nil
	if err := d.Warm(late, d.project); err != nil || len(deferred) != 2 {
		t.Errorf("warming gave %v, and deferred %v", err, deferred)
	}
}

func TestWhoeverWaitsForALockGivesUpWithItsContext(t *testing.T) {
	d := newDesk(t, "a")
	d.open(d.whole())
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, release, err := d.Hold(t.Context())
	d.must(err)
	if err := d.Tidy(ctx, time.Now().Add(2*DefaultKeep)); err == nil ||
		!strings.Contains(err.Error(), "another process") {
		t.Errorf("tidying a store that is held gave %v", err)
	}
	release()

	lock := flock.New(d.indexFile(d.project) + lockSuffix)
	d.must(errors.Join(lock.Lock(), os.Chtimes(lock.Path(), time.Time{}, time.Unix(1, 0))))
	if d.isWanted(d.project) || d.isWanted(d.Home) || d.Refresh(ctx, d.project) == nil || !d.isWanted(d.project) {
		t.Error("a folder is wanted other than while somebody waits for it")
	}
	d.must(errors.Join(lock.Close(), os.Chtimes(lock.Path(), time.Time{}, time.Unix(1, 0))))
	if d.must(d.Refresh(t.Context(), d.project)); d.isWanted(d.project) {
		t.Error("a folder that was free is wanted")
	}
}

func TestUpkeepLeavesAFolderToWhoeverHasItAndTidiesWhenItShould(t *testing.T) {
	d := newDesk(t, "a", "b", "c")
	d.must(os.MkdirAll(d.path("folders"), 0o700))
	other := flock.New(d.upkeepLock(d.project))
	d.must(other.Lock())
	if d.must(d.Upkeep(t.Context(), []string{d.project})); d.Used() > 0 {
		t.Error("two processes saved one folder")
	}
	d.must(other.Close())

	for _, c := range []struct {
		folders []string
		size    int64
		tidies  bool
	}{{[]string{d.project}, 0, false}, {[]string{d.project}, 5 * 4096, true}, {nil, 0, true}} {
		d.Size = c.size
		stray := d.path("folders", blob.TempPrefix+"1")
		d.must(errors.Join(os.WriteFile(stray, nil, 0o600), d.Upkeep(t.Context(), c.folders)))
		if exists(stray) == c.tidies {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestAStoreIsTidiedWhenItIsOldOrCrowded(t *testing.T) {
	const size = 1000
	now := time.Now()
	for _, c := range []struct {
		bytes, grown int64
		since        time.Duration
		due          bool
	}{
		{0, 0, 23 * time.Hour, false}, {0, 0, 25 * time.Hour, true}, {700, 700, time.Hour, false},
		{800, 10, time.Minute, false}, {800, 30, time.Minute, true}, {800, 0, time.Hour, true},
	} {
		if (&Store{Size: size}).isDue(usage{c.bytes, c.bytes - c.grown, now.Add(-c.since)}, now) != c.due {
			t.Errorf("%+v: got the opposite", c)
		}
	}

	asked := 0
	for name, helper := range map[string]func([]string) error{
		"none":  nil,
		"fails": func([]string) error { return os.ErrNotExist },
		"works": func([]string) error { asked++; return nil }, //nolint:unparam // as Defer is declared
	} {
		d := newDesk(t, "a")
		d.Defer = helper
		d.open(d.whole())
		stray := d.path("folders", blob.TempPrefix+"1")
		d.must(os.WriteFile(stray, nil, 0o600))
		if d.open(d.whole()); !exists(stray) {
			t.Errorf("%s: a new store was tidied", name)
		}
		d.must(d.writeUsage(usage{tidied: now.Add(-25 * time.Hour)}))
		d.open(d.whole())
		d.open(d.whole())
		if exists(stray) != (name == "works") {
			t.Errorf("%s: the call tidied the store, or nobody did", name)
		}
	}
	if asked != 1 {
		t.Errorf("upkeep was asked for %d times", asked)
	}
}

func TestTidyingDropsWhatIsOldOrDamagedButNotWhatIsInUse(t *testing.T) {
	d := newDesk(t, "a", "../other/b")
	other := filepath.Join(d.Home, "other")
	d.must(d.Warm(t.Context(), other))
	d.open(d.whole())
	d.Once("s", "full")
	damaged := d.path("open", "damaged")
	d.must(os.WriteFile(damaged, []byte("?"), 0o600))
	long := time.Now().Add(-DefaultKeep - time.Hour)
	for _, root := range []string{d.project, other} {
		d.must(os.Chtimes(d.indexFile(root), long, long))
	}
	d.must(d.Tidy(t.Context(), time.Now()))
	if exists(damaged) || exists(d.indexFile(other)) || !exists(d.indexFile(d.project)) || d.Once("s", "full") {
		t.Error("the wrong things were dropped")
	}

	objects, _ := filepath.Glob(d.path("objects", "*", "*"))
	for _, object := range objects {
		d.must(os.Remove(object))
	}
	d.must(d.Tidy(t.Context(), time.Now()))
	d.write("a", "new")
	d.end(Ending{})
	d.recorded("changed a") // the open call still had its index

	time.Sleep(25 * time.Millisecond)
	d.open(d.whole())
	d.must(os.Chtimes(d.indexFile(d.project), long, long))
	d.open(d.whole())
	if info, _ := os.Stat(d.indexFile(d.project)); time.Since(info.ModTime()) > time.Hour {
		t.Error("a checkpoint that was used looks unused")
	}
	d.must(d.Tidy(t.Context(), time.Now().Add(DefaultKeep+time.Hour)))
	if calls, _ := d.openCalls(""); len(calls) > 0 || !d.Once("s", "full") {
		t.Error("an open call, or what was told, is kept for ever")
	}
}

func TestOnlyTheFirstWholeDescriptionOpensACall(t *testing.T) {
	frames := map[rune]func(*codec.Writer){
		'a': (&openCall{Call: Call{ID: "a"}}).encode,
		'b': (&openCall{Call: Call{ID: "b"}}).encode,
		's': func(w *codec.Writer) { w.Uint(seenFrame); w.Int(0) },
		'l': func(w *codec.Writer) { w.Uint(lingersFrame) },
		'x': func(w *codec.Writer) { w.Uint(seenFrame); w.Int(9) },
	}
	for file, want := range map[string]string{"ab": "a", "sla": "a", "asl": "a lingers", "ax": "", "": ""} {
		var w codec.Writer
		for _, name := range file {
			w.Frame(frames[name])
		}
		got := ""
		if c := decodeOpen(w); c != nil {
			got = c.ID + map[bool]string{true: " lingers"}[c.lingers]
		}
		if got != want {
			t.Errorf("%s: got %q", file, got)
		}
	}

	d := newDesk(t)
	c := &openCall{file: filepath.Join(d.Home, "closed")}
	if c.note(nil) != nil || exists(c.file) || (&openCall{file: d.Home}).note(nil) == nil {
		t.Error("a note opened a closed call, or hid a fault")
	}
}

func TestStepsAreThoseThatAreWholeAndRecentEnough(t *testing.T) {
	d := newDesk(t, "a")
	if d.must(d.Prompt(d.project, "s")); exists(d.Dir()) {
		t.Error("a prompt made a store")
	}
	d.fill(1, 1)
	since := time.Now()
	d.must(d.Prompt(d.project, "s"))
	d.fill(1, 1)
	var cut codec.Writer
	cut.Frame(func(w *codec.Writer) { w.Time(time.Now()) })
	d.must(appendTo(d.path("journal", segment(time.Now())), cut))
	d.must(os.Mkdir(d.path("journal", segment(since.Add(-2*time.Hour))), 0o700)) // it must not be read
	d.must(os.Symlink("expired", d.path("journal", "9")))
	steps, err := d.Steps(since)
	var kinds []StepKind
	for _, step := range steps {
		kinds = append(kinds, step.Kind)
	}
	if err != nil || !slices.Equal(kinds, []StepKind{Prompted, Called}) || !steps[0].Began.Equal(steps[0].Ended) {
		t.Errorf("got %v, %v", kinds, err)
	}
	if d.Tidy(t.Context(), time.Now()) == nil {
		t.Error("the store was swept although a part of its journal could not be read")
	}
}
