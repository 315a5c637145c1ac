package gitdir

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatAPathIs(t *testing.T) {
	for path, want := range map[string]string{
		"/p/.git":                               "git",
		"/p/.github/index":                      "",
		"/site.git/Cargo.lock":                  "",
		"/p/objects/ab/cd":                      "",
		"/p.git/objects/ab/cd":                  "git database object",
		"/p/.bare/refs/heads/a":                 "git",
		"/p/.git/objects":                       "git database",
		"/p/.git/objects/info/packs":            "git database",
		"/p/.git/objects/pack/pack-1.idx":       "git database object",
		"/p/.git/objects/pack/tmp_pack_1":       "git database transient",
		"/p/.git/modules/a/objects/ab/cd":       "git database object",
		"/p/.git/modules/a/refs/objects/ab":     "git",
		"/p/.git/refs/heads/objects/ab/cd":      "git",
		"/p/.git/refs/heads/tmp_x":              "git",
		"/p/.git/refs/heads/index":              "git",
		"/p/.git/worktrees/w/index":             "git index",
		"/p/.git/modules/a/HEAD":                "git",
		"/p/.git/lfs/objects/ab/cd":             "git",
		"/p/.git/objects/pack/multi-pack-index": "git database",
		"/p/.git/objects/info/pack-1":           "git database",
		"/p/.git/index.lock":                    "git transient",
		"/p/.git/config":                        "git setting",
		"/p/.git/hooks/pre-commit":              "git setting",
	} {
		p := filepath.FromSlash(path)
		var got []string
		for i, is := range []bool{Holds(p), InObjects(p), IsObject(p), Holds(p) &&
			IsTransient(p), IsIndex(p), IsSetting(p)} {
			if is {
				got = append(got, strings.Fields("git database object transient index setting")[i])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestAnIndexIsReadAsGitReadsIt(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		git := func(line string) string {
			cmd := exec.Command("git", strings.Fields(line)...)
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("git %s: %s", line, out)
			}
			return string(out)
		}
		for _, name := range []string{"a", "ab", "abcdefgh" + strings.Repeat("i", 150), "b"} {
			_ = os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600)
		}
		git("init -q --template= --object-format=" + format)
		for _, line := range []string{"add -A", "update-index --skip-worktree ab", "update-index --index-version 4"} {
			git(line)
			data, _ := os.ReadFile(filepath.Join(dir, ".git", "index"))
			entries, _ := ParseIndex(data)
			var listed strings.Builder
			for _, e := range entries {
				fmt.Fprintf(&listed, "%o %x 0\t%s\n", e.Mode, e.Object, e.Path)
			}
			if got, want := listed.String(), git("ls-files --stage"); got != want ||
				(entries[1].Flags == 0) != (line == "add -A") {
				t.Errorf("%s, after %s: got\n%swant\n%s", format, line, got, want)
			}
			for n := range len(data) / 2 {
				if _, ok := ParseIndex(data[:n]); ok {
					t.Fatalf("the first %d bytes were taken for an index", n)
				}
			}
		}
		git("update-index --split-index")
		data, _ := os.ReadFile(filepath.Join(dir, ".git", "index"))
		if _, ok := ParseIndex(data); ok {
			t.Error("half of a split index was taken for a whole one")
		}
	}
}

func FuzzParseIndex(f *testing.F) {
	for _, version := range "\x02\x03\x04" {
		f.Add([]byte("DIRC\x00\x00\x00" + string(version) + "\x00\x00\x00\x01" + strings.Repeat("\x00", 60) +
			"\x00\x01a\x00\x00\x00"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, _ := ParseIndex(data); len(entries) > len(data)/statSize {
			t.Errorf("%d bytes gave %d entries", len(data), len(entries))
		}
	})
}

func TestPointersThatLeadNowhereAreNotFollowed(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, filepath.FromSlash(name)) }
	for name, text := range map[string]string{
		"bare.git/HEAD": "", "empty/.git": "gitdir:\n", "empty/HEAD": "", "near/.git": "gitdir: ../bare.git\r\n",
		"long/.git":                      "gitdir: ../bare.git" + strings.Repeat(" ", 5000),
		"bare.git/worktrees/a/gitdir":    at("near/.git"),
		"bare.git/worktrees/b/gitdir":    at("gone/.git"),
		"bare.git/worktrees/c/unrelated": "",
	} {
		_ = os.MkdirAll(filepath.Dir(at(name)), 0o700)
		_ = os.WriteFile(at(name), []byte(text), 0o600)
	}
	for dir, want := range map[string]string{"empty": "empty/.git", "long": "long/.git", "near": "bare.git"} {
		if got := Common(at(dir)); got != at(want) {
			t.Errorf("%s: got %s", dir, got)
		}
	}
	if got := Worktrees(at("bare.git")); len(got) != 1 || got[0] != at("near") {
		t.Errorf("got %v", got)
	}
}

func TestWhatIsNotInGitsFormatsIsPassedOver(t *testing.T) {
	entry := func(flags, name string) string {
		return "\x00\x00\x00\x01" + strings.Repeat("\x00", 60) + flags + name + strings.Repeat("\x00", 9)
	}
	const two, four = "DIRC\x00\x00\x00\x02", "DIRC\x00\x00\x00\x04"
	for data, want := range map[string]bool{
		two + entry("\x00\x01", "a"):                       true,
		two + entry("\x00\x02", "a"):                       false,
		two + entry("\x00\x00", ""):                        false,
		two + entry("\x0f\xff", strings.Repeat("a", 5000)): false,
		four + entry("\x00\x01", "\x00a"):                  true,
		four + entry("\x00\x01", "\x01a"):                  false,
		four + entry("\x00\x04", "\xff\xff\xffa"):          false,
		"DIRT\x00\x00\x00\x02\x00\x00\x00\x00":             false,
		"DIRC\x00\x00\x00\x01\x00\x00\x00\x00":             false,
		"DIRC\x00\x00\x00\x05\x00\x00\x00\x00":             false,
		two:                                                false,
	} {
		if _, ok := ParseIndex([]byte(data)); ok != want {
			t.Errorf("%.90q: want %v", data, want)
		}
	}
	refs, ids := ParsePackedRefs("# pack-refs with: peeled\n1 refs/tags/a\n^2\n"), ParseReflog("0 1 made\ntorn\n")
	if got := fmt.Sprint(refs, ids); got != "map[refs/tags/a:1] [1]" {
		t.Errorf("got %s", got)
	}
}

func FuzzPathsAndRefs(f *testing.F) {
	f.Add("/p/.git/modules/a/objects/ab/cd")
	f.Add("# pack-refs\n1 refs/heads/a\n0 1 made\n")
	f.Fuzz(func(t *testing.T, text string) {
		if dir, _, ok := Split(text); ok && !strings.HasPrefix(text, dir) || IsObject(text) && !ok {
			t.Errorf("%q is split at %q", text, dir)
		}
		if lines := strings.Count(text, "\n") + 1; len(ParsePackedRefs(text)) > lines ||
			len(ParseReflog(text)) > lines {
			t.Error("there are more entries than lines")
		}
	})
}

func TestAnEntryMustEndWithinTheIndex(t *testing.T) {
	entry := strings.Repeat("\x00", 60) + "\x00\x03abc\x00"
	if _, width := parseEntry([]byte(entry), 2, 20, ""); width != 0 {
		t.Errorf("an entry without its padding takes %d bytes of %d", width, len(entry))
	}
}
