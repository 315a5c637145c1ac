package analysis

import (
	"testing"

	"example.com/pawl/internal/analysis/model"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/tomltree"
)

// TestDescriptions catches a misspelt key or model, which would do nothing.
func TestDescriptions(t *testing.T) {
	const keys = `name names aliases expands options style ends plain command with without model
		reads prints edits overwrites saves deletes uploads sends connects chdir wraps shell also_runs remote
		code script language scripts sql mongo redis sql_files mongo_files database database_name database_variable
		dialect server resource makes removes outputs secret_names hooks read_only does operands local open
		harmless_options unlisted implied implied_before continued credentials fence dry unordered recursive quiet
		secret mixed downloads prunes partial globs resets_env alters workspaces`
	var check func(file string, table *tomltree.Table)
	check = func(file string, table *tomltree.Table) {
		for _, e := range table.Entries {
			if !strs.OneOf(e.Key, keys) || e.Key == "model" && e.Text != "" && model.Named(e.Text) == nil {
				t.Errorf("%s:%d: unknown %s %s", file, e.Line, e.Key, e.Text)
			}
		}
		for _, command := range table.Get("command").Items {
			check(file, command.Table)
		}
	}
	described := map[string]string{}
	for _, f := range packs.All() {
		file := f.Pack + "/" + f.Name
		for _, p := range f.Tree.Get("program").Items {
			check(file, p.Table)
			for _, name := range append(p.Table.Get("name").Strings(), p.Table.Get("aliases").Strings()...) {
				if described[name] != "" {
					t.Errorf("%s is described in %s and in %s", name, described[name], file)
				}
				described[name] = file
			}
		}
	}
}
