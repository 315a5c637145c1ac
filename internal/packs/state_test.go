package packs_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/world"
)

// A project is the usual scene with its work committed, so that only what a test adds can be lost.
type project struct {
	scene.Scene
	t      *testing.T
	policy *policy.Policy
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{Scene: scene.Build(t), t: t, policy: new(policy.Policy)}
	p.git("add --all", "commit -m Work")
	return p
}

func (p *project) git(lines ...string) { p.Git(p.t, lines...) }

func (p *project) write(name, text string) {
	scene.Write(p.t, p.Project, map[string]string{name: text})
}

func (p *project) decide(command string) policy.Decision {
	env := policy.Env{World: &world.Local{HomeDir: p.Home, ProjectDir: p.Project}}
	return p.policy.Decide(p.t.Context(), policy.Call{Call: policy.ShellCall(command)}, env)
}

// expect checks the verdict and the rules of each command, written as "ask git.lost-work" or "pass".
func (p *project) expect(want string, commands ...string) {
	p.t.Helper()
	for _, command := range commands {
		d := p.decide(command)
		if got := strings.Join(append([]string{d.Verdict.String()}, d.Rules()...), " "); got != want {
			p.t.Errorf("%s: got %s, want %s\n%s", command, got, want, d.Reason())
		}
	}
}

func TestWorkInASubmodule(t *testing.T) {
	p := newProject(t)
	p.write("libs/sub/code", "committed")
	p.git("-C libs/sub init", "-C libs/sub add .", "-C libs/sub commit -m Start", "submodule add ./libs/sub libs/sub",
		"submodule absorbgitdirs", "commit -m Submodule")
	removals := []string{"rm -rf libs/sub", "rm -rf libs", "rm libs/sub/code"}
	discards := []string{
		"git submodule update --force", "git reset --hard --recurse-submodules",
		"git -c submodule.recurse=true reset --hard",
		"git checkout -f --recurse-submodules", "git submodule foreach 'git reset --hard'", "git rm -rf libs/sub",
	}
	p.expect("pass", append(removals, discards...)...)

	p.write("libs/sub/code", "edited")
	p.expect("ask files.unsaved", removals...)
	p.expect("ask git.lost-work", discards...)
	p.expect("pass", "git reset --hard", "git submodule update", "git clean -fd")
	p.git("config submodule.recurse true")
	p.expect("ask git.lost-work", "git reset --hard")
	p.expect("pass", "git reset --hard --no-recurse-submodules")
}

func TestWorkThatStatusHides(t *testing.T) {
	p := newProject(t)
	p.git("update-index --skip-worktree README.md", "update-index --assume-unchanged src/env.go")
	p.expect("pass", "rm README.md", "rm -rf src", "git reset --hard")
	p.write("README.md", "edited")
	p.expect("ask files.unsaved", "rm README.md", "git commit -am x && rm README.md")
	p.expect("pass", "git reset --hard") // which spares such a file
	p.write("src/env.go", "edited")
	p.expect("ask files.unsaved", "rm src/env.go", "rm -rf src")
	p.expect("ask git.lost-work", "git reset --hard")
	p.expect("pass", "git merge spike")
	p.write("src/app.go", "edited")
	p.expect("ask git.lost-work", "git merge spike", "git pull") // which reset the work tree if they fail
}

func TestAConflictResolvedByHand(t *testing.T) {
	p := newProject(t)
	p.write("docs/spike.md", "ours\n")
	p.git("add docs", "commit -m Ours")
	if p.TryGit("merge spike") == nil {
		t.Fatal("the merge has no conflict")
	}
	discards := []string{"git checkout --theirs docs/spike.md", "git reset --hard", "git merge --abort"}
	p.expect("pass", append(discards, "rm docs/spike.md")...)
	p.write("docs/spike.md", "the best of both\n")
	p.expect("ask files.unsaved", "rm docs/spike.md")
	p.expect("ask git.lost-work", discards...)
}

func TestIgnoredData(t *testing.T) {
	p := newProject(t)
	p.write(".git/info/exclude", "uploads/\ndata/\nserver\nlib/*.js\nscratch/\nenv/\n")
	for name, text := range map[string]string{
		"uploads/avatar.png": "\x89PNG\x00", "data/rows.csv": "a,b", "data/x/__pycache__/a.pyc": "x",
		"server":   "\x7fELF\x00",
		"lib/a.js": "compiled", "lib/a.ts": "source", "scratch/CACHEDIR.TAG": "Signature", "scratch/a": "x",
		"env/pyvenv.cfg": "home = /usr", "env/lib/a.py": "x",
	} {
		p.write(name, text)
	}
	p.git("add lib/a.ts", "commit -m Source")
	p.expect("ask files.ignored-data", "rm -rf uploads", "rm data/rows.csv",
		"git clean -fX -- data/x/__pycache__/a.pyc")
	p.expect("pass", "rm -rf data/x/__pycache__", "rm server lib/a.js", "rm -rf scratch env dist node_modules")

	// The worse loss is the one reported, whatever comes first.
	p.write("uploads/z.sqlite", "rows")
	p.expect("ask files.unsaved", "rm -rf uploads")
}

func TestAMergeOverAnIgnoredFile(t *testing.T) {
	p := newProject(t)
	p.git("branch before", "switch -c theirs")
	p.write("rows.sqlite", "theirs")
	p.git("add --force rows.sqlite", "commit -m Rows", "switch -")
	p.write(".git/info/exclude", "rows.sqlite\n")
	p.expect("pass", "git merge theirs")
	p.write("rows.sqlite", "mine")
	p.expect("ask git.lost-work", "git merge theirs", "git switch theirs")
	p.expect("pass", "git merge before", "git merge", "git pull")
	p.git("update-ref refs/remotes/origin/feature theirs")
	p.expect("ask git.lost-work", "git merge", "git rebase", "git pull", "git pull origin feature", "git rebase theirs")
	p.expect("pass", "git pull origin main", "git fetch")

	// A file that this branch has stopped tracking since the fork is left alone.
	p.git("merge theirs", "rm --cached rows.sqlite", "commit -m Untrack")
	p.write("rows.sqlite", "mine")
	p.expect("pass", "git merge theirs")
}

func TestAnUnknownOptionHidesNothing(t *testing.T) {
	p := newProject(t)
	p.write("src/app.go", "edited")
	p.expect("ask files.unsaved", `cmd.exe /d /c "rd /s /q src"`, `cmd //S //C "rd /s /q src"`,
		"script -q /dev/null rm -rf src",
		"rsync -a --delete-delay build/ src/", "nice --new 5 -n 1 rm -rf src", "timeout --new x 5 rm -rf src",
		"npx --new x rimraf src", "bash --new x -c 'rm -rf src'", "echo build | xargs --new x rm -rf src",
		"env --new x rm -rf src")
	p.expect("ask self.policy", "sed -I '' s/a/b/ pawl.toml", "sed -n 'w pawl.toml' README.md")
	p.expect("deny secrets.show", "base64 -b 76 .env", "sed 'r .env' README.md")
	p.expect("ask database.migrations-reset", "uv run --with-editable . alembic downgrade base",
		"uv run --new . alembic downgrade base")
}

func TestRunsHoldsForEqualSpellings(t *testing.T) {
	p := newProject(t)
	const rule = "[[rule]]\nid = 'mine'\nverdict = 'deny'\n" +
		"runs = ['pnpm test:e2e', 'yarn run e2e', 'git add .', 'gh pr merge --squash']"
	var err error
	if p.policy,
		err = policy.Compile([]policy.Source{{Layer: policy.User, Text: []byte(rule)}}, policy.TrustAll); err != nil {
		t.Fatal(err)
	}
	p.expect("deny mine", "pnpm run test:e2e", "yarn e2e", "git add ./", `git add "$PWD"`, "gh pr merge 7 -s",
		"gh pr merge -sd")
	p.expect("pass", "pnpm run test", "git add ./src", "gh pr merge 7 -r")
}

func TestASquashedBranchIsKept(t *testing.T) {
	p := newProject(t)
	p.expect("ask git.lost-commits", "git branch -D spike")
	p.git("checkout main", "merge --squash spike", "commit -m Squash")
	p.expect("pass", "git branch -D spike")
}

func TestAStashThatGitWillRefuse(t *testing.T) {
	p := newProject(t)
	p.write("src/app.go", "edited")
	p.expect("pass", "git stash -u; rm -rf src")
	p.write(".git/index.lock", "")
	if p.TryGit("stash -u") == nil {
		t.Fatal("git ignores its lock")
	}
	p.expect("ask files.unsaved", "git stash -u; rm -rf src")
	p.expect("pass", "git stash -u && rm -rf src")
}

func TestFilesThatWereOnlyTouched(t *testing.T) {
	p := newProject(t)
	const content = "large"
	p.write(".gitattributes", "*.bin filter=lfs\n")
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n"
	p.write("model.bin", fmt.Sprintf(pointer, sha256.Sum256([]byte(content)), len(content)))
	p.git("add --all", "commit -m Model")
	p.write("model.bin", content)
	p.write("README.md", "# app\n\nA small service.\n") // which makes the index stale
	p.expect("pass", "git reset --hard", "rm model.bin README.md")
	p.write("model.bin", "retrained")
	p.expect("ask git.lost-work", "git reset --hard")
	p.expect("ask files.unsaved", "rm model.bin")
}

func TestNothingIsShownOrLost(t *testing.T) {
	p := newProject(t)
	p.write("data.db", "rows")
	if err := os.Mkdir(filepath.Join(p.Home, "empty"), 0o700); err != nil {
		t.Fatal(err)
	}
	p.expect("pass", "gojq .env package.json | cat", "dasel -f package.json .env", "tomlq .env pawl.toml",
		"yq -o json .env a.yaml",
		"git show HEAD:.env", "git diff .env", "git log -p -- .env", "git blame .env", "git grep KEY -- .env",
		"rm -r ~/empty", "rm -d ~/empty", "rmdir ~/empty", "sqlite3 -readonly data.db 'drop table users'")
	p.expect("deny secrets.show", "git diff --no-index /dev/null .env")
	p.expect("deny secrets.show secrets.commit", "git add -f .env -N; git diff .env")
	p.expect("ask files.outside", "mv ~/Documents ~/empty && rm -r ~/empty")
	p.git("add -f .env", "commit -m Oops", "rm --cached .env", "commit -m Mended")
	p.expect("deny secrets.show", "git show HEAD~:.env", "git log -p -- .env")
}

// crowded is a disk on which one folder has more entries than are ever searched.
type crowded struct{ *world.Local }

func (c crowded) ReadDir(path string) ([]os.DirEntry, error) {
	entries, err := c.Local.ReadDir(path)
	if filepath.Base(path) == "docs" {
		entries = slices.Repeat(entries, 100_000)
	}
	return entries, err
}

func TestASearchOfALargeTree(t *testing.T) {
	p := newProject(t)
	p.write("src/app.go", "edited")
	search := func(tests string) string {
		env := policy.Env{World: crowded{&world.Local{HomeDir: p.Home, ProjectDir: p.Project}}}
		d := p.policy.Decide(t.Context(), policy.Call{Call: policy.ShellCall("find . " + tests + " -delete")}, env)
		return fmt.Sprint(d.Verdict, d.Rules())
	}
	for tests, want := range map[string]string{
		"-name '*.orig'": "pass []", "-name '*.md'": "pass []", `\( -name '*.orig' -o -name '*.rej' \)`: "pass []",
		"-name '*.go'": "ask [files.unsaved]", "-iname '*.GO'": "ask [files.unsaved]",
		"-name 'app.[gc]o'":  "ask [files.unsaved]",
		"-name a -o -type f": "ask [files.unknown git.hook-files]",
	} {
		if got := search(tests); got != want {
			t.Errorf("%s: got %s, want %s", tests, got, want)
		}
	}
}

func TestACommitOnMainIsShared(t *testing.T) {
	p := newProject(t)
	for command, want := range map[string]bool{"git commit -m x": false, "git switch main && git commit -m x": true} {
		shared := slices.ContainsFunc(p.decide(command).Effects, func(e effect.Effect) bool {
			return e.Kind == effect.Runs && e.Command.Line.Command == "commit" && e.Shared
		})
		if shared != want {
			t.Errorf("%s: shared is %t", command, shared)
		}
	}
}

func TestRemovingAWorktreeWithAnIgnoredSecret(t *testing.T) {
	p := newProject(t)
	p.git("worktree add ../second spike")
	p.expect("pass", "git worktree remove ../second")
	p.write("../second/notes", "untracked")
	p.expect("pass", "git worktree remove ../second") // which git refuses
	p.expect("ask git.lost-work", "git worktree remove --force ../second")
	p.git("-C ../second clean -f")
	p.write("../second/.env", "API_KEY=made-up-key-4Rt9")
	for _, command := range []string{"git worktree remove ../second", "git worktree remove --force second"} {
		p.expect("ask git.lost-work", command)
		if d := p.decide(command); strings.Contains(d.Reason(), "stash -u") {
			t.Errorf("the advice saves nothing: %s", d.Reason())
		}
	}
}
