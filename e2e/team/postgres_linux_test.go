package team

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/audit/audittest"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/ledger/ledgertest"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/report"
	"example.com/pawl/internal/team/postgres"
)

func TestPostgreSQL(t *testing.T) {
	m := harness.New(t)
	db := startDatabase(t, m, m.Path("db"))
	conn := db.connect()
	exec := func(sql string) { must(conn.Exec(t.Context(), sql)) }
	open := func(t *testing.T) *postgres.DB {
		exec(`drop schema public cascade; create schema public`)
		store := must(postgres.Open(t.Context(), db.url))
		t.Cleanup(store.Close)
		return store
	}
	t.Run("ledger", func(t *testing.T) {
		ledgertest.Run(t, func(t *testing.T) ledger.Store { return ledger.New(open(t)) })
	})
	t.Run("queries", func(t *testing.T) { checkQueries(t, open(t), exec) })
	t.Run("totals of the first format", func(t *testing.T) {
		ledgertest.RunUpgrade(t, open(t))
		_, err := conn.Exec(t.Context(), `insert into pawl_records values ('an account', '', 0)`) // as an old replica would
		if err == nil || !strings.Contains(err.Error(), "replace this replica") {
			t.Errorf("a charge in the first format gave %v", err)
		}
	})
	t.Run("chain", func(t *testing.T) { checkChain(t, open(t), exec) })
	t.Run("results of denied calls", func(t *testing.T) { checkDefiance(t, open(t)) })
	t.Run("pruning", func(t *testing.T) {
		store := open(t)
		for key, age := range map[string]time.Duration{"old": 48 * time.Hour, "new": time.Hour} {
			must(ledger.New(store).Reserve(t.Context(), time.Now().Add(-age), ledger.Call{}, []money.Charge{
				ledgertest.Refund(key, "1"),
			}))
		}
		must(0, store.Prune(t.Context(), time.Hour, 0))
		if tag := must(conn.Exec(t.Context(), `select from pawl_records where key < 'b'`)); tag.RowsAffected() != 1 {
			t.Errorf("%d records are left, want 1", tag.RowsAffected())
		}
	})
	t.Run("newer tables", func(t *testing.T) {
		open(t)
		exec(`insert into pawl_migrations values (999)`)
		if _, err := postgres.Open(t.Context(), db.url); err == nil || !strings.Contains(err.Error(), "upgrade Pawl") {
			t.Errorf("Open = %v", err)
		}
	})
}

func checkQueries(t *testing.T, db *postgres.DB, exec func(string)) {
	random := rand.New(rand.NewPCG(1, 2))
	records := audittest.Trail(random, time.Now().Add(-audittest.Span), 600)
	for batch := range slices.Chunk(records[:500], 20) {
		must(db.Receive(t.Context(), batch))
	}
	if added := must(db.Receive(t.Context(), append(records, records[599]))); len(added) != 100 {
		t.Fatalf("added %d records, want the 100 that were new", len(added))
	}
	audittest.Check(t, random, db, records, 300)

	// What is pruned leaves the counts too.
	exec(`update pawl_audit set stored = stored - interval '2 days' where seq <= 250`)
	must(0, db.Prune(t.Context(), 24*time.Hour, 0))
	for _, outcome := range audit.Outcomes() {
		q := audit.Query{Outcomes: []audit.Outcome{outcome}}
		counted := report.Total(must(db.Count(t.Context(), q, audit.ByHour)))[outcome]
		if found := must(db.Search(t.Context(), q, 1000)); counted != int64(len(found)) {
			t.Errorf("after pruning, %d are %s and %d are counted", len(found), outcome, counted)
		}
	}
}

func checkDefiance(t *testing.T, db *postgres.DB) {
	for i, test := range []struct {
		verdicts []hook.Verdict
		reporter string
		want     bool
	}{
		{[]hook.Verdict{hook.Deny}, "ann", true},
		{[]hook.Verdict{hook.Pass, hook.Deny}, "ann", true},
		{[]hook.Verdict{hook.Deny, hook.Pass}, "ann", false},
		{[]hook.Verdict{hook.Ask}, "ann", false},
		{[]hook.Verdict{hook.Deny}, "bo", false},
	} {
		r := audit.Record{Kind: audit.Decision, Person: "ann", Session: "s", Call: fmt.Sprint(i)}
		for _, r.Verdict = range test.verdicts {
			must(0, db.Append(t.Context(), &r))
		}
		result := audit.Record{Kind: audit.Result, Person: test.reporter, Session: r.Session, Call: r.Call}
		if must(0, db.Append(t.Context(), &result)); result.Defied != test.want {
			t.Errorf("%+v: got %v", test, result.Defied)
		}
	}
}

func checkChain(t *testing.T, db *postgres.DB, exec func(string)) {
	faults := func() string {
		return fmt.Sprint(must(db.Verify(t.Context(), nil, func(int64, int64) {})).Faults)
	}
	must(db.Receive(t.Context(), audittest.Trail(rand.New(rand.NewPCG(1, 2)), time.Now(), 200)))
	must(0, db.Append(t.Context(), &audit.Record{Kind: audit.Decision, Session: "\x00\xff", Rules: []string{"\x00"}}))
	exec(`update pawl_audit set stored = stored - interval '2 days' where seq <= 50`)
	must(0, db.Prune(t.Context(), 24*time.Hour, 0))
	if kept := must(db.Search(t.Context(), audit.Query{Before: 52}, 100)); len(kept) != 1 || faults() != "[]" {
		t.Fatalf("after pruning: %d old records, faults %s", len(kept), faults())
	}
	for _, step := range [][2]string{
		{`update pawl_audit set line = replace(line, 'took_us":0', 'took_us":1') where seq = 61`,
			"record 61 was edited"},
		{`delete from pawl_audit where seq = 70`, "record 70 is missing"},
		{`delete from pawl_audit where seq = 202`, "missing from the end"},
	} {
		if exec(step[0]); !strings.Contains(faults(), step[1]) {
			t.Errorf("%s: faults %s", step[0], faults())
		}
	}
}
