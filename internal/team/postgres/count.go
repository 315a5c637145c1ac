package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/pawl/internal/audit"
)

// Count implements [audit.Reader]. It takes whole hours from their counts, and
// reads the records of the minutes before and after them.
func (db *DB) Count(ctx context.Context, q audit.Query, by audit.Grouping) ([]audit.Tally, error) {
	var (
		r               audit.Record
		verdict         string
		rules, remarks  string // as JSON
		count, approved int64
		tallies         []audit.Tally
	)
	columns, targets := "kind, verdict, rules, remarks", []any{&r.Kind, &verdict, &rules, &remarks}
	if by == audit.ByOrigin || by == audit.BySession {
		columns += ", agent, project, person, machine"
		targets = append(targets, &r.Agent, &r.Project, &r.Person, &r.Machine)
	}
	if by == audit.BySession {
		columns += ", session"
		targets = append(targets, &r.Session)
	}
	groups := columns
	if by == audit.ByHour {
		groups += ", hour"
	}

	ruleLists, remarkLists := decoded[[]string]{}, decoded[audit.Remarks]{}
	var s statement
	sql := fmt.Sprintf(`select %s, sum(count)::bigint, sum(approved)::bigint, max(last) from (%s) parts group by %s`,
		columns, strings.Join(s.parts(q, columns, by == audit.BySession), " union all "), groups)
	rows, _ := db.readers.Query(ctx, sql, s.args()...) // rows holds the error
	_, err := pgx.ForEachRow(rows, append(targets, &count, &approved, &r.Time), func() error {
		common := r
		common.Time = r.Time.UTC()
		if err := common.Verdict.UnmarshalText([]byte(cmp.Or(verdict, "pass"))); err != nil {
			return err
		}
		var rulesErr, remarksErr error
		common.Rules, rulesErr = ruleLists.decode(rules)
		common.Remarks, remarksErr = remarkLists.decode(cmp.Or(remarks, "{}"))
		if err := cmp.Or(rulesErr, remarksErr); err != nil {
			return err
		}
		if count > approved && q.MatchesOutcome(&common) {
			tallies = append(tallies, audit.Tally{Record: &common, Count: count - approved})
		}
		if approved > 0 {
			ran := common
			ran.Approved = true
			if q.MatchesOutcome(&ran) {
				tallies = append(tallies, audit.Tally{Record: &ran, Count: approved})
			}
		}
		return nil
	})
	return tallies, err
}

// decoded holds values by their JSON, which tens of thousands of rows may share.
type decoded[T any] map[string]T

func (d decoded[T]) decode(text string) (T, error) {
	if value, known := d[text]; known {
		return value, nil
	}
	var value T
	err := json.Unmarshal([]byte(text), &value)
	d[text] = value
	return value, err
}

// parts returns selects that between them count each record of a query once.
func (s *statement) parts(q audit.Query, columns string, needsSession bool) []string {
	records := func(since, until time.Time) string {
		part := q
		part.Since, part.Until = since, until
		return fmt.Sprintf(`select %s, date_trunc('hour', time, 'UTC') as hour, 1::bigint as count,
			approved::int::bigint as approved, time as last from pawl_audit where %s`, columns, s.records(part))
	}
	first, end := q.Since.Add(time.Hour-1).Truncate(time.Hour), q.Until.Truncate(time.Hour)
	if needsSession || needsRecords(q) || !q.Until.IsZero() && !first.Before(end) {
		return []string{records(q.Since, q.Until)}
	}

	hours := s.hourly(q)
	hours.add(!first.IsZero(), `hour >= $`, first)
	hours.add(!end.IsZero(), `hour < $`, end)
	parts := []string{
		fmt.Sprintf(`select %s, hour, count, approved, last from pawl_audit_hours where %s`, columns, hours),
	}
	if q.Since.Before(first) {
		parts = append(parts, records(q.Since, first))
	}
	if end.Before(q.Until) {
		parts = append(parts, records(end, q.Until))
	}
	return parts
}
