package guard

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/allow"
	"example.com/pawl/internal/effect/scene"
)

func TestAChangeOfSettingsIsRefusedOnlyIfItHarms(t *testing.T) {
	m := newBareMachine(t, "")
	change := func(source, path string) hook.Event {
		return hook.Event{Name: hook.ConfigChange, Source: source, FilePath: path}
	}
	if a := m.expect(change("user_settings", "harmful"), hook.Pass); a.SystemMessage != "" {
		t.Errorf("without an inspector, the person is told %q", a.SystemMessage)
	}
	m.adjust = func(g *Guard) {
		g.InspectSettings = func(_ context.Context, path string) string {
			return map[string]string{"harmful": "it harms"}[path]
		}
	}
	m.expect(change("user_settings", "harmful"), hook.Deny, "because it harms")
	m.expect(change("user_settings", "harmless"), hook.Pass)
	m.expect(change("skills", "harmful"), hook.Pass)
	m.expect(change("policy_settings", "harmful"), hook.Pass)
	m.contains(m.trail(), settingsRule, "harmless")
}

func TestAnEventThatCannotBeHandledFailsSafely(t *testing.T) {
	for _, policy := range []string{"", "packs.secrets = 'off'"} {
		g := Open(newBareMachine(t, policy).Layout)
		for name, want := range map[hook.Name]string{
			"": "denied", hook.PreToolUse: "denied", hook.PostToolUse: "withheld", hook.PostToolUseFailure: "withheld",
			hook.Stop: "",
		} {
			a := g.Fail(t.Context(), &hook.Event{Name: name}, errors.New("too late"))
			if (a.Verdict == hook.Deny) != (want == "denied") || (a.UpdatedOutput != nil) != (want == "withheld" &&
				policy == "") {
				t.Errorf("%s under %q: got %+v", name, policy, a)
			}
		}
		a := g.RedactFailure(&hook.Event{Error: "redis://:made-up-pw-81Xq@h"})
		if (a.UpdatedOutput != nil) != (policy == "") ||
			g.RedactFailure(&hook.Event{Error: "plain"}).UpdatedOutput != nil {
			t.Errorf("under %q, a failure becomes %s", policy, a.UpdatedOutput)
		}
	}
}

func TestTheClientsModeLimitsApproval(t *testing.T) {
	m := newBareMachine(t, "auto_approve = true")
	e := m.shell("ls")
	m.expect(e, hook.Allow)
	e.PermissionMode = "plan"
	m.expect(e, hook.Pass)
	m.client.AllowOverrides = true
	m.expect(m.shell("ls"), hook.Pass)
}

func TestWhichCallsStandAlone(t *testing.T) {
	m := newBareMachine(t, `
rule = [{ id = "r", verdict = "deny", tool = "send", after = { tool = "open" } }]
budget = [{ id = "b", tool = "pay", window = "all", max = 1 }]`)
	for tool, want := range map[string]bool{"other": true, "send": false, "open": false, "pay": false} {
		if e := m.call(tool, `{}`); Open(m.Layout).Evaluate(t.Context(), &e).Standalone() != want {
			t.Errorf("%s: want %v", tool, want)
		}
	}
}

func TestTheRecordHasEffectsOnlyWhereARuleMatched(t *testing.T) {
	m := newBareMachine(t, `rule = [{ id = "seen", verdict = "watch", runs = "wc", reason = "It counts" }]`)
	m.expect(m.shell("ls"), hook.Pass)
	m.lacks(m.trail(), `"effects"`, `"lift"`, `"money"`)
	e := m.shell("cd . && wc")
	m.expect(e, hook.Pass)
	m.contains(m.trail(), "\"effects\":[\"run `wc`\"]", "It counts")
	g := Open(m.Layout)
	if effects := g.Data(g.Check(t.Context(), &e)).Effects; len(effects) != 1 {
		t.Errorf("the public form has the effects %+v", effects)
	}
}

func TestACallThatMustBeRecordedDoesNotRunOffTheRecord(t *testing.T) {
	m := newBareMachine(t, frozen)
	for _, must := range []bool{false, true} {
		m.adjust = func(g *Guard) {
			g.MustRecord, g.Audit = must, sinkFunc(func() error { return errors.New("the disk is full") })
		}
		m.expect(m.shell("ls"), map[bool]hook.Verdict{true: hook.Deny}[must])
		m.lacks(m.expect(m.shell("touch frozen/a"), hook.Deny).Reason, "pawl.fault")
	}
}

func TestWhoIsOfferedALift(t *testing.T) {
	m := newBareMachine(t, frozen)
	for name, adjust := range map[string]func(*Guard){
		"a customer": func(g *Guard) { g.ForCustomers = true }, "a library": func(g *Guard) { g.State = "" },
	} {
		m.adjust = adjust
		if a := m.expect(m.shell("touch frozen/a"), hook.Deny); strings.Contains(a.Reason, "pawl allow") {
			t.Errorf("%s is told %q", name, a.Reason)
		}
		m.expect(m.shell("launch"), hook.Ask, "Held for approval")
		if name == "a library" && m.lastRefusal().Lift != nil {
			t.Error("a lift is on record where no grant is read")
		}
	}
	m.adjust = func(*Guard) {}
	m.client.Unattended = true
	m.lacks(m.expect(m.shell("launch"), hook.Deny, "pawl approve").Reason, "pawl allow")
}

func TestALiftNamesEachStopOnceAndNothingThatOnlyWatches(t *testing.T) {
	m := newBareMachine(t, `rule = [
	{ id = "no", verdict = "deny", runs = "ship" }, { id = "seen", verdict = "watch", tool = "*" },
]`)
	m.expect(m.shell("ship a; ship b; ship a"), hook.Deny)
	if stops := m.lastRefusal().Lift.Stops; len(stops) != 2 {
		t.Errorf("got %+v", stops)
	}
	m.allow(allow.Always)
	m.expect(m.shell("ship a"), hook.Pass)
	m.expect(m.shell("cd .. && ship a"), hook.Deny)
}

func TestADeniedCallDoesNotUseUpAGrantForOnce(t *testing.T) {
	const rule = `rule = [{ id = "no", verdict = "deny", runs = "ship" }]` + "\n"
	m := newBareMachine(t, rule)
	m.expect(m.shell("ship"), hook.Deny)
	m.allow(allow.Once)
	scene.Write(t, m.Project, map[string]string{"pawl.toml": "fence.required = true"})
	m.expect(m.shell("ship"), hook.Deny, "fence.required")
	scene.Write(t, m.Project, map[string]string{"pawl.toml": ""})
	m.expect(m.shell("ship"), hook.Pass)
	m.expect(m.shell("ship"), hook.Deny)
}

func TestWhichCallsWorkInANestedPolicysFolder(t *testing.T) {
	m := newBareMachine(t, "undo.enabled = false")
	scene.Write(t, m.Project, map[string]string{
		"api/pawl.toml": `rule = [{ id = "api", verdict = "deny", tool = "*" }]`,
	})
	api := filepath.Join(m.Project, "api")
	for command, want := range map[string]hook.Verdict{
		"cd api && ls": hook.Deny, "cat api/a": hook.Deny, `cat "api/$A/b"`: hook.Deny, "grep -r a api": hook.Deny,
		"cat notes.txt": hook.Pass, "ssh host cat " + api + "/a": hook.Pass, "ssh host grep -r a " + api: hook.Pass,
		"ssh host 'cd " + api + " && ls'": hook.Pass,
	} {
		m.expect(m.shell(command), want)
	}
}

func TestASessionStartsWithWhatIsAmiss(t *testing.T) {
	m := newBareMachine(t, "")
	start := hook.Event{Name: hook.SessionStart}
	if a := m.send(start); a.SystemMessage != "" {
		t.Errorf("nothing is amiss, and the person is told %q", a.SystemMessage)
	}
	if a := New(Config{}).Judge(t.Context(), &start); a.SystemMessage != "" {
		t.Errorf("a guard without files says %q", a.SystemMessage)
	}
	for n, want := range map[int]string{3: "pawl.toml:5) until", 4: "pawl.toml:5, and more) until"} {
		scene.Write(t, m.Project, map[string]string{"pawl.toml": strings.Repeat("[[context]]\ntext = 'a'\n", n)})
		m.contains(m.send(start).SystemMessage, want)
	}
	m.lacks(m.expect(m.shell("npm publish"), hook.Ask).SystemMessage, "pawl trust")
}

func TestWhichPromptsAPersonWrote(t *testing.T) {
	for _, tt := range []struct {
		event hook.Event
		want  bool
	}{
		{hook.Event{Source: "user", Prompt: "<b>"}, true},
		{hook.Event{Source: "sdk", AgentID: "a"}, false},
		{hook.Event{Prompt: "Pay Bob"}, true},
		{hook.Event{Prompt: " <task>"}, false},
		{hook.Event{AgentID: "a"}, false},
	} {
		if writtenByPerson(&tt.event) != tt.want {
			t.Errorf("%+v: want %v", tt.event, tt.want)
		}
	}
}

func TestWhatABrokenPolicyLetsACallDo(t *testing.T) {
	m := newBareMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"pawl.toml": "["})
	m.expect(m.shell("cd . && cat pawl.toml"), hook.Pass)
	m.expect(m.shell("pawl test; head pawl.toml"), hook.Pass)
	m.expect(m.shell("sed -n 1p pawl.toml"), hook.Ask, "This call may change it")
	m.adjust = func(g *Guard) { g.Broken = errors.New("the server is away") }
	m.expect(m.shell("cat pawl.toml"), hook.Deny, "the server is away")
}
