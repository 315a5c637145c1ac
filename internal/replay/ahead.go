package replay

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/transcript"
	"example.com/pawl/internal/policy"
)

// Most calls do not depend on earlier ones, and so can be judged in any order.
// Workers evaluate those ahead of time, and leave the rest to be judged in order.

const (
	maxWorkers = 8
	batchSteps = 256
	batchBytes = 1 << 20
)

// An item is a step with each policy's ruling on it, if it could be made ahead.
type item struct {
	*transcript.Step
	rulings [2]ruling
}

type batch struct {
	items  []item
	err    error // what ended the history after them
	judged chan struct{}
}

// prejudged yields the steps in their order, having read and judged them on other cores.
func prejudged(
	ctx context.Context, steps iter.Seq2[*transcript.Step, error], policies []*policy.Policy, projects *projects,
) iter.Seq2[*item, error] {
	return func(yield func(*item, error) bool) {
		workers := min(runtime.GOMAXPROCS(0), maxWorkers)
		work, ordered := make(chan *batch, 2*workers), make(chan *batch, 2*workers)
		ctx, cancel := context.WithCancel(ctx)
		var wg sync.WaitGroup
		defer wg.Wait()
		defer cancel()
		wg.Go(func() { split(ctx, steps, work, ordered) })
		for range workers {
			wg.Go(func() { prejudge(ctx, work, policies, projects) })
		}
		for b := range ordered {
			<-b.judged
			for i := range b.items {
				if !yield(&b.items[i], nil) {
					return
				}
			}
			if b.err != nil {
				yield(nil, b.err)
				return
			}
		}
		if ctx.Err() != nil {
			yield(nil, ctx.Err())
		}
	}
}

// split sends each batch of the steps to both channels, and closes them.
func split(ctx context.Context, steps iter.Seq2[*transcript.Step, error], work, ordered chan<- *batch) {
	defer close(work)
	defer close(ordered)
	b, size := new(batch), 0
	send := func() bool {
		b.judged = make(chan struct{})
		work <- b
		select {
		case ordered <- b:
		case <-ctx.Done():
		}
		b, size = &batch{items: make([]item, 0, batchSteps)}, 0
		return ctx.Err() == nil
	}
	for step, err := range steps {
		if b.err = err; err != nil {
			break
		}
		b.items = append(b.items, item{Step: step})
		size += len(step.ToolInput) + len(step.ToolResponse) + len(step.Error)
		if (len(b.items) == batchSteps || size >= batchBytes) && !send() {
			return
		}
	}
	send()
}

func prejudge(ctx context.Context, work <-chan *batch, policies []*policy.Policy, projects *projects) {
	judges := newJudges(policies, projects)
	for b := range work {
		for i := range b.items {
			it := &b.items[i]
			for k, j := range judges {
				if it.Name == hook.PreToolUse && !j.guard.Policy.Charges(it.ToolName) {
					it.rulings[k] = j.decideAhead(ctx, it.Step)
				}
			}
		}
		close(b.judged)
	}
}
