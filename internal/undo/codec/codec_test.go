package codec

import (
	"slices"
	"testing"
)

func frame(text string) Writer {
	var w Writer
	w.Frame(func(w *Writer) { w.Text(text) })
	return w
}

func texts(data []byte) (found []string) {
	for r := range Frames(data) {
		found = append(found, r.Text())
	}
	return found
}

func TestATornOrDamagedFrameCostsOnlyItself(t *testing.T) {
	middle := frame("second")
	for i := range middle {
		damaged := slices.Clone(middle)
		damaged[i]++
		for _, bad := range []Writer{middle[:i], damaged} {
			if got := texts(slices.Concat(frame("first"), bad, frame("third"))); !slices.Equal(got,
				[]string{"first", "third"}) {
				t.Fatalf("at byte %d: got %q", i, got)
			}
			if got := texts(bad); got != nil {
				t.Fatalf("at byte %d: got %q", i, got)
			}
		}
	}
}

func TestAValueThatIsCutShortIsAnError(t *testing.T) {
	var w Writer
	w.Text("text")
	w.Uint(1 << 40)
	for n := range len(w) + 1 {
		r := NewReader(w[:n])
		text, number := r.Text(), r.Uint()
		if whole := n == len(w); (r.Err() == nil) != whole || whole && (text != "text" || number != 1<<40) || r.More() {
			t.Errorf("with %d bytes: got %q, %d, %v", n, text, number, r.Err())
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(frame("torn")[:9]), "next")
	f.Fuzz(func(t *testing.T, junk []byte, text string) {
		if got := texts(slices.Concat(junk, frame(text))); !slices.Contains(got, text) {
			t.Errorf("got %q", got)
		}
	})
}
