package blob

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func newStore(t *testing.T) *Store {
	return &Store{Dir: filepath.Join(t.TempDir(), "objects"), Room: 1 << 30}
}

func random(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(rand.Int())
	}
	return data
}

func put(t *testing.T, s *Store, data []byte) Ref {
	t.Helper()
	ref, err := s.Put(t.Context(), bytes.NewReader(data), make([]byte, ChunkSize))
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

func has(s *Store, ref Ref, want []byte) bool {
	got, err := s.Read(ref)
	return err == nil && bytes.Equal(got, want) && s.Secure(ref) == nil
}

func TestAContentOfAnySizeComesBack(t *testing.T) {
	s := newStore(t)
	for _, size := range []int{0, 1, ChunkSize - 1, ChunkSize, ChunkSize + 1, 2 * ChunkSize} {
		data := random(size)
		ref := put(t, s, data)
		if hashed, _ := Hash(t.Context(), bytes.NewReader(data), make([]byte, ChunkSize)); !has(s, ref, data) ||
			hashed != ref {
			t.Errorf("%d bytes did not come back under the name that Hash gives", size)
		}
	}
}

func TestAChangeInOnePlaceCostsOneChunk(t *testing.T) {
	s, data := newStore(t), random(10*ChunkSize)
	put(t, s, data)
	s.Room = s.Added() + ChunkSize + block
	data[5*ChunkSize]++
	put(t, s, data)
	if _, err := s.Put(t.Context(), bytes.NewReader(random(1)), make([]byte, ChunkSize)); !errors.Is(err, ErrFull) {
		t.Errorf("past its room, got %v", err)
	}
}

func TestDamageIsFoundAndMended(t *testing.T) {
	s, data := newStore(t), random(2*ChunkSize)
	ref := put(t, s, data)
	chunks, _ := s.chunks(ref)
	for _, id := range append(chunks, ref.ID) {
		if err := os.Truncate(s.path(id), 0); err != nil { // as after a power cut
			t.Fatal(err)
		}
		census, _ := s.Census()
		if _, err := s.Read(ref); !errors.Is(err, ErrLost) || s.Secure(ref) == nil || census.Mark(ref) {
			t.Errorf("the damage went unnoticed: %v", err)
		}
		if !has(s, put(t, s, data), data) {
			t.Error("storing it again did not mend it")
		}
	}
}

func TestALinkTakesNoRoomAndIsChecked(t *testing.T) {
	s, data := newStore(t), random(ChunkSize+1)
	path := filepath.Join(filepath.Dir(s.Dir), "pack")
	_ = os.WriteFile(path, data, 0o600)
	var ref Ref
	for range 2 {
		file, _ := os.Open(path)
		ref, _ = s.Link(t.Context(), file, make([]byte, ChunkSize))
		file.Close()
	}
	census, _ := s.Census()
	if !census.Mark(ref) || census.Sweep() != nil || !has(s, ref, data) || s.Added() != 0 {
		t.Errorf("the link is gone, or took %d bytes", s.Added())
	}
	_ = os.WriteFile(path, random(len(data)), 0o600)
	if _, err := s.Read(ref); !errors.Is(err, ErrLost) {
		t.Errorf("after a write in place, got %v", err)
	}
}

func TestASweepSparesWhatIsMarkedOrNew(t *testing.T) {
	s := newStore(t)
	kept, dropped, reused := random(ChunkSize+1), random(ChunkSize+1), random(ChunkSize)
	keptRef, droppedRef := put(t, s, kept), put(t, s, dropped)
	put(t, s, reused)
	stray := filepath.Join(filepath.Dir(s.path(keptRef.ID)), TempPrefix+"1")
	_ = os.WriteFile(stray, []byte("half"), 0o600)

	census, _ := s.Census()
	longer := slices.Concat(reused, []byte("!")) // it is new, but its first chunk is not
	longerRef := put(t, s, longer)
	census.Mark(keptRef) // a second mark adds nothing
	if !census.Mark(keptRef) || !census.Mark(Ref{}) || census.Marked() != ChunkSize+2*block {
		t.Errorf("%d bytes are marked", census.Marked())
	}
	if !census.Mark(longerRef) || census.Mark(Ref{Size: 1}) || census.Sweep() != nil {
		t.Error("a new content is reported missing, or a missing one present")
	}
	if _, err := os.Stat(stray); err == nil || !has(s, keptRef, kept) || !has(s, longerRef, longer) ||
		has(s, droppedRef, dropped) {
		t.Error("the wrong objects were swept")
	}
}
