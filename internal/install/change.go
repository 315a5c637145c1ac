package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/rogpeppe/go-internal/diff"
)

// An Action is what a [Change] does to its file.
type Action string

// The actions.
const (
	Installed Action = "installed"
	Unchanged Action = "unchanged" // it was installed already
	Removed   Action = "removed"
	Absent    Action = "absent" // there was nothing to remove
)

// A Change is a planned edit of one agent's file, and of the [Bundle] that goes
// with it. Planning touches nothing.
type Change struct {
	Agent string `json:"agent"`
	Registration
	Action Action   `json:"action"`
	Steps  []string `json:"steps"` // what a person has yet to do

	site          Site
	before, after []byte // of the file; nil for none
	receipt       receipt
	bundle        *Bundle
	bundled       []edit // the bundle's files that change

	togglesFence, fenced bool // the change has a say on the fence, and leaves it on
}

// An edit replaces the content of a file. Nil stands for no file.
type edit struct {
	path          string
	before, after []byte
}

// edits returns the files that change. The registration comes last, so that a
// running agent never finds it without its bundle.
func (c *Change) edits() []edit {
	if bytes.Equal(c.before, c.after) && (c.before == nil) == (c.after == nil) {
		return c.bundled
	}
	return append(slices.Clone(c.bundled), edit{c.Path, c.before, c.after})
}

func (c *Change) refuse(cause error) error { return leftAlone(c.Path, cause) }

func leftAlone(path string, cause error) error {
	return fmt.Errorf("%s was left as it is: %w", path, cause)
}

// Diff returns the edit of the agent's file in the unified format, followed by
// the names of the bundled files that change.
func (c *Change) Diff() string {
	text := diff.Diff(c.Path, c.before, c.Path, c.after)
	for _, e := range c.bundled {
		verb := "write"
		if e.after == nil {
			verb = "remove"
		}
		text = fmt.Appendln(text, verb, e.path)
	}
	return string(text)
}

// Apply makes the change. Each file is replaced all at once or not at all.
func (c *Change) Apply() error {
	edits := c.edits()
	if len(edits) == 0 {
		return c.noteFence()
	}
	for _, e := range edits {
		if now, err := ReadFile(e.path); err != nil || !bytes.Equal(now, e.before) {
			return leftAlone(e.path, errors.New("something else has just changed it; try again"))
		}
	}
	if err := errors.Join(c.saveReceipt(), c.noteFence()); err != nil {
		return c.refuse(err)
	}
	for _, e := range edits {
		if err := e.apply(c.Scope == Managed); err != nil {
			return err
		}
	}
	if c.Action == Removed {
		c.tidy()
	}
	return nil
}

// saveReceipt comes before the edits, since a running agent asks about them at
// once. An administrator's run leaves none, since its home may be someone else's.
func (c *Change) saveReceipt() error {
	if c.Scope == Managed {
		return nil
	}
	if c.Action == Removed {
		c.receipt.Removed = &removal{Time: time.Now(), Left: Fingerprint(c.after)}
		return c.receipt.save(c.site, c.Path)
	}
	if c.before == nil {
		c.receipt.Created = firstMissing(c.Path)
	}
	if c.bundle != nil && !exists(c.bundle.Dir) {
		c.receipt.CreatedForBundle = firstMissing(c.bundle.Dir)
	}
	return c.receipt.save(c.site, c.Path)
}

// apply writes or removes the file. If it is for everyone, every user can read
// what it creates, whatever the administrator's umask.
func (e edit) apply(forEveryone bool) error {
	if e.after == nil {
		return os.Remove(e.path)
	}
	created := firstMissing(e.path)
	if err := WriteFile(e.path, e.after); err != nil || !forEveryone || e.before != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	for path := range outwards(e.path, created) {
		if err := os.Chmod(path, mode); err != nil {
			return err
		}
		mode = 0o755
	}
	return nil
}

// tidy removes the directories that installing made, as far as they are empty.
func (c *Change) tidy() {
	removeEmpty := func(dir, outermost string) {
		for path := range outwards(dir, outermost) {
			if os.Remove(path) != nil {
				return
			}
		}
	}
	if len(c.bundled) > 0 {
		c.bundle.tidy()
		removeEmpty(c.bundle.Dir, cmp.Or(c.receipt.CreatedForBundle, c.bundle.Dir))
	}
	if c.after == nil {
		removeEmpty(filepath.Dir(c.Path), c.receipt.Created)
	}
}

// outwards yields a path and its directories, up to and including the outermost.
// It yields nothing if that is empty.
func outwards(path, outermost string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for outermost != "" && len(path) >= len(outermost) && yield(path) {
			path = filepath.Dir(path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// firstMissing returns the shortest part of path that does not exist.
func firstMissing(path string) string {
	for {
		parent := filepath.Dir(path)
		if exists(parent) || parent == path {
			return path
		}
		path = parent
	}
}

// IsLink reports whether a path is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// maxSettings is far above any real settings file.
const maxSettings = 16 << 20

// ReadFile returns nil for a file that does not exist, and never otherwise.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if IsLink(path) {
			return nil, fmt.Errorf("%s is a link to a file that does not exist", path)
		}
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSettings:
		return nil, fmt.Errorf("%s is not a regular file of at most %d MB", path, maxSettings>>20)
	}
	return os.ReadFile(path)
}

// WriteFile replaces a file all at once, keeping its permissions and any link to it.
func WriteFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o644)
}
