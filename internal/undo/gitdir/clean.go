package gitdir

import (
	"cmp"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// CleanFiles are the files of a worktree whose contents its repository holds,
// because they have not changed since git last compared them with its index.
type CleanFiles struct {
	seed     maphash.Seed
	versions []uint64 // sorted
}

// ReadCleanFiles returns those of the worktree at root. Without an index that can
// be read, there are none.
func ReadCleanFiles(root string) CleanFiles {
	c := CleanFiles{seed: maphash.MakeSeed()}
	dir := filepath.Join(root, ".git")
	file, err := os.OpenFile(filepath.Join(cmp.Or(follow(dir), dir), "index"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return c
	}
	defer file.Close()
	c.versions, _ = readIndex(file, func(e indexEntry) uint64 { return c.version(e.Path, e.changed, e.size) })
	slices.Sort(c.versions)
	return c
}

// Has reports whether a file is clean, given its path from the root, the time at
// which its inode last changed, and its size.
func (c CleanFiles) Has(path string, changed time.Time, size int64) bool {
	_, found := slices.BinarySearch(c.versions, c.version(filepath.ToSlash(path), changed, uint32(size)))
	return found
}

func (c CleanFiles) version(path string, changed time.Time, size uint32) uint64 {
	type version struct {
		path    string
		changed int64
		size    uint32
	}
	return maphash.Comparable(c.seed, version{path, changed.UnixNano(), size})
}
