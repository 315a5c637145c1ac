package lattice

import "slices"

// A Room tells how much of the memory behind an immutable list is taken, by that list or by
// a longer one that starts with it. It is kept beside the list, and starts as the zero value.
type Room struct{ taken *int }

// Append returns a longer list, and leaves every other as it is. A list that grows
// step by step is not copied at each.
func Append[T any](list []T, room *Room, item T) []T {
	if room.taken == nil || *room.taken != len(list) {
		list, room.taken = slices.Clip(list), new(int)
	}
	*room.taken = len(list) + 1
	return append(list, item)
}
