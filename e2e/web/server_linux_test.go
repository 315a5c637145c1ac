package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"example.com/pawl/decision"
	"example.com/pawl/e2e/harness"
)

const teamPolicy = `
[[limit]]
id = "large-refunds"
tool = "process_refund"
field = "amount"
max = 500
over = "ask"

[[budget]]
id = "refunds"
tool = "process_refund"
sum = "amount"
per = "order_id"
window = "48h"
max = 1000

[[rule]]
id = "deploys"
verdict = "ask"
runs = "make deploy"
`

// A server is `pawl serve`, with the tokens of an agent named bot and an approver named lead.
type server struct {
	*harness.Machine
	t         *testing.T
	url       string
	bot, lead string
}

var ports, calls atomic.Int32

func freeAddress() string { return fmt.Sprint("127.0.0.1:", 20_000+ports.Add(1)) }

func startServer(t *testing.T, env ...string) *server {
	address := freeAddress()
	s := &server{Machine: harness.New(t), t: t, url: "http://" + address}
	s.Env = append(s.Env, env...)
	s.Write("team.toml", teamPolicy)
	s.bot, s.lead = s.token("bot", "agent"), s.token("lead", "approver")
	check(t, s.Command("pawl", "serve", "--listen", address, "--policy", "team.toml").Start())
	s.Await("the server", func() bool {
		res, err := http.Get(s.url + "/readyz")
		return err == nil && res.Body.Close() == nil
	})
	return s
}

func (s *server) token(name, role string) string {
	return strings.TrimSpace(s.Pawl("serve", "token", "add", name, "--role", role))
}

// decide has the server judge a call of bot's, which nobody can be asked about.
func (s *server) decide(tool string, input object) (d decision.Decision) {
	s.t.Helper()
	event, err := json.Marshal(object{
		"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": "/srv/support",
		"tool_use_id": fmt.Sprint("t", calls.Add(1)), "tool_name": tool, "tool_input": input,
	})
	check(s.t, err)
	req, err := http.NewRequest(http.MethodPost, s.url+"/v1/decisions", bytes.NewReader(event))
	check(s.t, err)
	req.Header.Set("Authorization", "Bearer "+s.bot)
	res, err := http.DefaultClient.Do(req)
	check(s.t, err)
	defer res.Body.Close()
	check(s.t, json.NewDecoder(res.Body).Decode(&d))
	return d
}

func (s *server) refund(order string, amount int) decision.Decision {
	s.t.Helper()
	return s.decide(harness.RefundTool, object{"order_id": order, "amount": amount})
}

// open signs in to a view as the approver.
func (s *server) open(view string) *page {
	s.t.Helper()
	p := open(s.t, s.url+"/#"+view)
	p.await(`document.activeElement.id === "token"`)
	p.eval(fmt.Sprintf(`document.activeElement.value = %q`, s.lead))
	p.keys(kb.Enter)
	p.shows("#who", "lead")
	return p
}
