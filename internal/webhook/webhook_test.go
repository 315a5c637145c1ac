package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/pawl/internal/ledger"
)

const key = "a made-up key of enough bytes"

// A receiver checks each signature as the specification says, and keeps what it is sent.
type receiver struct {
	*testing.T
	mu          sync.Mutex
	status      int
	ids, bodies []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, _ := io.ReadAll(req.Body)
	id := req.Header.Get("webhook-id")
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(id + "." + req.Header.Get("webhook-timestamp") + "." + string(body)))
	if got := req.Header.Get("webhook-signature"); got != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		r.Errorf("the signature is %q", got)
	}
	r.ids, r.bodies = append(r.ids, id), append(r.bodies, string(body))
	w.WriteHeader(r.status)
}

func TestEventsAreSignedAndRetriedAcrossRestarts(t *testing.T) {
	r := &receiver{T: t, status: http.StatusBadGateway}
	server := httptest.NewServer(r)
	defer server.Close()
	path, now, ctx := filepath.Join(t.TempDir(), "ledger.db"), time.Now(), t.Context()
	var logged strings.Builder
	deliver := func(after time.Duration, want int) {
		t.Helper()
		now = now.Add(after)
		var replicas sync.WaitGroup
		log := slog.New(slog.NewTextHandler(&logged, nil))
		for range 2 {
			replicas.Go(func() {
				s, err := New(ledger.Open(path), server.URL+"/hidden", "whsec_"+base64.StdEncoding.EncodeToString([]byte(key)), log)
				if err == nil {
					err = s.Deliver(ctx, func() time.Time { return now })
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		if replicas.Wait(); len(r.bodies) != want {
			t.Fatalf("%d posts, want %d: %q", len(r.bodies), want, r.bodies)
		}
	}
	l := ledger.Open(path)
	request := ledger.Request{Digest: "d", Rules: []string{"cap"}, Tool: "refund", Input: `{"iban":"private"}`, Fields: `{"amount":750.10}`}
	a, err := l.Ask(ctx, now, request)
	if err != nil {
		t.Fatal(err)
	}
	deliver(0, 1)
	deliver(time.Second/2, 1)
	deliver(time.Second, 2)
	deliver(time.Second, 2) // the pause has doubled
	r.status = http.StatusNoContent
	deliver(2*time.Second, 3)
	deliver(time.Hour, 3)

	for _, life := range []time.Duration{time.Hour, 0} {
		now = now.Add(time.Second)
		if _, err := l.Answer(ctx, now, ledger.Answer{Code: a.Code, Digest: "d", By: "mia", For: life, Note: "why"}); err != nil {
			t.Fatal(err)
		}
	}
	deliver(0, 5)
	for i, want := range map[int]string{2: `"type":"approval.requested"`, 3: `"type":"approval.approved"`, 4: `"type":"approval.rejected"`} {
		body := r.bodies[i]
		if !strings.Contains(body, want) || !strings.Contains(body, `"rules":["cap"],"fields":{"amount":750.10}`) ||
			strings.Contains(body, "private") || strings.Contains(body, `"by":"mia","note":"why"`) != (i > 2) {
			t.Errorf("post %d is %s", i, body)
		}
	}
	if r.ids[0] != r.ids[2] || r.ids[2] == r.ids[3] || strings.Contains(logged.String(), "hidden") {
		t.Errorf("the ids are %q, and the log is %s", r.ids, &logged)
	}
}

func TestTheStoredSecretIsMadeOnce(t *testing.T) {
	stored := func(path string) string {
		secret, err := StoredSecret(t.Context(), ledger.File(path))
		if err == nil {
			_, err = New(nil, "https://chat.example.com", secret, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		return secret
	}
	ours, theirs := filepath.Join(t.TempDir(), "ledger.db"), filepath.Join(t.TempDir(), "ledger.db")
	if first := stored(ours); first != stored(ours) || first == stored(theirs) {
		t.Error("a secret changed, or two ledgers have the same")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, tt := range [][3]string{
		{"example.com/hook", "", "must start with"}, {"https://example.com", "c2hvcnQ=", "at least 24"},
		{"https://example.com", "not base64, but long enough all the same", "base64"},
	} {
		if _, err := New(nil, tt[0], tt[1], nil); err == nil || !strings.Contains(err.Error(), tt[2]) {
			t.Errorf("%q: got %v", tt, err)
		}
	}
}
