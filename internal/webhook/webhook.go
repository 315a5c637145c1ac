// Package webhook tells a URL of each request for approval, and of each answer.
//
// The events wait in the ledger until the URL has accepted them, so they survive
// a restart, and any process that shares the ledger may deliver them. They are
// signed as the Standard Webhooks specification says.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/pawl/decision"
	"example.com/pawl/internal/ledger"
)

const (
	postLimit = 5 * time.Second
	// lease is how long other processes leave an event to the one that took it.
	lease = 3 * postLimit
	// The pause after a failure doubles from firstPause up to lastPause.
	firstPause = time.Second
	lastPause  = 15 * time.Minute

	batchSize  = 64 // events posted side by side
	minKeySize = 24 // bytes

	secretPrefix = "whsec_"
	secretKind   = 'K' // among the ledger's records
)

// A Sender delivers one ledger's events to one URL.
type Sender struct {
	ledger *ledger.Ledger
	url    string // often a secret itself, so never logged
	key    []byte
	log    *slog.Logger
	client http.Client
}

// New returns a sender. The secret is base64, with or without "whsec_" before it.
func New(l *ledger.Ledger, address, secret string, log *slog.Logger) (*Sender, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the webhook's URL must start with https:// or http://")
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), secretPrefix))
	if err != nil || len(key) < minKeySize {
		return nil, fmt.Errorf("the webhook's secret must be at least %d random bytes in base64; "+
			"`openssl rand -base64 32` makes one", minKeySize)
	}
	return &Sender{ledger: l, url: address, key: key, log: log, client: http.Client{
		Timeout:       postLimit,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// StoredSecret returns the secret that a ledger holds, and makes it on first use.
// So webhooks are signed though nobody has chosen a secret, and alike by every replica.
func StoredSecret(ctx context.Context, backend ledger.Backend) (secret string, err error) {
	name := ledger.Key{secretKind}
	err = backend.Update(ctx, time.Now(), []ledger.Key{name}, func(found ledger.Snapshot) (ledger.Records, error) {
		if secret = string(found.Records[name].Value); secret != "" {
			return nil, nil
		}
		key := make([]byte, sha256.Size)
		rand.Read(key)
		secret = secretPrefix + base64.StdEncoding.EncodeToString(key)
		return ledger.Records{name: {Value: []byte(secret), Expires: ledger.Never}}, nil
	})
	return secret, err
}

// Deliver makes one attempt at each event that is due. Call it every second or so.
func (s *Sender) Deliver(ctx context.Context, now func() time.Time) error {
	for {
		events, err := s.ledger.TakeEvents(ctx, now(), batchSize, lease)
		if err != nil {
			return err
		}
		// The events of one request go in order, and different requests side by side.
		byRequest := map[string][]ledger.Event{}
		for _, e := range events {
			byRequest[e.Approval.Code] = append(byRequest[e.Approval.Code], e)
		}
		var posts sync.WaitGroup
		for _, events := range byRequest {
			posts.Go(func() {
				for _, e := range events {
					s.attempt(ctx, e, now)
				}
			})
		}
		posts.Wait()
		if len(events) < batchSize {
			return nil
		}
	}
}

func (s *Sender) attempt(ctx context.Context, e ledger.Event, now func() time.Time) {
	err := s.post(ctx, e, now())
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err == nil {
		err = s.ledger.FinishEvent(context.WithoutCancel(ctx), now(), e)
	} else {
		pause := min(firstPause<<min(e.Attempts-1, 20), lastPause)
		err = errors.Join(err, s.ledger.PostponeEvent(ctx, now(), e, pause))
	}
	if err != nil && ctx.Err() == nil {
		s.log.Warn("webhook failed, and will be tried again",
			"code", e.Approval.Code, "attempt", e.Attempts, "error", err)
	}
}

func (s *Sender) post(ctx context.Context, e ledger.Event, now time.Time) error {
	body, err := json.Marshal(newPayload(e))
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", e.ID())
	req.Header.Set("Webhook-Timestamp", timestamp)
	req.Header.Set("Webhook-Signature", sign(s.key, e.ID(), timestamp, body))
	res, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return errors.New(res.Status)
	}
	return nil
}

func sign(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// A payload is the body of a webhook. Of the call's input, it holds only the
// fields that the policy has chosen.
type payload struct {
	Version   int       `json:"version"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Chat services read Text as markup, so it holds nothing that an agent chose.
	Text    string          `json:"text"`
	Code    string          `json:"code"`
	Caller  string          `json:"caller"`
	Session string          `json:"session,omitempty"`
	Tool    string          `json:"tool"`
	Rules   []string        `json:"rules,omitempty"`
	Fields  json.RawMessage `json:"fields,omitempty"`
	Expires time.Time       `json:"expires"`
	By      string          `json:"by,omitempty"`
	Note    string          `json:"note,omitempty"`
}

func newPayload(e ledger.Event) payload {
	a := e.Approval
	p := payload{
		Version: decision.Version, Timestamp: e.Time.UTC(), Code: a.Code, Caller: a.Caller, Session: a.Session,
		Tool: a.Tool, Rules: a.Rules, Expires: a.Expires.UTC(), By: a.By, Note: a.Note,
	}
	if json.Valid([]byte(a.Fields)) {
		p.Fields = []byte(a.Fields)
	}
	if a.State != ledger.Pending {
		p.Type, p.Text = "approval."+string(a.State), fmt.Sprintf("%s %s %s.", a.By, a.State, a.Code)
		return p
	}
	agent := "An agent"
	if a.Caller != "" {
		agent += " of " + a.Caller
	}
	p.Type, p.Text = "approval.requested", fmt.Sprintf("%s waits for approval %s.", agent, a.Code)
	return p
}
