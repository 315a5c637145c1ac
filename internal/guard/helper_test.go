package guard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/layout"
)

// A machine is a home with a project and a user's policy. Like the hook, it
// opens a new guard for every event.
type machine struct {
	*testing.T
	layout.Layout
	client hook.Client
	now    time.Time
	adjust func(*Guard)
	calls  int
}

func newMachine(t *testing.T, policy string) *machine {
	t.Helper()
	s := scene.Build(t)
	scene.Write(t, s.Home, map[string]string{".config/pawl/pawl.toml": policy})
	return &machine{T: t, Layout: layout.Layout{Home: s.Home, Project: s.Project, Root: t.TempDir()}, now: time.Now(),
		adjust: func(*Guard) {}}
}

func (m *machine) send(e hook.Event) hook.Answer {
	g := Open(m.Layout)
	g.Now = func() time.Time { return m.now }
	m.adjust(g)
	e.SessionID, e.Cwd, e.Client = "session", cmp.Or(e.Cwd, m.Project), m.client
	return g.Judge(m.Context(), &e).Answer
}

// call returns the PreToolUse event of a new call.
func (m *machine) call(tool, input string) hook.Event {
	m.calls++
	return hook.Event{Name: hook.PreToolUse, ToolName: tool, ToolInput: []byte(input),
		ToolUseID: fmt.Sprint("call-", m.calls)}
}

func (m *machine) shell(command string) hook.Event {
	return m.call("Bash", `{"command":`+quote(command)+`}`)
}

func (m *machine) write(name, content string) hook.Event {
	return m.call("Write", `{"file_path":`+quote(filepath.Join(m.Project, name))+`,"content":`+quote(content)+`}`)
}

// wrote plays a whole Write call.
func (m *machine) wrote(name, content string) hook.Answer {
	m.Helper()
	e := m.write(name, content)
	m.expect(e, hook.Pass)
	scene.Write(m.T, m.Project, map[string]string{name: content})
	return m.send(succeeded(e, `{}`))
}

func succeeded(e hook.Event, response string) hook.Event {
	e.Name, e.ToolResponse = hook.PostToolUse, []byte(response)
	return e
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func (m *machine) expect(e hook.Event, want hook.Verdict, words ...string) hook.Answer {
	m.Helper()
	a := m.send(e)
	if a.Verdict != want {
		m.Errorf("%s %s: got %v (%s %s), want %v", e.Name, e.ToolInput, a.Verdict, a.Reason, a.SystemMessage, want)
	}
	m.contains(a.Reason, words...)
	return a
}

func (m *machine) contains(text string, words ...string) {
	m.Helper()
	for _, w := range words {
		if !strings.Contains(text, w) {
			m.Errorf("%q lacks %q", text, w)
		}
	}
}

func (m *machine) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(m.Project, name))
	return string(data)
}

// trail returns the audit trail, a record to a line.
func (m *machine) trail() string {
	m.Helper()
	var text strings.Builder
	for r, err := range audit.Open(m.Audit(), audit.Options{}).All(m.Context(), audit.Query{}) {
		if err != nil {
			m.Fatal(err)
		}
		line, _ := r.MarshalJSON()
		text.Write(append(line, '\n'))
	}
	return text.String()
}

var stop = hook.Event{Name: hook.Stop}

func prompt(text string) hook.Event { return hook.Event{Name: hook.UserPromptSubmit, Prompt: text} }
