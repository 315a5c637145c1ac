//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/client/clienttest"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/ledger"
	"example.com/pawl/internal/money"
	"example.com/pawl/internal/undo"
)

// A scene is a home with a project in it: a repository with a secret file and
// uncommitted work. The fence, undo and the audit trail are all on.
type scene struct {
	layout.Layout
	env []string
}

func (b *bench) newScene(policy string) (*scene, error) {
	home, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return nil, err
	}
	s := &scene{Layout: layout.Layout{Home: home, Project: filepath.Join(home, "shop")}}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8"}
	// This is how Claude Code shows a hook that the fence is installed.
	s.env = append(s.env, "CLAUDECODE=1", fence.PrefixVariable+"="+b.program("pawl-hook"))
	files := map[string]string{
		".gitignore": ".env\n", ".env": "API_KEY=made-up-4f9a1c77b2\n", "go.mod": "module shop\n",
	}
	for i := range 50 {
		files[fmt.Sprintf("src/part%d.go", i)] = "package shop\n"
	}
	if policy != "" {
		files[layout.PolicyName] = policy
	}
	return s, errors.Join(
		s.write(files),
		s.git("init", "--initial-branch=main"), s.git("add", "--all"), s.git("commit", "--message=Start"),
		s.write(map[string]string{"src/part0.go": "package shop // uncommitted\n"}),
	)
}

// write makes files that are an hour old. Git reads again, on every question, any
// file that is as new as its index, which few are in a real project.
func (s *scene) write(files map[string]string) error {
	then := time.Now().Add(-time.Hour)
	for name, content := range files {
		path := filepath.Join(s.Project, name)
		err := errors.Join(
			os.MkdirAll(filepath.Dir(path), 0o755),
			os.WriteFile(path, []byte(content), 0o644),
			os.Chtimes(path, then, then),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scene) git(args ...string) error {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Dev", "-c", "user.email=dev@example.com"}, args...)...)
	cmd.Dir, cmd.Env = s.Project, s.env
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return nil
}

// endCall clears away what the hook left for a call, as running the call would.
func (s *scene) endCall(id, command string) {
	fence.OpenStore(s.State(), clienttest.Session).Revoke(command)
	(&undo.Store{State: s.State()}).Cancel(clienttest.Session, id)
}

// approveAutomatically writes the policy that `pawl install --auto-approve` does.
func approveAutomatically(s *scene) error {
	if err := os.MkdirAll(filepath.Dir(s.UserPolicy()), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.UserPolicy(), []byte("auto_approve = true\n"), 0o644)
}

// fillRepository commits a hundred times the usual number of files.
func fillRepository(s *scene) error {
	files := make(map[string]string)
	for i := range 5000 {
		files[fmt.Sprintf("lib/%d/part%d.go", i/50, i)] = "package lib\n"
	}
	return errors.Join(s.write(files), s.git("add", "lib"), s.git("commit", "--message=Grow"))
}

// fillLedger spends from the refund budget 1,000 times for each of 100
// customers, all within the window.
func fillLedger(s *scene) error {
	ctx, r := context.Background(), refund(1)
	input, err := json.Marshal(r.input)
	if err != nil {
		return err
	}
	g := guard.Open(s.Layout)
	outcome := g.Check(ctx, &hook.Event{Name: hook.PreToolUse, ToolName: r.tool, ToolInput: input})
	if len(outcome.Decision.Charges) != 1 {
		return fmt.Errorf("the refund is not under one budget: %s", outcome.Reason)
	}
	charges := make([]money.Charge, 100)
	for i := range charges {
		charges[i] = outcome.Decision.Charges[0]
		if i > 0 {
			charges[i].Key += strconv.Itoa(i)
		}
	}
	start := time.Now().Add(-20 * time.Hour)
	for i := range 1000 {
		spent := ledger.Call{Session: "earlier", ID: strconv.Itoa(i), Tool: r.tool}
		if _, err := g.Ledger.Reserve(ctx, start.Add(time.Duration(i)*time.Minute), spent, charges); err != nil {
			return err
		}
	}
	return nil
}
