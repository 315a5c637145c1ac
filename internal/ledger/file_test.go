package ledger

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	bolt "go.etcd.io/bbolt"

	"example.com/pawl/internal/money"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pay(key string, amount int64) []money.Charge {
	return []money.Charge{{
		Account: money.Account{Budget: "refunds", Key: key},
		Amount:  decimal.NewFromInt(amount), Max: decimal.NewFromInt(1_000_000),
		Window: money.Window{Length: 24 * time.Hour},
	}}
}

func scratch(t testing.TB) string { return filepath.Join(t.TempDir(), "ledger.db") }

func TestReadingCreatesNothing(t *testing.T) {
	path := scratch(t)
	l, now := Open(path), time.Now()
	must(l.Check(t.Context(), now, Call{ID: "1"}, pay("c", 1)))
	must(l.Notes(t.Context(), now, "s", "n"))
	must(l.Release(t.Context(), now, Call{ID: "1"}))
	if entries := must(os.ReadDir(filepath.Dir(path))); len(entries) > 0 {
		t.Errorf("created %v", entries)
	}
}

func TestDamage(t *testing.T) {
	page := os.Getpagesize()
	for name, spoil := range map[string]func([]byte) []byte{
		"emptied":           func([]byte) []byte { return nil },
		"text":              func([]byte) []byte { return []byte("not a ledger\n") },
		"zeroed":            func(b []byte) []byte { return make([]byte, len(b)) },
		"truncated":         func(b []byte) []byte { return b[:2*page] },
		"pages":             func(b []byte) []byte { return append(b[:2*page], bytes.Repeat([]byte{0xff}, len(b))...) },
		"one digit":         func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("987654"), []byte("187654")) },
		"a recent digit":    func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("876543"), []byte("176543")) },
		"the newest header": func(b []byte) []byte { return slices.Concat(b[:page], make([]byte, page), b[2*page:]) },
	} {
		t.Run(name, func(t *testing.T) {
			path := scratch(t)
			must(Open(path).Reserve(t.Context(), time.Now(), Call{}, pay("c", 987654)))
			// moves that to the tree
			must(0, Put(t.Context(), File(path), Records{{'x'}: {make([]byte, journalSize), Never}}))
			must(Open(path).Reserve(t.Context(), time.Now(), Call{}, pay("d", 876543)))
			spoiled := path
			if name == "a recent digit" {
				spoiled = journalOf(path)
			}
			must(0, os.WriteFile(spoiled, spoil(must(os.ReadFile(spoiled))), 0o600))
			l := Open(path)
			for _, l := range []*Ledger{l, l, Open(path)} { // a failure must not leave the file locked
				wantError(t, second(l.Reserve(t.Context(), time.Now(), Call{}, pay("c", 1))), path+" is damaged",
					"move it aside")
			}
			if os.Rename(path, path+".bad") == nil { // Windows cannot while it is mapped
				must(l.Reserve(t.Context(), time.Now(), Call{}, pay("c", 1)))
			}
		})
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error = %v, want %q in it", err, part)
		}
	}
}

func TestHeldLockAndNewerFormat(t *testing.T) {
	path := scratch(t)
	db := must(bolt.Open(path, 0o600, nil))
	must(0, db.Update(func(tx *bolt.Tx) error { return second(tx.CreateBucket([]byte("pawl-ledger-3"))) }))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantError(t, second(Open(path).Reserve(ctx, time.Now(), Call{}, pay("c", 1))), "locked by another process")
	db.Close()
	wantError(t, second(Open(path).Totals(t.Context(), time.Now())), "upgrade Pawl")
}

func second[T any](_ T, err error) error { return err }

func TestSystemErrorsAreNotCalledDamage(t *testing.T) {
	f := newFile("ledger.db")
	wantError(t, f.explain(&fs.PathError{Op: "open", Err: syscall.EROFS}), "writable")
	wantError(t, f.explain(&fs.PathError{Op: "write", Err: syscall.ENOSPC}), "free space")
	wantError(t, f.explain(fmt.Errorf("file resize error: %s", syscall.ENOSPC.Error())), "free space")
}

type fakeSystem struct {
	at   time.Time
	boot string
}

func (s *fakeSystem) booted() time.Time { return s.at }
func (s *fakeSystem) identity() string  { return s.boot }

func TestClockJumps(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	f, system := newFile(scratch(t)), &fakeSystem{now, "first"}
	f.system = system
	l := New(f)
	must(l.Reserve(t.Context(), now, Call{}, pay("c", 1_000_000)))
	for _, step := range []struct {
		name         string
		passes, jump time.Duration
		boot         string
		room         bool
	}{
		{"set a year ahead", time.Hour, 365 * day, "first", false},
		{"put right by a reboot", time.Hour, -365 * day, "second", false},
		{"set a week back", time.Hour, -7 * day, "second", false},
		{"put right", time.Hour, 7 * day, "second", false},
		{"a day really passes", day, 0, "second", true},
		{"switched off for two days", 0, 2 * day, "third", true},
	} {
		now, system.at, system.boot = now.Add(step.passes+step.jump), system.at.Add(step.jump), step.boot
		if short := must(l.Reserve(t.Context(), now, Call{},
			pay("c", 1_000_000))).Shortfalls; (len(short) == 0) != step.room {
			t.Fatalf("%s: shortfalls = %v", step.name, short)
		}
	}
}

func TestOldRecordsArePruned(t *testing.T) {
	for name, l := range map[string]*Ledger{"memory": NewMemory(), "file": Open(scratch(t))} {
		now := time.Now()
		for i := range 300 {
			now = now.Add(24 * time.Hour)
			must(l.Reserve(t.Context(), now, Call{ID: strconv.Itoa(i)}, pay(strconv.Itoa(i), 1)))
		}
		for _, kind := range []byte{accountKind, callKind} {
			if n := len(must(l.backend.Scan(t.Context(), kind)).Records); n > 80 { // the journal holds some 30
				t.Errorf("%s keeps %d records of kind %c", name, n, kind)
			}
		}
	}
}

var update = flag.Bool("update", false, "write the stored sample of the current format")

func TestAnAccountStaysSmallHoweverBusy(t *testing.T) {
	a := account{window: money.Window{Length: time.Hour}}
	for i := range int64(10 * maxSlots) {
		a.spend(i*time.Second.Microseconds(), decimal.NewFromInt(1))
	}
	if len(a.slots) > maxSlots || a.spent.IntPart() != 10*maxSlots {
		t.Errorf("%d slots hold %s", len(a.slots), a.spent)
	}
}

func TestStoredSamples(t *testing.T) {
	t.Run("format 1", func(t *testing.T) { checkSample(t, "testdata/1", false) })
	t.Run("format 2", func(t *testing.T) { checkSample(t, "testdata/2", *update) })
}

// packAll stores each file of a folder in another, compressed.
func packAll(from, to string) {
	must(0, errors.Join(os.RemoveAll(to), os.Mkdir(to, 0o755)))
	for _, entry := range must(os.ReadDir(from)) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(must(os.ReadFile(filepath.Join(from, entry.Name())))))
		must(0, w.Close())
		if !strings.HasSuffix(entry.Name(), ".lock") {
			must(0, os.WriteFile(filepath.Join(to, entry.Name()+".gz"), packed.Bytes(), 0o644))
		}
	}
}

func unpackAll(from, to string) {
	for _, entry := range must(os.ReadDir(from)) {
		packed := bytes.NewReader(must(os.ReadFile(filepath.Join(from, entry.Name()))))
		data := must(io.ReadAll(must(gzip.NewReader(packed))))
		must(0, os.WriteFile(filepath.Join(to, strings.TrimSuffix(entry.Name(), ".gz")), data, 0o600))
	}
}

func checkSample(t *testing.T, sample string, rewrite bool) {
	ctx, now, path := t.Context(), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), scratch(t)
	f, call := newFile(path), Call{Session: "s", ID: "1", Tool: "refund", Input: "a"}
	f.system = &fakeSystem{now, "boot"}
	l := New(f)
	if rewrite {
		must(l.Reserve(ctx, now, call, pay("c", 400)))
		large := Records{{'x'}: {make([]byte, journalSize), Never}} // so that the tree has records too
		must(0, f.Update(ctx, now, nil, func(Snapshot) (Records, error) { return large, nil }))
		must(l.Reserve(ctx, now, Call{}, pay("c", 25)))
		must(l.Ask(ctx, now, Request{Digest: "d", Tool: "Bash"}))
		must(0, l.UpdateNotes(ctx, now, "s", []string{"n"}, func(n map[string]string) { n["n"] = "kept" }))
		packAll(filepath.Dir(path), sample)
	}
	unpackAll(sample, filepath.Dir(path))
	must(l.Release(ctx, now, call))
	got := fmt.Sprintln(must(l.Totals(ctx, now))[0].Spent, must(l.Approvals(ctx, now))[0].Tool,
		must(l.Notes(ctx, now, "s", "n")))
	if want := "25 Bash map[n:kept]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRecords(f *testing.F) {
	l := NewMemory()
	must(l.Reserve(f.Context(), time.Now(), Call{ID: "1"}, pay("c", 400)))
	must(l.Ask(f.Context(), time.Now(), Request{Digest: "d"}))
	for _, r := range l.backend.(*memory).records {
		f.Add(r.Value)
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		tx := newTx(Snapshot{Records: Records{{}: {data, 1 << 62}}}, time.Now())
		_, _ = tx.approval(Key{}, time.Now())
		_, _ = tx.history(Key{})
		_, _ = decodeOffers(data)
		_ = decodeRecords(data, Records{})
		_, _ = readJournal(toSectors(data), 0)
		_, _ = tx.dueEvents([]Key{{}})
		if a, err := decodeAccount(data); err == nil {
			a.expire(tx)
			a.shortfall(tx, decimal.NewFromInt(1))
			a.spend(tx.now, decimal.NewFromInt(1))
		}
	})
}

// filled returns a file that holds n open reservations, all in one account's window.
func filled(tb testing.TB, n int) *Ledger {
	source, now := NewMemory(), time.Now()
	for i := range n {
		at := now.Add(-time.Duration(n-i) * 23 * time.Hour / time.Duration(n))
		must(source.Reserve(tb.Context(), at, Call{ID: "old" + strconv.Itoa(i), Input: strings.Repeat("x", 64)},
			pay("c", 1)))
	}
	l := Open(scratch(tb))
	all := source.backend.(*memory).records
	sorted := slices.SortedFunc(maps.Keys(all), func(a, b Key) int { return bytes.Compare(a[:], b[:]) })
	for keys := range slices.Chunk(sorted, 500) { // in order, or the load would leave many pages free
		chunk := Records{}
		for _, key := range keys {
			chunk[key] = all[key]
		}
		must(0, l.backend.Update(tb.Context(), now, nil, func(Snapshot) (Records, error) { return chunk, nil }))
	}
	return l
}

func BenchmarkReserve(b *testing.B) {
	for _, n := range []int{1, 100_000} {
		b.Run("entries="+strconv.Itoa(n), func(b *testing.B) {
			l := filled(b, n)
			for i := 0; b.Loop(); i++ {
				must(l.Reserve(b.Context(), time.Now(), Call{ID: strconv.Itoa(i)}, pay("c", 1)))
			}
		})
	}
}

func TestTheCalendarFollowsAClockThatWasPutRight(t *testing.T) {
	now := time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC)
	f, system := newFile(scratch(t)), &fakeSystem{now, "boot"}
	f.system = system
	l, all := New(f), pay("c", 1_000_000)
	all[0].Window = money.Window{Period: money.Day}
	must(l.Reserve(t.Context(), now, Call{}, all))

	const jump = 30 * time.Hour // to 16:00 the next day, while no time passes
	now, system.at = now.Add(jump), system.at.Add(jump)
	short := must(l.Reserve(t.Context(), now, Call{}, all)).Shortfalls
	if len(short) != 1 || !short[0].Fits.Equal(time.Date(2030, 1, 3, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("shortfalls = %+v, want room at the next midnight", short)
	}
}
