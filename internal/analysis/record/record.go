// Package record keeps what all the branches of one analysis share: the effects and
// gaps found so far, the work that may still be done, and the choices being tried.
package record

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"example.com/pawl/internal/effect"
)

// The limits of one analysis, far above real use. Past any of them the call has an
// [effect.Unknown] effect.
const (
	MaxCode    = 1 << 20  // bytes of one command or script
	MaxNesting = 1000     // constructs inside each other
	MaxDepth   = 24       // scripts, functions and wrappers inside each other
	MaxSteps   = 100_000  // statements and expansions
	MaxWork    = 32 << 20 // bytes parsed, read and expanded
	MaxWords   = 10_000   // that one word expands to
	maxEffects = 10_000
)

// A Recorder collects the findings of one pass over a call.
type Recorder struct {
	Context context.Context
	Effects []effect.Effect
	Gaps    []effect.Gap

	Steps, Work int
	Stopped     bool // a limit was passed
	// Replayed is set once some code has been followed twice, and so may have repeated its effects.
	Replayed bool
	// Branches counts the conditions so far that could go either way.
	Branches int
	// Mishaps counts the programs so far for which the disk gave a reason to fail.
	Mishaps int
	// Names counts the temporary files and descriptors that have been made up.
	Names int

	// TookDefault is set when the call's own ${NAME:-default} stood in for a value that is not known.
	TookDefault bool
	// DoubtsDefaults forbids that.
	DoubtsDefaults bool

	choices choices
	noted   map[string]bool
}

// Emit adds an effect.
func (r *Recorder) Emit(e effect.Effect) {
	limit := maxEffects
	if r.Replayed {
		limit *= 5
	}
	if len(r.Effects) >= limit {
		r.GiveUp(fmt.Sprintf("more than %d effects", maxEffects))
		return
	}
	if len(r.Effects) == cap(r.Effects) { // effects are large, and append would grow a long list by too little
		r.Effects = slices.Grow(r.Effects, max(1, 2*len(r.Effects)))
	}
	r.Effects = append(r.Effects, e)
}

// Note remembers that some branch has met a fact, and reports whether it is new.
func (r *Recorder) Note(fact string) bool {
	if r.noted == nil {
		r.noted = map[string]bool{}
	}
	isNew := !r.noted[fact]
	r.noted[fact] = true
	return isNew
}

// Noted reports whether any branch has met a fact.
func (r *Recorder) Noted(fact string) bool { return r.noted[fact] }

// NewName returns a number that no other temporary file or descriptor has.
func (r *Recorder) NewName() string {
	r.Names++
	return strconv.Itoa(62 + r.Names)
}

// GiveUp ends the analysis, which has met more of something than it follows.
func (r *Recorder) GiveUp(what string) {
	if r.Stopped {
		return
	}
	r.Stopped = true
	r.Gaps = append(r.Gaps, effect.Gap{Cause: effect.GapLimit, Phrase: "the call has " + what})
	limit := effect.Effect{Kind: effect.Unknown, Name: effect.CauseLimit, Phrase: "run a command with " + what}
	r.Effects = append(r.Effects, limit)
}

// Spend accounts for one step over some bytes, and reports whether to go on.
func (r *Recorder) Spend(bytes int) bool {
	r.Steps++
	r.Work += bytes
	switch {
	case r.Steps > MaxSteps:
		r.GiveUp(fmt.Sprintf("more than %d steps", MaxSteps))
	case r.Work > MaxWork:
		r.GiveUp(fmt.Sprintf("more than %d MB of text to follow", MaxWork>>20))
	case r.Steps%64 == 0 && r.Context.Err() != nil:
		r.GiveUp("more to follow than there is time for")
	}
	return !r.Stopped
}

// Add takes in the findings of another pass over the same call.
func (r *Recorder) Add(other *Recorder) {
	r.Effects = append(r.Effects, other.Effects...)
	r.Gaps = append(r.Gaps, other.Gaps...)
	r.Replayed = true
	r.Stopped = r.Stopped || other.Stopped
}
