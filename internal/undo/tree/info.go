package tree

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/pawl/internal/undo/blob"
)

// An info is what the system says of a path without reading it.
type info struct {
	kind     Kind
	perm     uint16
	size     int64
	modified int64  // in nanoseconds; a program can set it
	changed  int64  // likewise, but only the system sets it
	identity uint64 // a digest of the inode's number, the mode and the size
	stamp    uint64 // a digest of those and the times
}

// seal works out the digests.
func (i *info) seal(inode uint64) {
	if i.kind == Symlink {
		i.perm = 0o777 // no system heeds a link's own
	}
	i.identity = mix(mix(mix(0, inode), uint64(i.kind)<<16|uint64(i.perm)), uint64(i.size))
	i.stamp = mix(mix(i.identity, uint64(i.modified)), uint64(i.changed))
}

// mix folds a number into a digest. For a given digest no two numbers give the same result.
func mix(digest, n uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	digest = (digest ^ n) * odd
	return digest ^ digest>>32
}

// isRacy reports whether the clock of the file system may not have moved on
// between the last change and now.
func (i info) isRacy(now time.Time) bool {
	tick := 20 * time.Millisecond
	if i.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // FAT, HFS+ and some network file systems
	}
	changed := time.Unix(0, i.changed)
	duringScan := changed.After(now) && changed.Before(time.Now())
	return duringScan || now.Sub(changed).Abs() < tick
}

// state returns the state of the path, with its content yet to be saved.
func (i info) state() State {
	if i.kind == Dir {
		return State{Kind: Dir, Perm: i.perm}
	}
	return State{Kind: i.kind, Perm: i.perm, Unsaved: Pending, Content: blob.Ref{ID: stampID(i.stamp), Size: i.size}}
}

func readNames(dir string) ([]string, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|blob.NoWait, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// A Sighting is what one path held when it was looked at.
type Sighting struct {
	State // its content was hashed, and not stored
	Path  string
	info  info
}

// Look returns what a path holds now. A socket, a pipe or a device is [Ignored].
func Look(ctx context.Context, path string, buffer []byte) (Sighting, error) {
	now, err := statPath(path)
	seen := Sighting{Path: path, info: now}
	switch {
	case err != nil || now.kind == Absent:
		return seen, err
	case now.kind == Ignored:
		seen.Kind = Ignored
		return seen, nil
	}
	seen.State = now.state()
	if now.kind == Dir {
		return seen, nil
	}
	if content, err := seen.read(func(r io.Reader) (blob.Ref, error) { return blob.Hash(ctx, r, buffer) }); err == nil {
		seen.Content, seen.Unsaved = content, 0
	} else {
		seen.Unsaved = Unreadable
	}
	return seen, context.Cause(ctx)
}

// Save stores what the file or link holds now, which may differ from what was seen.
func (s Sighting) Save(ctx context.Context, blobs *blob.Store) (blob.Ref, error) {
	return s.read(func(r io.Reader) (blob.Ref, error) { return blobs.Put(ctx, r, make([]byte, blob.ChunkSize)) })
}

func (s Sighting) read(use func(io.Reader) (blob.Ref, error)) (blob.Ref, error) {
	if s.Kind == Symlink {
		target, err := os.Readlink(s.Path)
		if err != nil {
			return blob.Ref{}, err
		}
		return use(strings.NewReader(target))
	}
	file, err := openFile(s.Path)
	if err != nil {
		return blob.Ref{}, err
	}
	defer file.Close()
	return use(file)
}

// Is reports whether the path was in a state, which may be one whose content was never read.
func (s Sighting) Is(state State) bool {
	if state.Unsaved != 0 {
		return s.Kind == state.Kind && state.Content.ID == stampID(s.info.stamp)
	}
	return s.State == state
}

// Changed returns when the path last changed.
func (s Sighting) Changed() time.Time { return time.Unix(0, s.info.changed) }

// Stands reports whether the path is still as it was seen. What a folder holds does not count.
func (s Sighting) Stands() bool {
	now, err := statPath(s.Path)
	if err != nil || now.kind != s.info.kind {
		return false
	}
	if now.kind == Dir || now.stamp == s.info.stamp {
		return true
	}
	// The stamp also moves when another name for the same file comes or goes.
	again, err := Look(context.Background(), s.Path, make([]byte, blob.ChunkSize))
	return err == nil && again.State == s.State
}

// ChangeTime returns when a path last changed, or the zero time if it is gone.
func ChangeTime(path string) time.Time {
	now, err := statPath(path)
	if err != nil || now.kind == Absent {
		return time.Time{}
	}
	return time.Unix(0, now.changed)
}

// statPath returns the zero info for a path that names nothing.
func statPath(path string) (now info, err error) {
	var f folder
	defer f.close()
	if err = f.open(filepath.Dir(path)); err == nil {
		now, err = f.stat(filepath.Base(path))
	}
	if isAbsent(err) {
		return info{}, nil
	}
	return now, err
}
