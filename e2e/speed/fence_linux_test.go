package speed_test

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/internal/shortlived/preload"
)

// A way is how a script is started. The first of a list is the yardstick.
type way struct {
	name string
	argv []string
}

func ways() []way {
	return []way{
		{"none", []string{"bash", "-c"}},
		{"fence", []string{"pawl-hook", "--fence", "session=bench"}},
		{"no-mounts", []string{"pawl-hook", "--fence", "no-mounts", "session=bench"}},
	}
}

// judge has the hook leave a script its grant, as before a call of Claude Code's.
func judge(m *harness.Machine, script string) {
	event, _ := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": "bench", "cwd": m.Project,
		"tool_name": "Bash", "tool_input": map[string]string{"command": script},
	})
	hook := m.Command("pawl-hook", "claude")
	hook.Env = append(hook.Env, "CLAUDECODE=1", "CLAUDE_CODE_SHELL_PREFIX=pawl-hook")
	hook.Stdin = strings.NewReader(string(event))
	m.Run(hook)
}

// newBench returns a machine without undo, whose saving in the background would be timed too.
func newBench(b *testing.B) *harness.Machine {
	m := harness.New(b)
	m.Write(filepath.Join(m.Home, ".config/pawl/pawl.toml"), "[undo]\nenabled = false\n")
	return m
}

// race runs a script each way in shuffled turns, and returns the median times. Reset runs before each, untimed.
func race(m *harness.Machine, ways []way, rounds int, reset, script string) (medians []time.Duration) {
	rounds = cmp.Or(*roundsFlag, rounds)
	_ = preload.Program(harness.Bin("pawl-hook")) // as at the start of a session, where the kernel can
	times := make([][]time.Duration, len(ways))
	for range rounds + 1 {
		for _, i := range rand.Perm(len(ways)) {
			m.Must("bash", "-c", reset)
			judge(m, script)
			start := time.Now()
			m.Must(ways[i].argv[0], append(slices.Clone(ways[i].argv[1:]), script)...)
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, all := range times {
		medians = append(medians, slices.Sorted(slices.Values(all[1:]))[rounds/2])
	}
	return medians
}

// BenchmarkFenceStart reports what the fence, and Codex's sandbox, add to a command that does next to nothing.
func BenchmarkFenceStart(b *testing.B) {
	m := newBench(b)
	// Codex's own program, without the Node launcher that npm puts before it.
	codex, _ := filepath.Glob(filepath.Join(filepath.Dir(harness.Tool(b, "codex")), "../@openai/codex-*/vendor/*/*/codex"))
	if len(codex) != 1 {
		b.Fatalf("found Codex at %q", codex)
	}
	all := append(ways(), way{"codex", []string{codex[0], "sandbox", "--", "bash", "-c"}})
	addProgram(b, m)
	for _, kind := range []struct{ name, script string }{{"look", "ls"}, {"script", "./build"}} {
		b.Run(kind.name, func(b *testing.B) {
			medians := race(m, all, 101, "", kind.script)
			b.ReportMetric(0, "ns/op")
			for i, w := range all[1:] {
				b.ReportMetric((medians[i+1]-medians[0]).Seconds()*1000, w.name+"-adds-ms")
			}
		})
	}
}

// BenchmarkFencedWork reports the time of real work in the fence, as a multiple of its time outside.
func BenchmarkFencedWork(b *testing.B) {
	m := newBench(b)
	goTool, err := exec.LookPath("go")
	if err != nil {
		b.Fatal(err)
	}
	m.Write("go.mod", "module example.com/shop\n\ngo 1.21\n")
	m.Write("main.go", "package main\n\nimport _ \"strings\"\n\nfunc main() {}\n")
	m.Write("main_test.go", "package main\n\nimport \"testing\"\n\nfunc TestMain_(*testing.T) { main() }\n")
	m.Write("package.json", "{}\n")
	// npm itself serves as a real package of a few thousand files.
	m.Must("bash", "-c", `tar -czf npm.tgz -C "$(dirname "$(readlink -f "$(command -v npm)")")/../.." npm`)

	for _, work := range []struct {
		name          string
		rounds        int
		reset, script string
	}{
		{"go-build-cold", 5, "rm -rf ~/.cache/go-build shop", "GO build"},
		{"go-test", 41, "", "GO test -count=1"},
		{"npm-install", 7, "rm -rf node_modules", "npm install --offline --no-audit --no-save ./npm.tgz"},
	} {
		b.Run(work.name, func(b *testing.B) {
			medians := race(m, ways(), work.rounds, work.reset, strings.Replace(work.script, "GO", goTool, 1))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medians[0].Seconds()*1000, "none-ms")
			for i, w := range ways()[1:] {
				b.ReportMetric(medians[i+1].Seconds()/medians[0].Seconds(), w.name+"-ratio")
			}
		})
	}
}
