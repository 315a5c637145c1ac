//go:build unix

package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (d *desk) short(text string) string {
	return strings.NewReplacer(d.project, ".", d.Home, "~").Replace(text)
}

func TestAFolderStandsForItsRepositoryAndWorktrees(t *testing.T) {
	d := newDesk(t, "src/a", "inner/.git/HEAD", "node_modules/pkg/.git/HEAD", "../plain/a", "../.git/HEAD",
		"../shared/HEAD")
	d.write("../tree/.git", "gitdir: "+d.at(".git/worktrees/tree"))
	d.write(".git/worktrees/tree/HEAD", "")
	d.write(".git/worktrees/tree/commondir", "../..")
	d.write(".git/worktrees/tree/gitdir", d.Home+"/tree/.git")
	d.write(".git/worktrees/moved/gitdir", d.Home+"/moved/.git")
	d.write("../apart/.git", "gitdir: ../link")
	d.write("../linked/a", "")
	d.write("../dotfiles/.git", "gitdir: ../.git")
	d.write("../broken/.git", "gitdir: ../plain")
	d.must(os.Symlink("shared", d.Home+"/link"))
	d.must(os.Symlink("../shared", d.Home+"/linked/.git"))
	for folders, want := range map[string]string{
		"src":           "{. true} {./.git true} {~/tree false}",
		"../tree":       "{. false} {./.git true} {~/tree true}",
		"../tree inner": "{. true} {./.git true} {~/tree true}",
		". ../tree":     "{. true} {./.git true} {~/tree true}",
		". node_modules/pkg": "{. true} {./.git true} {./node_modules/pkg true} {./node_modules/pkg/.git true} " +
			"{~/tree false}",
		"../plain":    "{~/plain true} {~/plain/.git true}",
		"../apart":    "{~/apart true} {~/shared true}",
		"../linked":   "{~/linked true} {~/shared true}",
		"../dotfiles": "{~/.git true} {~/dotfiles true}",
		"../broken":   "{~/broken true} {~/broken/.git true}",
		"..":          "",
	} {
		var scope Scope
		for folder := range strings.FieldsSeq(folders) {
			scope.Folders = append(scope.Folders, d.at(folder))
		}
		watches, _ := d.watches(scope)
		if got := d.short(strings.Trim(fmt.Sprint(watches), "[]")); got != want {
			t.Errorf("%s: got %s", folders, got)
		}
	}
}

func TestAHomeAndWhatIsAboveItAreTooWide(t *testing.T) {
	root := Physical(t.TempDir())
	d := newDesk(t)
	d.must(os.MkdirAll(root+"/disk/dev", 0o700))
	d.must(os.Mkdir(root+"/home", 0o700))
	d.must(os.Symlink("../disk/dev", root+"/home/dev"))
	s := &Store{Home: root + "/home/dev"}
	for dir, want := range map[string]bool{
		"home": true, "disk": true, "disk/dev": true, "disk/dev/app": false, "srv": false,
	} {
		if s.isTooWide(filepath.Join(root, dir)) != want {
			t.Errorf("%s: want %v", dir, want)
		}
	}
	if blind := new(Store); !blind.isTooWide("/") || !blind.isTooWide("/tmp") || blind.isTooWide("/srv/app") {
		t.Error("a store without a home misjudges a folder")
	}
}

func TestTargetsBecomeTheTreesThatAWriteCanReach(t *testing.T) {
	d := newDesk(t, "a", "dir/b", "dir/node_modules/c", "build/small", "build/sub/d", "app.db", "../loose/build/e")
	d.write("build/large", strings.Repeat("x", 1<<20+1))
	d.must(os.Symlink(d.at("a"), d.at("absolute")))
	for _, c := range []struct{ targets, want string }{
		{"absolute", "./absolute/ ./a/"},
		{"dir/ dir/b dir", "./dir/"},
		{"dir dir/b", "./dir ./dir/b/"},
		{"dir/ dir/node_modules/c", "./dir/ ./dir/node_modules/c/"},
		{"new/deep/file", "./new/"},
		{"app.db", "./app.db/ ./app.db-wal/ ./app.db-shm/ ./app.db-journal/ ./app.db.wal/"},
		{"build/small build/new build/large build/sub/", "./build/small/ ./build/new/"},
		{"../state/x ../loose/build/", "~/loose/build/"},
		{".git/build/", "./.git/build/"},
	} {
		var targets []Target
		for name := range strings.FieldsSeq(c.targets) {
			targets = append(targets, Target{Path: d.at(name), Recursive: strings.HasSuffix(name, "/")})
		}
		var got []string
		for _, tree := range (&transaction{Store: d.Store}).expand(t.Context(), targets, d.project, nil) {
			got = append(got, d.short(tree.Path)+map[bool]string{true: "/"}[tree.Recursive])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v", c.targets, got)
		}
	}

	watched := []Target{{Path: d.at("a")}, {Path: d.at("build/small")}, {Path: d.at("dir"), Precious: true}}
	got := (&transaction{Store: d.Store}).expand(t.Context(), watched, d.project, []watch{{root: d.project}})
	if len(got) != 2 || got[0].Path != d.at("build/small") {
		t.Errorf("beside a watch, got %v", got)
	}
	if !(watch{root: d.at(".git")}).scans(d.at(".git/refs/heads/build/x")) {
		t.Error("a branch was taken for build output")
	}
}

func TestWhatIsLeftOutOfATree(t *testing.T) {
	d := newDesk(t, "build/a", "../loose/build/a")
	tx := &transaction{Store: d.Store}
	for name, want := range map[string]bool{
		"build": true, "../loose/build": false, TempPrefix + "new": true, ".git/" + TempPrefix + "new": true,
		".git/gc.pid": true, "gc.pid": false, ".git/refs/heads/node_modules": false, "../state": true,
		".git/objects/pack/.tmp-1-pack": true,
	} {
		if tx.ignores(t.Context(), d.at(name)) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
	if tx.isOutput(t.Context(), d.at(".git/node_modules")) {
		t.Error("a part of a repository was taken for output")
	}
	if d.Git = nil; tx.ignores(t.Context(), d.at("build")) {
		t.Error("without git, a folder was taken for ignored")
	}
}

func TestCoverageFollowsLinksAndVouchesOnlyForWhatItLists(t *testing.T) {
	d := newDesk(t, "data/film", "b")
	d.must(os.Symlink("data", d.at("link")))
	var c, many, link Coverage
	c.miss(d.at("data/film"), "")
	link.miss(d.at("link"), "")
	for range maxMissed + 1 {
		many.miss(d.at("data/film"), "")
	}
	if c.Saved(d.at("link")) || link.Saved(d.at("link")) || !c.Saved(d.at("b")) || many.Saved(d.at("b")) {
		t.Error("a path was misjudged")
	}
}
