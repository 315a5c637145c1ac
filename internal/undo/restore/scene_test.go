package restore_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/gitdir"
	"example.com/pawl/internal/undo/history"
	"example.com/pawl/internal/undo/restore"
	"example.com/pawl/internal/world"
)

// tb is what testing.T and rapid.T have in common.
type tb interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// A scene is a home directory with a project and an undo store.
type scene struct {
	t             tb
	home, project string
	store         *undo.Store
	calls         int64
}

func newScene(t tb) *scene {
	home, err := os.MkdirTemp("", "undo-")
	s := sceneAt(t, undo.Physical(home))
	s.must(err)
	t.Cleanup(func() {
		unlock(home)
		os.RemoveAll(home)
	})
	s.must(os.MkdirAll(s.project, 0o755))
	return s
}

func sceneAt(t tb, home string) *scene {
	s := &scene{t: t, home: home, project: filepath.Join(home, "app")}
	local := &world.Local{HomeDir: home, ProjectDir: s.project}
	s.store = &undo.Store{State: filepath.Join(home, "state"), Home: home, Git: local.Git}
	return s
}

// unlock lets the owner into every folder.
func unlock(root string) {
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

func (s *scene) path(name string) string { return filepath.Join(s.project, name) }

func (s *scene) write(name, text string) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o644))
}

func (s *scene) remove(name string) { s.must(os.RemoveAll(s.path(name))) }

// holds checks a file's text. "gone" stands for no file.
func (s *scene) holds(name, want string) {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	if err != nil {
		data = []byte("gone")
	}
	if string(data) != want {
		s.t.Fatalf("%s holds %.80q, want %.80q", name, data, want)
	}
}

func (s *scene) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Dev", "-c", "user.email=dev@example.com",
		"-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsync=none"},
		args...)...)
	cmd.Dir = s.project
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + s.home}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (s *scene) git(line string) string {
	s.t.Helper()
	out, err := s.tryGit(strings.Fields(line)...)
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", line, err, out)
	}
	return out
}

// repository makes the project one, with a commit on main and another on spike.
func (s *scene) repository() {
	s.write("README.md", "hello\n")
	s.write(".gitignore", ".env\n/build/\n")
	for _, line := range []string{"init -q --template= -b main", "add -A", "commit -qm Start", "switch -qc spike"} {
		s.git(line)
	}
	s.write("spike.txt", "an idea\n")
	for _, line := range []string{"add -A", "commit -qm Spike", "switch -q main"} {
		s.git(line)
	}
}

func (s *scene) whole() undo.Scope { return undo.Scope{Folders: []string{s.project}} }

func (s *scene) targets(names ...string) (scope undo.Scope) {
	for _, name := range names {
		scope.Targets = append(scope.Targets, undo.Target{Path: s.path(name), Recursive: true})
	}
	return scope
}

// begin opens a call, and returns the function that ends it and returns its step, if any.
func (s *scene) begin(session string, scope undo.Scope) (end func() *undo.Step) {
	s.t.Helper()
	s.calls++
	call := undo.Call{Project: s.project, Session: session, ID: fmt.Sprint(s.calls)}
	_, err := s.store.Begin(context.Background(), call, scope)
	s.must(err)
	return func() (step *undo.Step) {
		s.t.Helper()
		s.must(s.store.End(context.Background(), undo.Ending{Session: session, ID: call.ID},
			func(got *undo.Step) { step = got }))
		return step
	}
}

func (s *scene) call(scope undo.Scope, do func()) *undo.Step {
	s.t.Helper()
	end := s.begin("one", scope)
	do()
	return end()
}

func (s *scene) history() history.History {
	h, err := history.Load(s.store, time.Time{})
	s.must(err)
	return h
}

func (s *scene) session(id string) restore.Request {
	return restore.Request{Steps: s.history().Where(func(e history.Entry) bool { return e.Session == id }).Steps()}
}

func steps(list ...*undo.Step) restore.Request { return restore.Request{Steps: list} }

func forced(r restore.Request) restore.Request {
	r.Force = true
	return r
}

// undo restores, checks that just the named paths are held, and returns the restore's own step.
func (s *scene) undo(r restore.Request, held ...string) *undo.Step {
	s.t.Helper()
	plan, err := restore.Prepare(context.Background(), s.store, r)
	s.must(err)
	result, err := plan.Apply(context.Background(), undo.Call{Project: s.project}, func(*undo.Step) {})
	s.must(err)
	var got []string
	for _, h := range append(plan.Held, result.Failed...) {
		got = append(got, filepath.ToSlash(undo.Relative(h.Path, s.project)))
	}
	if !cmp.Equal(got, held) {
		s.t.Fatalf("held %v and failed %v, want %v held", plan.Held, result.Failed, held)
	}
	return result.Step
}

// A picture is every path below a folder, with its mode and its bytes.
type picture map[string]string

func (s *scene) picture(root string) picture {
	s.t.Helper()
	p := picture{}
	s.must(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			if os.IsNotExist(err) {
				return nil
			}
			return err
		}
		var content []byte
		switch {
		case info.Mode().IsRegular():
			content, err = os.ReadFile(path)
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = os.Readlink(path)
			content = []byte(target)
		}
		p[path] = info.Mode().String() + " " + string(content)
		return err
	}))
	return p
}

// matches checks that a folder is as it was, but for git objects that have been added.
func (s *scene) matches(root string, want picture) {
	s.t.Helper()
	got := s.picture(root)
	for path, now := range got {
		if old, ok := want[path]; !ok && !gitdir.InObjects(path) || ok && old != now {
			s.t.Fatalf("%s is %.80q, and was %.80q", path, now, old)
		}
	}
	for path := range want {
		objectFolder := gitdir.InObjects(path) && strings.HasPrefix(want[path], "d")
		if _, ok := got[path]; !ok && !objectFolder {
			s.t.Fatalf("%s is missing", path)
		}
	}
}
