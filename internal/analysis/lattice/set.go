// Package lattice has the containers of an abstract state: what may be so at one point
// of a script, over all the ways of getting there. They are immutable, and each has a
// join that returns its receiver when the other side adds nothing, so == tells that a
// loop has reached its fixed point.
package lattice

import "slices"

// MaxMembers is how many possibilities a [Set] tells apart.
const MaxMembers = 16

// A Member is one possibility in a [Set].
type Member[T any] interface {
	// Same reports whether the other member stands for just what this one does.
	Same(other T) bool
	// Widen returns one member that stands for both. Widening again and again must come to an end.
	Widen(other T) T
}

// A Set holds the few values that something may have. One that grows too large is
// widened to a single member that stands for them all. The zero Set has no members.
type Set[T Member[T]] struct{ shared *members[T] }

type members[T any] struct {
	list    []T
	only    [1]T // the memory of a list of one
	widened bool
}

// One returns the set of a value that is certain.
func One[T Member[T]](member T) Set[T] {
	m := &members[T]{only: [1]T{member}}
	m.list = m.only[:]
	return Set[T]{m}
}

// Members returns the possibilities, which the caller must not change.
func (s Set[T]) Members() []T {
	if s.shared == nil {
		return nil
	}
	return s.shared.list
}

// Widened returns one member that stands for all those of a set that is not empty.
func (s Set[T]) Widened() T { return widened(s.Members()) }

func widened[T Member[T]](list []T) T {
	all := list[0]
	for _, member := range list[1:] {
		all = all.Widen(member)
	}
	return all
}

// Join returns the union of two sets. With widen set, a union that adds anything is widened.
func (s Set[T]) Join(other Set[T], widen bool) Set[T] {
	switch {
	case s == other || other.shared == nil:
		return s
	case s.shared == nil:
		return other
	}
	union := slices.Clip(s.Members())
	for _, member := range other.Members() {
		if !slices.ContainsFunc(union, member.Same) {
			union = append(union, member)
		}
	}
	switch {
	case len(union) == len(s.Members()):
		return s
	case len(union) <= MaxMembers && !widen && !s.shared.widened:
		return Set[T]{&members[T]{list: union}}
	}
	all := widened(union)
	if s.shared.widened && all.Same(s.Members()[0]) {
		return s
	}
	return Set[T]{&members[T]{list: []T{all}, widened: true}}
}
