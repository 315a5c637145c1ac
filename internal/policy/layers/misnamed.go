package layers

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/policy"
	"example.com/pawl/internal/spell"
)

// Misnamed warns of files that look meant to be a layer's policy and are not
// read, such as pawl.tml or pawl.yaml.
func Misnamed(l layout.Layout) []error {
	var warnings []error
	for _, path := range []string{l.ManagedPolicy(), l.UserPolicy(), l.ProjectPolicy()} {
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		dir := filepath.Dir(path)
		entries, _ := os.ReadDir(dir) // most layers have no directory
		for _, entry := range entries {
			if entry.Type().IsRegular() && resemblesPolicy(entry.Name()) {
				warnings = append(warnings, &policy.Error{
					Path:    filepath.Join(dir, entry.Name()),
					Message: "Pawl does not read this file; a policy is TOML, and is named " + layout.PolicyName,
				})
			}
		}
	}
	return warnings
}

func resemblesPolicy(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".txt")
	if name == "pawl.yml" || name == "pawl.json" {
		return true
	}
	isClose := spell.Nearest(name, []string{layout.PolicyName}) != ""
	return isClose && (strings.Contains(name, "pawl") || strings.HasPrefix(name, "p"))
}
