//go:build unix

package undo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo/tree"
)

func (d *desk) git(line string) {
	d.Helper()
	settings := "-c user.name=Dev -c user.email=dev@example.com -c gc.auto=0 -c maintenance.auto=false -c " +
		"core.fsync=none "
	cmd := exec.Command("git", strings.Fields(settings+line)...)
	cmd.Dir, cmd.Env = d.project, []string{"HOME=" + d.Home, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		d.Fatalf("git %s: %s", line, out)
	}
}

// writeOld writes files that look older than all others, so that their age cannot put them first.
func (d *desk) writeOld(format string, count int) {
	for n := range count {
		name := fmt.Sprintf(format, n)
		d.write(name, "the old "+name)
		d.must(os.Chtimes(d.at(name), time.Time{}, time.Unix(1, 0)))
	}
}

// hurried checkpoints a folder for a call that has no time left for contents.
func (d *desk) hurried(w watch) (coverage Coverage) {
	tx, err := d.begin(d.Context())
	d.must(err)
	defer tx.close()
	d.must(tx.saveWatch(d.Context(), new(openCall), w, after(0), &coverage))
	return coverage
}

func TestWhatGitDoesNotHoldIsSavedFirst(t *testing.T) {
	d := newDesk(t)
	d.Defer = func([]string) error { return nil }
	for n := range 400 {
		d.write(fmt.Sprint("src/", n), fmt.Sprint(n))
	}
	d.write(".gitignore", "data/\n")
	for _, line := range []string{"init -q --template=", "add -A", "commit -qm Start"} {
		d.git(line)
	}
	d.git("update-index --assume-unchanged src/1")
	time.Sleep(25 * time.Millisecond) // for the file system's clock
	d.writeOld("src/%d", 5)
	d.writeOld("data/%d", 5)
	d.writeOld("note%d", 5)

	c := d.hurried(watch{d.project, true})
	for _, name := range []string{"src/0", "src/1", "src/4", "data", "note0", "note4"} {
		if !c.Saved(d.at(name)) {
			t.Errorf("%s was left for later", name)
		}
	}
	if c.Whole() || c.AtRisk != "" {
		t.Errorf("%d files are unsaved, and %q is at risk", c.Count, c.AtRisk)
	}
	if c := d.hurried(watch{d.at(".git"), true}); !c.Whole() {
		t.Errorf("%d files of the repository are unsaved", c.Count)
	}

	d.writeOld("data/more%d", 200)
	if c := d.hurried(watch{d.project, false}); c.AtRisk != "" {
		t.Errorf("%s is at risk from a call that does not work there", c.AtRisk)
	}
	if c := d.hurried(watch{d.project, true}); !Within(c.AtRisk, d.at("data")) {
		t.Errorf("%q is at risk", c.AtRisk)
	}
	if c := d.open(d.whole()); !c.Whole() || c.AtRisk != "" {
		t.Errorf("with time enough, got %+v", c)
	}
}

func TestAFolderThatThereIsNoTimeToListIsAtRisk(t *testing.T) {
	d := newDesk(t, "a")
	var deferred []string
	d.Defer = func(folders []string) error { deferred = folders; return nil }
	ctx, cancel := context.WithDeadlineCause(t.Context(), time.Now(), errUnfinished)
	defer cancel()
	scope := Scope{Folders: []string{d.project}, Targets: []Target{{Path: d.Home + "/outside"}}}
	c, err := d.Begin(ctx, Call{}, scope)
	if err != nil || c.AtRisk != d.project || c.Count != 3 || len(deferred) != 2 {
		t.Errorf("got %+v, %v, and deferred %v", c, err, deferred)
	}
	if calls, _ := d.openCalls(""); len(calls) > 0 {
		t.Error("a call that saved nothing is open")
	}
}

func TestAFullStoreSparesWhatAnUndoReplaced(t *testing.T) {
	d := newDesk(t, "a")
	d.Size = 100 * 4096
	d.Defer = func([]string) error { return nil }
	for _, blocks := range []int{3, 11, 4, 4} { // the last two fit in a tenth of the store
		d.write("a", fmt.Sprintf("%*d", blocks*4096, time.Now().UnixNano()))
		blobs, release, err := d.Hold(t.Context())
		d.must(err)
		seen, err := tree.Look(t.Context(), d.at("a"), make([]byte, 1<<16))
		d.must(err)
		_, err = seen.Save(t.Context(), blobs)
		d.must(err)
		d.must(d.Append(&Step{Kind: Restored, Changes: []tree.Change{{Path: seen.Path, Before: seen.State}}}))
		release()
	}
	d.fill(7, 10)
	for _, c := range []struct {
		later    time.Duration
		restores int
	}{{time.Hour, 2}, {DefaultKeep + time.Hour, 0}} {
		d.must(d.Tidy(t.Context(), time.Now().Add(c.later)))
		steps, _ := d.Steps(time.Time{})
		restores := 0
		for _, step := range steps {
			if step.Kind == Restored {
				restores++
			}
		}
		if left := d.undoable(); restores != c.restores || left >= 7+restores {
			t.Errorf("after %v, %d steps are left, and %d of them are restores", c.later, left, restores)
		}
	}
}
