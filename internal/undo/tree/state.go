// Package tree saves a file or a folder with all below it, and finds what has
// changed there since.
//
// An [Index] lists each directory's entries with their stamps. A stamp covers the
// inode's change time, which no program can set, so an edit shows even if it
// keeps the size and the modification time. Finding that nothing has changed
// takes one stat for each entry, and reads no directory and no file.
package tree

import (
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
)

// Kind is what a path names.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	File
	Dir
	Symlink
	// Ignored is build output, a socket or the like. Its changes are not followed.
	Ignored
)

// Unsaved is why the store lacks a content. Zero means that it has it.
type Unsaved uint8

// The reasons.
const (
	Pending Unsaved = iota + 1
	TooLarge
	NoRoom
	Unreadable
)

// String completes the sentence "It was not saved, because ...".
func (u Unsaved) String() string {
	switch u {
	case Pending:
		return "saving it had not finished"
	case TooLarge:
		return "it is too large"
	case NoRoom:
		return "the undo store is full"
	}
	return "it could not be read"
}

// A State is what a path holds at one time. Two states are the same if they are equal.
type State struct {
	// Content is a file's bytes or a link's target. If it is unsaved, its ID holds
	// the file's stamp instead of a hash.
	Content blob.Ref
	Perm    uint16 // the Unix permission bits, with setuid, setgid and sticky
	Kind    Kind
	Unsaved Unsaved
}

// Saved reports whether the state has a content, and the store was given it.
func (s State) Saved() bool { return s.HasContent() && s.Unsaved == 0 }

// HasContent reports whether the state is that of a file or a symbolic link.
func (s State) HasContent() bool { return s.Kind == File || s.Kind == Symlink }

// Mode returns the permissions as [os.Chmod] takes them.
func (s State) Mode() fs.FileMode {
	mode := fs.FileMode(s.Perm) & fs.ModePerm
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if s.Perm&(0o1000<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

// stampID stands in for the hash of a content that was not read.
func stampID(stamp uint64) (id blob.ID) {
	binary.LittleEndian.PutUint64(id[:], stamp)
	return id
}

// Encode writes the state.
func (s State) Encode(w *codec.Writer) {
	w.Uint(uint64(s.Kind) | uint64(s.Unsaved)<<3 | uint64(s.Perm)<<6)
	if s.HasContent() {
		w.Uint(uint64(s.Content.Size))
		w.Bytes(s.Content.ID[:])
	}
}

func decodeState(r *codec.Reader) State {
	n := r.Uint()
	s := State{Kind: Kind(n & 7), Unsaved: Unsaved(n >> 3 & 7), Perm: uint16(n >> 6)}
	if s.HasContent() {
		s.Content.Size = int64(r.Uint())
		copy(s.Content.ID[:], r.Bytes())
	}
	return s
}

// A Change is a path that went from one state to another. The path is absolute,
// and leads through no symbolic link.
type Change struct {
	Path          string
	Before, After State
}

// EncodeChanges writes changes. They take least room when sorted by path.
func EncodeChanges(w *codec.Writer, changes []Change) {
	w.Int(len(changes))
	previous := ""
	for _, c := range changes {
		shared := 0
		for shared < min(len(previous), len(c.Path)) && previous[shared] == c.Path[shared] {
			shared++
		}
		w.Int(shared)
		w.Text(c.Path[shared:])
		c.Before.Encode(w)
		c.After.Encode(w)
		previous = c.Path
	}
}

// DecodeChanges reads what [EncodeChanges] wrote.
func DecodeChanges(r *codec.Reader) []Change {
	var changes []Change
	previous := ""
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		shared := min(r.Uint(), uint64(len(previous)))
		previous = previous[:shared] + string(r.Bytes())
		changes = append(changes, Change{Path: previous, Before: decodeState(r), After: decodeState(r)})
	}
	return changes
}

// Net turns changes, the oldest first, into one for each path that ends up
// different, sorted by path. It reuses their memory.
func Net(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	net := changes[:0]
	for _, c := range changes {
		if last := len(net) - 1; last >= 0 && net[last].Path == c.Path {
			net[last].After = c.After
		} else {
			net = append(net, c)
		}
	}
	return slices.DeleteFunc(net, func(c Change) bool { return c.Before == c.After })
}

// Find returns the change to a path, from changes that are sorted by path.
func Find(changes []Change, path string) (Change, bool) {
	i, found := slices.BinarySearchFunc(changes, path, func(c Change, path string) int {
		return strings.Compare(c.Path, path)
	})
	if !found {
		return Change{}, false
	}
	return changes[i], true
}
