//go:build linux

// Package install checks that what `pawl install` writes guards the real Claude Code.
package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

const refundCap = `
[[limit]]
id = "refund-cap"
tool = "process_refund"
field = "amount"
max = 500
`

func shop(t *testing.T, policy string) *harness.Machine {
	t.Parallel()
	m := harness.New(t)
	m.AddBilling()
	m.Write("pawl.toml", policy)
	return m
}

func session(turns ...scripted.Turn) harness.Session { return harness.Session{Turns: turns} }

func TestOnlyTheRefundWithinTheCapArrives(t *testing.T) {
	m := shop(t, refundCap)
	m.Write("sub/keep", "")
	m.Pawl("install", "claude")
	run := m.Claude(session(
		scripted.Bash("cd sub && pwd"),
		harness.Refund("A1", 750), harness.Refund("A2", "$750"), harness.Refund("A3", -750), harness.Refund("A4", 500),
	))

	m.WantRefunds(`{"amount":500,"order_id":"A4"}`)
	run.WantResults(t, "/sub", "refund-cap", "refund-cap", "refund-cap", "refunded")
	var verdicts []string
	for line := range strings.Lines(m.Pawl("log", "--json")) {
		var r struct{ Kind, Tool, Verdict, Cwd string }
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		if r.Kind == "decision" && r.Tool == harness.RefundTool && r.Cwd == m.Path("sub") {
			verdicts = append(verdicts, r.Verdict)
		}
	}
	if want := []string{"deny", "deny", "deny", "pass"}; !slices.Equal(verdicts, want) {
		t.Errorf("pawl log shows %q, want %q", verdicts, want)
	}
	m.Pawl("log", "verify")
}

func TestTrustedClampKeepsTheOtherFields(t *testing.T) {
	m := shop(t, refundCap+`over = "clamp"`)
	m.Pawl("install", "claude")
	m.Pawl("trust", "--yes")
	run := m.Claude(session(harness.Refund("A1", 750)))
	m.WantRefunds(`{"amount":500,"order_id":"A1"}`)
	if !run.Saw("refund-cap") {
		t.Error("the model was not told of the clamp")
	}
}

func TestMissingHookBlocks(t *testing.T) {
	m := shop(t, refundCap)
	m.Pawl("install", "claude", "--no-fence") // or the refund server could not start either
	if err := os.Remove(filepath.Join(m.Bin, "pawl-hook")); err != nil {
		t.Fatal(err)
	}
	m.Claude(session(harness.Refund("A1", 5))).WantResults(t, "pawl-hook")
	m.WantRefunds()
}

func TestBrokenPolicyBlocks(t *testing.T) {
	m := shop(t, refundCap+"maxx = 1\n")
	m.Pawl("install", "claude")
	m.Claude(session(harness.Refund("A1", 5))).WantResults(t, "pawl.toml:7")
	m.WantRefunds()
}

func TestTwoRegistrationsCountOnce(t *testing.T) {
	m := shop(t, "[[budget]]\nid = \"two\"\ntool = \"process_refund\"\nwindow = \"24h\"\nmax = 2\n")
	m.Pawl("install", "claude")
	m.Pawl("install", "claude", "--project")
	refund := harness.Refund("A1", 5)
	m.Claude(session(refund, refund, refund)).WantResults(t, "refunded", "refunded", "two")
}

func TestManagedHookOutlastsDisableAllHooks(t *testing.T) {
	m := shop(t, refundCap)
	m.Write(".claude/settings.json", `{"disableAllHooks": true}`)
	s := session(harness.Refund("A1", 750))
	s.Root = filepath.Join(m.Home, "image")
	m.Pawl("install", "claude", "--managed", "--root", s.Root)
	m.Claude(s).WantResults(t, "refund-cap")
}

func TestPlugin(t *testing.T) {
	m := shop(t, refundCap)
	s := session(harness.Refund("A1", 750), harness.Refund("A2", 5))
	s.Args = []string{"--plugin-dir", filepath.Join(harness.Root(), "plugin")}
	m.Claude(s).WantResults(t, "refund-cap", "refunded")
}

func TestPluginFromItsMarketplace(t *testing.T) {
	m := shop(t, refundCap)
	m.Must(harness.Tool(t, "claude"), "plugin", "marketplace", "add", filepath.Join(harness.Root(), "plugin"))
	m.Must(harness.Tool(t, "claude"), "plugin", "install", "pawl@pawl")
	m.Claude(session(harness.Refund("A1", 750))).WantResults(t, "refund-cap")
}

func TestSettingsChangedInARunningSession(t *testing.T) {
	disable := func(m *harness.Machine, local string) { m.Write(local, `{"disableAllHooks": true}`) }
	for _, tt := range []struct {
		name, dir string
		change    func(m *harness.Machine, local string)
		want      string // what the model then hears of a refund over the cap
	}{
		{"hooks disabled", "", disable, "refund-cap"},
		{"hooks disabled below the root", "sub", disable, "refund-cap"},
		{"file emptied", "", func(m *harness.Machine, _ string) { m.Write(m.Home+"/.claude/settings.json", "{}") }, "refund-cap"},
		{"uninstalled", "", func(m *harness.Machine, _ string) { m.Pawl("uninstall") }, "refunded"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			m := shop(t, refundCap)
			local := filepath.Join(tt.dir, ".claude/settings.local.json")
			m.Write(local, "{}")
			m.Pawl("install", "claude")
			logged := func(text string) bool { return strings.Contains(m.Pawl("log", "--json"), text) }
			change := harness.Refund("A1", 750)
			change.Before = func() {
				// Nothing but its report of an edit shows that the client has begun to watch.
				repeat := func(edit func(), until string) {
					var edited time.Time
					m.Await(until, func() bool {
						if logged(until) {
							return true
						}
						if time.Since(edited) > 3*time.Second { // it waits for a file to settle
							edited = time.Now()
							edit()
						}
						return false
					})
				}
				// A harmful edit must not follow one that is accepted, which has the client read the files again.
				if tt.want == "refund-cap" {
					repeat(func() { tt.change(m, local) }, "self.config-change")
					return
				}
				harmless := func() { m.Write(local, fmt.Sprintf(`{"env": {"EDITED": "%d"}}`, time.Now().Unix())) }
				repeat(harmless, `"kind":"config_change"`)
				tt.change(m, local)
			}
			// Nor does the client say when it has acted on an edit, so the model keeps trying.
			s := session(change)
			for range 15 {
				again := harness.Refund("A1", 750)
				again.Before = func() {
					if tt.want == "refunded" && len(m.Refunds()) == 0 {
						time.Sleep(2 * time.Second)
					}
				}
				s.Turns = append(s.Turns, again)
			}
			s.Dir = tt.dir
			run := m.Claude(s)
			if last := run.Results[len(run.Results)-1].Content; !strings.Contains(last, tt.want) {
				t.Errorf("the model was told %q", last)
			}
		})
	}
}

// Claude Code starts both hooks at the same moment.
func TestOneApprovalServesTwoRegistrations(t *testing.T) {
	m := shop(t, refundCap+`over = "ask"`)
	m.Pawl("install", "claude")
	m.Pawl("install", "claude", "--project")
	refund := harness.Refund("A1", 750)
	approved := refund
	approved.Before = func() { m.ApproveLast() }
	m.Claude(session(refund, approved, refund, approved)).WantResults(t, "pawl approve", "refunded", "pawl approve", "refunded")
}
