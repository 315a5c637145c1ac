package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

var errBroken = errors.New("broken")

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errBroken }

func openText(t *testing.T, text string) *os.File {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, _ := os.Open(path)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestAFailedReadOrWriteIsReported(t *testing.T) {
	s, buffer := &Store{Dir: t.TempDir(), Room: 1 << 30}, make([]byte, ChunkSize)
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Put(t.Context(), iotest.ErrReader(errBroken), buffer); !errors.Is(err, errBroken) {
		t.Errorf("a broken reader gave %v", err)
	}
	if _, err := s.Put(over, strings.NewReader("a"), buffer); err == nil {
		t.Error("a content was stored too late")
	}
	if _, err := s.Link(over, openText(t, "a"), buffer); err == nil {
		t.Error("a file was linked too late")
	}
	name := filepath.Join(s.Dir, "name")
	err := WriteFile(name, func(io.Writer) error { return errBroken })
	if _, linkErr := s.Link(t.Context(), openText(t, ""), buffer); linkErr != nil {
		t.Error(linkErr)
	}
	if left, _ := os.ReadDir(s.Dir); !errors.Is(err, errBroken) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
	if err := Sync(name); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("syncing nothing gave %v", err)
	}

	copied, _ := s.Put(t.Context(), strings.NewReader("copied"), buffer)
	linked, _ := s.Link(t.Context(), openText(t, "linked"), buffer)
	for _, ref := range []Ref{copied, linked} {
		if err := s.Copy(brokenWriter{}, ref); !errors.Is(err, errBroken) {
			t.Errorf("a broken writer gave %v", err)
		}
	}
}

func TestOnlyAWholeContentIsSecured(t *testing.T) {
	s, buffer := &Store{Dir: t.TempDir(), Room: 1 << 30}, make([]byte, ChunkSize)
	small, _ := s.Put(t.Context(), strings.NewReader("small"), buffer)
	large, _ := s.Put(t.Context(), bytes.NewReader(make([]byte, ChunkSize+1)), buffer)
	linked, _ := s.Link(t.Context(), openText(t, "linked"), buffer)
	for _, ref := range []Ref{{}, small, large, linked} {
		if err := s.Secure(ref); err != nil {
			t.Errorf("%d bytes: %v", ref.Size, err)
		}
	}
	_ = os.WriteFile(s.path(sha256.Sum256([]byte{0})), []byte{1}, 0o600)
	for _, ref := range []Ref{large, {ID: small.ID, Size: ChunkSize + 1}} {
		if err := s.Secure(ref); !errors.Is(err, ErrLost) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFileThatCannotBeLinkedIsCopied(t *testing.T) {
	s, buffer := &Store{Dir: t.TempDir(), Room: 1 << 30}, make([]byte, ChunkSize)
	ref, _ := s.Link(t.Context(), openText(t, "text"), buffer)
	if _, err := s.Link(t.Context(), openText(t, "text"), buffer); err != nil || s.Added() > 0 {
		t.Errorf("linking twice gave %v, and took %d bytes", err, s.Added())
	}
	_ = os.Truncate(s.path(ref.ID)+linkSuffix, 1)
	_, err := s.Link(t.Context(), openText(t, "text"), buffer)
	if data, _ := s.Read(ref); err != nil || string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestASweepKnowsLinksAndStrays(t *testing.T) {
	s, buffer := &Store{Dir: t.TempDir(), Room: 1 << 30}, make([]byte, ChunkSize)
	text := strings.Repeat("x", ChunkSize+1)
	both, _ := s.Put(t.Context(), strings.NewReader(text), buffer)
	_, _ = s.Link(t.Context(), openText(t, text), buffer)
	_ = os.Remove(s.path(sha256.Sum256([]byte("x"))))
	for _, name := range []string{"ab", "notes", TempPrefix + "1", TempPrefix + "2"} {
		_ = os.MkdirAll(filepath.Join(s.Dir, "00"), 0o700)
		_ = os.WriteFile(filepath.Join(s.Dir, "00", name), []byte("?"), 0o600)
	}
	census, err := s.Census()
	_ = os.Remove(filepath.Join(s.Dir, "00", TempPrefix+"2"))
	late, _ := s.Link(t.Context(), openText(t, "linked since"), buffer)
	if err != nil || !census.Mark(both) || !census.Mark(late) || !census.Mark(Ref{}) || census.Mark(Ref{Size: 1}) {
		t.Errorf("a content is said to be there, or not, wrongly: %v", err)
	}
	err = census.Sweep()
	if left, _ := os.ReadDir(filepath.Join(s.Dir, "00")); err != nil || len(left) != 2 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestALinkTakesRoomOnlyOnceItsFileHasGone(t *testing.T) {
	s, buffer, file := &Store{Dir: t.TempDir(), Room: 1 << 30}, make([]byte, ChunkSize), openText(t, "text")
	ref, _ := s.Link(t.Context(), file, buffer)
	for _, want := range []int64{0, block} {
		census, _ := s.Census()
		if !census.Mark(ref) || census.Marked() != want && runtime.GOOS != "windows" {
			t.Errorf("it takes %d bytes, want %d", census.Marked(), want)
		}
		_ = os.Remove(file.Name())
	}
}

func TestAnEmptyObjectIsSweptAndAHalfReadStoreIsNot(t *testing.T) {
	s := &Store{Dir: t.TempDir(), Room: 1 << 30}
	ref, _ := s.Put(t.Context(), strings.NewReader("text"), make([]byte, ChunkSize))
	_ = os.Truncate(s.path(ref.ID), 0)
	census, _ := s.Census()
	if _, err := os.Stat(s.path(ref.ID)); census.Mark(ref) || census.Sweep() != nil || err != nil {
		t.Error("what a power cut has emptied counts as there")
	}
	if _, err := os.Stat(s.path(ref.ID)); err == nil {
		t.Error("it was not swept")
	}
	if _, err := (&Store{Dir: "\x00"}).Census(); err == nil {
		t.Error("a store that cannot be listed was taken for an empty one")
	}
}
