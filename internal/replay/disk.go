package replay

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/secret"
	"example.com/pawl/internal/world"
)

// How much of the disk a run remembers.
const (
	maxProjects = 100
	maxPaths    = 20_000
	maxContents = 200
	maxAnswers  = 1000 // of git
)

// projects holds each project's world, and what git has answered. It is safe for concurrent use.
type projects struct {
	here   layout.Layout
	remote bool

	mu      sync.Mutex
	configs memo[string, guard.Config]
	answers memo[string, func() (string, error)]
}

// get returns the project of a session that began in dir.
func (ps *projects) get(dir string) guard.Config {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	c, _ := ps.configs.get(dir, maxProjects, func(dir string) (guard.Config, error) {
		if ps.remote {
			return guard.Config{World: emptyDisk{remoteWorld(dir)}}, nil
		}
		l := layout.Layout{Home: ps.here.Home, Project: cmp.Or(dir, ps.here.Project)}
		if filepath.IsAbs(l.Project) { // else it is another system's
			l = l.Rooted()
		}
		return guard.OnDisk(l), nil
	})
	return c
}

// remoteWorld returns what the path of a project tells of the machine that has it.
func remoteWorld(project string) world.Blind {
	w := world.Blind{ProjectDir: project, System: "linux"}
	homes := regexp.MustCompile(`^(?:/home/[^/]+|/root\b|(/Users/[^/]+)|([A-Za-z]:\\Users\\[^\\]+))`)
	found := homes.FindStringSubmatch(project)
	if found == nil {
		return w
	}
	w.HomeDir = found[0]
	if found[1] != "" {
		w.System = "darwin"
	} else if found[2] != "" {
		w.System = "windows"
	}
	return w
}

func (ps *projects) git(question string, ask func() (string, error)) (string, error) {
	ps.mu.Lock()
	answer, _ := ps.answers.get(question, maxAnswers, func(string) (func() (string, error), error) {
		return sync.OnceValues(ask), nil
	})
	ps.mu.Unlock()
	return answer()
}

// A disk is this machine's, taken to be at rest, as seen from one project at a
// time. It is not safe for concurrent use.
type disk struct {
	effect.World
	projects *projects
	began    string // where the session did
	redactor secret.Redactor
	examined bool // git was asked for the state of files since enter

	infos    memo[string, fs.FileInfo]
	links    memo[string, string]
	listings memo[string, []fs.DirEntry]
	contents memo[filePart, string]
}

type filePart struct {
	path  string
	limit int
}

func (d *disk) enter(project string) {
	if d.examined = false; d.World == nil || d.began != project {
		c := d.projects.get(project)
		d.World, d.redactor, d.began = c.World, c.Redactor, project
	}
}

func (d *disk) Lstat(path string) (fs.FileInfo, error) {
	return d.infos.get(path, maxPaths, d.World.Lstat)
}

func (d *disk) ReadLink(path string) (string, error) {
	return d.links.get(path, maxPaths, d.World.ReadLink)
}

func (d *disk) ReadDir(path string) ([]fs.DirEntry, error) {
	return d.listings.get(path, maxContents, d.World.ReadDir)
}

func (d *disk) ReadFile(path string, limit int) (string, error) {
	return d.contents.get(filePart{path, limit}, maxContents, func(filePart) (string, error) {
		return d.World.ReadFile(path, limit)
	})
}

func (d *disk) Git(ctx context.Context, root string, args ...string) (string, error) {
	d.examined = true
	world := d.World
	return d.projects.git(root+"\x00"+strings.Join(args, "\x00"), func() (string, error) {
		return world.Git(ctx, root, args...)
	})
}

// A memo remembers the recent answers of a function.
type memo[K comparable, V any] struct {
	answers transcript.Recent[K, answer[V]]
}

type answer[V any] struct {
	value V
	err   error
}

func (m *memo[K, V]) get(key K, capacity int, ask func(K) (V, error)) (V, error) {
	a, ok := m.answers.Get(key)
	if !ok {
		a.value, a.err = ask(key)
		m.answers.Put(key, a, capacity)
	}
	return a.value, a.err
}

// An emptyDisk is a world in which no file exists.
type emptyDisk struct{ world.Blind }

func (emptyDisk) Lstat(string) (fs.FileInfo, error)     { return nil, fs.ErrNotExist }
func (emptyDisk) ReadLink(string) (string, error)       { return "", fs.ErrNotExist }
func (emptyDisk) ReadDir(string) ([]fs.DirEntry, error) { return nil, fs.ErrNotExist }
func (emptyDisk) ReadFile(string, int) (string, error)  { return "", fs.ErrNotExist }
