package tree

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/pawl/internal/undo/blob"
	"example.com/pawl/internal/undo/codec"
)

// An Index is what a tree held when it was last scanned.
//
// It is stored as batches of listings, each behind its length. A later listing of
// a directory replaces an earlier one, so a change appends only the directories
// that it touched. A batch that was cut short counts for nothing.
type Index struct {
	root string
	// listings has each directory under its path from the root's parent. That of
	// the parent itself, under top, has at most one entry: the root.
	listings map[string]listing
	// order has the directories as they were stored, with neighbours together, which
	// is the quickest way to look through them. It may also name some that are gone.
	order []string
	rules string // the [Options.Rules] that decided what is ignored

	atRisk string

	written time.Time          // when its file was last written or touched
	stored  []byte             // what was loaded
	mapped  bool               // stored must be unmapped
	intact  bool               // all of stored was read, so a batch can be appended
	changed map[string]listing // since it was loaded; nil for a directory that is gone
}

const (
	top        = ""
	lengthSize = 8
)

// New returns the index of a tree that has not been scanned. The root must be
// absolute and lead through no symbolic link. It need not exist.
func New(root string) *Index {
	return &Index{root: root, listings: make(map[string]listing)}
}

// Decode returns the index that [Index.Encode] wrote, or a new one if the data is damaged.
func Decode(root string, data []byte) *Index {
	const usualListing = 600
	ix := &Index{root: root, stored: data, listings: make(map[string]listing, len(data)/usualListing)}
	ix.order = make([]string, 0, len(data)/usualListing)
	for len(data) > lengthSize {
		length := binary.LittleEndian.Uint64(data)
		if length == 0 || length > uint64(len(data)-lengthSize) {
			break
		}
		if !ix.apply(codec.NewReader(data[lengthSize:][:length])) {
			clear(ix.listings)
			break
		}
		data = data[lengthSize+length:]
		ix.intact = len(data) == 0
	}
	return ix
}

func (ix *Index) apply(batch *codec.Reader) (ok bool) {
	ix.rules = batch.Text()
	for batch.More() {
		dir, exists, entries := view(batch.Bytes()), batch.Bool(), batch.Bytes()
		if !exists {
			entries = nil
		}
		ix.set(dir, entries)
	}
	return batch.Err() == nil
}

// set gives a directory its listing, or takes that away if it is nil.
func (ix *Index) set(dir string, entries listing) {
	if entries == nil {
		delete(ix.listings, dir)
		return
	}
	before := len(ix.listings)
	ix.listings[dir] = entries
	if len(ix.listings) > before {
		ix.order = append(ix.order, dir)
	}
}

// Load returns the index in a file, or a new one if there is none. The caller
// must keep others from writing the file until it has closed the index.
func Load(root, file string) (*Index, error) {
	data, mapped, written, err := mapFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ix := Decode(root, data)
	ix.mapped, ix.written = mapped, written
	return ix, nil
}

// Written returns the modification time of the file that the index was loaded from.
func (ix *Index) Written() time.Time { return ix.written }

// Close frees the memory of an index that was loaded.
func (ix *Index) Close() {
	if ix.mapped {
		unmap(ix.stored)
	}
	*ix = Index{}
}

// Encode returns the whole index.
func (ix *Index) Encode() []byte {
	var out bytes.Buffer
	_ = ix.writeBatch(&out, ix.listings) // a buffer takes everything
	return out.Bytes()
}

// Store brings the file that the index was loaded from up to date.
func (ix *Index) Store(file string) error {
	if len(ix.changed) == 0 {
		return nil
	}
	// Whatever is outdated in the file slows every scan, so it may grow only by a quarter.
	const slack = 32 << 10
	whole := ix.batchSize(ix.listings)
	if !ix.intact || len(ix.stored)+ix.batchSize(ix.changed) > whole+whole/4+slack {
		return blob.WriteFile(file, func(w io.Writer) error { return ix.writeBatch(w, ix.listings) })
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|blob.NoWait, 0)
	if err != nil {
		return err
	}
	return errors.Join(ix.writeBatch(f, ix.changed), f.Close())
}

func (ix *Index) writeBatch(out io.Writer, listings map[string]listing) error {
	const most = 256 << 10
	size := ix.batchSize(listings)
	w := bufio.NewWriterSize(out, min(lengthSize+size, most)) // its Flush reports any failed write
	head := codec.Writer(binary.LittleEndian.AppendUint64(nil, uint64(size)))
	head.Text(ix.rules)
	_, _ = w.Write(head)
	for _, dir := range slices.Sorted(maps.Keys(listings)) {
		head = listingHead(head, dir, listings[dir])
		_, _ = w.Write(head)
		_, _ = w.Write(listings[dir])
	}
	return w.Flush()
}

func (ix *Index) batchSize(listings map[string]listing) int {
	var head codec.Writer
	head.Text(ix.rules)
	size := len(head)
	for dir, entries := range listings {
		head = listingHead(head, dir, entries)
		size += len(head) + len(entries)
	}
	return size
}

// listingHead returns what precedes a listing's entries, in the memory of scratch.
func listingHead(scratch codec.Writer, dir string, entries listing) codec.Writer {
	head := scratch[:0]
	head.Text(dir)
	head.Bool(entries != nil)
	head.Int(len(entries))
	return head
}

// path returns the absolute path of a directory's entry, or of the directory itself for the name "".
func (ix *Index) path(dir, name string) string {
	parent := filepath.Dir(ix.root)
	if relative := join(dir, name); relative != "" {
		return strings.TrimSuffix(parent, separator) + separator + relative
	}
	return parent
}

const separator = string(filepath.Separator)

func join(dir, name string) string {
	if dir == "" || name == "" {
		return dir + name
	}
	return dir + separator + name
}

// All yields each path of the tree, with its state.
func (ix *Index) All() iter.Seq2[string, State] {
	return func(yield func(string, State) bool) {
		for dir, entries := range ix.listings {
			for e := range entries.all() {
				if !yield(ix.path(dir, e.name()), e.state()) {
					return
				}
			}
		}
	}
}

// Contents yields each content that the index refers to.
func (ix *Index) Contents() iter.Seq[blob.Ref] {
	return func(yield func(blob.Ref) bool) {
		for _, entries := range ix.listings {
			for e := range entries.all() {
				if state := e.state(); state.Saved() && !yield(state.Content) {
					return
				}
			}
		}
	}
}

// Unsaved yields each path whose content the store lacks, with the reason.
func (ix *Index) Unsaved() iter.Seq2[string, Unsaved] {
	return func(yield func(string, Unsaved) bool) {
		for dir, entries := range ix.listings {
			for e := range entries.all() {
				if e.unsaved() != 0 && !yield(ix.path(dir, e.name()), e.unsaved()) {
					return
				}
			}
		}
	}
}
