package postgres

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/secret"
)

// An entry is a record that is ready for its place in the chain.
type entry struct {
	*audit.Record
	body    audit.Body
	remarks string // as JSON, or empty
	shipped string // its id, if it came from a workstation
	added   bool   // it was not in the chain before
	denied  bool   // it is the result of a call that has been denied, though perhaps let through since
}

func newEntry(r *audit.Record) *entry {
	r = audit.Scrub(r, secret.Redactor{})
	e := &entry{Record: r, body: audit.Encode(r)}
	if len(r.WouldDeny)+len(r.WouldAsk)+len(r.Overridden) > 0 {
		text, _ := json.Marshal(r.Remarks) // it is only text
		e.remarks = string(text)
	}
	return e
}

// Append implements [audit.Sink]. A call that ran out of time belongs on record
// too, so the context does not stop it.
func (db *DB) Append(ctx context.Context, r *audit.Record) error {
	e := newEntry(r)
	if err := db.appends.do(context.WithoutCancel(ctx), []*entry{e}); err != nil || !e.denied {
		return err
	}
	last, err := audit.Newest(ctx, db, audit.Query{
		Scope: audit.Scope{Person: e.Person}, Kinds: []audit.Kind{audit.Decision}, Sessions: []string{e.Session},
		Call: e.Call,
	})
	r.Defied = last != nil && last.Verdict == hook.Deny
	return err
}

// Receive appends those of a workstation's records that the chain lacks, and
// returns them.
func (db *DB) Receive(ctx context.Context, records []*audit.Record) (added []*audit.Record, err error) {
	entries := make([]*entry, len(records))
	for i, r := range records {
		entries[i] = newEntry(r)
		entries[i].shipped = column(entries[i].ID)
	}
	if err := db.appends.do(ctx, entries); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.added {
			added = append(added, e.Record)
		}
	}
	return added, nil
}

func (db *DB) commitAppends(groups [][]*entry) error {
	entries := slices.Concat(groups...)
	var head audit.Link
	seen := map[[2]string]bool{} // by person and id
	stopped := slices.ContainsFunc(entries, func(e *entry) bool { return e.Verdict.Stops() })
	return db.transact(func(b *pgx.Batch) {
		b.Queue(`select link from pawl_audit_head for update`).QueryRow(func(row pgx.Row) (err error) {
			head, err = scanLink(row)
			return err
		})
		queueSeen(b, entries, seen)
		if !stopped {
			queueStopped(b, entries, &stopped)
		}
	}, func(b *pgx.Batch) {
		rows := newColumns(entries)
		var ran results
		for _, e := range entries {
			if id := [2]string{e.Person, e.shipped}; e.shipped == "" || !seen[id] {
				seen[id], e.added = true, true
				rows.add(&head, e)
				ran.add(head.Seq, e)
			}
		}
		b.Queue(insertRows, rows.args()...)
		if stopped && len(ran.seq) > 0 {
			b.Queue(matchResults, ran.seq, ran.person, ran.session, ran.call).Query(ran.markDenied)
		}
		b.Queue(`update pawl_audit_head set link = $1`, head.String())
	})
}

func scanLink(row pgx.Row) (audit.Link, error) {
	var text string
	if err := row.Scan(&text); err != nil || strings.HasPrefix(text, "0:") {
		return audit.Link{}, err
	}
	return audit.ParseLink(text)
}

// queueSeen finds the shipped entries that are stored already.
func queueSeen(b *pgx.Batch, entries []*entry, seen map[[2]string]bool) {
	var people, ids []string
	for _, e := range entries {
		if e.shipped != "" {
			people, ids = append(people, e.Person), append(ids, e.shipped)
		}
	}
	if len(ids) == 0 {
		return
	}
	b.Queue(`select person, shipped from pawl_audit
		join unnest($1::text[], $2::text[]) sent (person, shipped) using (person, shipped)`,
		people, ids).Query(func(rows pgx.Rows) error {
		var id [2]string
		_, err := pgx.ForEachRow(rows, []any{&id[0], &id[1]}, func() error {
			seen[id] = true
			return nil
		})
		return err
	})
}

// queueStopped finds whether any of the entries may be the result of a call that
// was stopped. Few are, and this costs far less than matchResults.
func queueStopped(b *pgx.Batch, entries []*entry, stopped *bool) {
	var calls []string
	for _, e := range entries {
		if e.EndsCall() {
			calls = append(calls, column(e.Session)+column(e.Call))
		}
	}
	if len(calls) > 0 {
		b.Queue(`select exists (select from unnest($1::text[]) ended, lateral (select from pawl_audit
			where verdict in ('ask', 'deny') and not approved and session || call = ended offset 0) judged)`,
			calls).QueryRow(func(row pgx.Row) error { return row.Scan(stopped) })
	}
}

// hourOf is the key in pawl_audit_hours of a row of pawl_audit, as two columns.
const hourOf = `date_trunc('hour', time, 'UTC') as hour,
	sha256(convert_to(row(kind, agent, project, person, machine, verdict, rules)::text || remarks, 'UTF8')) as digest`

const insertRows = `
with added as (
	insert into pawl_audit
		(seq, time, shipped, kind, agent, project, person, machine, verdict, rules, remarks, session, call, tool, line)
	select seq, time, nullif(shipped, ''), kind, agent, project, person, machine, verdict, rules::jsonb, remarks,
		session, call, tool, line
	from unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[],
		$8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[],
		string_to_array($15, chr(10)))
		as sent (seq, time, shipped, kind, agent, project, person, machine, verdict, rules, remarks,
			session, call, tool, line)
	returning time, kind, agent, project, person, machine, verdict, rules, remarks
)
insert into pawl_audit_hours as h
	(hour, digest, kind, agent, project, person, machine, verdict, rules, remarks, count, last)
select ` + hourOf + `, kind, agent, project, person, machine, verdict, rules, remarks, count(*), max(time)
from added group by 1, kind, agent, project, person, machine, verdict, rules, remarks
on conflict (hour, digest) do update set count = h.count + excluded.count, last = greatest(h.last, excluded.last)`

// matchResults marks the calls that were asked about and now have a result, and
// returns the results of calls that were denied. The offset makes each result one
// probe of an index, however the planner guesses.
const matchResults = `
with stopped as (
	select result.seq as result, judged.seq, judged.verdict
	from unnest($1::bigint[], $2::text[], $3::text[], $4::text[]) as result (seq, person, session, call),
	lateral (
		select seq, kind, person, verdict from pawl_audit
		where verdict in ('ask', 'deny') and not approved and session || call = result.session || result.call
			and length(call) = length(result.call)
		offset 0
	) judged
	where judged.kind = 'decision' and judged.person = result.person and judged.seq < result.seq
), marked as (
	update pawl_audit set approved = true where seq = any(array(select seq from stopped where verdict = 'ask'))
	returning ` + hourOf + `
), counted as (
	update pawl_audit_hours h set approved = h.approved + m.count
	from (select hour, digest, count(*) from marked group by hour, digest) m
	where (h.hour, h.digest) = (m.hour, m.digest)
)
select result from stopped where verdict = 'deny'`

// results holds the arguments of matchResults.
type results struct {
	entries               []*entry
	seq                   []int64
	person, session, call []string
}

func (r *results) add(seq int64, e *entry) {
	if e.EndsCall() {
		r.entries, r.seq = append(r.entries, e), append(r.seq, seq)
		r.person = append(r.person, column(e.Person))
		r.session = append(r.session, column(e.Session))
		r.call = append(r.call, column(e.Call))
	}
}

// markDenied reads what matchResults returns.
func (r *results) markDenied(rows pgx.Rows) error {
	var seq int64
	_, err := pgx.ForEachRow(rows, []any{&seq}, func() error {
		r.entries[slices.Index(r.seq, seq)].denied = true
		return nil
	})
	return err
}

// columns holds the arguments of insertRows.
type columns struct {
	seq   []int64
	time  []time.Time
	texts [12][]string
	lines []byte // with breaks between them
}

func newColumns(entries []*entry) *columns {
	c, size := new(columns), 0
	for _, e := range entries {
		size += e.body.SealedLen()
	}
	c.lines = make([]byte, 0, size)
	for i := range c.texts {
		c.texts[i] = make([]string, 0, len(entries))
	}
	return c
}

// add makes an entry the one after the head, which it moves on.
func (c *columns) add(head *audit.Link, e *entry) {
	if len(c.lines) > 0 {
		c.lines = append(c.lines, '\n')
	}
	c.lines = head.Seal(c.lines, e.body)
	verdict := ""
	if e.Judged() {
		verdict = e.Verdict.String()
	}
	rules := make([]jsonvalue.Value, len(e.Rules))
	for i, rule := range e.Rules {
		rules[i] = jsonvalue.NewString(column(rule))
	}
	c.seq, c.time = append(c.seq, head.Seq), append(c.time, e.Time.Truncate(time.Microsecond))
	for i, text := range [...]string{
		e.shipped, string(e.Kind), e.Agent, e.Project, e.Person, e.Machine, verdict,
		jsonvalue.NewArray(rules...).String(), e.remarks, e.Session, e.Call, e.Tool,
	} {
		c.texts[i] = append(c.texts[i], column(text))
	}
}

func (c *columns) args() []any {
	args := []any{c.seq, c.time}
	for _, texts := range c.texts {
		args = append(args, texts)
	}
	return append(args, c.lines)
}

// column returns text that PostgreSQL accepts, so that one odd record cannot
// fail the others in its group. A line never needs the change: it is JSON.
func column(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
