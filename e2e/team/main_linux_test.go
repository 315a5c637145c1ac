package team

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/hook"
	"example.com/pawl/internal/proc"
)

func TestMain(m *testing.M) {
	if address := os.Getenv(bareVariable); address != "" {
		serveBare(address)
	}
	harness.Main(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

var ports atomic.Int32

// freeAddress counts up in the suite's own network, below the ports that outgoing
// connections take: one of those could hold a server's while it restarts.
func freeAddress() string { return fmt.Sprint("127.0.0.1:", 20_000+ports.Add(1)) }

// decided repeats a call that ran out of time on a busy machine. The first attempt may stay spent.
func decided(call func() hook.Answer) (a hook.Answer) {
	for range 10 {
		if a = call(); !strings.Contains(a.Reason, "cannot be judged") {
			break
		}
	}
	return a
}

// budget returns a policy under which each customer may be refunded so much a day.
func budget(limit int) string {
	return fmt.Sprintf("[[budget]]\nid = 'daily'\ntool = 'process_refund'\nsum = 'amount'\nper = "+
		"'order_id'\nwindow = '24h'\nmax = %d\n", limit)
}

func refund(id, customer string, amount int) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/p","tool_use_id":%q,"tool_name":%q,"tool_input":{"order_id":%q,"amount":%d}}`,
		id, harness.RefundTool, customer, amount)
}

func hookCommand(m *harness.Machine, payload string) *exec.Cmd {
	cmd := m.Command("pawl-hook")
	cmd.Stdin = strings.NewReader(strings.Replace(payload, `"/p"`, `"`+m.Project+`"`, 1))
	cmd.WaitDelay = time.Minute // hundreds may run at once
	return cmd
}

func answerOf(output []byte) hook.Answer {
	if len(output) == 0 {
		return hook.Answer{}
	}
	return must(hook.ParseAnswer(hook.PreToolUse, output))
}

// spent returns the sum of what `pawl budget` shows.
func spent(m *harness.Machine) (sum int) {
	var totals []struct {
		Spent int `json:"spent,string"`
	}
	must(0, json.Unmarshal([]byte(m.Pawl("budget", "--json")), &totals))
	for _, t := range totals {
		sum += t.Spent
	}
	return sum
}

// A process is a server that can be ended and started again.
type process struct {
	t       testing.TB
	command func() *exec.Cmd
	ready   func() bool
	log     proc.Buffer
	cmd     *exec.Cmd
}

func (p *process) launch() {
	p.cmd, p.log.Limit = p.command(), 1<<20
	p.cmd.Stderr = &p.log
	must(0, p.cmd.Start())
	cmd := p.cmd
	p.t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test has killed it
		if p.t.Failed() {
			p.t.Logf("%s:\n%.3000s", cmd, p.log.String())
		}
	})
}

func (p *process) start() {
	p.launch()
	eventually(p.t, p.cmd.String(), p.ready)
}

func (p *process) stop(signal syscall.Signal) error {
	must(0, p.cmd.Process.Signal(signal))
	return p.cmd.Wait()
}

type database struct {
	process
	address, url string
}

// startDatabase runs PostgreSQL in dir, which it sets up unless it holds a database.
func startDatabase(t testing.TB, m *harness.Machine, dir string, options ...string) *database {
	db := &database{address: freeAddress()}
	db.t, db.url = t, harness.PostgresURL(db.address)
	db.command = func() *exec.Cmd { return m.Postgres(dir, db.address, options...) }
	db.ready = func() bool {
		conn, err := pgx.Connect(t.Context(), db.url)
		return err == nil && conn.Close(t.Context()) == nil
	}
	db.start()
	m.Env = append(m.Env, "PAWL_DATABASE_URL="+db.url)
	return db
}

func (db *database) connect() *pgx.Conn {
	conn := must(pgx.Connect(db.t.Context(), db.url))
	db.t.Cleanup(func() { conn.Close(db.t.Context()) })
	return conn
}

type replica struct {
	process
	address, url string
}

// newReplica prepares `pawl serve` in a machine's project.
func newReplica(t testing.TB, m *harness.Machine, args ...string) *replica {
	r := &replica{address: freeAddress()}
	r.t, r.url = t, "http://"+r.address
	r.command = func() *exec.Cmd {
		return m.Unhurried(m.Command("pawl", append([]string{"serve", "--listen", r.address}, args...)...))
	}
	r.ready = func() bool {
		res, err := http.Get(r.url + "/readyz")
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	}
	return r
}

func addToken(m *harness.Machine, args ...string) string {
	return strings.TrimSuffix(m.Pawl(append([]string{"serve", "token", "add"}, args...)...), "\n")
}

var callers = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// post returns an error only if the replica gave no answer.
func (r *replica) post(token, payload string) (hook.Answer, error) {
	req := must(http.NewRequest(http.MethodPost, r.url+"/v1/hooks", strings.NewReader(payload)))
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := callers.Do(req)
	if err != nil {
		return hook.Answer{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return hook.Answer{}, err
	}
	if res.StatusCode != http.StatusOK {
		r.t.Errorf("status %d, which a client takes for a pass: %s", res.StatusCode, body)
		return hook.Answer{Verdict: hook.Deny}, nil
	}
	return answerOf(body), nil
}
