package restore

import (
	"strings"
	"testing"
	"time"

	"example.com/pawl/internal/undo"
	"example.com/pawl/internal/undo/tree"
)

// stateOf reads a digit as a file of that size, d as a folder, and - as nothing.
func stateOf(c byte) (s tree.State) {
	switch c {
	case '-':
	case 'd':
		s.Kind = tree.Dir
	default:
		s.Kind, s.Content.Size = tree.File, int64(c-'0')
	}
	return s
}

func TestAHistoryIsRewoundAsFarAsIsSafe(t *testing.T) {
	// An edit is two states, the times at which its call began and ended, and ? if it is doubtful.
	for _, c := range []struct {
		edits     string
		now, want byte
		force     bool
		why       string
	}{
		{"12ab 23cd", '3', '1', false, ""},
		{"23ab 12cd", '3', '1', false, ""},
		{"12ab 23cd", '1', '1', false, ""},
		{"12ab", '5', '5', false, changedSince},
		{"12ab", '5', '1', true, ""},
		{"12ab 34cd", '4', '3', false, changedBetween},
		{"56bc 14ad", '4', '1', false, ""},
		{"56ac 14bd", '4', '1', false, changedBetween},
		{"56bd 14ac", '4', '1', false, changedBetween},
		{"56ab 67cd 34ef", '4', '3', false, changedBetween},
		{"56ab 65cd 12ef", '2', '1', false, changedBetween},
		{"12ab?", '2', '2', false, changedDuring},
		{"12ab?", '2', '1', true, ""},
		{"1dab?", 'd', 'd', false, changedDuring},
		{"10ab?", '0', '1', false, ""},
		{"1-ab?", '-', '1', false, ""},
	} {
		var h history
		for text := range strings.FieldsSeq(c.edits) {
			step := &undo.Step{Began: time.Unix(int64(text[2]), 0), Ended: time.Unix(int64(text[3]), 0)}
			if strings.HasSuffix(text, "?") {
				step.Doubtful = []string{""}
			}
			h = append(h, edit{&tree.Change{Before: stateOf(text[0]), After: stateOf(text[1])}, step})
		}
		want, why := h.rewind(tree.Sighting{State: stateOf(c.now)}, func(a, b tree.State) bool { return a == b },
			c.force)
		if want != stateOf(c.want) || why != c.why {
			t.Errorf("%s from %c: got %d, %q", c.edits, c.now, want.Content.Size, why)
		}
	}
}
