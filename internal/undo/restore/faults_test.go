//go:build unix

package restore_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/restore"
	"example.com/pawl/internal/undo/tree"
)

func (s *scene) plan(r restore.Request) *restore.Plan {
	s.t.Helper()
	plan, err := restore.Prepare(context.Background(), s.store, r)
	s.must(err)
	return plan
}

func apply(plan *restore.Plan) (restore.Result, error) {
	return plan.Apply(context.Background(), undo.Call{}, func(*undo.Step) {})
}

func needsPermissions(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("permissions do not hold root")
	}
}

func TestNothingIsReplacedUnlessItCanBeKept(t *testing.T) {
	for _, part := range []string{"lock", "objects", "journal"} {
		s := newScene(t)
		s.write("a", "old")
		plan := s.plan(steps(s.call(s.whole(), func() { s.write("a", "new") })))
		path := filepath.Join(s.store.Dir(), part)
		s.must(errors.Join(os.RemoveAll(path), os.Symlink(path, path)))
		if _, err := apply(plan); err == nil {
			t.Errorf("without its %s, the store reported nothing", part)
		}
		s.holds("a", "new")
	}
}

func TestAPlanIsMadeWholeOrNotAtAll(t *testing.T) {
	s := newScene(t)
	s.repository()
	request := steps(s.call(s.whole(), func() { s.git("branch -D spike") }))
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := restore.Prepare(over, s.store, request); err == nil {
		t.Error("a plan was made after its time")
	}
	s.must(os.Mkdir(filepath.Join(s.store.Dir(), "journal", "9"), 0o700))
	if _, err := restore.Prepare(t.Context(), s.store, request); err == nil {
		t.Error("a plan was made without a part of the journal")
	}
}

// Each of these changes comes between the plan and its execution.
func TestWhatCannotBeCarriedOutIsNamedAndTheRestIsDone(t *testing.T) {
	relink := func(s *scene) {
		s.must(errors.Join(os.Rename(s.path("dir"), s.path("aside")), os.Symlink("aside", s.path("dir"))))
	}
	const notFolder = "is no longer a folder"
	for _, c := range []struct {
		call, then func(*scene)
		want       string
	}{
		{func(s *scene) { s.write("dir/sub/new", "") }, relink, "dir/sub/new: PROJECT/dir/sub " + notFolder},
		{func(s *scene) { s.remove("dir/sub/a") }, relink, "dir/sub/a: PROJECT/dir/sub " + notFolder},
		{func(s *scene) { s.remove("dir/sub") }, relink, "dir/sub: PROJECT/dir " + notFolder},
		{func(s *scene) { s.remove("dir/sub") }, func(s *scene) { s.write("dir/sub", "") },
			"dir/sub: PROJECT/dir/sub " + notFolder},
		{func(s *scene) { s.remove("dir/sub/a") }, func(s *scene) { s.write("dir/sub/a", "") },
			"dir/sub/a: it changed while"},
		{func(s *scene) { s.write("new/a", "") }, func(s *scene) { s.write("new/b", "") }, "new: directory not empty"},
		{
			func(s *scene) { s.must(os.Chmod(s.path("dir/sub/a"), 0o600)) },
			func(s *scene) { s.write("dir/sub/a", "edited") }, "dir/sub/a: it changed while",
		},
	} {
		s := newScene(t)
		s.write("dir/sub/a", "a")
		s.write("other", "old")
		plan := s.plan(steps(s.call(s.whole(), func() { c.call(s); s.write("other", "new") })))
		c.then(s)
		result, err := apply(plan)
		s.must(err)
		var got []string
		for _, h := range result.Failed {
			got = append(got, undo.Relative(h.Path, s.project)+": "+strings.ReplaceAll(h.Why, s.project, "PROJECT"))
		}
		if !strings.HasPrefix(strings.Join(got, "; "), c.want) || s.history()[0].Undone {
			t.Errorf("got %q, want %q", got, c.want)
		}
		s.holds("other", "old")
	}
}

func TestWhatACallLockedAwayComesBack(t *testing.T) {
	needsPermissions(t)
	s := newScene(t)
	s.write("file", "old")
	s.write("dir/a", "old")
	before := s.picture(s.project)
	step := s.call(s.whole(), func() {
		s.write("file", "new")
		s.must(os.Chmod(s.path("file"), 0))
	})
	plan := s.plan(steps(step))
	undone := s.undo(steps(step))
	s.matches(s.project, before)
	if got := undo.Content(undone.Changes[0].Before, s.store.Blobs()); string(got) != "new" {
		t.Errorf("%q was kept", got)
	}
	if _, err := apply(plan); err == nil {
		t.Error("an old plan was carried out")
	}

	step = s.call(s.whole(), func() { s.write("dir/a", "new") })
	s.must(os.Chmod(s.path("dir"), 0o400))
	if held := s.plan(steps(step)).Held; len(held) != 1 || !strings.Contains(held[0].Why, "cannot be looked at") {
		t.Errorf("got %v", held)
	}
	s.must(os.Chmod(s.path("dir"), 0o500))
	s.undo(steps(step))
	if info, _ := os.Stat(s.path("dir")); info.Mode().Perm() != 0o500 {
		t.Errorf("the folder was left with %v", info.Mode())
	}
}

func TestAPipeOrADamagedLinkIsLeftAlone(t *testing.T) {
	s := newScene(t)
	s.write("a", "old")
	s.must(os.Symlink("a", s.path("link")))
	step := s.call(s.whole(), func() { s.remove("a"); s.remove("link") })
	s.must(syscall.Mkfifo(s.path("a"), 0o600))
	s.must(os.RemoveAll(filepath.Join(s.store.Dir(), "objects")))
	result, err := apply(s.plan(forced(steps(step))))
	if err != nil || len(result.Failed) != 1 || !strings.Contains(result.Failed[0].Why, "missing or damaged") {
		t.Errorf("got %+v, %v", result.Failed, err)
	}
}

func TestTheFileThatAKilledRestoreLeftDoesNotKeepItsFolder(t *testing.T) {
	s := newScene(t)
	step := s.call(s.whole(), func() { s.write("new/a", "") })
	s.write("new/"+undo.TempPrefix+"new", "")
	if s.undo(steps(step)); len(s.picture(s.project)) != 1 || !s.history()[0].Undone {
		t.Errorf("%v is left", s.picture(s.project))
	}
}

func TestANamedPathBringsOnlyTheFoldersThatItNeeds(t *testing.T) {
	s := newScene(t)
	s.write("old/a", "old")
	request := steps(s.call(s.whole(), func() {
		s.write("old/a", "new")
		s.must(os.Chmod(s.path("old"), 0o700))
		s.write("new/b", "new")
	}))
	request.Paths = []string{s.path("old/a"), s.path("new/b")}
	if plan := s.plan(request); len(plan.Actions) != 2 {
		t.Errorf("got %+v", plan.Items())
	}
}

func TestOnlyADatabasesNewerJournalHoldsIt(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"old.db", "old.db-wal", "empty.db", "notes", "made.db-wal"} {
		s.write(name, "old")
	}
	step := s.call(s.whole(), func() {
		for _, name := range []string{"old.db", "empty.db", "notes", "made.db"} {
			s.write(name, "new")
		}
	})
	time.Sleep(15 * time.Millisecond) // for the file system's clock
	s.write("notes-journal", "since")
	s.write("made.db-wal", "since")
	s.write("empty.db-wal", "")
	s.undo(steps(step))
	s.holds("old.db", "old")
}

func TestAPartThatWasNotSavedHoldsADatabaseButNotARepository(t *testing.T) {
	s := newScene(t)
	s.store.Size = 1 << 20
	large := strings.Repeat("x", 1<<18+1)
	for name, text := range map[string]string{
		"a.db": "old", "a.db-wal": large, ".git/HEAD": "old", ".git/large": large,
	} {
		s.write(name, text)
	}
	step := s.call(s.whole(), func() {
		for _, name := range []string{"a.db", "a.db-wal", ".git"} {
			s.remove(name)
		}
	})
	s.undo(steps(step), ".git/large", "a.db", "a.db-wal")
	s.holds(".git/HEAD", "old")
	s.holds("a.db", "gone")
	s.undo(forced(steps(step)), ".git/large", "a.db-wal")
	s.holds("a.db", "old")

	step = s.call(s.whole(), func() { s.write("a.db", large) })
	s.write("a.db", large+"the person's")
	s.undo(steps(step), "a.db")
}

func TestAnIndexThatStagesOtherThingsIsAChange(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"staged":  func(s *scene) { s.write("b", ""); s.git("add b") },
		"damaged": func(s *scene) { s.write(".git/index", "damaged") },
		"a pipe":  func(s *scene) { s.remove(".git/index"); s.must(syscall.Mkfifo(s.path(".git/index"), 0o600)) },
		"removed": func(s *scene) { s.remove(".git/index") },
	} {
		s := newScene(t)
		s.repository()
		step := s.call(s.whole(), func() { s.git("read-tree --empty") })
		change(s)
		if plan := s.plan(steps(step)); !plan.Conflicts() || len(plan.Actions) > 0 {
			t.Errorf("%s: got %+v", name, plan.Items())
		}
	}
}

func TestEachRefThatWasPackedSinceIsReportedOnceWithItsCure(t *testing.T) {
	s := newScene(t)
	s.repository()
	spike := s.git("rev-parse spike")
	s.git("pack-refs --all")
	first := s.call(s.whole(), func() { s.git("branch -f spike main"); s.git("tag v1") })
	second := s.call(s.whole(), func() { s.git("tag -f v1 " + spike) })
	s.git("pack-refs --all")
	got := fmt.Sprint(s.plan(steps(first, second)).Held)
	for _, cure := range []string{"`git update-ref refs/heads/spike " + spike + "`",
		"`git update-ref -d refs/tags/v1`"} {
		if strings.Count(got, cure) != 1 {
			t.Errorf("got %s", got)
		}
	}
}

func TestObjectsComeBackOnlyToTheRepositoryThatIsPutBack(t *testing.T) {
	s := newScene(t)
	s.write(".git/HEAD", "old")
	s.write("inner/.git/objects/ab/cd", "an object")
	s.write("objects/a", "")
	step := s.call(s.whole(), func() { s.write(".git/HEAD", "new"); s.write("src/objects/a", "") })
	s.remove("inner/.git/objects/ab/cd")
	s.write("src/objects/mine", "the person's")
	s.call(s.whole(), func() {})
	s.undo(steps(step))
	s.holds("inner/.git/objects/ab/cd", "gone")
	s.holds("src/objects/mine", "the person's")
}

func TestObjectsAreWrittenBeforeWhatNamesThem(t *testing.T) {
	s := newScene(t)
	s.write(".git/HEAD", "a commit")
	s.write(".git/objects/ab/cd", "the commit")
	step := s.call(s.whole(), func() { s.remove(".git") })
	s.must(os.RemoveAll(filepath.Join(s.store.Dir(), "objects")))
	// Failures are listed in the order of the attempts.
	result, err := apply(s.plan(steps(step)))
	if err != nil || len(result.Failed) != 2 || result.Failed[1].Path != s.path(".git/HEAD") {
		t.Errorf("got %+v, %v", result.Failed, err)
	}
}

func TestAFileThatWasStillWaitingToBeSavedIsLeftToGit(t *testing.T) {
	s := newScene(t)
	for _, why := range []tree.Unsaved{tree.Pending, tree.TooLarge} {
		change := tree.Change{Path: s.path("a"), Before: tree.State{Kind: tree.File, Unsaved: why}}
		held := s.plan(steps(&undo.Step{Changes: []tree.Change{change}})).Held
		if strings.Contains(held[0].Why, "`git restore`") != (why == tree.Pending) {
			t.Errorf("got %q", held[0].Why)
		}
	}
}

func TestLinksModesAndKindsGoBackWithoutTouchingMore(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"dir/a", "mode", "was-a-file", "was-a-folder/a", "empty-file"} {
		s.write(name, map[bool]string{true: "old"}[name != "empty-file"])
	}
	s.must(os.Symlink("dir", s.path("link")))
	before := s.picture(s.project)
	inode, _ := os.Stat(s.path("mode"))
	undone := s.undo(steps(s.call(s.whole(), func() {
		for _, name := range []string{"link", "was-a-file", "was-a-folder", "empty-file"} {
			s.remove(name)
		}
		s.write("was-a-file/a", "new")
		s.write("was-a-folder", "new")
		s.must(errors.Join(os.Mkdir(s.path("empty-file"), 0o755), os.Symlink("dir", s.path("new-link"))))
		s.must(errors.Join(os.Chmod(s.path("mode"), 0o700), os.Chmod(s.path("dir"), 0o700)))
	})))
	s.matches(s.project, before)
	if now, _ := os.Stat(s.path("mode")); !os.SameFile(inode, now) || len(undone.Changes) != 9 {
		t.Errorf("a file was replaced for its mode, or there are %d changes", len(undone.Changes))
	}
}

func TestAFailedWriteLeavesNoFileBehind(t *testing.T) {
	s := newScene(t)
	s.write("a", "old")
	step := s.call(s.whole(), func() { s.remove("a") })
	s.must(os.RemoveAll(filepath.Join(s.store.Dir(), "objects")))
	if s.undo(steps(step), "a"); len(s.picture(s.project)) != 1 {
		t.Errorf("%v is left", s.picture(s.project))
	}
}

func TestANamedFolderBringsAllBelowItAndNoOtherFolder(t *testing.T) {
	s := newScene(t)
	s.write("src/a", "old")
	s.write("gone/b", "old")
	request := steps(s.call(s.whole(), func() { s.write("src/a", "new"); s.remove("gone") }))
	request.Paths = []string{s.path("src")}
	if s.undo(request); len(s.picture(s.project)) != 3 {
		t.Errorf("there is %v", s.picture(s.project))
	}
	s.holds("src/a", "old")
}

func TestWhatALinkLeadsToIsNotTakenForTheFile(t *testing.T) {
	s := newScene(t)
	s.write("dir/a", "old")
	step := s.call(s.whole(), func() { s.write("dir/a", "new") })
	s.must(errors.Join(os.Rename(s.path("dir"), s.path("aside")), os.Symlink("aside", s.path("dir"))))
	if plan := s.plan(steps(step)); !plan.Conflicts() {
		t.Errorf("got %+v", plan.Items())
	}
}

func TestRefsThatWerePackedInTheCallNeedNoCure(t *testing.T) {
	s := newScene(t)
	s.repository()
	s.git("pack-refs --all")
	first := s.call(s.whole(), func() { s.git("branch -f spike main") })
	second := s.call(s.whole(), func() { s.git("pack-refs --all") })
	named := steps(first)
	named.Paths = []string{s.path("README.md"), s.path(".git/refs")}
	for _, request := range []restore.Request{steps(first, second), named} {
		if held := s.plan(request).Held; len(held) > 0 {
			t.Errorf("got %v", held)
		}
	}
}

func TestObjectsGoOnlyWithTheirWholeRepository(t *testing.T) {
	s := newScene(t)
	s.write(".git/HEAD", "old")
	s.write(".git/objects/ab/pruned", "old")
	s.write(".git/objects/ab/replaced", "old")
	step := s.call(s.whole(), func() {
		s.write(".git/HEAD", "new")
		s.write(".git/objects/cd/added", "new")
		s.write("inner/.git/objects/cd/added", "new")
		s.must(os.Chmod(s.path(".git/objects"), 0o700))
	})
	s.remove(".git/objects/ab")
	s.call(s.whole(), func() {})
	s.write(".git/objects/ab/replaced", "git's own")
	s.undo(steps(step))
	for name, want := range map[string]string{
		".git/objects/cd/added": "new", "inner/.git/objects/cd/added": "gone",
		".git/objects/ab/pruned": "old", ".git/objects/ab/replaced": "git's own",
	} {
		s.holds(name, want)
	}
}
