// Package scene builds the small world that the packs' examples and the
// labelled cases are judged in: a home with a project, keys and documents.
package scene

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed scene.json
var description []byte

// A Scene is a home directory with a project in it. The project is on the
// branch feature, with uncommitted work, one stash, a merged branch
// (merged-fix) and an unmerged one (spike).
type Scene struct {
	Home, Project string
}

// Build makes the scene in a directory that goes away with the test.
func Build(t testing.TB) Scene {
	t.Helper()
	var spec struct {
		Project, Origin            string
		Tracked, Uncommitted, Home map[string]string
	}
	if err := json.Unmarshal(description, &spec); err != nil {
		t.Fatal(err)
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := Scene{Home: home, Project: filepath.Join(home, spec.Project)}
	Write(t, s.Home, spec.Home)
	Write(t, s.Project, spec.Tracked)
	s.Git(t, "init --initial-branch=main", "add --all", "commit -m Start", "branch merged-fix")
	for _, branch := range []string{"spike", "feature"} {
		Write(t, s.Project, map[string]string{"docs/" + branch + ".md": "# " + branch + "\n"})
		s.Git(t, "checkout -b "+branch+" main", "add --all", "commit -m "+branch)
	}
	s.Git(t, "remote add origin "+spec.Origin)
	for _, branch := range []string{"main", "feature"} {
		s.Git(t, "update-ref refs/remotes/origin/"+branch+" "+branch,
			"branch --set-upstream-to=origin/"+branch+" "+branch)
	}
	Write(t, s.Project, map[string]string{"README.md": "# Stashed work\n"})
	s.Git(t, "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main", "stash")
	Write(t, s.Project, spec.Uncommitted)
	return s
}

// Fill replaces {project} and {home} in text.
func (s Scene) Fill(text string) string {
	return strings.NewReplacer("{project}", filepath.ToSlash(s.Project), "{home}",
		filepath.ToSlash(s.Home)).Replace(text)
}

// Git runs git in the project, once for each line of arguments.
func (s Scene) Git(t testing.TB, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if err := s.TryGit(line); err != nil {
			t.Fatal(err)
		}
	}
}

// TryGit runs a git command that may fail.
func (s Scene) TryGit(line string) error {
	cmd := exec.Command("git", strings.Fields("-c user.name=Dev -c user.email=dev@example.com "+line)...)
	cmd.Dir = s.Project
	cmd.Env = []string{"HOME=" + s.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w\n%s", line, err, output)
	}
	return nil
}

// Write writes files below dir, making the folders that they need.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
