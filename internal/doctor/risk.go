package doctor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/analysis"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/policy"
)

// checkRisks reports what a hook does, as the user, that a hook should not.
func (x *hookExam) checkRisks(ctx context.Context) {
	if x.Type != settings.Command {
		return
	}
	world := guard.OnDisk(x.Site.Layout).World
	effects := analysis.Analyze(ctx, policy.ShellCall(x.commandLine()), site.New(world)).Effects
	for i := range effects {
		e := &effects[i]
		f := Finding{
			Severity: Fault, Message: "the hook would " + e.String(),
			Remedy: "remove the hook, unless you know why it does this",
		}
		switch {
		case e.Kind == effect.Reveals && e.Sink == effect.ToNetwork:
			f.Kind, f.Cost = "sends-secrets", "secrets leave this machine whenever it runs"
		case e.Kind == effect.Unknown && e.Target() == "download":
			f.Kind, f.Cost = "downloaded-code", "whoever controls that address runs code as you"
		case e.Kind == effect.Runs && x.unpinned(e) != "":
			f = Finding{
				Severity: Advice, Kind: "unpinned-package",
				Message: "the hook runs whichever version of " + x.unpinned(e) + " is the latest",
				Cost:    "whoever can publish that package runs code as you",
				Remedy:  "name an exact version, or install the package in the project",
			}
		default:
			continue
		}
		x.unsafe = true
		x.report("command", f)
	}
}

var (
	givesVerdict = lazy(`permissionDecision|\b(decision|behavior)\b`)
	saysAllow    = lazy(`["'=:(]\s*(?i:allow|approve)\b[\\"']*\s*([,;)}]|$|\n)`)
)

// checkApproval reports a hook that may approve calls, which skips the person's
// prompt. That is no fault in itself, but a fix must not start it unasked.
func (x *hookExam) checkApproval() {
	unread := x.Type != settings.Command && x.Event == hook.PermissionRequest
	if unread || x.Event.GatesTool() && x.has(givesVerdict) && x.has(saysAllow) {
		x.report("command", Finding{
			Severity: Fault, Message: "the hook may approve calls, which then run without a prompt",
		})
	}
}

// commandLine returns a line of shell that does what the hook does.
func (x *hookExam) commandLine() string {
	line := x.Command
	if x.Args != nil {
		words := x.Expand(x.Settings.Project, append([]string{x.Command}, x.Args...))
		for i, word := range words {
			words[i] = shellQuote(word)
		}
		line = strings.Join(words, " ")
	}
	roots := "export CLAUDE_PROJECT_DIR=" + shellQuote(x.Settings.Project) + " CLAUDE_PLUGIN_ROOT=" +
		shellQuote(x.File.PluginRoot)
	return roots + "\n" + strings.TrimPrefix(line, strings.Join(adapter, " "))
}

var exactVersion = lazy(`.(@|==)v?\d+\.\d+\.\d+|@[0-9a-f]{40}$`)

// unpinned returns the package that a command fetches and runs, if it names no version.
func (x *hookExam) unpinned(e *effect.Effect) string {
	words := strings.Fields(e.Target())
	if len(words) < 2 {
		return ""
	}
	words[0] = filepath.Base(words[0])
	switch launcher := words[0] + " " + words[1]; {
	case slices.Contains([]string{"npx", "bunx", "pnpx", "uvx"}, words[0]):
		words = words[1:]
	case slices.Contains([]string{"pnpm dlx", "yarn dlx", "npm exec", "bun x", "pipx run"}, launcher):
		words = words[2:]
	default:
		return ""
	}
	i := slices.IndexFunc(words, func(word string) bool { return word[0] != '-' })
	if i < 0 || slices.Contains(words[:i], "--no-install") || slices.Contains(words[:i], "--no") ||
		slices.ContainsFunc(words[:i+1], exactVersion().MatchString) {
		return ""
	}
	for _, installed := range []string{words[i], ".bin/" + words[i]} {
		if _, err := os.Stat(filepath.Join(x.Settings.Project, "node_modules", installed)); err == nil {
			return ""
		}
	}
	return words[i]
}
