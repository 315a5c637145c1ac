package team

import (
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/pawl/e2e/harness"
)

var (
	largeDir     = flag.String("database", "", "keep BenchmarkLargeTrail's database in this `directory`, and reuse it")
	largeRecords = flag.Int("records", 5_000_000, "how many records BenchmarkLargeTrail generates")
)

// generateWeek fills the trail with one week of 200 people, who each work in 3 of 40
// projects. Calls alternate with results. Of the calls, 1% are denied, 1% asked
// about, and 2% would be denied by a rule in watch mode; 30 rules share those. The
// lines have the size of real ones, and no valid hashes.
const generateWeek = `
insert into pawl_audit
	(seq, time, kind, agent, project, person, machine, verdict, rules, remarks, approved, session, call, tool, line)
select n, time, kind, 'claude', project, person, machine, verdict, rules::jsonb, remarks, verdict = 'ask',
	session, call, 'Bash',
	format('{"v":1,"seq":%s,"id":"%s","time":"%s","kind":"%s","agent":"claude","project":"%s","person":"%s",'
		'"machine":"%s"%s%s%s,"took_us":300,"session":"%s","cwd":"%s","call":"%s","tool":"Bash",'
		'"input":{"command":"go test ./internal/store -run TestCase%s","description":"Run the tests"},'
		'"prev":"%s","hash":"%s"}',
		n, lpad(n::text, 32, '0'), to_char(time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), kind, project,
		person, machine, ',"verdict":"' || nullif(verdict, '') || '"', ',"rules":' || nullif(rules, '[]'),
		',' || btrim(nullif(remarks, ''), '{}'), session, project, call, n, repeat('a', 64), repeat('b', 64))
from generate_series(1, $1::bigint) n,
	lateral (select (n - 1) / 2 as c, n % 2 = 1 as judged) a,
	lateral (select c % 200 as p, c / 200 / 200 as s, (hashint8(c) & 65535) % 100 as roll,
		format('["rule-%s"]', floor(30 * power((hashint8(-c) & 65535) / 65536.0::float8, 3))) as matched offset 0) b,
	lateral (select now() - interval '7 days' * (1 - n::float8 / $1) as time,
		case when judged then 'decision' else 'result' end as kind,
		case when not judged then '' when roll = 0 then 'deny' when roll = 1 then 'ask' else 'pass' end as verdict,
		case when judged and roll < 4 then matched else '[]' end as rules,
		case when judged and roll in (2, 3) then '{"would_deny":' || matched || '}' else '' end as remarks,
		'person-' || p as person, 'laptop-' || p as machine,
		format('/home/person-%s/project-%s', p, (p + s % 3) % 40) as project,
		md5(p || '-' || s) as session, 'toolu_' || lpad(c::text, 24, '0') as call offset 0) r`

const countHours = `
insert into pawl_audit_hours
	(hour, digest, kind, agent, project, person, machine, verdict, rules, remarks, count, approved, last)
select date_trunc('hour', time, 'UTC'),
	sha256(convert_to(row(kind, agent, project, person, machine, verdict, rules)::text || remarks, 'UTF8')),
	kind, agent, project, person, machine, verdict, rules, remarks, count(*), count(*) filter (where approved), max(time)
from pawl_audit group by 1, kind, agent, project, person, machine, verdict, rules, remarks order by 1;
update pawl_audit_head set link = (select max(seq) from pawl_audit) || ':' || repeat('b', 64)`

// BenchmarkLargeTrail times what a lead does with a large trail in PostgreSQL.
func BenchmarkLargeTrail(b *testing.B) {
	m := harness.New(b)
	db := startDatabase(b, m, cmp.Or(*largeDir, b.TempDir()), "-c", "max_wal_size=4GB")
	defer db.stop(syscall.SIGINT) //nolint:errcheck // a clean stop only spares the next run a recovery
	m.Pawl("serve", "token", "list")
	conn := db.connect()
	var stored int
	if must(0, conn.QueryRow(b.Context(), `select count(*) from pawl_audit_hours`).Scan(&stored)); stored == 0 {
		must(conn.Exec(b.Context(), generateWeek, *largeRecords))
		must(conn.Exec(b.Context(), countHours))
		must(conn.Exec(b.Context(), `vacuum analyze`))
	}
	token, r := addToken(m, "lead-"+time.Now().Format("0102-150405"), "--role", "viewer"), newReplica(b, m)
	r.start()
	m.Env = append(m.Env, "PAWL_TOKEN="+token)

	// The week ends with the last record, so that a database that is kept stays as full.
	var first time.Time
	must(0, conn.QueryRow(b.Context(), `select time from pawl_audit where seq = 2`).Scan(&first))
	since := "since=" + first.UTC().Format(time.RFC3339)
	for _, page := range []struct {
		name  string
		paths []string
	}{
		{"overview", []string{"status", "overview?" + since, "budgets?limit=6", "records?limit=6&outcome=denied+asked"}},
		{"report", []string{"status", "report?" + since}},
		{"activity", []string{"records?limit=100", "count"}},
		{"one-rule", []string{"records?limit=100&outcome=denied&rule=rule-29&person=person-7&" + since}},
		{"sessions", []string{"sessions"}},
		{"machines", []string{"machines?" + since}},
	} {
		b.Run("page="+page.name, func(b *testing.B) {
			for b.Loop() {
				var wg sync.WaitGroup
				for _, path := range page.paths {
					wg.Go(func() { r.view(b, token, path) })
				}
				wg.Wait()
			}
		})
	}
	b.Run("command=report", func(b *testing.B) {
		var report struct{ Totals struct{ Calls float64 } }
		for b.Loop() {
			must(0, json.Unmarshal([]byte(m.Pawl("report", "--json", "--"+since)), &report))
		}
		b.ReportMetric(report.Totals.Calls, "calls")
	})
	for name, args := range map[string][]string{"database": {"--json"}, "server": {"--csv", "--server", r.url}} {
		b.Run("export="+name, func(b *testing.B) {
			for b.Loop() {
				cmd := m.Unhurried(m.Command("pawl", append([]string{"log"}, args...)...))
				cmd.Stderr = os.Stderr
				must(0, cmd.Run())
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
			}
		})
	}
}

// view asks the dashboard's API, which must answer.
func (r *replica) view(t testing.TB, token, path string) {
	req := must(http.NewRequest(http.MethodGet, r.url+"/api/"+path, nil))
	req.Header.Set("Authorization", "Bearer "+token)
	res := must(callers.Do(req)) //nolint:bodyclose // on the next line
	defer res.Body.Close()
	body := string(must(io.ReadAll(res.Body)))
	if res.StatusCode != http.StatusOK {
		t.Errorf("%s: %s %s", path, res.Status, body)
	}
}
