package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/client"
	"example.com/pawl/internal/team/server/token"
)

func TestEachRoleDoesOnlyItsJob(t *testing.T) {
	f := start(t, refundPolicy)
	f.expect("agent", toolCall("1", "close_account", "{}"), hook.Deny, "", "Pawl-Unattended", "1")
	request := f.open()[0]
	op := func(name string) string {
		return fmt.Sprintf(`{"op":%q,"charges":[{"budget":"daily","amount":"1"}],"request":{"digest":"d"}}`, name)
	}
	const agents, viewers, approvers = "agent", "viewer approver", "approver"
	for _, job := range [][3]string{
		{"POST /v1/hooks", refund("1", 1), agents},
		{"POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"judge","arguments":` +
			refund("1", 1) + `}}`, agents},
		{"GET /v1/policy", "", agents},
		{"POST /v1/records", "", agents},
		{"POST /v1/ledger", op("reserve"), agents},
		{"POST /v1/ledger", op("check"), agents},
		{"POST /v1/ledger", op("settle"), agents},
		{"POST /v1/ledger", op("release"), agents},
		{"POST /v1/ledger", op("ask"), agents},
		{"POST /v1/ledger", op("totals"), viewers},
		{"POST /v1/ledger", op("approvals"), viewers},
		{"POST /v1/ledger", op("adjust"), approvers},
		{"POST /v1/ledger", op("answer"), approvers},
		{"GET /api/overview", "", viewers},
		{"GET /api/records", "", viewers},
		{"GET /api/sessions", "", viewers},
		{"GET /api/budgets", "", viewers},
		{"GET /api/approvals", "", viewers},
		{"POST /api/approvals/" + request.Code, fmt.Sprintf(`{"digest":%q,"approve":true}`, request.Digest), approvers},
	} {
		for _, who := range []string{"nobody", "stranger", "agent", "viewer", "approver"} {
			status, body := f.send(who, job[0], job[1])
			done := status == http.StatusOK && !strings.Contains(body, "needs a token with the role")
			if done != slices.Contains(strings.Fields(job[2]), who) ||
				(who == "nobody" || who == "stranger") && status != http.StatusUnauthorized {
				t.Errorf("%s: %s %.30s: got %d %.200s", who, job[0], job[1], status, body)
			}
		}
	}
}

// The fixture searches the log and the disk for tokens when the test ends.
func TestTokensInOddPlacesAreNotWritten(t *testing.T) {
	f := start(t, refundPolicy)
	secret := f.secrets["approver"]
	f.send("stranger", "POST /v1/hooks?token="+secret, "")
	f.send("agent", "GET /"+secret, "")
	f.send("agent", "POST /v1/hooks", `{"`+secret)
	f.send("agent", "POST /v1/hooks", toolCall("1", "close_account", `{"note":"`+secret+`"}`), "Pawl-Unattended", "1")
	f.log.Error("failed", "error", fmt.Errorf("quoting %s", secret))
	if !strings.Contains(f.logged.String(), "unknown token") {
		t.Error("the refusal is not logged")
	}
}

func TestTotalsFollowThePolicy(t *testing.T) {
	f := start(t, refundPolicy)
	total := func(want string) {
		t.Helper()
		if _, body := f.send("viewer", "GET /api/budgets", ""); !strings.Contains(body, want) {
			t.Errorf("got %s, want %s", body, want)
		}
	}
	total(`"spent":"0","max":"1000"`)
	f.expect("agent", refund("1", 400), hook.Pass, "")
	f.writePolicy(strings.Replace(refundPolicy, "1000", "800", 1))
	f.adopt(must(f.config.Policy.Load()))
	for _, account := range []string{`"key":"A1"`, `"session":"s"`} {
		if status, _ := f.send("approver", "POST /v1/ledger",
			`{"op":"adjust","charges":[{"budget":"daily","amount":"1",`+account+`}]}`); status != http.StatusBadRequest {
			t.Errorf("adjusting %s, which the budget does not have: %d", account, status)
		}
	}
	total(`"spent":"400","max":"800"`)
}

func TestOnlyTheServersPolicyRemovesRecords(t *testing.T) {
	f := start(t, "[audit]\nmax_mb = 1")
	fill := func() (first int64) {
		for range 700 { // more than one file
			must(0, f.storage.Append(t.Context(), &audit.Record{
				Kind: audit.Result, Output: jsonvalue.NewString(strings.Repeat("x ", 7000)),
			}))
		}
		records := f.records()
		return records[len(records)-1].Seq
	}
	if first := fill(); first != 1 {
		t.Errorf("the trail begins at %d before it was pruned", first)
	}
	f.pruner(t.Context())()
	if fill() == 1 {
		t.Error("the trail is not held to its size")
	}
}

func TestTheServerSetsABudgetsTerms(t *testing.T) {
	f := start(t, refundPolicy)
	f.expect("other", refund("1", 500), hook.Pass, "")
	for charge, want := range map[string]string{
		`"budget":"daily","amount":"600","max":"99999","window":1`: `"shortfalls"`,
		`"budget":"daily","amount":"600","session":"private"`:      `"shortfalls"`,
		`"budget":"daily","amount":"-5"`:                           "negative",
		`"budget":"daily","amount":"1e9999"`:                       "digits",
		`"budget":"renamed","amount":"1"`:                          "no budget",
	} {
		if _, body := f.send("agent", "POST /v1/ledger",
			`{"op":"reserve","charges":[{`+charge+`}]}`); !strings.Contains(body, want) {
			t.Errorf("%s: got %s, want %s", charge, body, want)
		}
	}
	f.send("agent", "POST /v1/ledger",
		`{"op":"settle","call":{"id":"1"},"charges":[{"budget":"renamed"},{"budget":"daily","amount":"200"}]}`)
	f.expect("other", refund("2", 500), hook.Deny, "300 remains")
}

func TestShippedRecords(t *testing.T) {
	f := start(t, refundPolicy)
	const line = `{"v":1,"seq":1,"id":"a","time":"2026-03-01T10:00:00Z","kind":"decision","person":"someone"}` + "\n"
	for _, who := range []string{"agent", "other", "agent"} {
		f.send(who, "POST /v1/records", line+line)
	}
	if status, _ := f.send("agent", "POST /v1/records",
		strings.Replace(line, `"id":"a",`, "", 1)); status != http.StatusBadRequest {
		t.Errorf("a record without an id got %d", status)
	}
	if got := f.records(audit.Decision); len(got) != 2 || got[0].Person != "other" || got[1].Person != "agent" {
		t.Errorf("want one record of each sender, got %+v", got)
	}
}

func TestPeopleChangeNothingOffTheRecord(t *testing.T) {
	f := start(t, refundPolicy)
	f.expect("agent", toolCall("1", "close_account", "{}"), hook.Deny, "", "Pawl-Unattended", "1")
	request, lead := f.open()[0], scope{caller{Holder: token.Holder{Name: "lead"}}, f.Server}
	answer := ledger.Answer{Code: request.Code, Digest: request.Digest, By: "someone", For: time.Hour}
	store := team.Recorded(f.ledger, lead, lead.Name)
	f.storage.full.Store(true)
	if _, err := store.Answer(t.Context(), time.Now(), answer); err == nil || f.open()[0].State != ledger.Pending {
		t.Errorf("Answer = %v, with the trail full", err)
	}
	f.storage.full.Store(false)
	if a, err := store.Answer(t.Context(), time.Now(), answer); err != nil || a.By != "lead" {
		t.Errorf("Answer = %+v, %v", a, err)
	}
}

func TestTrialSpendsNothing(t *testing.T) {
	f := start(t, refundPolicy)
	for range 3 {
		if _, body := f.send("viewer", "POST /api/try",
			`{"tool":"refund","input":"{\"amount\":500}"}`); !strings.Contains(body, `"verdict":"pass"`) {
			t.Error(body)
		}
	}
}

func TestWorkstation(t *testing.T) {
	f, ctx, l := start(t, refundPolicy), t.Context(), layout.Layout{Home: t.TempDir()}
	work := func(n int) {
		for range n {
			must(0, audit.Open(l.Audit(), audit.Options{}).Append(ctx, &audit.Record{Kind: audit.Decision}))
		}
	}
	synced := func(want int) {
		t.Helper()
		must(client.Sync(ctx, l, true))
		if got := f.records(audit.Decision); len(got) != want || got[0].Person != "agent" ||
			got[0].Machine != "laptop" {
			t.Fatalf("the server has %d records, want %d", len(got), want)
		}
	}
	work(3) // before joining, so private
	if _, err := client.Join(ctx, l, team.Membership{URL: f.url, Token: f.secrets["approver"]}); err == nil ||
		team.Joined(l) {
		t.Fatal("an approver's token joined")
	}
	must(client.Join(ctx, l, team.Membership{URL: f.url + "/", Token: f.secrets["agent"], Machine: "laptop"}))
	work(team.MaxBatch + 5)
	synced(team.MaxBatch + 5)

	must(0, os.Remove(team.Dir(l)+"/status.json")) // as if every acknowledgement was lost
	synced(team.MaxBatch + 5)
	must(0, os.RemoveAll(l.Audit()))
	work(2)
	synced(team.MaxBatch + 7)
	must(0, os.RemoveAll(l.Audit())) // and the new trail soon passes the number last shipped
	work(3)
	must(client.Join(ctx, l, team.Membership{URL: f.url, Token: f.secrets["agent"], Machine: "laptop"}))
	synced(team.MaxBatch + 10)

	f.storage.away.Store(true)
	work(1)
	if _, err := client.Sync(ctx, l, true); err == nil || string(must(os.ReadFile(l.TeamPolicy()))) != refundPolicy {
		t.Fatalf("Sync = %v with the storage away, or the cached policy is lost", err)
	}
	f.storage.away.Store(false)
	synced(team.MaxBatch + 11)

	if must(0, client.Leave(ctx, l)); team.Joined(l) {
		t.Error("still joined")
	}
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := (Endpoint{Address: address}).Listen(); err == nil ||
			!strings.Contains(err.Error(), "--behind-tls-proxy") {
			t.Errorf("%s: %v", address, err)
		}
	}
	if _, err := client.New(team.Membership{URL: "http://pawl.example.com"}); err == nil {
		t.Error("a client would send its token in the clear")
	}
}

func TestTLSAndShutdown(t *testing.T) {
	f, dir := start(t, refundPolicy), t.TempDir()
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	donor.Close()
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	key := pem.EncodeToMemory(&pem.Block{
		Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)),
	})
	must(0, os.WriteFile(dir+"/both.pem", slices.Concat(cert, key), 0o600))
	listener := must(Endpoint{Address: "127.0.0.1:0", CertFile: dir + "/both.pem", KeyFile: dir + "/both.pem"}.Listen())
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- f.Serve(ctx, listener) }()

	m := team.Membership{URL: "https://" + listener.Addr().String(), Token: f.secrets["agent"]}
	if _, err := client.Join(ctx, layout.Layout{Home: dir}, m); err == nil {
		t.Error("an unknown certificate was trusted")
	}
	m.CA = string(cert)
	_, err := client.Join(ctx, layout.Layout{Home: dir}, m)
	stop()
	if stopped := <-done; err != nil || stopped != nil {
		t.Errorf("Join = %v, Serve = %v", err, stopped)
	}
}

func TestAProxyTakesOverAReservationOfItsOwnMachine(t *testing.T) {
	f := start(t, refundPolicy)
	reserve := func(machine, id string, proxy bool) string {
		own := scope{caller{token.Holder{Name: "agent"}, machine}, f.Server}
		call := ledger.Call{Session: id, ID: id, Tool: "refund", Relay: ledger.Relay{Name: "refund", Proxy: proxy}}
		charge := money.Charge{
			Account: money.Account{Budget: "daily"}, Window: money.Window{Length: time.Hour},
			Amount: decimal.NewFromInt(100), Max: decimal.NewFromInt(1000),
		}
		return must(own.Reserve(t.Context(), time.Now(), call, []money.Charge{charge})).Postings[0].Spent.String()
	}
	reserve("laptop", "hook", false)
	got := []string{reserve("desk", "other", true), reserve("", "nameless", true), reserve("laptop", "proxy", true)}
	if !slices.Equal(got, []string{"200", "300", "300"}) {
		t.Errorf("the totals were %v", got)
	}
}
