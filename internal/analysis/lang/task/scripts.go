package task

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/jsonvalue"
)

// Scripts returns the commands of the script called name in a package.json,
// between its pre and post scripts. The args go to the script itself.
func Scripts(packageJSON, name string, args []string) ([]string, error) {
	manifest, err := jsonvalue.Parse([]byte(strings.TrimPrefix(packageJSON, "\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("package.json: %w", err)
	}
	scripts := manifest.Get("scripts")
	words := []string{scripts.Get(name).Str()}
	if words[0] == "" {
		return nil, nil
	}
	for _, arg := range args {
		words = append(words, strs.Quote(arg))
	}
	commands := []string{scripts.Get("pre" + name).Str(), strings.Join(words, " "), scripts.Get("post" + name).Str()}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" }), nil
}
