package record

import (
	"fmt"
	"slices"

	"example.com/pawl/internal/effect"
)

// Report returns the findings, without those that a replay has repeated.
func (r *Recorder) Report() effect.Report {
	if r.Replayed {
		c := commands{map[*effect.Command]*effect.Command{nil: nil}, map[string]*effect.Command{}}
		for i := range r.Effects {
			r.Effects[i].Command = c.first(r.Effects[i].Command)
		}
		for i := range r.Gaps {
			r.Gaps[i].Command = c.first(r.Gaps[i].Command)
		}
		r.Effects = distinct(r.Effects)
	}
	return effect.Report{Effects: r.Effects, Gaps: distinct(r.Gaps)}
}

// distinct removes each item that equals an earlier one.
func distinct[T comparable](items []T) []T {
	if len(items) <= 1 {
		return items
	}
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// commands finds those that no rule can tell apart.
type commands struct {
	byPointer map[*effect.Command]*effect.Command
	byText    map[string]*effect.Command
}

// first returns the first command that was seen of those like c.
func (cs commands) first(c *effect.Command) *effect.Command {
	if first, ok := cs.byPointer[c]; ok {
		return first
	}
	c.Parent = cs.first(c.Parent)
	text := fmt.Sprintf("%p %t %q %q %q %q %q %v %v %d %t %v", c.Parent, c.InScript, c.Words, c.Line.Env,
		c.Dir, c.Remote, c.Branch, c.Line.Operands, c.Line.Options, c.Reach, c.Altered, c.Given)
	if cs.byText[text] == nil {
		cs.byText[text] = c
	}
	cs.byPointer[c] = cs.byText[text]
	return cs.byText[text]
}
