// Package blob stores the contents of files under their hashes.
//
// A content of up to [ChunkSize] bytes is one object. A longer one is cut into
// chunks, and its object lists their hashes, so a database or a log that changes
// in one place costs one chunk. An object appears under its name only when it is
// whole, and is checked against that name whenever it is read.
package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
)

// ChunkSize is the length of every chunk of a content but the last.
const ChunkSize = 64 << 10

// block is the least room that a file takes on most disks.
const block = 4 << 10

// TempPrefix starts the name of a file that is still being written.
const TempPrefix = "tmp-"

// NoWait is the flag with which undo opens every file. It means nothing to a regular
// one, but spares the four system calls with which Go would set it and clear it again.
const NoWait = syscall.O_NONBLOCK

// linkSuffix marks an object that is a hard link to a whole file.
const linkSuffix = ".link"

var (
	// ErrFull means that the store may not grow by what a content needs.
	ErrFull = errors.New("the undo store is full")
	// ErrLost means that a content is no longer in the store, or is damaged.
	ErrLost = errors.New("the saved copy is missing or damaged")
)

// An ID is the hash of an object.
type ID [sha256.Size]byte

// A Ref names a content. The zero Ref names the empty one.
type Ref struct {
	ID   ID
	Size int64
}

// A Store is a directory of objects. It is safe for concurrent use, also by
// several processes.
type Store struct {
	Dir  string
	Room int64 // how many bytes of disk may be added through this value

	added atomic.Int64
}

// Added returns how many bytes of disk were added through this value.
func (s *Store) Added() int64 { return s.added.Load() }

// Fits reports whether there is room for a content that is all new.
func (s *Store) Fits(size int64) bool { return s.Added()+onDisk(size) <= s.Room }

func onDisk(size int64) int64 { return (size + block - 1) / block * block }

func (s *Store) path(id ID) string {
	name := hex.EncodeToString(id[:])
	return s.Dir + string(filepath.Separator) + name[:1] + string(filepath.Separator) + name[1:]
}

// Put stores all that r holds. The buffer, of [ChunkSize] bytes, is scratch space.
func (s *Store) Put(ctx context.Context, r io.Reader, buffer []byte) (Ref, error) {
	ref, list, err := split(ctx, r, buffer, s.write)
	if err == nil && ref.Size > ChunkSize {
		err = s.write(ref.ID, list)
	}
	return ref, err
}

// Hash returns the name that [Store.Put] would give to what r holds.
func Hash(ctx context.Context, r io.Reader, buffer []byte) (Ref, error) {
	ref, _, err := split(ctx, r, buffer, func(ID, []byte) error { return nil })
	return ref, err
}

// split hands each chunk of r to use, and returns the list of their hashes.
func split(ctx context.Context, r io.Reader, buffer []byte, use func(ID, []byte) error) (Ref, []byte, error) {
	var ref Ref
	var list []byte
	for n := ChunkSize; n == ChunkSize; {
		err := ctx.Err()
		if err == nil {
			n, err = io.ReadFull(r, buffer[:ChunkSize])
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return Ref{}, nil, err
		}
		ref = Ref{ID: sha256.Sum256(buffer[:n]), Size: ref.Size + int64(n)}
		if err := use(ref.ID, buffer[:n]); err != nil {
			return Ref{}, nil, err
		}
		list = append(list, ref.ID[:]...)
	}
	if ref.Size > ChunkSize {
		ref.ID = sha256.Sum256(list)
	}
	return ref, list, nil
}

// Link stores a file by a hard link, which takes no room. That is safe only for
// a file that is never written in place. Where it cannot link, it copies.
func (s *Store) Link(ctx context.Context, file *os.File, buffer []byte) (Ref, error) {
	ref, err := Hash(ctx, file, buffer)
	if err != nil || ref.Size == 0 {
		return ref, err
	}
	name := s.path(ref.ID) + linkSuffix
	err = inDir(name, func() error { return os.Link(file.Name(), name) })
	if err == nil || errors.Is(err, fs.ErrExist) && hasSize(name, ref.Size) {
		return ref, nil
	}
	return s.Put(ctx, io.NewSectionReader(file, 0, ref.Size), buffer)
}

// write stores one object, unless it is there. One of the wrong size, as a
// power cut can leave, is replaced.
func (s *Store) write(id ID, data []byte) error {
	name := s.path(id)
	if hasSize(name, int64(len(data))) {
		return nil
	}
	if !s.Fits(int64(len(data))) {
		return ErrFull
	}
	if err := WriteFile(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}); err != nil {
		return err
	}
	s.added.Add(onDisk(int64(len(data))))
	return nil
}

func hasSize(name string, size int64) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Size() == size
}

// Create opens a private file for writing, and makes its directory if that is missing.
func Create(name string, flags int) (file *os.File, err error) {
	err = inDir(name, func() error {
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|NoWait|flags, 0o600)
		return err
	})
	return file, err
}

// WriteFile makes a private file appear whole or not at all, with its directory.
func WriteFile(name string, fill func(io.Writer) error) error {
	temp, err := Create(filepath.Join(filepath.Dir(name), TempPrefix+strconv.FormatUint(rand.Uint64(), 36)), os.O_EXCL)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(temp), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // or else the next sweep does
	}
	return err
}

// inDir runs create, and again after making the file's directory if that is missing.
func inDir(name string, create func() error) error {
	err := create()
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return create()
}

// Read returns a content.
func (s *Store) Read(ref Ref) ([]byte, error) {
	var content bytes.Buffer
	err := s.Copy(&content, ref)
	return content.Bytes(), err
}

// Copy writes a content to w. After [ErrLost], what it wrote must not be used.
func (s *Store) Copy(w io.Writer, ref Ref) error {
	if ref.Size == 0 {
		return nil
	}
	if s.linked(ref) {
		return s.copyLinked(w, ref)
	}
	chunks, err := s.chunks(ref)
	if err != nil {
		return err
	}
	for _, id := range chunks {
		data, err := s.object(id)
		if err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) linked(ref Ref) bool { return hasSize(s.path(ref.ID)+linkSuffix, ref.Size) }

func (s *Store) copyLinked(w io.Writer, ref Ref) error {
	file, err := os.Open(s.path(ref.ID) + linkSuffix)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	defer file.Close()
	found, err := Hash(context.Background(), io.TeeReader(file, w), make([]byte, ChunkSize))
	if err == nil && found != ref {
		return ErrLost
	}
	return err
}

// chunks returns the objects that hold the bytes of a content, in order.
func (s *Store) chunks(ref Ref) ([]ID, error) {
	if ref.Size <= ChunkSize {
		return []ID{ref.ID}, nil
	}
	list, err := s.object(ref.ID)
	if err != nil || len(list)%len(ID{}) != 0 {
		return nil, ErrLost
	}
	var ids []ID
	for id := range slices.Chunk(list, len(ID{})) {
		ids = append(ids, ID(id))
	}
	return ids, nil
}

func (s *Store) object(id ID) ([]byte, error) {
	data, err := os.ReadFile(s.path(id))
	if err != nil || sha256.Sum256(data) != id {
		return nil, ErrLost
	}
	return data, nil
}

// Secure checks that a content can be read back, and has it written through to
// the disk. It is for a copy whose original is about to be replaced.
func (s *Store) Secure(ref Ref) error {
	if err := s.Copy(io.Discard, ref); err != nil || ref.Size == 0 || s.linked(ref) {
		return err
	}
	ids, err := s.chunks(ref)
	for _, id := range slices.Compact(append(ids, ref.ID)) { // with their list, if they have one
		err = errors.Join(err, Sync(s.path(id)))
	}
	return err
}

// Sync has a file written through to the disk.
func Sync(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
