//go:build unix

package restore_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/restore"
)

func TestAFileChangedSinceIsHeldUnlessForced(t *testing.T) {
	s := newScene(t)
	s.write("a", "mine")
	s.write("b", "mine")
	step := s.call(s.whole(), func() { s.write("a", "agent"); s.write("b", "agent"); s.write("new", "agent") })
	s.write("a", "later")
	s.write("new", "later")

	s.undo(steps(step), "a", "new")
	s.holds("a", "later")
	s.holds("b", "mine")
	if s.history()[0].Undone {
		t.Error("a step that was only partly undone is marked as undone")
	}
	overruled := s.undo(forced(steps(step)))
	s.holds("a", "mine")
	s.holds("new", "gone")
	if !s.history()[0].Undone {
		t.Error("the step is not marked as undone")
	}
	s.undo(steps(overruled))
	s.holds("a", "later")
	s.holds("new", "later")
	if s.history()[0].Undone {
		t.Error("the step is marked as undone after its undo was taken back")
	}
}

func TestWhatAPersonDoesBetweenCallsIsKept(t *testing.T) {
	s := newScene(t)
	s.write("shared", "first")
	s.call(s.whole(), func() { s.write("shared", "agent 1") })
	s.write("shared", "person")
	s.write("own", "person")
	s.call(s.whole(), func() { s.write("shared", "agent 2") })

	s.undo(s.session("one"), "shared")
	s.holds("shared", "person")
	s.holds("own", "person")
	s.undo(forced(s.session("one")))
	s.holds("shared", "first")
	s.holds("own", "person")
}

func TestUndoingASessionAgainChangesNothing(t *testing.T) {
	s := newScene(t)
	s.write("a", "0")
	for _, text := range []string{"1", "2", "3"} {
		s.call(s.targets("a"), func() { s.write("a", text) })
	}
	s.undo(s.session("one"))
	if again := s.undo(s.session("one")); len(again.Changes) > 0 {
		t.Errorf("it changed %v", again.Changes)
	}
	s.holds("a", "0")
}

func TestAFileThatChangesAfterThePlanIsNotReplaced(t *testing.T) {
	s := newScene(t)
	s.write("edited", "mine")
	s.write("deleted", "mine")
	step := s.call(s.whole(), func() { s.write("edited", "agent"); s.remove("deleted"); s.write("made", "agent") })

	plan, err := restore.Prepare(t.Context(), s.store, steps(step))
	s.must(err)
	s.write("edited", "while the question was on the screen")
	if _, err := plan.Apply(t.Context(), undo.Call{}, func(*undo.Step) {}); err == nil {
		t.Error("the restore went ahead")
	}
	s.holds("deleted", "gone")

	s.write("edited", "agent")
	plan, err = restore.Prepare(t.Context(), s.store, steps(step))
	s.must(err)
	result, err := plan.Apply(t.Context(), undo.Call{}, func(*undo.Step) {
		for _, name := range []string{"edited", "deleted", "made"} {
			s.write(name, "at the last moment")
		}
	})
	if err != nil || len(result.Failed) != 3 {
		t.Errorf("got %v, %v", result.Failed, err)
	}
	for _, name := range []string{"edited", "deleted", "made"} {
		s.holds(name, "at the last moment")
	}
}

func TestNamedPathsAreRestoredAlone(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"src/a", "src/ab", "dev.db", "dev.db-wal"} {
		s.write(name, name)
	}
	s.must(os.Chmod(s.path("src"), 0o750))
	step := s.call(s.whole(), func() { s.remove("src"); s.remove("dev.db"); s.remove("dev.db-wal") })
	s.undo(restore.Request{Steps: []*undo.Step{step}, Paths: []string{s.path("src/a"), s.path("dev.db")}})
	s.holds("src/a", "src/a")
	s.holds("src/ab", "gone")
	s.holds("dev.db-wal", "dev.db-wal")
	if info, _ := os.Stat(s.path("src")); info.Mode().Perm() != 0o750 || s.history()[0].Undone {
		t.Errorf("src has the mode %v, and the step is undone: %v", info.Mode(), s.history()[0].Undone)
	}
}

func TestNothingIsWrittenThroughALinkThatTookAFoldersPlace(t *testing.T) {
	s := newScene(t)
	s.write("docs/a", "mine")
	s.write("../elsewhere/other", "other")
	step := s.call(s.whole(), func() { s.remove("docs/a") })
	s.remove("docs")
	s.must(os.Symlink("../elsewhere", s.path("docs")))
	s.undo(forced(steps(step)), "docs/a")
	s.holds("../elsewhere/a", "gone")
}

func TestAFolderStaysForWhatElseItHolds(t *testing.T) {
	s := newScene(t)
	s.write("was-a-file", "mine")
	step := s.call(s.whole(), func() {
		s.remove("was-a-file")
		s.write("was-a-file/made", "agent")
		s.write("web/deep/index.js", "agent")
		s.write("web/deep/node_modules/dep.js", "installed")
	})
	s.write("was-a-file/later", "person")
	s.undo(steps(step), "was-a-file")
	s.holds("web/deep/index.js", "gone")
	s.holds("web/deep/node_modules/dep.js", "installed")
	s.holds("was-a-file/later", "person")
}

func TestADatabaseAndItsJournalGoBackTogetherOrNotAtAll(t *testing.T) {
	s := newScene(t)
	s.write("a.db", "old")
	s.write("a.db-wal", "old")
	s.write("b.db", "old")
	step := s.call(s.targets("a.db", "b.db"),
		func() { s.write("a.db", "new"); s.write("a.db-wal", "new"); s.write("b.db", "new") })
	time.Sleep(20 * time.Millisecond) // the clock of files is coarse
	s.write("a.db-wal", "later")
	s.write("b.db-wal", "later")

	s.undo(steps(step), "a.db", "a.db-wal", "b.db", "b.db-wal")
	s.holds("a.db", "new")
	s.holds("b.db", "new")
	s.undo(forced(steps(step)))
	s.holds("a.db-wal", "old")
	s.holds("b.db", "old")
	s.holds("b.db-wal", "gone")
}

func TestADamagedCopyIsNeverPutBack(t *testing.T) {
	s := newScene(t)
	s.write("a", "precious")
	step := s.call(s.whole(), func() { s.write("a", "agent") })
	for path, content := range s.picture(s.store.Dir()) {
		if strings.HasSuffix(content, " precious") {
			s.must(os.WriteFile(path, []byte("precioux"), 0o600))
		}
	}
	s.undo(steps(step), "a")
	s.holds("a", "agent")
	if s.history()[0].Undone {
		t.Error("the step is marked as undone")
	}
}

func TestWhatWasNotSavedIsSaidAndLeft(t *testing.T) {
	s := newScene(t)
	s.store.Size = 400 << 10
	large := strings.Repeat("x", 150<<10)
	s.write("large", large)
	s.write("small", "mine")
	step := s.call(s.whole(), func() { s.write("large", "cut"); s.write("small", large+"!") })
	undone := s.undo(steps(step), "large")
	s.holds("large", "cut")
	s.holds("small", "mine")
	s.undo(steps(undone)) // a restore keeps what it replaces, whatever its size
	s.holds("small", large+"!")
}

func TestALookAtTheWorktreeIsNoChangeToTheIndex(t *testing.T) {
	s := newScene(t)
	s.repository()
	refresh := func() {
		s.calls++
		s.must(os.Chtimes(s.path("README.md"), time.Time{}, time.Unix(s.calls, 0)))
		s.git("status")
	}
	if step := s.call(s.whole(), refresh); step != nil {
		t.Errorf("a refresh was recorded: %v", step.Changes)
	}
	s.write("a", "text")
	step := s.call(s.whole(), func() { s.git("add a") })
	refresh()
	s.undo(steps(step))
	if got := s.git("status --short"); got != "?? a" {
		t.Errorf("the status is %q", got)
	}
}

func TestALaterCommitHoldsTheWholeRepository(t *testing.T) {
	s := newScene(t)
	s.repository()
	step := s.call(s.whole(), func() { s.git("commit -q --allow-empty -m Agent"); s.git("tag v1") })
	s.git("commit -q --allow-empty -m Person")
	s.undo(steps(step), ".git/logs/refs/heads/main", ".git/refs/heads/main")
	if got := s.git("log --format=%s%d -2"); got != "Person (HEAD -> main)\nAgent (tag: v1)" {
		t.Errorf("the log is %q", got)
	}
}

func TestABranchComesBackWithObjectsThatWerePrunedSince(t *testing.T) {
	s := newScene(t)
	s.repository()
	step := s.call(s.whole(), func() { s.git("branch -D spike") })
	s.git("reflog expire --expire=now --all")
	s.git("prune")
	s.undo(steps(step))
	if got := s.git("show spike:spike.txt"); got != "an idea" {
		t.Errorf("got %q", got)
	}
}

func TestARefThatWasPackedSinceIsReported(t *testing.T) {
	s := newScene(t)
	s.repository()
	step := s.call(s.whole(), func() { s.git("tag v1") })
	s.git("pack-refs --all")
	s.undo(steps(step), ".git/refs/tags/v1")
}

func TestSavingLeavesTheRepositoryAsItIs(t *testing.T) {
	s := newScene(t)
	s.repository()
	s.write("build/out", "made")
	before := s.picture(s.project)
	s.call(s.whole(), func() {})
	if after := s.picture(s.project); len(after) != len(before) {
		t.Errorf("there are %d paths, and were %d", len(after), len(before))
	}
	s.matches(s.project, before)
}

func TestAnEditOfAnotherSessionIsNotTakenForALongCalls(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"tested", "edited", "both"} {
		s.write(name, "mine")
	}
	endTest := s.begin("one", s.whole())
	s.write("tested", "one")
	endEdit := s.begin("two", s.targets("edited", "both"))
	s.write("edited", "two")
	s.write("both", "two")
	endEdit()
	s.write("both", "one")
	endTest()

	s.undo(s.session("one"))
	s.holds("tested", "mine")
	s.holds("edited", "two")
	s.holds("both", "two")
	s.undo(s.session("two"))
	s.holds("edited", "mine")
	s.holds("both", "mine")
}

func TestWhatEitherOfTwoSessionsMayHaveDoneIsHeldForBoth(t *testing.T) {
	for _, session := range []string{"one", "two"} {
		s := newScene(t)
		for _, name := range []string{"early", "edited", "deleted", "emptied"} {
			s.write(name, "mine")
		}
		endOne := s.begin("one", s.whole())
		s.write("early", "one")
		endTwo := s.begin("two", s.whole())
		s.write("edited", "either")
		s.write("emptied", "")
		s.remove("deleted")
		endTwo()
		endOne()

		s.undo(s.session(session), "edited")
		s.holds("edited", "either")
		s.holds("deleted", "mine") // bringing these back replaces nothing
		s.holds("emptied", "mine")
		s.holds("early", map[string]string{"one": "mine", "two": "one"}[session])
	}
}

func TestSessionsInTwoWorktreesAreToldApart(t *testing.T) {
	s := newScene(t)
	s.repository()
	s.git("worktree add -q ../fix spike")
	endOne := s.begin("one", s.whole())
	endTwo := s.begin("two", undo.Scope{Folders: []string{s.path("../fix")}})
	s.write("README.md", "one")
	s.write("../fix/README.md", "two")
	endOne()
	endTwo()
	s.undo(s.session("one"))
	s.holds("README.md", "hello\n")
	s.holds("../fix/README.md", "two")
	s.undo(s.session("two"))
	s.holds("../fix/README.md", "hello\n")
}

// Two sessions and a person work on files of their own at once, while the store is
// tidied. However their changes get attributed, no version that stood is lost.
func TestTwoSessionsAndAPersonAtOnceLoseNothing(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"one", "two", "person"} {
		s.write(name, "start")
	}
	const rounds = 25
	var all sync.WaitGroup
	errs := make(chan error, 8*rounds)
	work := func(name string, scope undo.Scope) {
		for n := range rounds {
			call := undo.Call{Project: s.project, Session: name, ID: string(rune('a' + n))}
			_, err := s.store.Begin(context.Background(), call, scope)
			errs <- err
			errs <- os.WriteFile(s.path(name), []byte(name+call.ID), 0o644)
			errs <- s.store.End(context.Background(), undo.Ending{Session: name, ID: call.ID}, func(*undo.Step) {})
		}
	}
	all.Go(func() { work("one", s.whole()) })
	all.Go(func() { work("two", s.targets("two")) })
	all.Go(func() {
		for n := range rounds {
			errs <- os.WriteFile(s.path("person"), []byte("person"+string(rune('a'+n))), 0o644)
			errs <- s.store.Tidy(context.Background(), time.Now())
		}
	})
	all.Wait()
	close(errs)
	for err := range errs {
		s.must(err)
	}

	// Calls that overlap may each be in doubt about a file, which only force puts back.
	end := s.picture(s.project)
	second := s.undo(forced(s.session("two")))
	s.holds("two", "start")
	first := s.undo(forced(s.session("one")))
	s.holds("one", "start")
	s.undo(steps(first))
	s.undo(steps(second))
	s.matches(s.project, end)
}

func TestRedoingTheDeletionOfARepositoryLeavesNothingOfIt(t *testing.T) {
	s := newScene(t)
	s.repository()
	s.write("draft", "text")
	s.call(s.whole(), func() { s.git("stash -qu") }) // its objects come back as pruned ones, in folders of their own
	s.call(s.whole(), func() { s.remove(".git") })
	after := s.picture(s.project)
	undone := s.undo(s.session("one"))
	s.holds("draft", "text")
	s.undo(steps(undone))
	s.matches(s.project, after)
}

func TestAnEditThatAPersonSavesDuringACallIsNeverLostToItsUndo(t *testing.T) {
	s := newScene(t)
	s.write("draft", "old")
	s.write("victim", "precious")
	before := s.picture(s.project)
	step := s.call(s.whole(), func() {
		s.remove("victim")
		s.write("draft", "the person's edit")
		s.write("ideas/new", "the person's file")
	})
	during := s.picture(s.project)
	undone := s.undo(steps(step))
	s.matches(s.project, before)

	s.must(s.store.Tidy(t.Context(), time.Now().Add(13*24*time.Hour)))
	mine := steps(undone)
	mine.Paths = []string{s.path("draft"), s.path("ideas/new")}
	s.undo(mine)
	during[s.path("victim")] = before[s.path("victim")]
	s.matches(s.project, during)
}
