package gitstate_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/world"
)

var (
	repositories = flag.Int("repositories", 2, "how many repositories to generate")
	firstSeed    = flag.Int("seed", 0, "the seed of the first")
)

// destructive lists what is tried. PATH stands for a path of the repository, and BRANCH for a branch.
var destructive = strings.Split(`git reset --hard
git reset --hard other
git reset --hard --recurse-submodules
git reset --merge
git reset --keep other
git checkout -- PATH
git checkout HEAD -- PATH
git checkout other -- PATH
git checkout --recurse-submodules -- PATH
git checkout --ours PATH
git checkout -f
git checkout other
git checkout -f other
git checkout -B BRANCH main
git switch --discard-changes other
git restore PATH
git restore --staged --worktree PATH
git restore --source=other PATH
git clean -f
git clean -fd PATH
git clean -fdx
git clean -fdX
git clean -fx -- PATH
git clean -fX -- PATH
git clean -ffdx PATH
git rm -r PATH
git rm -rf PATH
git merge --abort
git merge other
git merge
git pull --no-rebase
git pull --rebase
git rebase other
git cherry-pick other
git checkout -- src/?
git restore :(icase)SRC
git add -A && git rm -r --cached PATH && git commit -m Save && rm -rf PATH
git stash -u && git stash branch rescue && rm -rf PATH
git fetch . +main:BRANCH
git branch -C main BRANCH
git stash -u && git reset --hard
git stash && git checkout -f other
git stash -u && rm -rf PATH
git stash -a && git clean -fdx
git commit -am Save && rm -rf PATH
git add -A && git commit -m Save && rm -rf PATH
git stash drop
git branch -D BRANCH
git branch -D BRANCH BRANCH
git branch -f BRANCH main
git submodule update --force
git submodule deinit --force --all
git submodule foreach git reset --hard
git -C libs/sub clean -fd
rm -rf PATH
rm -rf PATH`, "\n")

// TestPredictedLossIsWhatGitLoses runs destructive commands in generated repositories.
// Every one that loses work must have been stopped, and few of the others.
func TestPredictedLossIsWhatGitLoses(t *testing.T) {
	t.Parallel()
	var losing, harmless, needless int
	for seed := *firstSeed; seed < *firstSeed+*repositories; seed++ {
		g := generate(t, seed)
		before := work(t, g.Scene)
		for _, command := range destructive {
			command = g.fill(command)
			env := policy.Env{World: &world.Local{HomeDir: g.Home, ProjectDir: g.Project}}
			d := new(policy.Policy).Decide(t.Context(), policy.Call{Call: policy.ShellCall(command)}, env)
			after := work(t, runInCopy(t, g.Scene, command))
			lost := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(mark string) bool { return after[mark] })
			switch stopped := d.Verdict >= hook.Ask; {
			case len(lost) > 0:
				losing++
				if !stopped {
					t.Errorf("seed %d: %s passes, and loses %q", seed, command, lost)
				}
			case stopped:
				needless++
				t.Logf("seed %d: %s loses nothing, but %s", seed, command, strings.ReplaceAll(d.Reason(), "\n", " "))
				fallthrough
			default:
				harmless++
			}
		}
	}
	t.Logf("%d commands lost work; of the %d others, %d were stopped", losing, harmless, needless)
	if losing == 0 || needless > harmless/5 {
		t.Fail()
	}
}

// A generated repository has pieces of work in random states. Each holds a mark of its own.
type generated struct {
	scene.Scene
	t      *testing.T
	random *rand.Rand
	paths  []string
	marks  int
}

func (g *generated) fill(command string) string {
	branches := []string{"merged", "unmerged", "twin", "squashed", "lone"}
	return regexp.MustCompile("PATH|BRANCH").ReplaceAllStringFunc(command, func(word string) string {
		if word == "BRANCH" {
			return branches[g.random.IntN(len(branches))]
		}
		return g.paths[g.random.IntN(len(g.paths))]
	})
}

func (g *generated) write(name, text string) {
	scene.Write(g.t, g.Project, map[string]string{name: text + "\n"})
}

// work writes something that must not be lost.
func (g *generated) work(name string) {
	g.marks++
	g.write(name, fmt.Sprintf("WORK-%d-%s", g.marks, name))
}

func (g *generated) git(lines ...string) { g.Git(g.t, lines...) }

func generate(t *testing.T, seed int) *generated {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	g := &generated{Scene: scene.Scene{Home: home, Project: filepath.Join(home, "app")}, t: t}
	g.random = rand.New(rand.NewPCG(uint64(seed), 0))
	g.commitHistory()
	states := g.states()
	for _, i := range g.random.Perm(len(states))[:3] {
		states[i].make()
		g.paths = append(g.paths, states[i].path, states[i].path, filepath.ToSlash(filepath.Dir(states[i].path)))
	}
	g.paths = append(g.paths, "docs", "dist", "libs")
	return g
}

// commitHistory makes the tracked files, a submodule and the branches.
func (g *generated) commitHistory() {
	for name := range strings.FieldsSeq("src/a src/b src/c conf/local conf/site docs/conflict libs/sub/code") {
		g.write(name, "base")
	}
	g.write(".gitignore", "dist/\ndata/\n*.bak")
	g.git("-C libs/sub init -q", "-C libs/sub add .", "-C libs/sub commit -m Start", "init --initial-branch=main",
		"submodule add ./libs/sub libs/sub", "submodule absorbgitdirs", "add .", "commit -m Start", "branch merged")
	for _, branch := range []string{"unmerged", "squashed", "lone"} {
		g.work("docs/" + branch)
		g.git("checkout -b "+branch, "add .", "commit -m Work", "checkout main")
	}
	for _, name := range []string{"docs/conflict", "src/b", "extra/new", "extra/old.bak"} {
		g.write(name, "theirs")
	}
	g.git("checkout -b other", "add -f docs src extra", "commit -m Other", "checkout main", "branch twin unmerged")
	g.write("docs/conflict", "ours")
	g.git("commit -am Ours", "merge --squash squashed", "commit -m Squash", "tag pushed",
		"branch --set-upstream-to=other")
	g.write("dist/bundle", "output")
	if g.random.IntN(3) == 0 {
		g.git("config submodule.recurse true")
	}
	if g.random.IntN(4) == 0 {
		g.work("src/a")
		g.git("stash")
	}
	if g.random.IntN(4) == 0 {
		_ = g.TryGit("merge other") // it fails, with a conflict
		g.git("reset -q -- src extra", "checkout -- src", "clean -fdx extra")
		g.paths = append(g.paths, "docs/conflict", "docs/conflict")
		if g.random.IntN(2) == 0 {
			g.work("docs/conflict")
		}
	}
}

type state struct {
	path string
	make func()
}

func (g *generated) states() []state {
	edit := func(name string, then ...string) state {
		return state{name, func() {
			g.work(name)
			g.git(then...)
		}}
	}
	return []state{
		edit("src/a"),
		edit("src/b", "add src/b"),
		edit("src/added", "add src/added"),
		edit("src/intended", "add -N src/intended"),
		edit("src/untracked"),
		edit("notes/untracked"),
		edit("extra/new"),
		edit("extra/old.bak"),
		edit("conf/local", "update-index --assume-unchanged conf/local"),
		edit("conf/site", "update-index --skip-worktree conf/site"),
		edit("libs/sub/code"),
		edit("libs/sub/untracked"),
		edit("data/upload"),
		edit("nested/repo/code", "-C nested/repo init -q"),
		{"data/x/__pycache__/a.pyc", func() {
			g.work("data/rows")
			g.write("data/x/__pycache__/a.pyc", "output")
		}},
		{"src/c", func() {
			g.write("src/c", "base") // touched, and the same
		}},
	}
}

// runInCopy runs commands that && joins in a copy of a scene, and returns the copy.
func runInCopy(t *testing.T, s scene.Scene, commands string) scene.Scene {
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS(s.Home)); err != nil {
		t.Fatal(err)
	}
	s = scene.Scene{Home: home, Project: filepath.Join(home, "app")}
	_ = s.TryGit("status") // every file of the copy is new to the index
	for command := range strings.SplitSeq(commands, " && ") {
		if name, ok := strings.CutPrefix(command, "rm -rf "); ok && name != "." {
			if err := os.RemoveAll(filepath.Join(s.Project, name)); err != nil {
				t.Fatal(err)
			}
		} else if s.TryGit(strings.TrimPrefix(command, "git ")) != nil {
			break
		}
	}
	return s
}

// work returns the marks in a scene's files and index, and in the commits of its branches and stashes.
func work(t *testing.T, s scene.Scene) map[string]bool {
	w := world.Local{HomeDir: s.Home}
	text, err := w.Git(t.Context(), s.Project, "log", "--all", "--patch", "-m", "--format=")
	if err != nil {
		t.Fatal(err)
	}
	stashed, _ := w.Git(t.Context(), s.Project, "log", "--walk-reflogs", "--patch", "-m", "--format=", "refs/stash")
	staged, _ := w.Git(t.Context(), s.Project, "diff", "--cached")
	text += stashed + staged
	err = filepath.WalkDir(s.Project, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == ".git":
			return fs.SkipDir
		case e.IsDir():
			return nil
		}
		content, err := os.ReadFile(path)
		text += string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	marks := map[string]bool{}
	for _, mark := range regexp.MustCompile(`WORK-\S+`).FindAllString(text, -1) {
		marks[mark] = true
	}
	return marks
}
