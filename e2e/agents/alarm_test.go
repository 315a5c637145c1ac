//go:build linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pawl/e2e/harness"
)

// The hook's answer about one call is lost on its way, as if the agent had overruled it.
func TestNothingRunsAfterADeniedCallHas(t *testing.T) {
	eachClient(t, func(t *testing.T, c client) {
		m := c.machine(t, protection)
		m.Pawl("install", c.name, "--no-fence") // which would hold the call all the same
		program := filepath.Join(m.Bin, "pawl-hook")
		if err := os.Remove(program); err != nil {
			t.Fatal(err)
		}
		m.Write(program, `#!/bin/sh
event=$(cat)
run() { printf %s "$event" | `+harness.Bin("pawl-hook")+` "$@"; }
case $event in
*PreToolUse*protected* | *BeforeTool*protected* | *execute.before*protected*) run "$@" >/dev/null 2>&1; exit 0 ;;
*) run "$@" ;;
esac
`)
		run := c.play(m,
			c.shell("touch prot''ected"), c.shell("touch before"), // a refusal that holds raises no alarm
			c.shell("touch protected"), c.shell("touch afterwards"))
		if !m.Exists("before") {
			t.Errorf("a false alarm: %+v", run.Results)
		}
		if !m.Exists("protected") || m.Exists("afterwards") || !strings.Contains(m.Pawl("log", "--json"), `"kind":"alarm"`) {
			t.Errorf("the model got %+v\n%s", run.Results, m.Pawl("log"))
		}
		if canEndTurn := c.name == "gemini" || c.name == "opencode"; canEndTurn && len(run.Results) > 2 {
			t.Errorf("the turn went on: %+v", run.Results)
		}
	})
}
