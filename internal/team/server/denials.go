package server

import (
	"hash/maphash"
	"sync"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
)

// keptDenials is how many of the latest denials are remembered, at least.
const keptDenials = 20_000

// denials remembers the calls whose last verdict was a denial, for a server that
// keeps its state in files. A database finds them in its trail.
type denials struct {
	seed          maphash.Seed
	mu            sync.Mutex
	recent, older map[uint64]bool // by hash, since a caller chooses the length of its ids
}

// see takes note of a record, and reports whether it is the result of such a call.
func (d *denials) see(r *audit.Record) (defied bool) {
	judged := r.Kind == audit.Decision && r.Call != ""
	if !judged && !r.EndsCall() {
		return false
	}
	call := maphash.Comparable(d.seed, [...]string{r.Person, r.Session, r.Call})
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case !judged:
		return d.recent[call] || d.older[call]
	case r.Verdict == hook.Deny:
		if d.recent == nil || len(d.recent) == keptDenials {
			d.recent, d.older = make(map[uint64]bool), d.recent
		}
		d.recent[call] = true
	default:
		delete(d.recent, call)
		delete(d.older, call)
	}
	return false
}
