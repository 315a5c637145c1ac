package team

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/layout"
)

// room is what each customer may be refunded under a [load].
const room = 30

// A load sends refunds of 1 to replicas from many callers. Each customer gets 50
// calls in a row, so that whatever goes wrong falls on a budget that is nearly spent.
type load struct {
	t    *testing.T
	done atomic.Bool
	wg   sync.WaitGroup

	mu       sync.Mutex
	recorded []string // the calls that the policy answered
	passed   map[int64]int
}

func startLoad(t *testing.T, token string, replicas ...*replica) *load {
	l := &load{t: t, passed: map[int64]int{}}
	t.Cleanup(func() { l.done.Store(true) })
	var next atomic.Int64
	for i := range 64 {
		l.wg.Go(func() {
			for !l.done.Load() {
				l.call(replicas[i%len(replicas)], token, next.Add(1))
			}
		})
	}
	return l
}

func (l *load) call(r *replica, token string, n int64) {
	id, customer := strconv.FormatInt(n, 10), n/50
	a, err := r.post(token, refund(id, strconv.FormatInt(customer, 10), 1))
	if err != nil || strings.Contains(a.Reason, "cannot be judged") {
		time.Sleep(10 * time.Millisecond)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if a.Verdict == hook.Pass {
		l.passed[customer]++
	}
	if a.SystemMessage == "" { // else it says that the refusal could not be recorded
		l.recorded = append(l.recorded, id)
	}
}

// progress waits for a thousand more answers.
func (l *load) progress() {
	count := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.recorded)
	}
	from := count()
	eventually(l.t, "more answers", func() bool { return count() > from+1000 })
}

// finish checks that nobody got more than there was room for, and that every
// answer's spending and record are in the database.
func (l *load) finish(m *harness.Machine, db *database) {
	l.done.Store(true)
	l.wg.Wait()
	total := 0
	for customer, n := range l.passed {
		total += n
		if n > room {
			l.t.Errorf("customer %d got %d", customer, n)
		}
	}
	const missing = `select unnest($1::text[]) except select call from pawl_audit`
	rows, _ := db.connect().Query(l.t.Context(), missing, l.recorded)
	if lost := must(pgx.CollectRows(rows, pgx.RowTo[string])); len(lost) > 0 || spent(m) < total {
		l.t.Errorf("lost the records of %v; %d passed and %d is spent", lost, total, spent(m))
	}
	l.t.Logf("%d calls answered, %d passed, %d spent", len(l.recorded), total, spent(m))
	m.Pawl("serve", "verify")
}

func listens(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	m, address := harness.New(t), freeAddress()
	db := startDatabase(t, m, m.Path("db"))
	dbHost, dbPort, _ := net.SplitHostPort(db.address)
	host, port, _ := net.SplitHostPort(address)
	// With so few connections to share, each client meets what the others have left in them.
	m.Write("pgbouncer.ini", fmt.Sprintf(`
[databases]
postgres = host=%s port=%s user=pawl
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, dbHost, dbPort, host, port))
	pooler := process{t: t, ready: listens(address), command: func() *exec.Cmd {
		return m.Unprivileged("/usr/sbin/pgbouncer", "pgbouncer.ini")
	}}
	pooler.start()
	m.Env = append(m.Env, "PAWL_DATABASE_URL=postgres://pawl@"+address+"/postgres?sslmode=disable")

	c := startReplicas(t, m, db, budget(room))
	l := startLoad(t, c.token, c.replicas[:]...)
	l.progress()
	viewer := addToken(m, "lead", "--role", "viewer")
	for _, path := range []string{"overview?since=1h", "report?since=1h", "records?q=refund", "sessions", "machines",
		"budgets"} {
		c.replicas[0].view(t, viewer, path)
	}
	l.progress()
	l.finish(m, db)
	if got := strings.Count(m.Pawl("log", "--json", "--kind", "decision"), "\n"); got < len(l.recorded) {
		t.Errorf("the export has %d of %d calls", got, len(l.recorded))
	}
	for _, r := range c.replicas {
		if must(0, r.stop(syscall.SIGTERM)); strings.Contains(r.log.String(), "SQLSTATE") {
			t.Errorf("a statement failed:\n%.2000s", r.log.String())
		}
	}
}

func TestFailoverUnderLoad(t *testing.T) {
	m := harness.New(t)
	primary := startDatabase(t, m, m.Path("primary"))
	copied := m.Unprivileged(harness.Tool(t, "pg_basebackup"),
		"--dbname", primary.url, "--pgdata", m.Path("standby"), "--write-recovery-conf", "--checkpoint=fast",
		"--no-sync")
	if out := m.Run(copied); out.ExitCode != 0 {
		t.Fatal(out.Stderr)
	}
	standby := startDatabase(t, m, m.Path("standby"))
	conn := primary.connect()
	must(conn.Exec(t.Context(), `alter system set synchronous_standby_names = '*'`))
	must(conn.Exec(t.Context(), `select pg_reload_conf()`))
	eventually(t, "the standby to be synchronous", func() bool {
		return must(conn.Exec(t.Context(),
			`select from pg_stat_replication where sync_state = 'sync'`)).RowsAffected() == 1
	})

	// The standby comes first, so the replicas must find the primary by themselves.
	m.Env = append(m.Env, "PAWL_DATABASE_URL=postgres://pawl@"+standby.address+","+primary.address+"/postgres?sslmode=disable")
	c := startReplicas(t, m, standby, budget(room))
	l := startLoad(t, c.token, c.replicas[:]...)
	l.progress()
	_ = primary.stop(syscall.SIGQUIT)
	if a := must(c.replicas[0].post(c.token, refund("away", "unused", 1))); a.Verdict != hook.Deny {
		t.Errorf("with only a standby: %+v", a)
	}
	must(standby.connect().Exec(t.Context(), `select pg_promote()`))
	l.progress()
	l.finish(m, standby)
}

// startNginx puts nginx, with its default limits, in front of replicas. It returns
// the URL, and leaves the certificate in ca.pem.
func startNginx(t *testing.T, m *harness.Machine, replicas ...*replica) string {
	sample := httptest.NewTLSServer(nil) // only for its certificate, which is for 127.0.0.1
	sample.Close()
	writeCertificate(m, sample.TLS.Certificates[0])

	address, upstream := freeAddress(), ""
	for _, r := range replicas {
		upstream += "server " + r.address + "; "
	}
	m.Write("nginx.conf", fmt.Sprintf(`
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	upstream pawl { %s}
	server {
		listen %s ssl;
		ssl_certificate ca.pem;
		ssl_certificate_key key.pem;
		location / { proxy_pass http://pawl; }
	}
}`, upstream, address))
	proxy := process{t: t, ready: listens(address), command: func() *exec.Cmd {
		return m.Unprivileged("/usr/sbin/nginx", "-e", "stderr", "-p", m.Project, "-c", "nginx.conf")
	}}
	proxy.start()
	return "https://" + address
}

func writeCertificate(m *harness.Machine, cert tls.Certificate) {
	m.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]})))
	key := must(x509.MarshalPKCS8PrivateKey(cert.PrivateKey))
	m.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestWorkstationsBehindATLSProxy(t *testing.T) {
	c := newCluster(t, budget(100))
	url := startNginx(t, c.Machine, c.replicas[:]...)
	var passed atomic.Int32
	var wg sync.WaitGroup
	stations := map[string]*harness.Machine{"ann": harness.New(t), "bo": harness.New(t)}
	for name, m := range stations {
		m.Env = append(m.Env, "PAWL_TOKEN="+addToken(c.Machine, name))
		if out := m.Run(m.Command("pawl", "join", url)); out.ExitCode == 0 || !strings.Contains(out.Stderr, "--ca") {
			t.Fatalf("joining a server whose certificate nobody vouches for gave %+v", out)
		}
		m.Pawl("join", url, "--ca", c.Path("ca.pem"))
		defer m.Pawl("leave")
		for i := range 8 {
			wg.Go(func() {
				call := func() hook.Answer {
					return answerOf([]byte(m.Run(hookCommand(m, refund(strconv.Itoa(i), "A1", 10))).Stdout))
				}
				if decided(call).Verdict == hook.Pass {
					passed.Add(1)
				}
			})
		}
	}
	if wg.Wait(); passed.Load() > 10 || spent(c.Machine) != 100 {
		t.Errorf("%d refunds of 10 passed, and %d is spent of 100", passed.Load(), spent(c.Machine))
	}

	// A backlog several times what the proxy takes in one request.
	ann := stations["ann"]
	trail := audit.Open(layout.Layout{Home: ann.Home}.Audit(), audit.Options{})
	for range 300 {
		large := &audit.Record{Kind: audit.Result, Output: jsonvalue.NewString(strings.Repeat("word ", 3000))}
		must(0, trail.Append(t.Context(), large))
	}
	ann.Pawl("join", "--sync")

	// A machine that has joined knows the certificate, and any other must be given it.
	viewer := "PAWL_TOKEN=" + addToken(c.Machine, "lead", "--role", "viewer")
	for m, flags := range map[*harness.Machine][]string{ann: nil, harness.New(t): {"--ca", c.Path("ca.pem")}} {
		m.Env = append(m.Env, viewer)
		args := append([]string{"log", "--server", url, "--json", "--person", "ann", "--kind", "result"}, flags...)
		if got := strings.Count(m.Pawl(args...), "\n"); got != 300 {
			t.Errorf("%d of 300 records came back through the proxy", got)
		}
	}
}
