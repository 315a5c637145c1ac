package guard

import (
	"errors"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
)

func TestOnlyAnUnredactedResultEndsTheTurn(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{".env": "DB_PASSWORD=hunter\nAPI_KEY=made-up-value-5Zp3\n"})
	batch := func(response []byte) hook.Event {
		return hook.Event{Name: hook.PostToolBatch,
			ToolCalls: []hook.ToolCall{{ToolName: "Bash", ToolResponse: response}}}
	}
	for _, text := range []string{
		"ghp_" + strings.Repeat("a1B", 12),
		"DB_PASSWORD=hunter",
		`API_KEY="made-up-value-5Zp3"`,
		"OTHER_TOKEN=q8Zr2LmX9vKd4TbW7nHc3YfJ6sPa",
		"postgres://app:q8Zr2LmX9vKd@db.example.com/shop",
		"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("q8Zr2LmX9vKd4TbW", 8) + "\n-----END PRIVATE KEY-----",
	} {
		m.expect(batch([]byte(quote(text))), hook.Deny, "secrets.redact-output")
		redacted := m.send(succeeded(m.shell("make"), quote(text))).UpdatedOutput
		m.contains(string(redacted), "[pawl:redacted:")
		m.expect(batch(redacted), hook.Pass)
	}
}

func TestWhatCannotBeRedactedIsWithheld(t *testing.T) {
	m := newMachine(t, "")
	const value = "made-up-key-4Rt9"
	padding := strings.Repeat(" ", maxRedacted)
	for name, response := range map[string]string{
		"large":    `[{"text":` + quote(padding+value) + `}]`,
		"too deep": strings.Repeat("[", 1000) + quote(value) + strings.Repeat("]", 1000),
	} {
		if got := string(m.send(succeeded(m.shell("make"), response)).UpdatedOutput); !strings.Contains(got,
			"withheld") {
			t.Errorf("%s: the model gets %.100s", name, got)
		}
	}
	if a := m.send(succeeded(m.shell("make"), quote(padding))); a.UpdatedOutput != nil {
		t.Errorf("a large result without secrets became %.100s", a.UpdatedOutput)
	}
	for name, withheld := range map[hook.Name]bool{hook.PostToolUse: true, hook.PostToolUseFailure: true,
		hook.Stop: false} {
		a := Open(m.Layout).Fail(t.Context(), &hook.Event{Name: name}, errors.New("out of time"))
		if a.Verdict != hook.Pass || (a.UpdatedOutput != nil) != withheld {
			t.Errorf("%s: got %+v", name, a)
		}
	}
}

func TestRedactionCanBeTurnedOff(t *testing.T) {
	const text = "API_KEY=made-up-key-4Rt9"
	for policy, want := range map[string]bool{"": true, `packs."secrets.redact-output" = "off"`: false} {
		m := newMachine(t, policy)
		failure := m.shell("make")
		failure.Name, failure.Error = hook.PostToolUseFailure, text
		for what, got := range map[string]bool{
			"a result": m.send(succeeded(m.shell("make"), quote(text))).UpdatedOutput != nil,
			"an error": m.send(failure).UpdatedOutput != nil,
			"a batch":  Open(m.Layout).Leaks([]byte(quote(text))),
			"a fault":  Open(m.Layout).Fail(t.Context(), &failure, errors.New("x")).UpdatedOutput != nil,
		} {
			if got != want {
				t.Errorf("%s under %q: guarded is %v", what, policy, got)
			}
		}
		if strings.Contains(m.trail(), "4Rt9") {
			t.Errorf("under %q the trail holds the secret", policy)
		}
	}
}

func TestSecretsThatOnlyStructureOrANestedFileGivesAway(t *testing.T) {
	const value = "q8Zr2LmX9vKd4TbW7nHc3YfJ6sPa0eGu5iOk"
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"services/api/.env": "MAIL_PASSWORD=Harbor-nested-7 # live\n"})
	for _, response := range []string{
		`{"structuredContent":{"access_token":"` + value + `"}}`,
		quote("- name: DB_PASSWORD\n  value: " + value),
		quote(`password: "` + value + `"`),
		`["-----BEGIN PRIVATE KEY-----","` + value + `","-----END PRIVATE KEY-----"]`,
		quote("api-1  | login with Harbor-nested-7"),
	} {
		got := string(m.send(succeeded(m.shell("docker compose logs"), response)).UpdatedOutput)
		m.contains(got, "[pawl:redacted:")
		if all := got + m.trail(); strings.Contains(all, value) || strings.Contains(all, "nested-7") {
			t.Errorf("the model or the trail gets the secret of %s", response)
		}
		if g := Open(m.Layout); !g.Leaks([]byte(response)) || g.Leaks([]byte(got)) {
			t.Errorf("Leaks disagrees about %s", response)
		}
	}
	keys := m.Home + "/Library/Application Support/sops/age/keys.txt"
	m.expect(m.call("Read", `{"file_path":`+quote(keys)+`}`), hook.Deny, "secrets.show")
}

func TestACardNumberStaysOutOfTheTrail(t *testing.T) {
	m := newMachine(t, "")
	m.expect(m.call("charge", `{"number":4242424242424242,"note":"or 5555 5555 5555 4444"}`), hook.Pass)
	m.contains(m.trail(), `"number":"[pawl:redacted:card-4242]","note":"or [pawl:redacted:card-4444]"`)
}

func TestOrdinaryValuesOfAnEnvFileDoNotBreakTheWork(t *testing.T) {
	const code = `const token = body.access_token; login("password123")`
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{".env": "AUTH_TOKEN_KEY=access_token\nPOSTGRES_PASSWORD=password123\n"})
	failure := m.shell("npm test")
	failure.Name, failure.Error = hook.PostToolUseFailure, code
	for _, e := range []hook.Event{
		succeeded(m.shell("cat login.js"), quote(code)),
		failure,
		{Name: hook.PostToolBatch, ToolCalls: []hook.ToolCall{{ToolName: "Bash", ToolResponse: []byte(quote(code))}}},
		{Name: hook.UserPromptSubmit, Prompt: "why is access_token undefined?"},
		m.write("login.js", code),
		m.shell(`gh pr create --title "Fix access_token and password123" --body x`),
	} {
		if a := m.expect(e, hook.Pass); a.UpdatedOutput != nil {
			t.Errorf("%s: the result became %s", e.Name, a.UpdatedOutput)
		}
	}
}

func TestARefusalToShowAnEnvFileNamesItsKeys(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{".env": "PORT=4417\nexport API_KEY=made-up-4417\nSENTRY_DSN=\n"})
	for _, e := range []hook.Event{m.shell("cat .env"), m.call("Read", `{"file_path":`+quote(m.Project+"/.env")+`}`)} {
		a := m.expect(e, hook.Deny, "The file sets PORT, API_KEY. The file leaves SENTRY_DSN empty.")
		if strings.Contains(strings.ReplaceAll(a.Reason, m.Project, ""), "4417") {
			t.Errorf("the refusal holds a value: %s", a.Reason)
		}
	}
}
