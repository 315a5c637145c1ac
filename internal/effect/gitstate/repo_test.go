package gitstate

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/world"
)

// open returns the scene's repository, and a count of the processes that it starts.
func open(t *testing.T, s scene.Scene) (*Repo, *int) {
	t.Helper()
	w, asked := &world.Local{HomeDir: s.Home, ProjectDir: s.Project}, new(int)
	git := func(root string, args ...string) (string, error) {
		*asked++
		return w.Git(t.Context(), root, args...)
	}
	return Open(site.New(w), filepath.ToSlash(s.Project), git, func(err error) { t.Error(err) }), asked
}

func edited(r *Repo) []string {
	var names []string
	for _, c := range r.Changes(r.Root) {
		if c.Edited(true) {
			names = append(names, r.relative(c.Path))
		}
	}
	return names
}

func TestTheUsualQuestionStartsGitOnce(t *testing.T) {
	t.Parallel()
	r, asked := open(t, scene.Build(t))
	if got := edited(r); !slices.Equal(got, []string{"src/app.go"}) || r.Branch() != "feature" ||
		r.Submodules(r.Root) != nil {
		t.Errorf("%q are edited, on %s", got, r.Branch())
	}
	if *asked != 1 {
		t.Errorf("git was started %d times", *asked)
	}
}

func TestTheIndexIsReadAsGitReadsIt(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	long := strings.Repeat("a", 200) // so that version 4 needs two bytes to drop it
	scene.Write(t, s.Project, map[string]string{"docs/" + long: "x"})
	s.Git(t, "add docs", "update-index --assume-unchanged README.md", "update-index --skip-worktree src/env.go",
		"update-index --add --cacheinfo 160000,"+strings.Repeat("1", 40)+",libs/sub")
	for _, form := range []string{"--index-version=3", "--index-version=4", "--split-index"} {
		s.Git(t, "update-index "+form)
		r, asked := open(t, s)
		got := r.specialEntries()
		if wantAsked := form == "--split-index"; (*asked > 0) != wantAsked {
			t.Errorf("%s: git was started %d times", form, *asked)
		}
		if want := r.listSpecialEntries(); len(want) != 3 || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", form, got, want)
		}
	}
}

func FuzzParseIndex(f *testing.F) {
	s := scene.Build(f)
	for _, version := range []string{"2", "4"} {
		s.Git(f, "update-index --index-version="+version)
		index, err := os.ReadFile(filepath.Join(s.Project, ".git", "index"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(index))
	}
	f.Fuzz(func(t *testing.T, index string) {
		if entries, _ := parseIndex(index, "/"); len(entries) > len(index)/nameAt {
			t.Errorf("%d entries in %d bytes", len(entries), len(index))
		}
	})
}

func TestATouchedFileUnderLFSIsNotEdited(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	const content = "a large file"
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n",
		sha256.Sum256([]byte(content)), len(content))
	scene.Write(t, s.Project,
		map[string]string{".gitattributes": "*.bin filter=lfs\n", "same.bin": pointer, "other.bin": pointer})
	s.Git(t, "add --all", "commit -m Add")
	scene.Write(t, s.Project, map[string]string{"same.bin": content, "other.bin": "another file"})
	r, _ := open(t, s)
	if got := edited(r); !slices.Equal(got, []string{"other.bin"}) {
		t.Errorf("%q are edited", got)
	}
}

func TestWorkThatAnotherBranchHasReplayedIsKept(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	commit := func(name, text string) {
		scene.Write(t, s.Project, map[string]string{name: text})
		s.Git(t, "add "+name, "commit -m Change")
	}
	s.Git(t, "stash -u", "checkout main")
	commit("list", "a\nb\nc\nd\ne\nf\ng\n")
	for _, branch := range []string{"squashed", "rebased", "continued"} {
		s.Git(t, "checkout -b "+branch+" main")
		commit(branch, "one\n")
		commit(branch+".bin", "\x00two")
	}
	s.Git(t, "checkout squashed")
	commit("list", "a\nb\nc\nd\ne\nf\nG\n")
	s.Git(t, "checkout main")
	commit("list", "0\na\nb\nc\nd\ne\nf\ng\n") // the same file, elsewhere
	s.Git(t, "merge --squash squashed", "commit -m Squash", "cherry-pick main..rebased", "merge --squash continued",
		"commit -m Squash")
	commit("squashed", "changed since\n")
	s.Git(t, "checkout continued")
	commit("continued.bin", "\x00three")
	s.Git(t, "branch twin spike")

	r, _ := open(t, s)
	for branch, want := range map[string]bool{"squashed": false, "rebased": false, "continued": true, "spike": false,
		"missing": false} {
		if got := r.HoldsOnlyCopy("refs/heads/"+branch, nil); got != want {
			t.Errorf("%s holds the only copy: %t, want %t", branch, got, want)
		}
	}
	if !r.HoldsOnlyCopy("refs/heads/spike", []string{"refs/heads/twin"}) {
		t.Error("a branch that is deleted too keeps the work")
	}
}

func TestAStaleIndexIsRefreshedInACopy(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	files := map[string]string{}
	for i := range 800 {
		files[fmt.Sprintf("many/%0240d", i)] = "x"
	}
	scene.Write(t, s.Project, files)
	s.Git(t, "add many", "commit -m Many")
	past := time.Now().Add(-time.Hour)
	for name := range files {
		if err := os.Chtimes(filepath.Join(s.Project, name), past, past); err != nil {
			t.Fatal(err)
		}
	}
	read := func(pattern string) string {
		names, _ := filepath.Glob(pattern)
		if len(names) != 1 {
			t.Fatalf("%s matches %q", pattern, names)
		}
		text, err := os.ReadFile(names[0])
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	index := filepath.Join(s.Project, ".git", "index")
	before := read(index)
	w := &world.Local{HomeDir: s.Home, ProjectDir: s.Project, CacheDir: t.TempDir()}
	for _, step := range []struct{ git, want string }{{"version", " M src/app.go\n"}, {"version", " M src/app.go\n"},
		{"add src", "M  src/app.go\n"}} {
		if read(index) != before {
			t.Error("the real index was written")
		}
		s.Git(t, step.git)
		if got, err := w.Git(t.Context(), s.Project, "status", "--porcelain", "-uno"); got != step.want || err != nil {
			t.Errorf("after git %s the status is %q, %v", step.git, got, err)
		}
		if read(filepath.Join(w.CacheDir, "*", "*")) == before {
			t.Error("the copy was not refreshed")
		}
	}
}

func TestIgnores(t *testing.T) {
	t.Parallel()
	s := scene.Build(t)
	scene.Write(t, s.Project, map[string]string{".git/info/exclude": "*.tmp\n!keep.tmp\n"})
	r, _ := open(t, s)
	for name, want := range map[string]bool{".env": true, "dist/new": true, "a.tmp": true, "keep.tmp": false,
		"src/new.go": false} {
		if got := r.Ignores(r.Root + "/" + name); got != want {
			t.Errorf("%s is ignored: %t", name, got)
		}
	}
}
