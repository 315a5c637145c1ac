package keeper

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/pawl/internal/fence/pathrule"
)

// An entry is a name in a folder. Its kind is one of the kernel's DT_ constants.
type entry struct {
	name string
	kind uint8
}

// A disk finds the files that rules are about. Every command waits for it, so it lists
// each folder once, and without the sorting and the allocations of [os.ReadDir].
type disk struct {
	listings map[string][]entry
	buffer   [8 << 10]byte
}

func newDisk() *disk { return &disk{listings: map[string][]entry{}} }

// list returns the entries of a folder, or none if it cannot be listed.
func (d *disk) list(dir string) []entry {
	entries, listed := d.listings[dir]
	if listed {
		return entries
	}
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	for {
		n, err := unix.Getdents(fd, d.buffer[:])
		if err != nil || n == 0 {
			d.listings[dir] = entries
			return entries
		}
		entries = appendEntries(entries, dir, d.buffer[:n])
	}
}

// appendEntries reads the kernel's struct linux_dirent64.
func appendEntries(entries []entry, dir string, records []byte) []entry {
	var layout unix.Dirent
	for len(records) > 0 {
		name, _, _ := bytes.Cut(records[unsafe.Offsetof(layout.Name):], []byte{0})
		e := entry{string(name), records[unsafe.Offsetof(layout.Type)]}
		if e.kind == unix.DT_UNKNOWN { // as on some network file systems
			e.kind = kindOf(dir + "/" + e.name)
		}
		if e.name != "." && e.name != ".." {
			entries = append(entries, e)
		}
		records = records[binary.NativeEndian.Uint16(records[unsafe.Offsetof(layout.Reclen):]):]
	}
	return entries
}

// absent is the kind of a path that does not exist.
const absent = unix.DT_UNKNOWN

// kindOf returns the kind of what is at a path, and does not follow a symbolic link.
func kindOf(path string) uint8 {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil {
		return absent
	}
	return uint8(info.Mode & unix.S_IFMT >> 12)
}

func exists(path string) bool { return kindOf(path) != absent }

// A place is a file that exists, with what the rules say of it.
type place struct {
	entry
	path string
	pathrule.Cursor

	// mentioned holds the entries that some glob goes through. The rest are decided as the folder is.
	mentioned []*place
}

func (p *place) isDir() bool  { return p.kind == unix.DT_DIR }
func (p *place) isLink() bool { return p.kind == unix.DT_LNK }

func (p *place) pathOf(name string) string { return strings.TrimSuffix(p.path, "/") + "/" + name }

// explore returns / with all that the tree's globs lead to.
func (d *disk) explore(tree *pathrule.Tree) *place {
	top := &place{entry: entry{kind: unix.DT_DIR}, path: "/", Cursor: tree.Root()}
	d.fill(top)
	return top
}

func (d *disk) fill(dir *place) {
	if !dir.isDir() {
		return
	}
	var entries []entry
	if dir.HasWildcards() {
		entries = d.list(dir.path)
	}
	if entries == nil { // a folder such as /home may also be open to pass through, and not to list
		for _, name := range dir.Names() {
			if kind := kindOf(dir.pathOf(name)); kind != absent {
				entries = append(entries, entry{name, kind})
			}
		}
	}
	for _, e := range entries {
		if c := dir.Down(e.name); c.Mentioned() {
			inner := &place{entry: e, path: dir.pathOf(e.name), Cursor: c}
			dir.mentioned = append(dir.mentioned, inner)
			d.fill(inner)
		}
	}
}

// rest yields the path and the kind of each entry that no glob goes through, but for symbolic links.
func (d *disk) rest(dir *place, yield func(path string, kind uint8)) {
	for _, e := range d.list(dir.path) {
		isMentioned := slices.ContainsFunc(dir.mentioned, func(p *place) bool { return p.name == e.name })
		if !isMentioned && e.kind != unix.DT_LNK {
			yield(dir.pathOf(e.name), e.kind)
		}
	}
}

// links returns the symbolic links below a place that globs go through.
func (p *place) links() (paths []string) {
	for _, inner := range p.mentioned {
		if inner.isLink() {
			paths = append(paths, inner.path)
		}
		paths = append(paths, inner.links()...)
	}
	return paths
}
