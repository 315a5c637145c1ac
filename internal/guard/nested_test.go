//go:build unix

package guard

import (
	"path/filepath"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/policy/layers"
)

func TestNestedPoliciesAddUpWhereverTheSessionStarted(t *testing.T) {
	for _, start := range []string{".", "api", "api/db"} {
		m := newMachine(t, "")
		root := m.Project
		scene.Write(t, root, map[string]string{
			"pawl.toml": `rule = [{ id = "outer", verdict = "deny", writes = "api/outer/**" }]`,
			"api/pawl.toml": `rule = [
				{ id = "inner", verdict = "deny", writes = "db/**" },
				{ id = "no-make", verdict = "deny", runs = "make" },
			]`,
			"api/db/1.sql": "",
		})
		m.Project = filepath.Join(root, start)
		m.expect(m.shell("touch "+root+"/api/outer/a"), hook.Deny, "outer")
		m.expect(m.shell("touch "+root+"/api/db/2.sql"), hook.Deny, "inner")
		m.expect(m.shell("cd "+root+"/api && make"), hook.Deny, "no-make")
		m.expect(m.shell("touch "+root+"/db/2.sql "+root+"/api/api/outer/a"), hook.Pass)
		if start == "." {
			m.expect(m.shell("make"), hook.Pass)
		}
	}
}

func TestANestedPolicyJudgesWhatUnseenCodeChangedInItsFolder(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{
		"api/pawl.toml": `
			rule = [{ id = "inner", verdict = "deny", writes = "db/**" }]
			before_stop = [{ id = "api", run = "false", paths = "*.go" }]`,
		"api/db/1.sql": "",
	})
	p, _ := layers.LoadTree(m.Layout)
	if err := layers.Trust(m.Layout, p.Privileges); err != nil {
		t.Fatal(err)
	}
	m.lacks(m.ran("acme", map[string]string{"db/1.sql": "drop"}).Context, "inner")
	m.contains(m.ran("acme", map[string]string{"api/db/1.sql": "drop"}).Context, "api/db/1.sql breaks the rule inner")
	m.expect(stop, hook.Pass)
	m.ran("acme", map[string]string{"api/main.go": "package api"})
	m.expect(stop, hook.Deny, "check api")
}

func TestABrokenNestedPolicyStopsOnlyCallsInItsFolder(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{"api/pawl.toml": "[[rule]"})
	m.expect(m.shell("touch api/a"), hook.Deny, "The policy is broken")
	m.expect(m.shell("cat api/pawl.toml"), hook.Pass)
	m.expect(m.shell("touch a"), hook.Pass)
}

func TestANestedCheckRunsInItsFolderOnceTheSessionHasWorkedThere(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{
		"api/pawl.toml": `before_stop = [{ id = "api", run = "basename $PWD; false", paths = "*.go" }]`,
	})
	p, _ := layers.LoadTree(m.Layout)
	if err := layers.Trust(m.Layout, p.Privileges); err != nil {
		t.Fatal(err)
	}
	m.wrote("main.go", "")
	m.expect(hook.Event{Name: hook.Stop}, hook.Pass)
	m.wrote("api/main.go", "")
	m.expect(hook.Event{Name: hook.Stop}, hook.Deny, "\napi")
}

func TestAnIncludedFileIsGuardedLikeThePolicy(t *testing.T) {
	m := newMachine(t, "")
	scene.Write(t, m.Project, map[string]string{
		"pawl.toml":    `include = "rules/*.toml"`,
		"rules/a.toml": `rule = [{ id = "frozen", verdict = "deny", writes = "docs/**" }]`,
	})
	m.expect(m.write("docs/a.md", ""), hook.Deny, "frozen")
	m.expect(m.write("rules/a.toml", ""), hook.Ask, "self.included-policy")
	m.expect(m.write("rules/new.toml", ""), hook.Ask, "self.included-policy")
	m.expect(m.write("rules/README.md", ""), hook.Pass)
}
