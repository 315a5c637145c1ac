package lattice

import (
	"iter"
	"strings"
)

// A Map is an immutable map whose keys are in order. The zero Map is empty. A copy
// costs nothing, and a join costs only as much as two maps differ, so the analysis
// can keep a state for every branch.
type Map[V comparable] struct{ root *node[V] }

// A node is the root of a treap. Its priority is a hash of its key, so maps with the
// same keys have the same shape, and share the subtrees that neither has changed.
type node[V comparable] struct {
	key         string
	value       V
	priority    uint64
	left, right *node[V]
}

// IsEmpty reports whether the map has no keys.
func (m Map[V]) IsEmpty() bool { return m.root == nil }

// Get returns the value of a key, or the zero value.
func (m Map[V]) Get(key string) V {
	for n := m.root; n != nil; {
		switch order := strings.Compare(key, n.key); {
		case order < 0:
			n = n.left
		case order > 0:
			n = n.right
		default:
			return n.value
		}
	}
	var zero V
	return zero
}

// With returns the map with a key set. The zero value removes the key.
func (m Map[V]) With(key string, value V) Map[V] {
	if m.Get(key) == value {
		return m
	}
	before, _, after := m.root.split(key)
	var zero V
	if value != zero {
		before = concat(before, &node[V]{key: key, value: value, priority: hash(key)})
	}
	return Map[V]{concat(before, after)}
}

// All yields the keys and their values, in order.
func (m Map[V]) All() iter.Seq2[string, V] { return m.Prefixed("") }

// Prefixed yields the keys that start with a prefix and their values, in order.
func (m Map[V]) Prefixed(prefix string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { m.root.visit(prefix, yield) }
}

// HasPrefix reports whether any key starts with a prefix.
func (m Map[V]) HasPrefix(prefix string) bool {
	return !m.root.visit(prefix, func(string, V) bool { return false })
}

// Differences yields the keys that only one of two maps has, or whose values differ, in order.
func (m Map[V]) Differences(other Map[V]) iter.Seq[string] {
	return func(yield func(string) bool) { m.root.differences(other.root, yield) }
}

// Join returns the map with join(key, ours, theirs) at each key where the other map
// differs. If that is always ours, the result equals m.
func (m Map[V]) Join(other Map[V], join func(key string, ours, theirs V) V) Map[V] {
	joined := m
	for key := range m.Differences(other) {
		joined = joined.With(key, join(key, m.Get(key), other.Get(key)))
	}
	return joined
}

// Intersect returns the keys that have the same value in both maps: what holds in both of two branches.
func (m Map[V]) Intersect(other Map[V]) Map[V] {
	return m.Join(other, func(string, V, V) (none V) { return none })
}

// Union returns the keys of either map: what may hold after two branches. Where both have a key, m's value stays.
func (m Map[V]) Union(other Map[V]) Map[V] {
	return m.Join(other, func(_ string, ours, theirs V) (none V) {
		if ours == none {
			return theirs
		}
		return ours
	})
}

// hash is FNV-1a, mixed so that keys which differ only at the end get unrelated priorities.
func hash(key string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(key) {
		h = (h ^ uint64(key[i])) * 1099511628211
	}
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

func (n *node[V]) withChildren(left, right *node[V]) *node[V] {
	if left == n.left && right == n.right {
		return n
	}
	return &node[V]{n.key, n.value, n.priority, left, right}
}

// split returns the keys before a key, its own node or nil, and the keys after it.
func (n *node[V]) split(key string) (before, at, after *node[V]) {
	switch {
	case n == nil:
		return nil, nil, nil
	case key < n.key:
		before, at, after = n.left.split(key)
		return before, at, n.withChildren(after, n.right)
	case key > n.key:
		before, at, after = n.right.split(key)
		return n.withChildren(n.left, before), at, after
	}
	return n.left, n, n.right
}

// concat joins two treaps, of which the first has only the smaller keys.
func concat[V comparable](a, b *node[V]) *node[V] {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.priority >= b.priority:
		return a.withChildren(a.left, concat(a.right, b))
	}
	return b.withChildren(concat(a, b.left), b.right)
}

func (n *node[V]) visit(prefix string, yield func(string, V) bool) bool {
	switch {
	case n == nil:
		return true
	case strings.HasPrefix(n.key, prefix):
		return n.left.visit(prefix, yield) && yield(n.key, n.value) && n.right.visit(prefix, yield)
	case n.key < prefix:
		return n.right.visit(prefix, yield)
	}
	return n.left.visit(prefix, yield)
}

func (n *node[V]) differences(other *node[V], yield func(string) bool) bool {
	if n == other {
		return true
	}
	if n == nil || other != nil && other.priority > n.priority {
		n, other = other, n
	}
	before, at, after := other.split(n.key)
	same := at != nil && at.value == n.value
	return n.left.differences(before, yield) && (same || yield(n.key)) && n.right.differences(after, yield)
}
