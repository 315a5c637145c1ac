package gitdir

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strings"
	"time"
)

// A Staged is what an index says of one path, without the times and sizes that
// git caches there and rewrites whenever it looks at the files.
type Staged struct {
	Path   string
	Object string // the raw id
	Mode   uint32
	Flags  uint32 // the stage, and marks such as skip-worktree
}

// The layout of an index, as gitformat-index(5) gives it.
const (
	indexHeader  = 12
	statSize     = 40 // the cached fields that start an entry
	modeAt       = 24
	sizeAt       = 36
	longestPath  = 1 << 12
	longestEntry = 2 * longestPath
	nameLength   = 0x0fff
	extendedFlag = 0x4000
)

// An indexEntry is a staged path, with what git saw of the file when it last found it unchanged.
type indexEntry struct {
	Staged
	changed time.Time // of the inode
	size    uint32
}

// ParseIndex returns the entries of an index of version 2, 3 or 4. It reports
// false for anything else, and for a split index, which is only half of one.
func ParseIndex(data []byte) ([]Staged, bool) {
	return readIndex(bytes.NewReader(data), func(e indexEntry) Staged { return e.Staged })
}

// readIndex is [ParseIndex] for a caller that keeps only a part of each entry.
func readIndex[T any](index io.ReaderAt, keep func(indexEntry) T) ([]T, bool) {
	header := make([]byte, indexHeader)
	if _, err := index.ReadAt(header, 0); err != nil || string(header[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(header[4:]), binary.BigEndian.Uint32(header[8:])
	if version < 2 || version > 4 {
		return nil, false
	}
	// The index does not say whether its ids are SHA-1 or SHA-256.
	for _, idSize := range [...]int{20, 32} {
		in := bufio.NewReaderSize(io.NewSectionReader(index, indexHeader, math.MaxInt32), 8*longestEntry)
		var kept []T
		var e indexEntry
		for range count {
			data, _ := in.Peek(longestEntry) // the last entries have less after them
			var width int
			if e, width = parseEntry(data, version, idSize, e.Path); width == 0 {
				break
			}
			kept = append(kept, keep(e))
			_, _ = in.Discard(width) // it has been peeked at
		}
		if uint32(len(kept)) == count {
			extension, _ := in.Peek(len("link"))
			return kept, string(extension) != "link"
		}
	}
	return nil, false
}

// parseEntry returns the entry at the start of data, and its length, which is 0 if there is none.
func parseEntry(data []byte, version uint32, idSize int, previous string) (e indexEntry, width int) {
	flagsAt := statSize + idSize
	nameAt := flagsAt + 2
	if len(data) < nameAt+2 {
		return e, 0
	}
	e.changed = time.Unix(int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:])))
	e.Mode, e.size = binary.BigEndian.Uint32(data[modeAt:]), binary.BigEndian.Uint32(data[sizeAt:])
	e.Object = string(data[statSize:flagsAt])
	flags := binary.BigEndian.Uint16(data[flagsAt:])
	e.Flags = uint32(flags &^ nameLength)
	if flags&extendedFlag != 0 {
		e.Flags |= uint32(binary.BigEndian.Uint16(data[nameAt:])) << 16
		nameAt += 2
	}
	shared := ""
	if version == 4 { // each name starts as the one before it does
		drop, taken := offsetVarint(data[nameAt:])
		if taken == 0 || drop > len(previous) {
			return e, 0
		}
		shared, nameAt = previous[:len(previous)-drop], nameAt+taken
	}
	name, _, _ := bytes.Cut(data[nameAt:], []byte{0})
	width = nameAt + len(name) + 1
	if version < 4 {
		width = (width + 7) &^ 7
	}
	e.Path = shared + string(name)
	if width > len(data) || e.Path == "" || len(e.Path) > longestPath {
		return e, 0
	}
	if min(len(e.Path), nameLength) != int(flags&nameLength) {
		return e, 0
	}
	return e, width
}

// offsetVarint decodes git's own kind of varint. The width is 0 if there is none.
func offsetVarint(data []byte) (n, width int) {
	for i, b := range data[:min(len(data), 3)] {
		n = n<<7 | int(b&0x7f)
		if b < 0x80 {
			return n, i + 1
		}
		n++
	}
	return 0, 0
}

// ParsePackedRefs returns the ids in a packed-refs file, by the names of their refs.
func ParsePackedRefs(text string) map[string]string {
	refs := make(map[string]string)
	for line := range strings.Lines(text) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(name, "refs/") {
			refs[name] = id
		}
	}
	return refs
}

// ParseReflog returns the ids that a ref's log says it has had, the oldest first.
// The log of refs/stash is the list of stashes.
func ParseReflog(text string) []string {
	var ids []string
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			ids = append(ids, fields[1])
		}
	}
	return ids
}
