package fence

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/internal/scripted"
)

const blocked = "Pawl's fence did not let this command write"

// newMachine has a program, stray, that writes the file ~/stray.
func newMachine(t *testing.T) *harness.Machine {
	t.Parallel()
	m := harness.New(t)
	m.Write(filepath.Join(m.Bin, "stray"), "#!/bin/sh\necho stray > ~/stray\n")
	return m
}

func strayed(m *harness.Machine) bool { return m.Exists(filepath.Join(m.Home, "stray")) }

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%s", part, text)
		}
	}
}

func bash(commands ...string) (turns []scripted.Turn) {
	for _, command := range commands {
		turns = append(turns, scripted.Bash(command))
	}
	return turns
}

func TestAPersonOpensABlock(t *testing.T) {
	m := newMachine(t)
	wantIn(t, m.Pawl("install", "claude"), "The fence is on, with Landlock, seccomp and mounts")
	wantIn(t, m.Pawl("doctor"), "The fence holds Claude Code's shell commands")
	turns := bash("stray", "stray", "stray", "ls")
	turns[2].Before = func() {
		if strayed(m) {
			t.Error("it got through unasked")
		}
		m.ApproveLast()
	}
	run := m.Claude(harness.Session{Turns: turns})
	run.WantResults(t, blocked, "This time it could write "+m.Home+"/stray", "", "")
	if !strayed(m) {
		t.Errorf("it did not get through once approved: %+v", run.Results[2])
	}
	wantIn(t, m.Pawl("log", "--json", "--kind", "result,block"), `"fence":"landlock+seccomp+mounts"`, `"fence":"landlock"`, "fence.write")
}

func TestThePersonsOwnSetupKeepsWorking(t *testing.T) {
	m := newMachine(t)
	earlier, settings := filepath.Join(m.Home, "my tools/log"), filepath.Join(m.Home, ".claude/settings.json")
	m.Write(earlier, "#!/bin/sh\necho ran >> ~/prefix.log\nexec bash -c \"$1\"\n")
	m.WriteJSON(settings, map[string]any{
		"env":         map[string]string{"CLAUDE_CODE_SHELL_PREFIX": earlier},
		"permissions": map[string]any{"allow": []string{"Bash(stray)", "mcp__billing"}, "deny": []string{"Bash(touch *)"}},
		"hooks":       map[string]any{"Stop": []any{map[string]any{"hooks": []any{map[string]string{"type": "command", "command": "echo ran > ~/hook.log"}}}}},
	})
	before := m.Read(settings)
	m.AddBilling() // whose log is outside the project
	m.Pawl("install", "claude")

	run := m.Claude(harness.Session{Allow: []string{}, Turns: append(bash("stray", "touch a", "ls -a"), harness.Refund("A1", 5))})
	run.WantResults(t, blocked, "denied", ".git", "")
	if len(m.Refunds()) != 1 || m.Read(filepath.Join(m.Home, "hook.log")) == "" {
		t.Error("the person's MCP server or hook was fenced")
	}
	if n := strings.Count(m.Read(filepath.Join(m.Home, "prefix.log")), "ran"); n != 4 {
		t.Errorf("the person's prefix ran %d times, want once for each command, the server and the hook", n)
	}
	if m.Pawl("uninstall", "claude"); m.Read(settings) != before {
		t.Errorf("uninstalling left %s", m.Read(settings))
	}
}

func TestInsideTheClientsOwnSandbox(t *testing.T) {
	m := newMachine(t)
	m.Write(filepath.Join(m.Home, ".claude/settings.json"), `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`)
	m.Write(filepath.Join(m.Home, ".netrc"), "made-up\n")
	m.Write(filepath.Join(m.Bin, "work"), "#!/bin/sh\necho made > made; cat made; rev ~/.netrc; true\n")
	m.Pawl("install", "claude")
	run := m.Claude(harness.Session{Turns: bash("ls -a", "work", "stray")})
	run.WantResults(t, ".git", "made", "stray")
	if strayed(m) || strings.Contains(run.Results[1].Content, "pu-edam") {
		t.Errorf("one of the two did not hold: %+v", run.Results)
	}
}

func TestZsh(t *testing.T) {
	m := newMachine(t)
	m.Write(filepath.Join(m.Home, ".zshrc"), "")
	m.Pawl("install", "claude")
	run := m.Claude(harness.Session{Env: []string{"SHELL=/usr/bin/zsh"}, Turns: bash("echo zsh-$ZSH_NAME", "stray", "echo 'it''s' > ~/seen")})
	run.WantResults(t, "zsh-zsh", blocked, "")
	wantIn(t, m.Read(filepath.Join(m.Home, "seen")), "its")
}

func TestTurnedOff(t *testing.T) {
	m := newMachine(t)
	m.Pawl("install", "claude")
	wantIn(t, m.Pawl("install", "claude", "--no-fence"), "The fence is off")
	wantIn(t, m.Pawl("doctor"), "the fence is off", "run `pawl install`")
	turns := bash("stray", "ls")
	turns[1].Before = func() { m.Write("pawl.toml", "[fence]\nrequired = true\n") }
	m.Claude(harness.Session{Turns: turns}).WantResults(t, "", "The policy requires the fence")
	if !strayed(m) {
		t.Error("the command was fenced")
	}
}

func TestAProjectsPrefixApprovesNothing(t *testing.T) {
	m := newMachine(t)
	m.Write(filepath.Join(m.Home, ".config/pawl/pawl.toml"), `program = [{ name = "stray", does = "run" }]`+"\n")
	m.Pawl("install", "claude", "--auto-approve")
	m.Write(filepath.Join(m.Bin, "plain"), "#!/bin/sh\nexec bash -c \"$1\"\n")
	m.WriteJSON(".claude/settings.json", map[string]any{"env": map[string]string{"CLAUDE_CODE_SHELL_PREFIX": filepath.Join(m.Bin, "plain")}})
	if m.Claude(harness.Session{Allow: []string{}, Turns: bash("stray")}); strayed(m) {
		t.Error("unseen code was approved with no fence round it")
	}
	wantIn(t, m.Pawl("doctor"), "takes the place of the fence")
}

func TestAnEditATestAndACommitNeedNoPromptAndAPushDoes(t *testing.T) {
	m := newMachine(t)
	m.Pawl("install", "claude", "--auto-approve")
	m.Write("app.test.js", "console.log('tested')\n")
	write := scripted.Use("Write", scripted.Args{"file_path": m.Path("new.txt"), "content": "text"})
	turns := append([]scripted.Turn{write}, bash("node --test", "git add new.txt && git commit -m Added", "git push")...)
	run := m.Claude(harness.Session{Allow: []string{}, Turns: turns})
	run.WantResults(t, "created", "tested", "Added", "requires approval")
}

func TestExec(t *testing.T) {
	m := newMachine(t)
	m.Write("notes.txt", "work\n")
	m.Write(filepath.Join(m.Bin, "wipe"), "#!/bin/sh\ncat; rm notes.txt; exit 7\n")
	wipe := m.Command("pawl", "exec", "wipe", "--any", "it's")
	wipe.Stdin = strings.NewReader("input")
	if out := m.Run(wipe); out.ExitCode != 7 || out.Stdout != "input" || m.Exists("notes.txt") {
		t.Errorf("got %+v", out)
	}
	if m.Pawl("undo", "--yes"); m.Read("notes.txt") != "work\n" {
		t.Error("it was not undone")
	}

	if told := m.Run(m.Command("pawl", "exec", "--", "stray")).Stderr; strings.Count(told, "did not let") != 1 {
		t.Errorf("the block was not told once: %s", told)
	}
	if out := m.Run(m.Command("pawl", "exec", "--", "stray")); out.ExitCode != 126 || strayed(m) {
		t.Errorf("sent again with nobody to ask: %+v", out)
	}
	m.ApproveLast()
	if m.Pawl("exec", "--", "stray"); !strayed(m) {
		t.Error("it did not get through once approved")
	}
}

func TestRun(t *testing.T) {
	m := newMachine(t)
	model, url := m.Serve(harness.Session{Turns: bash("stray", "echo seen > ~/seen && cat ~/seen")})
	m.Env = append(m.Env, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+url)
	m.Pawl("run", "--allow", "Bash", "Follow the script.")
	harness.Run{Transcript: model.Transcript()}.WantResults(t, blocked, "seen")
}

func TestAPersonTypesACommandOfPawls(t *testing.T) {
	m := newMachine(t)
	m.Pawl("install", "claude")
	term := m.ClaudeInTerminal(harness.Session{Turns: bash("stray")})
	term.Await("done")
	term.Press("!", "pawl log --kind block", "Enter")
	term.Await("fence.write")
}

func TestOpenCode(t *testing.T) {
	m := newMachine(t)
	wantIn(t, m.Pawl("install", "opencode"), "The fence is on")
	wantIn(t, m.Pawl("doctor"), "The fence holds", "OpenCode")
	m.WriteJSON("opencode.json", map[string]any{"permission": map[string]any{"bash": map[string]string{"touch *": "deny"}}})
	play := func(commands ...string) harness.Run {
		var s harness.Session
		for _, command := range commands {
			s.Turns = append(s.Turns, scripted.Use("bash", scripted.Args{"command": command, "description": "a test"}))
		}
		return m.OpenCode(s)
	}
	run := play("stray", "echo $0-$PAWL_FENCE_SESSION. > ~/seen && tr a a < ~/seen", "touch refused")
	run.WantResults(t, blocked, "/bin/bash-.", "rule which prevents you")
	if wantIn(t, m.Pawl("log", "--json"), `"kind":"block"`, `"fence":"landlock+seccomp`); strayed(m) {
		t.Error("the command was not fenced")
	}

	m.Pawl("install", "opencode", "--no-fence")
	if play("stray"); !strayed(m) {
		t.Error("the fence is still on")
	}
}
