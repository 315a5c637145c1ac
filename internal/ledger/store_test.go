package ledger_test

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/ledger/ledgertest"
	"example.com/pawl/internal/money"
)

func TestMemory(t *testing.T) {
	ledgertest.Run(t, func(*testing.T) ledger.Store { return ledger.NewMemory() })
}

func TestFile(t *testing.T) {
	ledgertest.Run(t, func(t *testing.T) ledger.Store {
		return ledger.Open(filepath.Join(t.TempDir(), "state",
			"ledger.db"))
	})
}

// TestAgainstAList compares a busy account, whose slots merge, with a plain list
// of spending: money must never free up early, nor more than a 200th of the
// window late.
func TestAgainstAList(t *testing.T) {
	type spend struct {
		call   ledger.Call
		at     time.Time
		amount int64
	}
	const window = time.Hour
	rapid.Check(t, func(t *rapid.T) {
		store, now := ledger.NewMemory(), time.Unix(1_800_000_000, 0)
		var list []spend
		since := func(age time.Duration) (sum int64) {
			for _, s := range list {
				if now.Sub(s.at) < age {
					sum += s.amount
				}
			}
			return sum
		}
		pace := rapid.Int64Range(1, 60_000).Draw(t, "pace")
		for i := range 500 {
			now = now.Add(time.Duration(rapid.Int64Range(0, pace).Draw(t, "wait")) * time.Millisecond)
			s := spend{ledger.Call{ID: strconv.Itoa(i), Input: "x"}, now, rapid.Int64Range(0, 99).Draw(t, "amount")}
			charge := money.Charge{Amount: decimal.NewFromInt(s.amount), Max: decimal.NewFromInt(1e9),
				Window: money.Window{Length: window}}
			list = append(list, s)
			_, err := store.Reserve(t.Context(), now, s.call, []money.Charge{charge})
			if j := rapid.IntRange(0, 8*i).Draw(t, "release"); err == nil && j <= i {
				list[j].amount = 0
				_, err = store.Release(t.Context(), now, list[j].call)
			}
			totals, err2 := store.Totals(t.Context(), now)
			if err != nil || err2 != nil {
				t.Fatal(err, err2)
			}
			got := int64(0)
			for _, total := range totals {
				got += total.Spent.IntPart()
			}
			if least, most := since(window), since(window+window/200+time.Millisecond); got < least || got > most {
				t.Fatalf("spent %d, want %d to %d", got, least, most)
			}
		}
	})
}

func TestUpgrade(t *testing.T) {
	ledgertest.RunUpgrade(t, ledger.File(filepath.Join(t.TempDir(), "ledger.db")))
}
