package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"

	bolt "go.etcd.io/bbolt"
)

// A ledger is a bbolt database and, in a file beside it, a [journal]. One bucket is
// the tree of records: its name carries the format's version, and its sequence is the
// journal's generation. The sequence of the other is the id in the journal's name, so
// a ledger never takes another's journal for its own. bbolt's lock covers both files.
const (
	treeName      = "pawl-ledger-2"
	firstTreeName = "pawl-ledger-1"
	treePrefix    = "pawl-ledger-"
	journalName   = "pawl-journal"
)

// contents are the records of an open ledger.
type contents struct {
	tx      *bolt.Tx
	tree    *bolt.Bucket
	journal *journal
	file    *os.File // the journal's; nil in format 1, which has none
}

// load reads the ledger that the transaction belongs to. Call close even after an error.
func (c *contents) load() (err error) {
	c.journal = &journal{records: Records{}}
	if c.tree, err = findTree(c.tx); err != nil || c.tx.Bucket([]byte(firstTreeName)) != nil {
		return err
	}
	b := c.tx.Bucket([]byte(journalName))
	if b == nil {
		return damaged{errors.New("it names no journal")}
	}
	var sectors []byte
	c.file, sectors, err = openJournal(journalPath(c.tx.DB().Path(), b.Sequence()), c.tx.Writable())
	if err != nil {
		return err
	}
	if c.journal, err = readJournal(sectors, c.tree.Sequence()); err != nil || c.journal.end > 0 {
		return err
	}
	// If its newest header is damaged, bbolt quietly goes back to the commit before.
	if later, err := readJournal(sectors, c.tree.Sequence()+1); err != nil || later.end > 0 {
		return damaged{errors.New("it is older than its journal")}
	}
	return nil
}

func (c *contents) close() {
	if c.file != nil {
		c.file.Close()
	}
}

// findTree returns the ledger's bucket, or says what the database holds instead.
func findTree(tx *bolt.Tx) (*bolt.Bucket, error) {
	for _, name := range []string{treeName, firstTreeName} {
		if b := tx.Bucket([]byte(name)); b != nil {
			return b, nil
		}
	}
	name, _ := tx.Cursor().Seek([]byte(treePrefix))
	if version, ok := bytes.CutPrefix(name, []byte(treePrefix)); ok {
		return nil, newerFormat{fmt.Errorf("it has format %q", version)}
	}
	return nil, damaged{errors.New("it holds no ledger")}
}

type newerFormat struct{ error }

func (c *contents) get(key Key) (Record, error) {
	if r, ok := c.journal.records[key]; ok {
		return r, nil
	}
	data := c.tree.Get(key[:])
	if data == nil {
		return Record{}, nil
	}
	r, err := unpack(data)
	r.Value = bytes.Clone(r.Value)
	return r, err
}

// keys returns those of the records of a kind.
func (c *contents) keys(kind byte) (keys []Key) {
	cursor := c.tree.Cursor()
	for k, _ := cursor.Seek([]byte{kind}); len(k) > 0 && k[0] == kind; k, _ = cursor.Next() {
		if _, newer := c.journal.records[Key(k)]; !newer {
			keys = append(keys, Key(k))
		}
	}
	for key, r := range c.journal.records {
		if key[0] == kind && r.Value != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// commit stores records durably. It ends the transaction.
func (c *contents) commit(records Records, now int64) error {
	entry, fits := c.journal.entry(records)
	if !fits || c.file == nil {
		return c.checkpoint(records, now)
	}
	if _, err := c.file.WriteAt(entry, int64(c.journal.end)); err != nil {
		return err
	}
	return syncData(c.file)
}

// checkpoint moves the journal's records, and some newer ones, into the tree.
func (c *contents) checkpoint(records Records, now int64) error {
	if c.file == nil {
		if err := c.upgrade(); err != nil {
			return err
		}
	}
	maps.Copy(c.journal.records, records)
	if err := write(c.tree, c.journal.records, now); err != nil {
		return err
	}
	if _, err := c.tree.NextSequence(); err != nil {
		return err
	}
	return c.tx.Commit()
}

// upgrade gives a file of format 1 its journal. It also renames the tree, so that
// a Pawl that would misread the file refuses it instead.
func (c *contents) upgrade() error {
	tree, err := c.tx.CreateBucket([]byte(treeName))
	if err != nil {
		return err
	}
	if err := errors.Join(c.tree.ForEach(tree.Put), c.tx.DeleteBucket([]byte(firstTreeName))); err != nil {
		return err
	}
	c.tree = tree
	return addJournal(c.tx, c.tx.DB().Path())
}

// addJournal makes an empty journal for the ledger at a path, and names it there.
func addJournal(tx *bolt.Tx, ledger string) error {
	b, err := tx.CreateBucket([]byte(journalName))
	if err != nil {
		return err
	}
	id := uint64(rand.Uint32())
	return errors.Join(b.SetSequence(id), createJournal(journalPath(ledger, id)))
}
