package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	// judgeLimit bounds a decision, well inside any client's timeout.
	judgeLimit = 5 * time.Second
	// deadlineGrain is how much earlier than that a decision's time may run out.
	deadlineGrain = 50 * time.Millisecond
)

var errDeadline = errors.New("the team's server did not decide in time")

// deadlines gives decisions their contexts. Those that begin together share one,
// since a timer for each, or a watch on its caller, is a real part of a decision's cost.
type deadlines struct {
	latest atomic.Pointer[deadline]
}

type deadline struct {
	context.Context
	made time.Time
}

func (d *deadlines) next() context.Context {
	latest := d.latest.Load()
	if latest == nil || time.Since(latest.made) > deadlineGrain {
		now := time.Now()
		ctx, cancel := context.WithDeadlineCause(context.Background(), now.Add(judgeLimit), errDeadline)
		context.AfterFunc(ctx, cancel)
		latest = &deadline{ctx, now}
		d.latest.Store(latest)
	}
	return latest.Context
}
