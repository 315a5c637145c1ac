package term

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	barWidth    = 30
	redrawEvery = 100 * time.Millisecond
)

// A Progress is a bar that appears on a terminal once work has taken a moment,
// and nowhere else. It is safe for concurrent use.
type Progress struct {
	w     io.Writer // nil off a terminal
	label string

	mu    sync.Mutex
	next  time.Time
	drawn bool
}

// NewProgress returns a bar that draws itself on w.
func NewProgress(w io.Writer, label string) *Progress {
	if !IsTerminal(w) {
		w = nil
	}
	return &Progress{w: w, label: label, next: time.Now().Add(2 * redrawEvery)}
}

// Set reports how much of the total is done.
func (p *Progress) Set(done, total int64) {
	if p.w == nil || total <= 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := time.Now(); now.After(p.next) {
		p.next, p.drawn = now.Add(redrawEvery), true
		done = min(done, total)
		full := int(done * barWidth / total)
		bar := strings.Repeat("█", full) + strings.Repeat("░", barWidth-full)
		fmt.Fprintf(p.w, "\r%s %s %3d%%", p.label, bar, done*100/total)
	}
}

// Clear erases the bar.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.drawn = false
	}
}
