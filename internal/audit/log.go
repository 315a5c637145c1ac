package audit

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"example.com/pawl/internal/secret"
)

// DefaultKeep is how long records are kept unless a policy says otherwise.
const DefaultKeep = 90 * 24 * time.Hour

// Options configure a [Log]. The zero value of each is its default.
type Options struct {
	Redactor secret.Redactor
	Keep     time.Duration // how long records are kept: 90 days
	MaxSize  int64         // of the whole trail, past which the oldest files go early: 2 GiB
	FileSize int64         // at which a new file is begun: 8 MiB

	// Damaged is told the file of each line that a search skips because it is no record.
	Damaged func(path string)
}

// A Log is the trail in one directory. Any number of goroutines and processes
// may use it at once. It holds no file open once it is idle.
type Log struct {
	dir  string
	opts Options

	writing sync.Mutex // held while a batch is written
	crowded bool       // the last batch waited for another, or held several appends
	newest  int64      // the number of the last record that it wrote
	heldFiles

	mu   sync.Mutex
	open *batch // the batch that appends join
}

// A batch is the records that arrive while the batch before it is written.
type batch struct {
	bodies []Body
	done   chan struct{}
	last   int64 // the number of its last record, once it is written
	err    error
}

// Open returns the trail in dir, which the first append creates. It touches no file.
func Open(dir string, opts Options) *Log {
	opts.Keep = cmp.Or(opts.Keep, DefaultKeep)
	opts.MaxSize = cmp.Or(opts.MaxSize, 2<<30)
	opts.FileSize = cmp.Or(opts.FileSize, 8<<20)
	return &Log{dir: dir, opts: opts}
}

// Append implements [Sink]. Concurrent appends share one lock and one write.
// The record is then safe from the death of the process; it is left to the
// system to bring it to the disk. Its Seq is set to the number that it got.
//
// A cancelled context does not stop it, since a call that ran out of time
// belongs on record too. The wait for other processes has its own bound.
func (l *Log) Append(_ context.Context, r *Record) error {
	seq, err := l.join(Encode(Scrub(r, l.opts.Redactor)))
	if err == nil {
		r.Seq = seq
	}
	return err
}

// AppendAll is [Log.Append] for several records, which stay together.
func (l *Log) AppendAll(records []*Record) error {
	if len(records) == 0 {
		return nil
	}
	bodies := make([]Body, len(records))
	for i, r := range records {
		bodies[i] = Encode(Scrub(r, l.opts.Redactor))
	}
	_, err := l.join(bodies...)
	return err
}

// join adds records to the open batch, and returns once that is written, with
// the number of the last of them.
func (l *Log) join(bodies ...Body) (seq int64, err error) {
	l.mu.Lock()
	b, leads := l.open, l.open == nil
	if leads {
		b = &batch{done: make(chan struct{})}
		l.open = b
	}
	b.bodies = append(b.bodies, bodies...)
	end := len(b.bodies)
	l.mu.Unlock()

	if leads {
		l.commit(b)
	}
	<-b.done
	return b.last - int64(len(b.bodies)-end), b.err
}

func (l *Log) commit(b *batch) {
	waited := !l.writing.TryLock()
	if waited {
		l.writing.Lock()
	}
	l.mu.Lock()
	// Under load, appends that are ready to run get their turn for as long as any join.
	for size := 0; l.crowded && size < len(b.bodies); {
		size = len(b.bodies)
		l.mu.Unlock()
		runtime.Gosched()
		l.mu.Lock()
	}
	l.open = nil
	l.mu.Unlock()

	finished, err := l.write(b.bodies, time.Now())
	if err != nil {
		b.err = fmt.Errorf("cannot write the audit trail (%w); check that %s is writable, on a disk with free "+
			"space, and not held by another process", err, l.dir)
	}
	l.crowded, b.last = waited || len(b.bodies) > 1, l.newest
	l.writing.Unlock()
	close(b.done)

	if finished != 0 {
		_, _ = segment{l.dir, finished}.index(nil) // a reader makes what is missing
	}
}
