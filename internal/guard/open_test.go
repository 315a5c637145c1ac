//go:build unix

package guard

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pawl/hook"
	"example.com/pawl/internal/effect/scene"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/policy/layers"
	"example.com/pawl/internal/trust"
)

// adopt gives the project a policy, and trusts it.
func (m *machine) adopt(text string) {
	m.Helper()
	scene.Write(m.T, m.Project, map[string]string{"pawl.toml": text})
	if err := trust.Save(m.Trust(), m.Project, privileges(Open(m.Layout).Policy)); err != nil {
		m.Fatal(err)
	}
}

func TestTheProjectIsTheSameFromAnyOfItsFolders(t *testing.T) {
	m := newMachine(t, "")
	m.adopt("context = [{ text = \"trusted\" }]\nrule = [{ id = \"frozen\", verdict = \"deny\", writes = " +
		"\"docs/**\" }]")
	m.Project = filepath.Join(m.Project, "src")
	scene.Write(t, m.Project, map[string]string{".env": "SRC_PASSWORD=plain-nested-value"})

	m.expect(m.write("../docs/a.md", ""), hook.Deny, "frozen")
	m.expect(m.shell("rm -r ../dist"), hook.Pass)
	m.contains(m.send(hook.Event{Name: hook.SessionStart}).Context, "trusted")
	output := m.send(succeeded(m.shell("./show"), `"made-up-key-4Rt9 plain-nested-value"`)).UpdatedOutput
	m.contains(string(output), "[pawl:redacted:API_KEY] [pawl:redacted:SRC_PASSWORD]")
}

func TestAWorktreeIsTheSameProject(t *testing.T) {
	const text = "before_stop = [{ id = \"where\", run = \"pwd; false\" }]\n" + budget
	m := newMachine(t, "")
	m.adopt(text)
	main, tree := m.Project, filepath.Join(m.Project, ".claude/worktrees/a")
	git := exec.Command("git", "-C", main, "worktree", "add", "--detach", tree)
	git.Env = []string{"HOME=" + m.Home}
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	scene.Write(t, tree, map[string]string{"pawl.toml": text})

	m.expect(m.refund("600"), hook.Pass)
	if a := m.expect(hook.Event{Name: hook.Stop, Cwd: filepath.Join(tree, "src")},
		hook.Deny); !strings.HasSuffix(a.Reason, tree) {
		t.Errorf("the check did not run in the worktree: %s", a.Reason)
	}

	m.Project = tree
	m.expect(m.refund("600"), hook.Deny, "400 remains")
	m.expect(stop, hook.Deny, tree)

	m.Project = filepath.Join(m.Home, "download") // which only claims to be that worktree
	scene.Write(t, m.Project, map[string]string{"pawl.toml": text, ".git": "gitdir: " + main + "/.git/worktrees/a"})
	m.expect(stop, hook.Pass)
}

func TestAnOpenerFollowsThePolicyAndItsTrust(t *testing.T) {
	const text = `context = [{ text = "hello" }]`
	m := newMachine(t, "")
	open := Opener(m.Layout)
	step := func(what string, contexts int, broken bool) {
		t.Helper()
		if g := open(); len(g.Policy.Contexts) != contexts || (g.Broken != nil) != broken {
			t.Errorf("%s: %d contexts, and the fault %v", what, len(g.Policy.Contexts), g.Broken)
		}
	}
	scene.Write(t, m.Project, map[string]string{"pawl.toml": text})
	step("untrusted", 0, false)
	m.adopt(text)
	step("trusted", 1, false)
	if first, second := open(), open(); first.Policy != second.Policy {
		t.Error("an unchanged policy was compiled again")
	}
	if err := trust.Save(m.Trust(), m.Project, nil); err != nil {
		t.Fatal(err)
	}
	step("no longer trusted", 0, false)
	scene.Write(t, m.Project, map[string]string{"pawl.toml": text + "]"})
	step("broken", 0, true)
	step("still broken", 0, true)
}

func privileges(p *policy.Policy) (items []trust.Item) {
	for _, privilege := range p.Privileges {
		items = append(items, layers.TrustItem(privilege))
	}
	return items
}
