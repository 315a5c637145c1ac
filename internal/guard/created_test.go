package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pawl/hook"
)

func TestTheAgentMayDeleteWhatItCreatedInALongSession(t *testing.T) {
	m := newMachine(t, "")
	m.wrote("scratch.txt", "x")
	journals, _ := filepath.Glob(filepath.Join(m.State(), "created", "v1-*")) // the pattern is valid
	if len(journals) != 1 {
		t.Fatalf("the journals are %q", journals)
	}
	earlier, err := os.ReadFile(journals[0])
	if err != nil {
		t.Fatal(err)
	}
	var later strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&later, "call-%d\t%s/f%[1]d\n+\t%[2]s/f%[1]d\n", i, m.Project)
	}
	if err := os.WriteFile(journals[0], append(earlier, later.String()...), 0o600); err != nil {
		t.Fatal(err)
	}
	m.expect(m.shell("rm scratch.txt"), hook.Pass)
	m.expect(m.shell("rm notes.txt"), hook.Ask)
}
