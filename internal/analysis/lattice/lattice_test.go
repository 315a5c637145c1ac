package lattice

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestMapAgreesWithGo changes two maps that share a past, and compares them with Go's own.
func TestMapAgreesWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	change := func(m Map[int], plain map[string]int) (Map[int], map[string]int) {
		plain = maps.Clone(plain)
		for range r.IntN(30) {
			key, value := strconv.Itoa(r.IntN(150)), r.IntN(3)
			m, plain[key] = m.With(key, value), value
		}
		maps.DeleteFunc(plain, func(_ string, value int) bool { return value == 0 })
		return m, plain
	}
	a, plainA := Map[int]{}, map[string]int{}
	for range 200 {
		b, plainB := change(a, plainA)
		a, plainA = change(a, plainA)

		common := maps.Clone(plainA)
		maps.DeleteFunc(common, func(key string, value int) bool { return plainB[key] != value })
		either := maps.Clone(plainB)
		maps.Copy(either, plainA)
		if !maps.Equal(maps.Collect(a.Intersect(b).All()), common) ||
			!maps.Equal(maps.Collect(a.Union(b).All()), either) {
			t.Fatalf("a join of %v and %v is wrong", plainA, plainB)
		}
		if union := a.Union(b); union.Union(b) != union {
			t.Fatal("a join that adds nothing made a new map")
		}

		var got []string
		for key := range a.Prefixed("1") {
			got = append(got, key)
		}
		lacksPrefix := func(key string) bool { return !strings.HasPrefix(key, "1") }
		if want := slices.DeleteFunc(slices.Sorted(maps.Keys(plainA)), lacksPrefix); !slices.Equal(got, want) {
			t.Fatalf("got the keys %v, want %v", got, want)
		}
	}
}

// An upTo stands for itself or, once widened, for any number up to it.
type upTo int

func (n upTo) Same(other upTo) bool  { return n == other }
func (n upTo) Widen(other upTo) upTo { return max(n, other) }

func TestASetWidensWhenItIsFull(t *testing.T) {
	var s Set[upTo]
	for n := range upTo(MaxMembers) {
		s = s.Join(One(n), false)
	}
	if len(s.Members()) != MaxMembers || s.Join(One[upTo](3), true) != s {
		t.Fatalf("got %v", s.Members())
	}
	s = s.Join(One[upTo](100), false)
	if !slices.Equal(s.Members(), []upTo{100}) || s.Join(One[upTo](50), false) != s {
		t.Errorf("got %v", s.Members())
	}
}
