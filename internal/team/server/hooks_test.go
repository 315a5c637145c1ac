package server

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/world"
)

func TestCallersShareABudgetButNotTheirCalls(t *testing.T) {
	f := start(t, refundPolicy)
	f.expect("agent", refund("1", 750), hook.Deny, "cap")
	f.expect("agent", refund("2", 400), hook.Pass, "", "Pawl-Machine", "pod-1")
	f.expect("other", refund("2", 400), hook.Pass, "")
	f.expect("other", refund("3", 400), hook.Deny, "200 remains")

	declined := `{"hook_event_name":"PostToolBatch","session_id":"s","tool_calls":[{"tool_name":"refund",
		"tool_use_id":"2","tool_input":{"amount":400},"tool_response":"The user doesn't want to proceed"}]}`
	f.send("other", "POST /v1/hooks", declined)
	f.send("other", "POST /v1/hooks", declined)
	f.expect("other", refund("4", 500), hook.Pass, "")
	f.expect("other", refund("5", 500), hook.Deny, "100 remains")
	if r := f.records(audit.Decision)[4]; r.Person != "agent" || r.Machine != "pod-1" || r.Call != "2" {
		t.Errorf("recorded %+v", r)
	}
	if _, metrics := f.send("", "GET /metrics", ""); !strings.Contains(metrics,
		`pawl_decisions_total{verdict="deny"} 3`) {
		t.Errorf("metrics:\n%s", metrics)
	}
}

func TestCallersDoNotShareASession(t *testing.T) {
	f := start(t, `
budget = [{id = "one", tool = "refund", window = "session", max = 1}]
rule = [{id = "taint", verdict = "deny", tool = "send", after = {tool = "read_customer"}}]`)
	for _, who := range []string{"agent", "other"} {
		f.expect(who, refund("1", 1), hook.Pass, "")
		f.expect(who, refund("2", 1), hook.Deny, "one")
		f.expect(who, toolCall("3", "send", "{}"), hook.Pass, "")
		read := toolCall("4", "read_customer", "{}")
		f.expect(who, read, hook.Pass, "")
		f.send(who, "POST /v1/hooks", strings.Replace(read, "PreToolUse", "PostToolUse", 1))
		f.expect(who, toolCall("5", "send", "{}"), hook.Deny, "taint")
	}
}

func TestHeadersAsPeopleWriteThem(t *testing.T) {
	f := start(t, refundPolicy)
	f.expect("agent", refund("1", 1), hook.Pass, "", "Authorization", "bearer  "+f.secrets["agent"])
	f.expect("agent", toolCall("1", "close_account", "{}"), hook.Deny, "sent for review", "Pawl-Unattended", "yes")
	f.expect("agent", toolCall("1", "close_account", "{}"), hook.Ask, "", "Pawl-Unattended", "False")
}

func TestEveryFailureIsADeny(t *testing.T) {
	f := start(t, refundPolicy)
	for _, payload := range []string{
		"", "{}", "[]", "not JSON", refund("1", 1)[:60], toolCall("1", "refund", `{"amount":1,"amount":900}`),
		toolCall("1", "refund", strings.Repeat("[", 100_000)),
	} {
		f.expect("agent", payload, hook.Deny, "cannot be judged")
	}
	f.expect("viewer", refund("1", 1), hook.Deny, "role")

	f.storage.away.Store(true)
	for _, who := range []string{"agent", "other"} { // one token is cached, and one is not
		a := f.expect(who, toolCall("1", "lookup", "{}"), hook.Deny, "cannot be judged")
		if told := a.Reason + a.SystemMessage; !strings.Contains(told, "storage") ||
			strings.Contains(told, "db.internal") {
			t.Errorf("the caller is told %q", told)
		}
		if _, body := f.send(who, "POST /v1/hooks", `{"hook_event_name":"Stop"}`); strings.Contains(body, "block") {
			t.Errorf("a failure traps the agent: %s", body)
		}
	}
	ready, _ := f.send("", "GET /readyz", "")
	if healthy, _ := f.send("", "GET /healthz", ""); ready != http.StatusServiceUnavailable ||
		healthy != http.StatusOK {
		t.Errorf("ready %d, healthy %d", ready, healthy)
	}
}

func TestLargeRequests(t *testing.T) {
	f := start(t, refundPolicy)
	padded := func(size int) string { return strings.Replace(refund("", 1), "{", "{"+strings.Repeat(" ", size), 1) }
	for _, size := range []int{smallBody, mediumBody, maxBody - 200} {
		f.expect("agent", padded(size), hook.Pass, "")
	}

	// Many clients read the answer only once they have sent everything.
	huge := padded(4 * maxBody)
	for _, framed := range []string{
		fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(huge), huge),
		fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(huge), huge),
	} {
		conn := must(net.Dial("tcp", strings.TrimPrefix(f.url, "http://")))
		defer conn.Close()
		must(io.WriteString(conn, "POST /v1/hooks HTTP/1.1\r\nHost: a\r\nConnection: close\r\nAuthorization: "+
			"Bearer "+f.secrets["agent"]+"\r\n"+framed))
		if answer := string(must(io.ReadAll(conn))); !strings.Contains(answer, `"deny"`) ||
			!strings.Contains(f.records(audit.Decision)[0].Reason, "16 MiB") {
			t.Errorf("the call was not denied on record: %s", answer)
		}
	}
	result := `{"hook_event_name":"PostToolUse","tool_name":"Read","tool_response":"` + huge + `"}`
	if _, body := f.send("agent", "POST /v1/hooks", result); !strings.Contains(body, "withheld") {
		t.Errorf("a result that was not checked: %s", body)
	}

	f.expect("agent", toolCall("1", "say", `{"text":"`+strings.Repeat("\xff", maxBody/2)+`"}`), hook.Deny, "UTF-8")
	list := func(n int) string { return toolCall("1", "sum", `{"of":[`+strings.Repeat("1,", n)+`1]}`) }
	f.expect("agent", list(jsonvalue.MaxValues), hook.Deny, "request holds more than")
	f.expect("agent", toolCall("1", "say", `{"text":"`+strings.Repeat(",", 2*jsonvalue.MaxValues)+`"}`), hook.Pass, "")

	f.intake.large <- struct{}{}
	f.expect("agent", padded(smallBody), hook.Pass, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, body := range []string{padded(mediumBody), list(20_000)} {
		f.intake.read(httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body)),
			func(_ []byte, err error) {
				if err == nil {
					t.Errorf("a request of %d bytes did not wait its turn", len(body))
				}
			})
	}
}

func TestRateLimitIsPerToken(t *testing.T) {
	f := start(t, refundPolicy, func(c *Config) { c.Rate = 1 })
	for i, body := 0, ""; !strings.Contains(body, "requests in a second"); i++ {
		if _, body = f.send("agent", "POST /v1/hooks", refund("", 1)); i == 20 {
			t.Fatalf("never limited: %s", body)
		}
	}
	f.expect("other", refund("", 1), hook.Pass, "")
}

func TestTheServersOwnMachineIsOutOfReach(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	must(0, os.WriteFile(dir+"/notes", []byte("private words"), 0o600))
	must(0, os.WriteFile(dir+"/run.sh", []byte("cat /frozen/file"), 0o600))
	f := start(t, strings.ReplaceAll(`
[[context]]
run = "touch DIR/ran"
[[context]]
file = "DIR/notes"
[[before_stop]]
id = "check"
run = "touch DIR/ran"
[[rule]]
id = "frozen"
verdict = "deny"
reads = "/frozen/**"
`, "DIR", dir))
	for _, payload := range []string{
		`{"hook_event_name":"SessionStart","source":"startup"}`, `{"hook_event_name":"Stop"}`,
		toolCall("1", "Bash", fmt.Sprintf(`{"command":"sh %s/run.sh"}`, dir)),
	} {
		if _, body := f.send("agent", "POST /v1/hooks", payload, "Pawl-Project", dir); strings.Contains(body,
			"private") || strings.Contains(body, "/frozen/file") {
			t.Errorf("the server read its disk: %s", body)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("the server ran a command")
	}
}

func TestRelativePatterns(t *testing.T) {
	f := start(t, "[[rule]]\nid = 'frozen'\nverdict = 'deny'\nwrites = ['db/migrations/**', '~/keep/**']")
	write := func(path string) string {
		return toolCall("1", "Write", fmt.Sprintf(`{"file_path":%q,"content":""}`, path))
	}
	f.expect("agent", write("/p/db/migrations/1.sql"), hook.Deny, "frozen")
	f.expect("agent", write("/p/src/app.go"), hook.Pass, "")
	f.expect("agent", strings.Replace(write("/p/db/migrations/1.sql"), `"/p"`, `"/p/db"`, 1), hook.Deny, "frozen",
		"Pawl-Project", "/p")
	f.expect("agent", write("/home/a/keep/x"), hook.Deny, "frozen", "Pawl-Home", "/home/a")
	f.expect("agent", strings.ReplaceAll(write("/p/DB/Migrations/1.sql"), `"/p`, `"/Users/a/p`), hook.Deny, "frozen")
	for _, path := range []string{"/home/a/my.shop/db/migrations/1.sql", "/home/a/keep/x"} {
		moved := `"/home/a/my.shop/db","transcript_path":"/home/a/.claude/projects/-home-a-my-shop/s.jsonl"`
		f.expect("agent", strings.Replace(write(path), `"/p"`, moved, 1), hook.Deny, "frozen")
	}
}

func TestApprovalWithWebhook(t *testing.T) {
	posts := make(chan string, 10)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		posts <- string(must(io.ReadAll(r.Body)))
	}))
	defer chat.Close()
	f := start(t, refundPolicy, func(c *Config) { c.Webhook = chat.URL })
	closing, alone := toolCall("1", "close_account", `{"id":"C-77"}`), []string{"Pawl-Unattended", "true"}
	f.expect("agent", closing, hook.Ask, "closing")
	f.expect("agent", closing, hook.Deny, "sent for review", alone...)
	request := f.open()[0]
	f.expect("agent", closing, hook.Deny, request.Code, alone...)
	if err := f.webhook.Deliver(t.Context(), time.Now); err != nil || len(posts) != 1 {
		t.Fatalf("%d posts, want 1: %v", len(posts), err)
	}
	if post := <-posts; !strings.Contains(post, request.Code) || strings.Contains(post, "C-77") {
		t.Errorf("posted %s", post)
	}

	f.send("approver", "POST /api/approvals/"+request.Code, fmt.Sprintf(`{"digest":%q,"approve":true}`, request.Digest))
	f.expect("other", closing, hook.Deny, "sent for review", alone...)
	f.expect("agent", closing, hook.Pass, "", alone...)
	f.expect("agent", closing, hook.Deny, "sent for review", alone...)
	if records := f.records(audit.Approval); len(records) != 1 || records[0].Person != "agent" ||
		records[0].Request.By != "approver" {
		t.Errorf("recorded %+v", records)
	}
}

func TestMCPTool(t *testing.T) {
	f := start(t, refundPolicy)
	for _, test := range []struct {
		who, input string
		want       hook.Verdict
	}{
		{"agent", `{"amount":100}`, hook.Pass},
		{"agent", `"{\"amount\":100}"`, hook.Pass},
		{"agent", `"{\"amount\":500.000000000000000001}"`, hook.Deny},
		{"agent", `""`, hook.Deny},
		{"viewer", `{"amount":100}`, hook.Deny},
	} {
		_, body := f.send(test.who, "POST /mcp",
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"judge","arguments":`+
				toolCall("", "refund", test.input)+`}}`)
		content := must(jsonvalue.Parse([]byte(body))).Get("result").Get("content").Items()
		if len(content) != 1 ||
			must(hook.ParseAnswer(hook.PreToolUse, []byte(content[0].Get("text").Str()))).Verdict != test.want {
			t.Errorf("%s %s: got %s, want %s", test.who, test.input, body, test.want)
		}
	}
}

func TestOTLP(t *testing.T) {
	exports := make(chan string, 10)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		exports <- string(must(io.ReadAll(r.Body)))
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	f := start(t, refundPolicy, func(c *Config) { c.OTLP = true })
	f.expect("agent", refund("1", 987654), hook.Deny, "cap")
	f.tracer.flush(t.Context())
	select {
	case export := <-exports:
		if !strings.Contains(export, "pawl.decision") || !strings.Contains(export, "deny") ||
			strings.Contains(export, "987654") {
			t.Errorf("exported %q", export)
		}
	case <-time.After(time.Minute):
		t.Error("nothing was exported")
	}
}

func TestReloadKeepsTheLastGoodPolicy(t *testing.T) {
	f := start(t, refundPolicy)
	watch := f.watchPolicy(t.Context())
	for _, spoil := range []func(){
		func() { f.writePolicy("[[limit]]\nmaxx = 1") },
		func() { f.writePolicy("") },
		func() { os.Remove(f.policyFile) },
	} {
		spoil()
		watch()
		watch()
		f.expect("agent", refund("1", 600), hook.Deny, "cap")
		if _, metrics := f.send("", "GET /metrics", ""); !strings.Contains(metrics, "pawl_policy_stale 1") {
			t.Error("the metric does not say so")
		}
	}
	f.writePolicy(strings.Replace(refundPolicy, "500", "700", 1))
	watch()
	f.expect("agent", refund("1", 600), hook.Deny, "cap")
	watch()
	f.expect("agent", refund("1", 600), hook.Pass, "")
}

// No arguments get a refund over the cap through, or get an answer that a client would void.
func FuzzJudge(f *testing.F) {
	s := start(f, refundPolicy)
	f.Add(refund("1", 750), "/h/.claude/projects/-p/s.jsonl")
	f.Add(toolCall("1", "refund", `"{\"amount\":750}"`), `C:\h\.claude\projects\C--p\s.jsonl`)
	f.Fuzz(func(t *testing.T, arguments, transcript string) {
		locate(world.Blind{}, &hook.Event{Cwd: arguments, TranscriptPath: transcript})
		payload := payloadOf([]byte(arguments))
		body := s.judge(t.Context(), admission{}, payload, nil)
		if e, err := hook.Parse(payload); err == nil && e.Name == hook.PreToolUse {
			overCap := e.ToolName == "refund" && string(e.ToolInput) == `{"amount":750}`
			if a, err := hook.ParseAnswer(e.Name, body); err != nil || overCap && a.Verdict != hook.Deny {
				t.Errorf("answered %s", body)
			}
		}
	})
}

func TestAMisspelledEventIsNoPass(t *testing.T) {
	f := start(t, refundPolicy)
	names := []string{"preToolUse", "pre_tool_use", " PreToolUse", "PRETOOLUSE", "BeforeTool"}
	for _, name := range names {
		f.expect("agent", strings.Replace(refund("1", 5000), "PreToolUse", name, 1), hook.Deny,
			"did you mean PreToolUse")
	}
	if got := f.records(audit.Decision); len(got) != len(names) || got[0].Tool != "refund" ||
		got[0].Verdict != hook.Deny {
		t.Errorf("the records are %+v", got)
	}
	if _, body := f.send("agent", "POST /v1/hooks", `{"hook_event_name":"SomethingNew"}`); body != "{}" {
		t.Errorf("an event of a newer client got %s", body)
	}
}

func TestADeniedCallThatRanRaisesAnAlarm(t *testing.T) {
	f := start(t, refundPolicy)
	halts := func(who, call string) bool {
		_, body := f.send(who, "POST /v1/hooks", strings.Replace(call, "PreToolUse", "PostToolUse", 1))
		return must(hook.ParseAnswer(hook.PostToolUse, []byte(body))).Halt
	}
	f.expect("agent", refund("1", 750), hook.Deny, "cap")
	f.expect("agent", refund("2", 750), hook.Deny, "cap")
	f.expect("agent", refund("2", 75), hook.Pass, "")
	if halts("agent", refund("2", 75)) || halts("other", refund("1", 750)) {
		t.Error("a call that was let through after all, or another's, raised an alarm")
	}
	if !halts("agent", refund("1", 750)) {
		t.Error("the turn goes on")
	}
	if alarms := f.records(audit.Alarm); len(alarms) != 1 || alarms[0].Person != "agent" || alarms[0].Call != "1" {
		t.Errorf("the alarms are %+v", alarms)
	}
	if _, machines := f.send("viewer", "GET /api/machines", ""); !strings.Contains(machines, "1 denied call ran") {
		t.Errorf("the machines are %s", machines)
	}
}

func TestARequestIsWordedForEachOfItsReaders(t *testing.T) {
	f := start(t, refundPolicy+"reason = 'It cannot be reopened.'\ninstead = 'Suspend the account.'\n")
	a := f.expect("agent", toolCall("1", "close_account", "{}"), hook.Deny, "review", "Pawl-Unattended", "true")
	request := f.open()[0]
	if want := "dashboard, or run `pawl approve " + request.Code + " --server URL`"; !strings.Contains(
		a.SystemMessage, want) || strings.Contains(a.Reason, "pawl approve") {
		t.Errorf("the person is told %q, and the model %q", a.SystemMessage, a.Reason)
	}
	if request.Reason != "Pawl rule closing: It cannot be reopened." {
		t.Errorf("the approver is told %q", request.Reason)
	}
}
