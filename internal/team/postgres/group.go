package postgres

import (
	"context"
	"runtime"
	"sync"
)

// maxGroup bounds the writes in one transaction.
const maxGroup = 1024

// A group commits together the writes that arrived during the commit before.
type group[T any] struct {
	commit func([]T) error

	mu      sync.Mutex
	waiting []*member[T]
	busy    bool
}

type member[T any] struct {
	ctx   context.Context
	write T
	done  chan error
}

// do returns once the write is committed or has failed. A write whose context
// ends before its transaction begins is dropped; after that it is seen through.
func (g *group[T]) do(ctx context.Context, write T) error {
	m := &member[T]{ctx, write, make(chan error, 1)}
	g.mu.Lock()
	g.waiting = append(g.waiting, m)
	if !g.busy {
		g.busy = true
		go g.drain()
	}
	g.mu.Unlock()
	return <-m.done
}

func (g *group[T]) drain() {
	for members := g.next(); len(members) > 0; members = g.next() {
		live, writes := members[:0], make([]T, 0, len(members))
		for _, m := range members {
			if err := m.ctx.Err(); err != nil {
				m.done <- err
			} else {
				live, writes = append(live, m), append(writes, m.write)
			}
		}
		if len(live) == 0 {
			continue
		}
		err := g.commit(writes)
		for _, m := range live {
			m.done <- err
		}
	}
}

func (g *group[T]) next() []*member[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	// A transaction costs as much as a dozen writes, so those that are ready to run get to join.
	for size := 0; size < len(g.waiting) && size < maxGroup; {
		size = len(g.waiting)
		g.mu.Unlock()
		runtime.Gosched()
		g.mu.Lock()
	}
	n := min(len(g.waiting), maxGroup)
	members := g.waiting[:n:n]
	g.waiting, g.busy = g.waiting[n:], n > 0
	return members
}
