package harness

import (
	"cmp"
	"encoding/json"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pawl/internal/scripted"
)

// A Session is one headless run of a client.
type Session struct {
	Prompt  string // "Follow the script." if empty
	Turns   []scripted.Turn
	Threads []scripted.Thread
	Args    []string // more arguments for the client
	Env     []string // more variables for the client
	Dir     string   // where the client starts, if not in the project's root
	// Root, if set, holds an etc directory whose files the client finds in /etc.
	Root string

	// Allow lists the tools that Claude Code may use unasked, since nobody
	// answers its prompts. Nil means the shell, the file tools and the refund
	// server; an empty list means none.
	Allow []string
}

func (s Session) prompt() string { return cmp.Or(s.Prompt, "Follow the script.") }

// allowed returns Claude Code's arguments for the tools that it may use unasked.
func (s Session) allowed() []string {
	switch {
	case s.Allow == nil:
		return []string{"--allowedTools=Bash,Read,Write,Edit,mcp__billing"}
	case len(s.Allow) == 0:
		return nil
	}
	return []string{"--allowedTools=" + strings.Join(s.Allow, ",")}
}

// claudeEnv points Claude Code at a scripted model.
func claudeEnv(url string) []string {
	return []string{
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + url,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "MCP_TIMEOUT=120000",
	}
}

// A Run is what became of a [Session].
type Run struct {
	Output
	scripted.Transcript

	// Only Claude Code reports the rest.

	Hooks []HookRun
	End   End
}

// A HookRun is Claude Code's report on one hook that it ran.
type HookRun struct {
	Name           string `json:"hook_name"` // such as "PreToolUse:Bash"
	Outcome        string
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr string
}

// End is Claude Code's report on the whole session.
type End struct {
	SessionID      string `json:"session_id"`
	Subtype        string
	IsError        bool `json:"is_error"`
	Result         string
	StopReason     string `json:"stop_reason"`
	TerminalReason string `json:"terminal_reason"`
}

// Serve starts the session's model on loopback, until the test ends.
func (m *Machine) Serve(s Session) (model *scripted.Model, url string) {
	model = scripted.New(scripted.Script{Prompt: s.prompt(), Turns: s.Turns, Threads: s.Threads})
	server := httptest.NewServer(model)
	m.t.Cleanup(server.Close)
	return model, server.URL
}

// play runs a client that has been pointed at the model.
func (m *Machine) play(s Session, model *scripted.Model, client string, args, env []string) Run {
	m.t.Helper()
	program := filepath.Join(m.Bin, client) // another user cannot reach the pinned one
	if !m.Exists(program) {
		program = Tool(m.t, client)
	}
	argv := slices.Concat([]string{program}, args, s.Args)
	if s.Root != "" { // a read-only view, which only this client has
		const overlay = `mount -t overlay overlay -o "lowerdir=$0/etc:/etc" /etc && exec "$@"`
		argv = append([]string{"unshare", "--mount", "sh", "-c", overlay, s.Root}, argv...)
	}
	cmd := m.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = m.Path(s.Dir), slices.Concat(cmd.Env, env, s.Env)
	out := m.Run(cmd)
	return Run{Output: out, Transcript: model.Transcript()}
}

// Claude runs the real `claude -p`.
func (m *Machine) Claude(s Session) Run {
	m.t.Helper()
	args := []string{"-p", s.prompt(), "--output-format", "stream-json", "--verbose", "--include-hook-events"}
	model, url := m.Serve(s)
	run := m.play(s, model, "claude", append(args, s.allowed()...), claudeEnv(url))
	for line := range strings.Lines(run.Stdout) {
		var event struct{ Type, Subtype string }
		switch {
		case json.Unmarshal([]byte(line), &event) != nil:
		case event.Type == "result":
			m.check(json.Unmarshal([]byte(line), &run.End))
		case event.Subtype == "hook_response":
			var h HookRun
			m.check(json.Unmarshal([]byte(line), &h))
			run.Hooks = append(run.Hooks, h)
		}
	}
	return run
}

// WantResults checks that the model was told of each call, in order, in words
// that contain the given ones.
func (r Run) WantResults(t testing.TB, want ...string) {
	t.Helper()
	if len(r.Results) != len(want) {
		t.Fatalf("the model got %d results, want %d: %+v\n%s", len(r.Results), len(want), r.Results, r.Stderr)
	}
	for i, result := range r.Results {
		if !strings.Contains(result.Content, want[i]) {
			t.Errorf("of %s %v the model was told %q, want %q in it",
				result.Tool, result.Input, result.Content, want[i])
		}
	}
}
