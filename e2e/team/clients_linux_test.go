package team

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/scripted"
)

func examplePath(name string) string { return filepath.Join(harness.Root(), "examples", "team", name) }

// serveExample starts a server with the example's policy, on the embedded store.
func serveExample(t *testing.T) (*harness.Machine, *replica) {
	m := harness.New(t)
	m.Write("team.toml", string(must(os.ReadFile(examplePath("pawl.toml")))))
	r := newReplica(t, m, "--policy", "team.toml")
	r.start()
	return m, r
}

func pay(amount int) scripted.Turn {
	return scripted.Use(harness.RefundTool, scripted.Args{"order_id": "A1", "amount": amount})
}

func TestClaudeCodeIsHeldToACap(t *testing.T) {
	host, r := serveExample(t)
	token := addToken(host, "bot")
	for _, settings := range []string{"settings.json", "settings-mcp.json"} {
		t.Run(settings, func(t *testing.T) {
			m := harness.New(t)
			m.Write(".claude/settings.json",
				strings.ReplaceAll(string(must(os.ReadFile(examplePath(settings)))), "https://pawl.example.com", r.url))
			billing := m.Billing()
			m.WriteJSON(".mcp.json", map[string]any{"mcpServers": map[string]any{
				"billing": map[string]any{"command": billing[0], "args": billing[1:]},
				"pawl": map[string]any{"type": "http", "url": r.url + "/mcp",
					"headers": map[string]string{"Authorization": "Bearer " + token}},
			}})
			run := m.Claude(harness.Session{
				Env: []string{"PAWL_TOKEN=" + token}, Turns: []scripted.Turn{pay(750), pay(400), pay(400), pay(400)},
			})
			if got := m.Refunds(); len(got) != 2 || !strings.Contains(run.Results[0].Content, "refund-cap") ||
				!strings.Contains(run.Results[3].Content, "200 remains") {
				t.Fatalf("refunds %v; results %+v", got, run.Results)
			}
			if got := strings.Count(host.Pawl("log", "--team", "--json", "--session", run.End.SessionID, "--kind",
				"result"), "\n"); got != 2 {
				t.Errorf("the server saw %d results, want 2", got)
			}
			host.Pawl("budget", "reset", "--team", "daily-refunds", "--key", "A1")

			if settings == "settings.json" {
				m.Claude(harness.Session{Env: []string{"PAWL_TOKEN=wrong"}, Turns: []scripted.Turn{pay(1)}})
				if got := m.Refunds(); len(got) != 2 {
					t.Errorf("a wrong token let a call through: %v", got)
				}
			}
		})
	}
}

func TestWorkstationsShareABudget(t *testing.T) {
	host, r := serveExample(t)
	ann, bo := harness.New(t), harness.New(t)
	for name, m := range map[string]*harness.Machine{"ann": ann, "bo": bo} {
		join := m.Command("pawl", "join", r.url, "--machine", name+"-laptop")
		join.Stdin = strings.NewReader(addToken(host, name) + "\r\n")
		if out := m.Run(join); !strings.Contains(out.Stdout, "as "+name) {
			t.Fatalf("%+v", out)
		}
	}
	expect := func(m *harness.Machine, payload string, verdict hook.Verdict, reason string) hook.Answer {
		t.Helper()
		cmd := hookCommand(m, payload)
		cmd.Env = append(cmd.Env, "CLAUDE_CODE_SESSION_ATTENDED=0")
		a := answerOf([]byte(m.Run(cmd).Stdout))
		if a.Verdict != verdict || !strings.Contains(a.Reason, reason) {
			t.Fatalf("got %+v, want %s with %q", a, verdict, reason)
		}
		return a
	}
	expect(ann, refund("1", "A1", 400), hook.Pass, "")
	expect(bo, refund("1", "A1", 400), hook.Pass, "")
	expect(ann, refund("2", "A1", 400), hook.Deny, "200 remains")
	bo.Run(hookCommand(bo, `{"hook_event_name":"PostToolBatch","session_id":"s","tool_calls":[{"tool_name":"`+harness.RefundTool+
		`","tool_use_id":"1","tool_input":{"order_id":"A1","amount":400},"tool_response":"The user doesn't want to proceed"}]}`))
	expect(ann, refund("3", "A1", 400), hook.Pass, "")

	closing := strings.Replace(refund("4", "A1", 0), "process_refund", "close_account", 1)
	refusal := expect(ann, closing, hook.Deny, "an approver can answer on the team's dashboard").Reason
	code := regexp.MustCompile("`pawl approve (\\S+) --server URL`").FindStringSubmatch(refusal)[1]
	approve := func() harness.Output {
		return ann.Run(ann.Command("pawl", "approve", code, "--yes", "--server", r.url))
	}
	if out := ann.Run(ann.Command("pawl", "approve", code, "--yes")); out.ExitCode == 0 {
		t.Fatal("a workstation approved what the team's policy asks about")
	}
	ann.Env = append(ann.Env, "PAWL_TOKEN="+addToken(host, "lead", "--role", "approver"))
	if out := approve(); out.ExitCode != 0 {
		t.Fatalf("%+v", out)
	}
	expect(ann, closing, hook.Pass, "")

	shipped := func() int {
		return strings.Count(host.Pawl("log", "--team", "--json", "--kind", "decision"), `"machine":"ann-laptop"`)
	}
	eventually(t, "records to ship in the background", func() bool { return shipped() == 5 })

	must(0, r.stop(syscall.SIGTERM))
	expect(ann, refund("5", "B2", 1), hook.Deny, "cannot be reached")
	expect(ann, refund("6", "B2", 750), hook.Deny, "refund-cap")
	expect(ann, strings.Replace(closing, "close_account", "get_order", 1), hook.Pass, "")
	r.start()
	ann.Pawl("join", "--sync")
	if got := shipped(); got != 8 {
		t.Errorf("%d records arrived, want 8", got)
	}
	ann.Pawl("leave")
	bo.Pawl("leave") // or its shipping would go on while the test clears up
	expect(ann, refund("7", "A1", 750), hook.Pass, "")
}

func TestABacklogIsSentAtLogin(t *testing.T) {
	host, r := serveExample(t)
	ann := harness.New(t)
	ann.Env = append(ann.Env, "PAWL_TOKEN="+addToken(host, "ann"))
	ann.Pawl("join", r.url)
	unit := filepath.Join(ann.Home, ".config/systemd/user/default.target.wants/pawl-team.service")
	command := regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(ann.Read(unit))[1]

	// As after a shutdown, a record waits and no process is there to ship it.
	waiting := &audit.Record{Kind: audit.Decision, Tool: "before_the_shutdown"}
	must(0, audit.Open(layout.Layout{Home: ann.Home}.Audit(), audit.Options{}).Append(t.Context(), waiting))
	login := ann.Command("sh", "-c", command)
	login.Env = []string{"HOME=" + ann.Home}
	must(0, login.Start())
	eventually(t, "the record", func() bool { return strings.Contains(host.Pawl("log", "--team"), waiting.Tool) })

	if ann.Pawl("leave"); ann.Exists(unit) {
		t.Error("the login item outlives the membership")
	}
}

func TestExampleCallersFailClosed(t *testing.T) {
	host, r := serveExample(t)
	token := addToken(host, "bot")
	for _, caller := range [][]string{{"python3", examplePath("caller.py")},
		{harness.Tool(t, "tsx"), examplePath("caller.mts")}} {
		for _, test := range []struct{ url, token, amount, want string }{
			{r.url, token, "100", "refunded"},
			{r.url, token, "750", "refund-cap"},
			{r.url, "wrong", "100", "refused"},
			{"http://" + freeAddress(), token, "100", "refused"},
		} {
			cmd := host.Command(caller[0], caller[1], "A1", test.amount)
			cmd.Env = append(cmd.Env, "PAWL_URL="+test.url, "PAWL_TOKEN="+test.token)
			if out := host.Run(cmd); !strings.Contains(out.Stdout, test.want) {
				t.Errorf("%s %+v: got %+v", caller[1], test, out)
			}
		}
	}
}
