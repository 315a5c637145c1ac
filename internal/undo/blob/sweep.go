package blob

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Census lists the objects of a store, so that those in use can be marked and
// the others removed. Nothing may be stored between the first mark and the sweep.
type Census struct {
	store   *Store
	objects map[key]object
	strays  []string // files that are no objects, such as those of interrupted writes
	marked  int64
}

// A key is enough of an object's name to tell it from the others. Two objects
// that shared one would only be kept together.
type key struct {
	prefix [11]byte
	link   bool
}

type object struct {
	blocks uint32 // the room that removing it would free
	marked bool
}

func keyOf(id ID, link bool) key { return key{[11]byte(id[:]), link} }

// Census lists the store's objects. It may run beside writers: what they add
// meanwhile is not listed, and so is not swept.
func (s *Store) Census() (*Census, error) {
	c := &Census{store: s, objects: make(map[key]object)}
	err := s.each(func(file fs.DirEntry, path string, k key, named bool) {
		info, err := file.Info()
		switch {
		case err != nil: // it was being written
		case !named || info.Size() == 0:
			c.strays = append(c.strays, path)
		case k.link && sharesRoom(info):
			c.objects[k] = object{}
		default:
			c.objects[k] = object{blocks: uint32(onDisk(info.Size()) / block)}
		}
	})
	return c, err
}

// each visits every file of the store.
func (s *Store) each(visit func(file fs.DirEntry, path string, k key, named bool)) error {
	err := filepath.WalkDir(s.Dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		name, link := strings.CutSuffix(filepath.Base(filepath.Dir(path))+file.Name(), linkSuffix)
		if id, err := hex.DecodeString(name); err == nil && len(id) == len(ID{}) {
			visit(file, path, keyOf(ID(id), link), true)
		} else {
			visit(file, path, key{}, false)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Mark spares a content from the sweep, and reports whether all of it is there.
func (c *Census) Mark(ref Ref) (present bool) {
	if ref.Size == 0 {
		return true
	}
	linked := c.mark(keyOf(ref.ID, true))
	if !c.mark(keyOf(ref.ID, false)) && (linked || !c.isNew(ref.ID)) {
		return linked || c.store.linked(ref)
	}
	if ref.Size <= ChunkSize {
		return true
	}
	return c.markChunks(ref) || linked
}

func (c *Census) markChunks(ref Ref) (present bool) {
	chunks, err := c.store.chunks(ref)
	present = err == nil
	for _, id := range chunks {
		if !c.mark(keyOf(id, false)) && !c.isNew(id) {
			present = false
		}
	}
	return present
}

// isNew reports whether an object that is not listed has been stored since.
func (c *Census) isNew(id ID) bool {
	info, err := os.Lstat(c.store.path(id))
	return err == nil && info.Size() > 0
}

func (c *Census) mark(k key) (listed bool) {
	o, listed := c.objects[k]
	if listed && !o.marked {
		o.marked = true
		c.objects[k] = o
		c.marked += int64(o.blocks) * block
	}
	return listed
}

// Marked returns the room that the marked contents take.
func (c *Census) Marked() int64 { return c.marked }

// Sweep removes what is listed and was not marked.
func (c *Census) Sweep() error {
	for _, path := range c.strays {
		if info, err := os.Lstat(path); err == nil && (info.Size() == 0 || strings.HasPrefix(info.Name(), TempPrefix)) {
			_ = os.Remove(path) // it is tried again next time
		}
	}
	return c.store.each(func(_ fs.DirEntry, path string, k key, _ bool) {
		if o, listed := c.objects[k]; listed && !o.marked {
			_ = os.Remove(path) // likewise
		}
	})
}
