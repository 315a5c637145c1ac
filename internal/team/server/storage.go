package server

import (
	"context"
	"hash/maphash"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/team/postgres"
)

// Storage holds all of a server's state: the ledger, the tokens and the trail.
type Storage interface {
	ledger.Backend
	audit.Sink
	audit.Reader

	// Receive appends those of one machine's records that the trail lacks, and returns them.
	Receive(context.Context, []*audit.Record) ([]*audit.Record, error)
	// Verify checks the trail's chain.
	Verify(ctx context.Context, anchors []audit.Link, progress func(done, total int64)) (*audit.Report, error)
	// Prune removes what has expired, and audit records older than keep. Files
	// are also held to a size, for which zero is the default.
	Prune(ctx context.Context, keep time.Duration, size int64) error
	// Damage returns a notice for each part of the trail that searches have had to skip.
	Damage() []string
	// Ping reports whether the storage works.
	Ping(context.Context) error
	Close()
}

// Dir is the directory of a server that keeps its state in files. It is apart
// from the ledger and trail of the user who runs the server.
func Dir(l layout.Layout) string { return filepath.Join(l.State(), "server") }

// HasFiles reports whether a server has kept its state in a layout.
func HasFiles(l layout.Layout) bool {
	_, err := os.Stat(Dir(l))
	return err == nil
}

// OpenStorage opens the PostgreSQL database at a URL or, without one, the files
// in a layout's [Dir]. Nothing expires until it is pruned.
func OpenStorage(ctx context.Context, databaseURL string, l layout.Layout) (Storage, error) {
	if databaseURL != "" {
		db, err := postgres.Open(ctx, databaseURL)
		if err != nil {
			return nil, err
		}
		return db, nil
	}
	if err := createDir(ctx, l); err != nil {
		return nil, err
	}
	e := &embedded{Backend: openLedger(Dir(l)), layout: l, denials: denials{seed: maphash.MakeSeed()}}
	e.Log = openTrail(Dir(l), e.damaged.Add)
	e.writer.Store(e.Log)
	return e, nil
}

func openLedger(dir string) ledger.Backend { return ledger.File(filepath.Join(dir, "ledger.db")) }

func trailDir(dir string) string { return filepath.Join(dir, "audit") }

func openTrail(dir string, damaged func(path string)) *audit.Log {
	return audit.Open(trailDir(dir), audit.Options{Keep: math.MaxInt64, MaxSize: math.MaxInt64, Damaged: damaged})
}

// embedded is the storage in files.
type embedded struct {
	ledger.Backend
	*audit.Log
	layout    layout.Layout
	writer    atomic.Pointer[audit.Log]
	receiving sync.Mutex
	damaged   audit.DamagedFiles
	denials   denials
}

func (e *embedded) Append(ctx context.Context, r *audit.Record) error {
	r.Defied = e.denials.see(r)
	return e.writer.Load().Append(ctx, r)
}

// Receive looks for repeats in the trail itself, which cannot disagree with
// what was stored as a separate list could after a crash.
func (e *embedded) Receive(ctx context.Context, records []*audit.Record) (added []*audit.Record, err error) {
	if len(records) == 0 {
		return nil, nil
	}
	e.receiving.Lock()
	defer e.receiving.Unlock()
	byTime := func(a, b *audit.Record) int { return a.Time.Compare(b.Time) }
	seen := map[string]bool{}
	for r, err := range e.All(ctx, audit.Query{
		Scope: audit.Scope{Person: records[0].Person},
		Since: slices.MinFunc(records, byTime).Time, Until: slices.MaxFunc(records, byTime).Time.Add(time.Microsecond),
	}) {
		if err != nil {
			return nil, err
		}
		seen[r.ID] = true
	}
	for _, r := range records {
		if !seen[r.ID] {
			seen[r.ID] = true
			added = append(added, r)
		}
	}
	if err := e.writer.Load().AppendAll(added); err != nil {
		return nil, err
	}
	return added, nil
}

// Prune only sets the terms, since the files prune themselves as they are written.
func (e *embedded) Prune(_ context.Context, keep time.Duration, size int64) error {
	e.writer.Store(audit.Open(trailDir(Dir(e.layout)), audit.Options{Keep: keep, MaxSize: size}))
	return nil
}

func (e *embedded) Ping(ctx context.Context) error {
	_, err := e.Read(ctx, nil)
	return err
}

func (e *embedded) Damage() []string { return e.damaged.Notices() }

func (e *embedded) Close() {}
