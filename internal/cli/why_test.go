package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/jsonvalue"
)

func TestWhyLocatesOnlyThisProjectsRules(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(project)
	path := filepath.Join(project, "pawl.toml")
	if err := os.WriteFile(path, []byte(`rule = [{ id = "no-curl", verdict = "deny", runs = "curl" }]`),
		0o600); err != nil {
		t.Fatal(err)
	}
	rules := []string{"no-curl", "publish.npm", "since-removed"}
	for recorded, want := range map[string][]string{
		project: {"no-curl (" + path + ":1)", "publish.npm (built-in)", "since-removed"},
		home:    rules,
	} {
		if got := (&app{root: home}).locateRules(&audit.Record{Project: recorded, Rules: rules}); !slices.Equal(got,
			want) {
			t.Errorf("for a record of %s: got %q, want %q", recorded, got, want)
		}
	}
}

func TestABlockIsShownWithItsCommand(t *testing.T) {
	trail := audit.Open(t.TempDir(), audit.Options{})
	call := func(id, command string) *audit.Record {
		input := jsonvalue.NewObject().With("command", jsonvalue.NewString(command))
		return &audit.Record{Kind: audit.Decision, Session: "s", Call: id, Input: input}
	}
	block := &audit.Record{Kind: audit.Block, Session: "s", Call: "1"}
	for _, r := range []*audit.Record{call("1", "node report.js"), call("2", "ls"), block} {
		if err := trail.Append(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	if got := subjectOf(t.Context(), trail, block); got != "node report.js" {
		t.Errorf("got %q", got)
	}
}
