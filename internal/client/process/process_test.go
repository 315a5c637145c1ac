package process_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/clienttest"
	"example.com/pawl/internal/client/process"
	"example.com/pawl/internal/client/wire"
	"example.com/pawl/internal/layout"
)

const (
	toolCall = `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"tool_use_id":"1"}`
	stop     = `{"hook_event_name":"Stop","stop_hook_active":false}`
)

func TestClaudeCode(t *testing.T) {
	for _, tt := range []struct {
		answer hook.Answer
		want   result
	}{
		{hook.Answer{}, result{}},
		{hook.Answer{Verdict: hook.Deny, Reason: "R"}, result{
			2, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"R"}}`, "R",
		}},
		{hook.Answer{Verdict: hook.Ask, Reason: "R"}, result{
			0, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"R"}}`, "",
		}},
	} {
		if got := newMachine(t, answering(tt.answer)).run("pawl-hook", "\ufeff"+toolCall+"\r\n"); got != tt.want {
			t.Errorf("got %+v, want %+v", got, tt.want)
		}
	}
}

func TestBadInputDeniesInEveryDialect(t *testing.T) {
	m := newMachine(t, answering(hook.Answer{}))
	for _, agent := range clienttest.Agents() {
		whole := string(clienttest.Call{Tool: "Bash", Input: map[string]any{"command": "ls"}, ID: "1"}.Payload(agent))
		for name, payload := range map[string]string{
			"empty":         "",
			"not an object": "[]",
			"no event":      "{}",
			"cut":           whole[:len(whole)-3],
			"two in a row":  whole + whole,
			"duplicate key": strings.Replace(whole, `"command":"ls"`, `"command":"ls","command":"pwd"`, 1),
			"mistyped":      `{"hook_event_name":"PreToolUse","event":"tool.execute.before","tool_name":"Bash","tool_input":7}`,
			"misspelled":    `{"hook_event_name":"pretooluse ","event":"pretooluse","tool_name":"Bash","tool_input":{}}`,
			"no tool":       `{"hook_event_name":"PreToolUse","event":"tool.execute.before","tool_input":{}}`,
		} {
			r := m.run("pawl-hook "+agent, payload)
			if r.status != 2 || !clienttest.Stops(agent, r.status, []byte(r.stdout)) || !strings.Contains(r.stderr, "unreadable event") {
				t.Errorf("%s, %s: %+v", agent, name, r)
			}
		}
	}
	if r := m.run("pawl-hook clod", toolCall); r.status != 2 || !strings.Contains(r.stderr, "clod") {
		t.Errorf("an unknown agent: %+v", r)
	}
}

func TestARenamedArgumentDenies(t *testing.T) {
	m := newMachine(t, answering(hook.Answer{}))
	for agent, payload := range map[string]string{
		"codex":    `{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":{"input":"*** Begin Patch"}}`,
		"cursor":   `{"hook_event_name":"preToolUse","tool_name":"Delete","tool_input":{"target":"a"}}`,
		"opencode": `{"event":"tool.execute.before","input":{"tool":"apply_patch"},"output":{"args":{"patchText":null}}}`,
	} {
		if r := m.run("pawl-hook "+agent, payload); r.status != 2 || !strings.Contains(r.stderr, "what it changes") {
			t.Errorf("%s: %+v", agent, r)
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestFaultsDenyACallAndNeverAStop(t *testing.T) {
	faults := map[string]hook.HandlerFunc{
		"on fire": func(context.Context, *hook.Event) (hook.Answer, error) { return hook.Answer{}, errors.New("on fire") },
		"bug":     func(context.Context, *hook.Event) (hook.Answer, error) { panic("bug") },
	}
	check := func(cause string, call, stop result) {
		t.Helper()
		if call.status != 2 || !strings.Contains(call.stdout, `"permissionDecision":"deny"`) || !strings.Contains(call.stderr, cause) {
			t.Errorf("%s, on a call: %+v", cause, call)
		}
		if stop.status != 0 || strings.Contains(stop.stdout, "block") || !strings.Contains(stop.stdout, cause) {
			t.Errorf("%s, on a stop: %+v", cause, stop)
		}
	}
	for cause, fault := range faults {
		m := newMachine(t, fault)
		check(cause, m.run("pawl-hook", toolCall), m.run("pawl-hook", stop))
	}

	m := newMachine(t, answering(hook.Answer{}))
	check("cut short", m.run("pawl-hook", toolCall[:40]), m.run("pawl-hook", stop[:40]))
	endless := func(head string) result {
		return m.runFrom("pawl-hook", io.MultiReader(strings.NewReader(head), spaces{}))
	}
	check("64 MB", endless(toolCall[:40]), endless(stop[:40]))
	if r := m.run("pawl-hook gemini", `{"hook_event_name":"AfterAgent","prom`); r.status != 0 || strings.Contains(r.stdout, "decision") {
		t.Errorf("Gemini's stop, cut short: %+v", r)
	}

	m.open = func(layout.Layout) process.Guard { panic("no guard at all") }
	check("no guard at all", m.run("pawl-hook", toolCall), m.run("pawl-hook", stop))
}

func TestDeadline(t *testing.T) {
	m := newMachine(t, nil)
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		m.open = func(layout.Layout) process.Guard { <-stuck; panic("too late") }
		silent, writer := io.Pipe()
		defer writer.Close()

		for _, tt := range []struct {
			stdin  io.Reader
			event  hook.Name
			status int
		}{{strings.NewReader(toolCall), hook.PreToolUse, 2}, {silent, hook.PreToolUse, 2}, {strings.NewReader(stop), hook.Stop, 0}} {
			start := time.Now()
			r := m.runFrom("pawl-hook", tt.stdin)
			if late := time.Since(start) - wire.Deadline(tt.event); r.status != tt.status || !strings.Contains(r.stderr, "deadline") || late < 0 || late >= time.Second {
				t.Errorf("%s: %+v, %v after the deadline", tt.event, r, late)
			}
		}
	})
}

func TestOnlyTheStartOfASessionPaysForPreparingIt(t *testing.T) {
	m := newMachine(t, answering(hook.Answer{}))
	m.run("pawl-hook", `{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{"file_path":"a"}}`)
	m.run("pawl-hook", `{"hook_event_name":"UserPromptSubmit","prompt":"Go on."}`)
	if m.sessions != 0 {
		t.Errorf("it prepared %d times within a session", m.sessions)
	}
	m.run("pawl-hook", `{"hook_event_name":"SessionStart","source":"startup"}`)
	if m.sessions != 1 {
		t.Errorf("it prepared %d times at the start", m.sessions)
	}
}
