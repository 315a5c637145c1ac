package ledger

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"
)

func sameRecords(a, b Records) bool {
	return maps.EqualFunc(a, b, func(a, b Record) bool {
		return bytes.Equal(a.Value, b.Value) &&
			a.Expires == b.Expires
	})
}

func drawRecords(t *rapid.T) Records {
	records := Records{}
	for range rapid.IntRange(1, 3).Draw(t, "records") {
		r := Record{}
		if size := rapid.IntRange(0, 1500).Draw(t, "size"); size > 0 {
			r = Record{bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, size), Never}
		}
		records[Key{'x', rapid.ByteMax(5).Draw(t, "key")}] = r
	}
	return records
}

// Whichever sectors of a write a power failure lets through, the journal holds every
// transaction that was answered, and all or none of the one that was cut short.
func TestJournalUnderPowerFailures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		disk, generation, want := emptyJournal(), uint64(1), Records{}
		for range 40 {
			j := must(readJournal(disk, generation))
			if !sameRecords(j.records, want) {
				t.Fatalf("the journal has %d records, and not the %d that were stored", len(j.records), len(want))
			}
			records := drawRecords(t)
			entry, fits := j.entry(records)
			if !fits {
				generation, want = generation+1, Records{}
				continue
			}
			fails := rapid.IntRange(0, 3).Draw(t, "failure") == 0
			for at := 0; at < len(entry); at += sectorSize {
				if !fails || rapid.Bool().Draw(t, "written") {
					copy(disk[j.end+at:], entry[at:at+sectorSize])
				}
			}
			if bytes.HasPrefix(disk[j.end:], entry) {
				maps.Copy(want, records)
			}
		}
	})
}

func TestAnyChangedByteOfTheJournalIsDamage(t *testing.T) {
	disk := emptyJournal()
	for i := range byte(2) {
		j := must(readJournal(disk, 1))
		entry, _ := j.entry(Records{{i}: {bytes.Repeat([]byte("900"), 200), Never}})
		copy(disk[j.end:], entry)
	}
	for i := range must(readJournal(disk, 1)).end {
		disk[i] ^= 0x10
		if _, err := readJournal(disk, 1); !isDamage(err) {
			t.Fatalf("a change of byte %d gave %v", i, err)
		}
		disk[i] ^= 0x10
	}
	clear(disk[:sectorSize])
	if _, err := readJournal(disk, 1); !isDamage(err) {
		t.Errorf("a sector of zeros gave %v", err)
	}
}

func spent(t *testing.T, path string) string {
	return must(Open(path).Totals(t.Context(), time.Now()))[0].Spent.String()
}

func journalOf(path string) string { return must(filepath.Glob(path + "-*.journal"))[0] }

func TestFormatOneGainsAJournalAndStaysAPlainDatabase(t *testing.T) {
	path := scratch(t)
	db := must(bolt.Open(path, 0o600, nil))
	must(0, db.Update(func(tx *bolt.Tx) error { return second(tx.CreateBucket([]byte(firstTreeName))) }))
	must(0, db.Close())
	const calls = 100 // more than the journal holds
	commits, last := 0, must(os.ReadFile(path))
	for i := range calls {
		must(Open(path).Reserve(t.Context(), time.Now(), Call{ID: strconv.Itoa(i)}, pay("c", 1)))
		if now := must(os.ReadFile(path)); !bytes.Equal(now, last) {
			commits, last = commits+1, now
		}
	}
	if commits < 2 || commits > calls/10 {
		t.Errorf("%d calls took %d commits", calls, commits)
	}

	db, compact := must(bolt.Open(path, 0o600, nil)), must(bolt.Open(path+".compact", 0o600, nil))
	must(0, errors.Join(bolt.Compact(compact, db, 0), db.Close(), compact.Close()))
	must(0, os.Rename(path+".compact", path))
	if got := spent(t, path); got != strconv.Itoa(calls) {
		t.Errorf("%s is spent", got)
	}
}

func TestALedgerKeepsItsOwnJournal(t *testing.T) {
	path := scratch(t)
	must(Open(path).Reserve(t.Context(), time.Now(), Call{}, pay("c", 900)))
	must(0, os.Rename(path, path+".aside"))
	must(Open(path).Reserve(t.Context(), time.Now(), Call{}, pay("c", 1)))
	fresh := spent(t, path)
	must(0, os.Rename(path+".aside", path))
	if back := spent(t, path); fresh != "1" || back != "900" {
		t.Errorf("the new ledger has spent %s, and the one that was moved back %s", fresh, back)
	}
	if link := scratch(t); os.Symlink(path, link) == nil && spent(t, link) != "900" {
		t.Error("a link leads to another total")
	}
}

func TestALedgerWithoutItsWholeJournalIsDamaged(t *testing.T) {
	for want, spoil := range map[string]func(journal string) error{
		"is missing":   os.Remove,
		"is cut short": func(journal string) error { return os.Truncate(journal, journalSize-1) },
		"checksum":     func(journal string) error { return os.WriteFile(journal, make([]byte, journalSize), 0o600) },
	} {
		path := scratch(t)
		must(Open(path).Reserve(t.Context(), time.Now(), Call{}, pay("c", 900)))
		must(0, spoil(journalOf(path)))
		wantError(t, second(Open(path).Totals(t.Context(), time.Now())), "is damaged", want)
		wantError(t, second(Open(path).Reserve(t.Context(), time.Now(), Call{}, pay("c", 1))), "is damaged", want)
	}
}

// A journal that is damaged in one place holds what it did, or is refused.
func FuzzJournal(f *testing.F) {
	f.Add([]byte("900"), uint16(40), []byte{1})
	f.Fuzz(func(t *testing.T, value []byte, at uint16, damage []byte) {
		disk, want := emptyJournal(), Records{{'x'}: {append(value, '.'), Never}}
		entry, fits := must(readJournal(disk, 1)).entry(want)
		if !fits {
			return
		}
		copy(disk, entry)
		copy(disk[int(at)%journalSize:], damage)
		if j, err := readJournal(disk, 1); err == nil && !sameRecords(j.records, want) || err != nil && !isDamage(err) {
			t.Errorf("got %v, %v", j, err)
		}
	})
}
