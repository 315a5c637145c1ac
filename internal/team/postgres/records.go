package postgres

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/pawl/internal/ledger"
)

// Read implements [ledger.Backend].
func (db *DB) Read(ctx context.Context, keys []ledger.Key) (s ledger.Snapshot, err error) {
	var b pgx.Batch
	queueRead(&b, &s, `key = any($1)`, keyBytes(nil, keys))
	err = db.readers.SendBatch(ctx, &b).Close()
	return s, err
}

// Scan implements [ledger.Backend].
func (db *DB) Scan(ctx context.Context, kind byte) (s ledger.Snapshot, err error) {
	var b pgx.Batch
	queueRead(&b, &s, `key >= $1 and key < $2`, []byte{kind}, []byte{kind + 1})
	err = db.readers.SendBatch(ctx, &b).Close()
	return s, err
}

func keyBytes(dst [][]byte, keys []ledger.Key) [][]byte {
	for i := range keys {
		dst = append(dst, keys[i][:])
	}
	return dst
}

// queueRead fills a snapshot. Windows go by the database's clock, so that a
// replica whose own is wrong cannot free anything early.
func queueRead(b *pgx.Batch, s *ledger.Snapshot, where string, args ...any) {
	s.Records = ledger.Records{}
	b.Queue(`select clock_timestamp()`).QueryRow(func(row pgx.Row) error {
		var now time.Time
		err := row.Scan(&now)
		s.Skew = time.Until(now)
		return err
	})
	b.Queue(`select key, value, expires from pawl_records where `+where, args...).Query(func(rows pgx.Rows) error {
		var name []byte
		var r ledger.Record
		_, err := pgx.ForEachRow(rows, []any{&name, &r.Value, &r.Expires}, func() error {
			var key ledger.Key
			copy(key[:], name)
			s.Records[key] = r
			return nil
		})
		return err
	})
}

type update struct {
	keys   []ledger.Key
	change func(ledger.Snapshot) (ledger.Records, error)
	err    *error // receives change's, which does not fail the others
}

// Update implements [ledger.Backend].
func (db *DB) Update(
	ctx context.Context, _ time.Time, keys []ledger.Key, change func(ledger.Snapshot) (ledger.Records, error),
) error {
	var refused error
	err := db.updates.do(ctx, update{keys, change, &refused})
	return cmp.Or(err, refused)
}

// commitUpdates takes one lock for all records. Groups from two replicas nearly
// always share some key, so finer locks would add only their own cost.
func (db *DB) commitUpdates(updates []update) error {
	var s ledger.Snapshot
	return db.transact(func(b *pgx.Batch) {
		keys := make([][]byte, 0, len(updates)*len(updates[0].keys))
		for _, u := range updates {
			keys = keyBytes(keys, u.keys)
		}
		b.Queue(`select pg_advisory_xact_lock($1)`, recordsLock)
		queueRead(b, &s, `key = any($1)`, keys)
	}, func(b *pgx.Batch) {
		all := make(ledger.Records, len(updates)*len(updates[0].keys))
		for _, u := range updates {
			writes := u.apply(s)
			maps.Copy(s.Records, writes)
			maps.Copy(all, writes)
		}
		queueWrites(b, all)
	})
}

func (u update) apply(s ledger.Snapshot) ledger.Records {
	defer func() { // this is not the caller's goroutine
		if cause := recover(); cause != nil {
			*u.err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	writes, err := u.change(s)
	if *u.err = err; err != nil {
		return nil
	}
	return writes
}

func queueWrites(b *pgx.Batch, writes ledger.Records) {
	var deleted [][]byte
	keys, values := make([][]byte, 0, len(writes)), make([][]byte, 0, len(writes))
	expires := make([]int64, 0, len(writes))
	for key, r := range writes {
		if r.Value == nil {
			deleted = append(deleted, key[:])
		} else {
			keys, values, expires = append(keys, key[:]), append(values, r.Value), append(expires, r.Expires)
		}
	}
	if len(deleted) > 0 {
		b.Queue(`delete from pawl_records where key = any($1)`, deleted)
	}
	if len(keys) > 0 {
		b.Queue(`insert into pawl_records select * from unnest($1::bytea[], $2::bytea[], $3::bigint[])
			on conflict (key) do update set value = excluded.value, expires = excluded.expires`, keys, values, expires)
	}
}
