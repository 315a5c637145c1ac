package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"example.com/pawl/internal/money"
)

// A Backend keeps records by key, and knows nothing of their meaning. A
// transaction names its keys in advance, so that a database can lock and read
// them in one round trip, and write and commit in a second.
type Backend interface {
	// Read returns the records that have the given keys, as of one moment.
	Read(ctx context.Context, keys []Key) (Snapshot, error)

	// Scan returns the records whose keys start with the given byte.
	Scan(ctx context.Context, kind byte) (Snapshot, error)

	// Update locks the keys, reads them, and durably stores all or none of what
	// change returns. A record with no value is deleted. Now and then a backend
	// also deletes records that have expired.
	Update(ctx context.Context, now time.Time, keys []Key, change func(Snapshot) (Records, error)) error
}

// A Key is a byte for the kind of record and a digest of its name. So names may
// have any length, and new records are spread evenly among old ones.
type Key [1 + 20]byte

// A Record is a stored value.
type Record struct {
	Value   []byte
	Expires int64 // in Unix microseconds, by the backend's clock
}

// Never is the expiry of a record that is kept for good.
const Never = 1 << 62

// Records holds records by key.
type Records map[Key]Record

// A Snapshot is what a backend has read.
type Snapshot struct {
	Records Records
	Skew    time.Duration // how far the backend's clock is ahead of the caller's
	// Drift is how far the backend's clock is ahead of the calendar. It is not
	// zero for a clock that has ignored a jump in order to keep time steady.
	Drift time.Duration
}

// The kinds of record.
const (
	accountKind  = 'a'
	callKind     = 'c'
	noteKind     = 'n'
	approvalKind = 'p' // a request, by its digest
	codeKind     = 'q' // the same, by its code
	relayKind    = 'r'
	versionKind  = 'v'
	eventKind    = 'w'
)

// NewKey returns the key for a name. Kinds in lower case are the ledger's own.
func NewKey(kind byte, name ...string) Key {
	e := make([]byte, 0, 256) // on the stack, which an encoder would not be
	for _, part := range name {
		e = append(binary.AppendVarint(e, int64(len(part))), part...)
	}
	sum := sha256.Sum256(e)
	key := Key{kind}
	copy(key[1:], sum[:])
	return key
}

// A Ledger is the [Store] over a backend.
type Ledger struct {
	backend Backend
	terms   func(budget string) (money.Terms, bool) // nil to report totals as they were last charged
}

// New returns the ledger that a backend holds.
func New(backend Backend) *Ledger { return &Ledger{backend: backend} }

// Under returns the same ledger, but with totals that are reported on the terms
// that each budget has today, and not on those of its last charge. Accounts
// that those terms can no longer charge are left out.
func (l *Ledger) Under(terms func(budget string) (money.Terms, bool)) *Ledger {
	return &Ledger{backend: l.backend, terms: terms}
}

// A tx is a snapshot with the changes made to it.
type tx struct {
	Snapshot
	now    int64 // in Unix microseconds, by the backend's clock
	writes Records
}

func newTx(s Snapshot, now time.Time) *tx {
	return &tx{Snapshot: s, now: now.Add(s.Skew).UnixMicro(), writes: Records{}}
}

// get returns the value that a key had when the transaction began, or nil.
func (t *tx) get(key Key) []byte {
	if r := t.Records[key]; r.Expires > t.now {
		return r.Value
	}
	return nil
}

func (t *tx) put(key Key, value []byte, life time.Duration) {
	t.writes[key] = Record{value, t.now + life.Microseconds()}
}

func (t *tx) delete(key Key) { t.writes[key] = Record{} }

// callerTime converts from the backend's clock to the caller's.
func (t *tx) callerTime(micros int64) time.Time { return time.UnixMicro(micros).Add(-t.Skew) }

func (l *Ledger) read(ctx context.Context, now time.Time, keys []Key) (*tx, error) {
	s, err := l.backend.Read(ctx, keys)
	return newTx(s, now), err
}

func (l *Ledger) scan(ctx context.Context, now time.Time, kind byte) (*tx, error) {
	s, err := l.backend.Scan(ctx, kind)
	return newTx(s, now), err
}

// A runner is [Ledger.update] or [Ledger.view].
type runner func(context.Context, time.Time, []Key, func(*tx) error) error

// view runs change and discards what it writes.
func (l *Ledger) view(ctx context.Context, now time.Time, keys []Key, change func(*tx) error) error {
	t, err := l.read(ctx, now, keys)
	if err != nil {
		return err
	}
	return change(t)
}

func (l *Ledger) update(ctx context.Context, now time.Time, keys []Key, change func(*tx) error) error {
	return l.backend.Update(ctx, now, keys, func(s Snapshot) (Records, error) {
		t := newTx(s, now)
		err := change(t)
		return t.writes, err
	})
}
