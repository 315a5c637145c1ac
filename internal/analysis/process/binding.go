package process

import (
	"slices"
	"strconv"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
)

// A Binding is one value that a variable may have: one item, several if it is an array,
// or none if it is unset. Its items never change.
type Binding struct {
	Items    []value.Value
	IsArray  bool
	Exported bool
	// Inherited marks the value from before the call, which is not known.
	Inherited  bool
	Attributes Attributes

	// positions has the index of each key's item, plus one. It is empty while the keys count
	// up from 0. A key that is not known starts with a hole.
	positions lattice.Map[int]
	room      lattice.Room
}

// Attributes are what declare and its kin have said of a variable.
type Attributes uint8

// The attributes.
const (
	ReadOnly    Attributes = 1 << iota
	Reference              // its value is the name of the variable that it stands for
	Associative            // its subscripts are text, and no arithmetic
	Converting             // what it is given becomes a number, or changes its letter case
)

// Scalar returns the binding of one item.
func Scalar(v value.Value) Binding { return Binding{Items: []value.Value{v}} }

// Value returns the first item, which is empty if there is none.
func (b Binding) Value() value.Value {
	if len(b.Items) == 0 {
		return value.Value{}
	}
	return b.Items[0]
}

// Keys returns the key of each item.
func (b Binding) Keys() []string {
	keys := make([]string, len(b.Items))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	for key, position := range b.positions.All() {
		keys[position-1] = key
	}
	return keys
}

// Index returns where the item of a key is, or -1. It reports false if that cannot be told.
func (b Binding) Index(key string) (index int, known bool) {
	n, err := strconv.Atoi(key)
	switch {
	case effect.HasHole(key) || b.positions.HasPrefix(effect.Hole):
		return -1, false
	case !b.positions.IsEmpty():
		return b.positions.Get(key) - 1, n >= 0
	case err != nil || n >= len(b.Items):
		return -1, true
	case n < 0: // counts from the end, and an item that is not known may be several
		isUnknown := func(v value.Value) bool { return v.Text == effect.Hole }
		return max(len(b.Items)+n, -1), !slices.ContainsFunc(b.Items, isUnknown)
	}
	return n, true
}

// With returns the array with the item of a key set.
func (b Binding) With(key string, item value.Value) Binding {
	i, known := b.Index(key)
	if known && i >= 0 {
		b.Items = slices.Clone(b.Items)
		b.Items[i] = item
		return b
	}
	next := strconv.Itoa(len(b.Items))
	if !known {
		key = effect.Hole + next
	}
	if b.positions.IsEmpty() && key != next {
		for i, earlier := range b.Keys() {
			b.positions = b.positions.With(earlier, i+1)
		}
	}
	if !b.positions.IsEmpty() || key != next {
		b.positions = b.positions.With(key, len(b.Items)+1)
	}
	b.Items = lattice.Append(b.Items, &b.room, item)
	return b
}

// Plus returns the array with one more item at its end.
func (b Binding) Plus(item value.Value) Binding {
	if !b.positions.IsEmpty() {
		return b.With(effect.Hole, item)
	}
	b.Items = lattice.Append(b.Items, &b.room, item)
	return b
}

// Same implements [lattice.Member].
func (b Binding) Same(other Binding) bool {
	return b.Exported == other.Exported && b.Inherited == other.Inherited && b.Attributes == other.Attributes &&
		b.IsArray == other.IsArray && slices.EqualFunc(b.Items, other.Items, value.Value.Same) &&
		(b.positions == other.positions || slices.Equal(b.Keys(), other.Keys()))
}

// Widen implements [lattice.Member].
func (b Binding) Widen(other Binding) Binding {
	all := value.Opaque(slices.Concat(b.Items, other.Items)...)
	if len(b.Items) == 1 && len(other.Items) == 1 {
		all = b.Items[0].Widen(other.Items[0])
	}
	attributes := b.Attributes | other.Attributes
	if attributes&ReadOnly != 0 { // so that it also stands for what it may be given later
		all = value.Opaque(all)
	}
	return Binding{Items: []value.Value{all}, Exported: b.Exported || other.Exported, Attributes: attributes}
}
