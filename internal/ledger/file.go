package ledger

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"maps"
	"time"

	bolt "go.etcd.io/bbolt"
)

// clockKind is the kind of the one record that holds a file's [clock].
const clockKind = '@'

// Open returns the ledger in a file, which the first write creates, with a journal
// beside it. They are open only during a transaction, so any number of processes
// can share them, and there is nothing to close.
func Open(path string) *Ledger { return New(File(path)) }

// File returns the backend of [Open].
func File(path string) Backend { return newFile(path) }

func (f *file) Read(ctx context.Context, keys []Key) (s Snapshot, err error) {
	err = f.transact(ctx, false, func(c *contents) error {
		s, _, err = f.snapshot(c, keys)
		return err
	})
	return s, err
}

func (f *file) Scan(ctx context.Context, kind byte) (s Snapshot, err error) {
	err = f.transact(ctx, false, func(c *contents) error {
		s, _, err = f.snapshot(c, c.keys(kind))
		return err
	})
	return s, err
}

func (f *file) Update(ctx context.Context, now time.Time, keys []Key, change func(Snapshot) (Records, error)) error {
	var refused error // the caller's own, which says nothing about the file
	err := f.transact(ctx, true, func(c *contents) error {
		s, own, err := f.snapshot(c, keys)
		if err != nil {
			return err
		}
		writes, err := change(s)
		if isDamage(err) {
			return err
		}
		if refused = err; err != nil || len(own)+len(writes) == 0 {
			return nil
		}
		all := make(Records, len(own)+len(writes))
		maps.Copy(all, own)
		maps.Copy(all, writes)
		return c.commit(all, now.Add(s.Skew).UnixMicro())
	})
	return errors.Join(err, refused)
}

// snapshot reads records. It also returns the clock's record, if that has changed.
func (f *file) snapshot(from *contents, keys []Key) (s Snapshot, own Records, err error) {
	s.Records = make(Records, len(keys))
	for _, key := range keys {
		if s.Records[key], err = from.get(key); err != nil {
			return s, nil, err
		}
	}
	r, err := from.get(Key{clockKind})
	var c clock
	if d := (decoder{data: r.Value}); r.Value != nil {
		c = clock{boot: d.text(), booted: d.int(), skew: time.Duration(d.int())}
		err = d.finish("the clock")
	}
	if c.observe(f.system) {
		var e encoder
		e.text(c.boot)
		e.int(c.booted, int64(c.skew))
		own = Records{{clockKind}: {e, Never}}
	}
	s.Skew, s.Drift = c.skew, c.skew
	return s, own, err
}

// A stored record is a checksum, the expiry and the value. bbolt checks only its
// own headers, and a changed digit would be money.
const headerSize = 4 + 8

func unpack(data []byte) (Record, error) {
	if len(data) < headerSize || binary.BigEndian.Uint32(data) != adler32.Checksum(data[4:]) {
		return Record{}, damaged{errors.New("a record fails its checksum")}
	}
	return Record{data[headerSize:], int64(binary.BigEndian.Uint64(data[4:]))}, nil
}

func pack(r Record) []byte {
	data := binary.BigEndian.AppendUint64(make([]byte, 4, headerSize+len(r.Value)), uint64(r.Expires))
	data = append(data, r.Value...)
	binary.BigEndian.PutUint32(data, adler32.Checksum(data[4:]))
	return data
}

func write(b *bolt.Bucket, writes Records, now int64) error {
	for key, r := range writes {
		var err error
		if r.Value == nil {
			err = b.Delete(key[:])
		} else {
			err = errors.Join(sweep(b, key, now), b.Put(key[:], pack(r)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sweep deletes the expired records among those that follow a key. Keys are
// digests, so these are a random sample, and most are on a page that is being
// written anyway.
func sweep(b *bolt.Bucket, from Key, now int64) error {
	var dead []Key
	c := b.Cursor()
	k, data := c.Seek(from[:])
	for n := 0; k != nil && n < sweepSize; n++ {
		r, err := unpack(data)
		if err != nil {
			return err
		}
		if r.Expires <= now {
			dead = append(dead, Key(k))
		}
		k, data = c.Next()
	}
	for _, key := range dead {
		if err := b.Delete(key[:]); err != nil {
			return err
		}
	}
	return nil
}
