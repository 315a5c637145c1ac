//go:build unix

package restore_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/blob"
)

// check runs a property so many times, unless -rapid.checks says otherwise.
func check(t *testing.T, times string, property func(*rapid.T)) {
	checks := flag.Lookup("rapid.checks")
	if checks.Value.String() == checks.DefValue {
		_ = checks.Value.Set(times)
		defer checks.Value.Set(checks.DefValue) //nolint:errcheck // it is a number
	}
	rapid.Check(t, property)
}

// Few names make changes meet: a file takes a folder's place, a link leads to a link.
var (
	names = rapid.SampledFrom([]string{"a", "b", "a.b", ".env", "c d", "é\n", "dev.db"})
	paths = rapid.Map(rapid.SliceOfN(names, 1, 3), func(parts []string) string { return filepath.Join(parts...) })
	// A text is so many bytes of filler, which put its end at the edges of chunks, and then a word.
	fillers = rapid.SampledFrom([]int{0, 0, 0, blob.ChunkSize - 1, blob.ChunkSize, 2 * blob.ChunkSize})
	words   = rapid.SampledFrom([]string{"", "1", "one\n", "two\n", "\x00\xff"})
)

// An edit is a change to the paths that it lists. It may fail, as a command may.
type edit struct {
	paths []string
	do    func()
}

func (s *scene) randomEdit(t *rapid.T) edit {
	name, other := paths.Draw(t, "path"), paths.Draw(t, "other")
	path, text := s.path(name), strings.Repeat("x", fillers.Draw(t, "filler"))+words.Draw(t, "word")
	kinds := []string{"write", "write", "write", "disguise", "remove", "rename", "symlink", "mkdir", "chmod"}
	kind := rapid.SampledFrom(kinds).Draw(t, "edit")
	mode := rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o555, 0o775 | fs.ModeSetgid}).Draw(t, "mode")
	return edit{[]string{name, other}, func() {
		switch kind {
		case "write":
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, []byte(text), 0o644)
		case "disguise": // the size and the time stay the same
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				_ = os.WriteFile(path, []byte(strings.Repeat("?", int(info.Size()))), 0)
				_ = os.Chtimes(path, time.Time{}, info.ModTime())
			}
		case "remove":
			_ = os.RemoveAll(path)
		case "rename":
			_ = os.Rename(path, s.path(other))
		case "symlink":
			_ = os.Symlink(other, path)
		case "mkdir":
			_ = os.MkdirAll(path, 0o750)
		case "chmod":
			_ = os.Chmod(path, mode)
		}
	}}
}

func TestUndoRestoresRandomTrees(t *testing.T) {
	check(t, "60", func(t *rapid.T) {
		s := newScene(t)
		for range rapid.IntRange(0, 12).Draw(t, "files") {
			s.randomEdit(t).do()
		}
		pictures := []picture{s.picture(s.project)}
		var made []*undo.Step
		for range rapid.IntRange(1, 6).Draw(t, "calls") {
			edits, scope := []edit{s.randomEdit(t)}, s.whole()
			if rapid.Bool().Draw(t, "exact") {
				scope = s.targets(edits[0].paths...)
			} else {
				edits = append(edits, s.randomEdit(t), s.randomEdit(t))
			}
			step := s.call(scope, func() {
				for _, e := range edits {
					e.do()
				}
			})
			if step != nil {
				made, pictures = append(made, step), append(pictures, s.picture(s.project))
			}
		}
		s.checkUndoAndRedo(t, made, pictures)
	})
}

// checkUndoAndRedo takes the steps back all at once, takes that back, and then takes
// them back one by one. The pictures are from before the first step and after each.
func (s *scene) checkUndoAndRedo(t *rapid.T, made []*undo.Step, pictures []picture) {
	s.matches(s.project, pictures[len(made)])
	if len(made) == 0 {
		return
	}
	if rapid.Bool().Draw(t, "tidy") {
		s.must(s.store.Tidy(t.Context(), time.Now()))
	}
	undone := s.undo(s.session("one"))
	s.matches(s.project, pictures[0])
	s.undo(steps(undone))
	s.matches(s.project, pictures[len(made)])
	for i, step := range slices.Backward(made) {
		s.undo(steps(step))
		s.matches(s.project, pictures[i])
	}
}

var gitCommands = rapid.SampledFrom([]string{
	"add -A", "commit -qam Work", "commit -q --amend -m Again", "reset -q --hard", "reset -q --hard HEAD~",
	"reset -q HEAD~",
	"clean -qfdx", "stash -qu", "stash drop -q", "stash clear", "stash pop -q", "branch -D spike", "branch topic",
	"tag v1",
	"tag -d v1", "switch -q spike", "switch -q main", "merge -q --no-edit spike", "rebase -q spike", "pack-refs --all",
	"reflog expire --expire=now --all", "gc -q --prune=now", "rm -q -r --cached .", "config core.abbrev 9",
	"update-index --index-version 4", "init -q", "delete the repository", "delete the project",
})

func TestUndoRestoresRandomRepositories(t *testing.T) {
	check(t, "12", func(t *rapid.T) {
		s := newScene(t)
		s.repository()
		act := func() {
			s.randomEdit(t).do()
			switch command := gitCommands.Draw(t, "git"); command {
			case "delete the repository":
				_ = os.RemoveAll(s.path(".git"))
			case "delete the project":
				unlock(s.project)
				s.remove(".")
			default:
				_, _ = s.tryGit(strings.Fields(command)...)
			}
		}
		s.write("README.md", "stashed\n")
		s.git("stash -q")
		s.write("staged.txt", "staged\n")
		s.git("add staged.txt")
		for range 4 {
			s.randomEdit(t).do()
		}
		pictures := []picture{s.picture(s.project)}
		var made []*undo.Step
		for range rapid.IntRange(1, 5).Draw(t, "calls") {
			s.calls++
			marker := strings.Repeat("!", int(s.calls)) // so that no call only refreshes the index
			made = append(made, s.call(s.whole(), func() { s.write("marker", marker); act(); act() }))
			pictures = append(pictures, s.picture(s.project))
			if made[len(made)-1] == nil { // it made the project and deleted it again
				made, pictures = made[:len(made)-1], pictures[:len(pictures)-1]
			}
		}
		s.checkUndoAndRedo(t, made, pictures)
		s.git("fsck --full --no-dangling")
	})
}
