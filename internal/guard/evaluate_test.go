package guard

import (
	"os"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
)

func TestCheckSeesBudgetsAndSpendsNothing(t *testing.T) {
	m := newMachine(t, budget)
	m.expect(m.refund("600"), hook.Pass)
	trail := m.trail()
	for _, tt := range []struct {
		amount string
		want   hook.Verdict
	}{{"400", hook.Pass}, {"400", hook.Pass}, {"401", hook.Deny}} {
		e := m.refund(tt.amount)
		if got := Open(m.Layout).Check(t.Context(), &e); got.Verdict != tt.want {
			t.Errorf("%s: got %v (%s)", tt.amount, got.Verdict, got.Reason)
		}
	}
	if m.trail() != trail {
		t.Error("a check was recorded")
	}
}

func TestEvaluateStoresNothing(t *testing.T) {
	m := newMachine(t, budget)
	for _, e := range []hook.Event{m.refund("600"), m.write("new.txt", "text"), m.shell("git reset --hard")} {
		e.SessionID = "session"
		Open(m.Layout).Evaluate(t.Context(), &e)
	}
	if entries, _ := os.ReadDir(m.State()); len(entries) > 0 {
		t.Errorf("the state holds %v", entries)
	}
}

// judgeReadings judges one call that has a reading for each "TOOL {input}".
func (m *machine) judgeReadings(name hook.Name, id string, calls ...string) Outcome {
	m.Helper()
	var readings []Reading
	for _, call := range calls {
		tool, text, _ := strings.Cut(call, " ")
		input, err := jsonvalue.Parse([]byte(text))
		if err != nil {
			m.Fatal(err)
		}
		readings = append(readings, Reading{tool, input})
	}
	e := &hook.Event{
		Name: name, SessionID: "session", Cwd: m.Project, Client: m.client,
		ToolUseID: id, ToolName: readings[0].Tool, ToolInput: readings[0].Input.Append(nil),
	}
	return Open(m.Layout).Judge(m.Context(), e, readings...)
}

func TestACallWithManyReadingsIsChargedAndRecordedOnce(t *testing.T) {
	m := newMachine(t, `budget = [{ id = "b", tool = "*refund", sum = "amount", window = "24h", max = 1000 }]`)
	refund := func(name hook.Name, id, amount string) hook.Verdict {
		input := ` {"amount":` + amount + `}`
		return m.judgeReadings(name, id,
			"mcp__billing__process_refund"+input, "mcp__billing_process__refund"+input,
			"billing_process_refund"+input).Verdict
	}
	if got := refund(hook.PreToolUse, "1", "400"); got != hook.Pass || strings.Count(m.trail(), "\n") != 1 {
		t.Fatalf("got %v, and the trail\n%s", got, m.trail())
	}
	refund(hook.PostToolUse, "1", "400")
	if over, rest := refund(hook.PreToolUse, "2", "601"), refund(hook.PreToolUse, "3", "600"); over != hook.Deny ||
		rest != hook.Pass {
		t.Errorf("601 got %v, and 600 got %v", over, rest)
	}
}

func TestEveryReadingMustPass(t *testing.T) {
	m := newMachine(t, `rule = [{ id = "docs", verdict = "allow", reads = "docs/**" }]`)
	read := func(path string) string { return `Read {"file_path":"` + path + `"}` }
	for _, tt := range []struct {
		first, second string
		want          hook.Verdict
	}{
		{"docs/a.md", "docs/b.md", hook.Allow},
		{"docs/a.md", "README.md", hook.Pass},
		{"README.md", "docs/a.md", hook.Pass},
		{"docs/a.md", ".env", hook.Deny},
	} {
		if got := m.judgeReadings(hook.PreToolUse, "", read(tt.first), read(tt.second)); got.Verdict != tt.want {
			t.Errorf("%s and %s: got %v (%s)", tt.first, tt.second, got.Verdict, got.Reason)
		}
	}
	m.contains(m.trail(), `"input":{"file_path":".env"}`)
}

func TestAnApprovalCoversEveryReading(t *testing.T) {
	m := newMachine(t, `rule = [{ id = "docs", verdict = "ask", reads = "docs/**" }]`)
	m.client.Unattended = true
	ask := func(other string) string {
		return m.judgeReadings(hook.PreToolUse, "", `Read {"file_path":"docs/a.md"}`,
			`Read {"file_path":"`+other+`"}`).Reason
	}
	if first := ask("docs/b.md"); ask("docs/b.md") != first || ask("docs/c.md") == first {
		t.Errorf("the code in %q does not stand for just that call", first)
	}
}
