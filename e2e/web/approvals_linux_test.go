package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/pawl/decision"
	"example.com/pawl/e2e/harness"
	"example.com/pawl/hook"
	"example.com/pawl/internal/scripted"
)

func TestAnswers(t *testing.T) {
	s := startServer(t)
	var codes []string
	for _, order := range []string{"A", "B", "C"} {
		codes = append(codes, s.refund(order, 750).Approval.ID)
	}
	p := s.open("approvals")
	p.resize(1280, 1400)
	p.has(3, ".request")

	// Somebody else rejects the first while the pointer rests on the second's button.
	x, y := p.point("#approve-" + codes[1])
	s.Pawl("approve", "--team", codes[0], "--reject")
	p.shows("#request-"+codes[0], "Rejected by")
	script := s.decide("Bash", object{"command": "cd app\nmake deploy\necho \"done\""}).Approval.ID
	p.shows("#request-"+script+" pre", "cd app\nmake deploy\necho \"done\"")
	p.press(x, y)
	p.shows("#request-"+codes[1], "Approved by lead")
	if third := s.refund("C", 750); third.Verdict != hook.Ask {
		t.Errorf("the third request got %+v", third)
	}

	// The approval is used before the page hears of it.
	p.eval(`window.realFetch = fetch, window.waiting = [], window.fetch = (url, init) =>
		init.method ? realFetch(url, init) : new Promise((go) => waiting.push(go)).then(() => realFetch(url, init))`)
	p.await("waiting.length > 0")
	if second := s.refund("B", 750); second.Verdict != hook.Pass {
		t.Errorf("the second request got %+v", second)
	}
	p.click("#reject-" + codes[1])
	p.shows("#request-"+codes[1]+" [role=alert]", "Not rejected: it is too late")
	p.eval(`window.fetch = realFetch, waiting.forEach((go) => go())`)

	// A rejection says so, and by whom, wherever it shows.
	p.click("#request-" + codes[2] + " input")
	p.keys("Too much")
	p.click("#reject-" + codes[2])
	p.shows("#request-"+codes[2], "Rejected by lead: Too much")
	retry := s.refund("C", 750)
	if a := retry.Approval; retry.Verdict != hook.Deny || a.ID != codes[2] || a.State != decision.Rejected ||
		a.Note != "Too much" {
		t.Errorf("the caller's retry got %+v, %+v", retry, a)
	}
	if log := s.Pawl("log", "--team", "--kind", "rejection", "-n", "1"); !strings.Contains(log, "  rejected  ") ||
		!strings.Contains(log, "lead rejected") {
		t.Errorf("the log says: %s", log)
	}
	p.click("#request-" + codes[2] + ` a[href^="#session"]`)
	p.shows(".timeline", "lead rejected "+codes[2])
	p.has(2, ".timeline .badge.is-rejected")

	// A record leads to its request, and to its rule.
	p.click(".timeline > li:last-child .line")
	p.click(`dialog a[href^="#approvals"]`)
	p.shows(".request", "Rejected by lead")
	p.click(`.request a[href^="#rules"]`)
	p.has(1, "tbody tr")
	p.shows("tbody tr", "team.toml:2")
}

// A receiver is a webhook's other end. It keeps the types of the events whose
// signatures hold, and fails the first time, as a real one may.
type receiver struct {
	mu     sync.Mutex
	key    []byte
	failed bool
	types  []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, _ := io.ReadAll(req.Body) // a part fails the signature
	mac := hmac.New(sha256.New, r.key)
	fmt.Fprintf(mac, "%s.%s.%s", req.Header.Get("Webhook-Id"), req.Header.Get("Webhook-Timestamp"), body)
	signed := req.Header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
	var event struct{ Type string }
	if !r.failed || !signed || json.Unmarshal(body, &event) != nil {
		r.failed = true
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.types = append(r.types, event.Type)
}

func (r *receiver) trust(t *testing.T, secret string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	r.key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	check(t, err)
}

func (r *receiver) heard() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.types)
}

func TestClaudeCodePassesOnceAfterAnApprovalInTheBrowser(t *testing.T) {
	hooks := new(receiver)
	site := httptest.NewServer(hooks)
	defer site.Close()
	s := startServer(t, "PAWL_WEBHOOK_URL="+site.URL)
	hooks.trust(t, s.Pawl("serve", "webhook-secret"))

	m := harness.New(t)
	settings, err := os.ReadFile(filepath.Join(harness.Root(), "examples", "team", "settings.json"))
	check(t, err)
	m.Write(".claude/settings.json", strings.NewReplacer(
		"https://pawl.example.com", s.url, `"Authorization"`, `"Pawl-Unattended": "true", "Authorization"`,
	).Replace(string(settings)))
	m.AddBilling()
	attempt := func(times int) harness.Run {
		turns := slices.Repeat([]scripted.Turn{harness.Refund("A1", 750)}, times)
		return m.Claude(harness.Session{Env: []string{"PAWL_TOKEN=" + s.bot}, Turns: turns})
	}
	if told := attempt(1).Results[0].Content; len(m.Refunds()) != 0 || !strings.Contains(told, "approval") {
		t.Fatalf("refunds %v; the model was told %q", m.Refunds(), told)
	}
	s.Await("the webhook of the request", func() bool { return len(hooks.heard()) == 1 })

	p := s.open("approvals")
	p.shows(".request", "750")
	p.click(".request button.primary")
	p.shows(".request", "Approved by lead")
	if attempt(2); len(m.Refunds()) != 1 {
		t.Errorf("after one approval, two more attempts left the refunds %v", m.Refunds())
	}
	p.shows(".request", "the call was let through")
	s.Await("the webhook of the answer", func() bool { return len(hooks.heard()) >= 2 })
	if heard := hooks.heard(); !strings.Contains(heard[0], "request") || !strings.Contains(heard[1], "approved") {
		t.Errorf("the receiver heard %q", heard)
	}
}
