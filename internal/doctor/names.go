package doctor

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/pawl/agent/mcptools"
	"example.com/pawl/engine/settings"
	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/tool"
)

// tools are Claude Code's own, the commonest first. formerTools are the other
// names that a matcher may mean, and that are not misspellings of those.
var tools, formerTools = toolNames()

func toolNames() (own, other []string) {
	for _, t := range tool.All {
		if t.Foreign {
			other = append(other, t.Name)
		} else {
			own = append(own, t.Name)
		}
	}
	return own, other
}

// subjects returns all that an event's matchers can select, MCP tools aside, or
// nil if that is not a closed list.
func subjects(spec hook.Spec) []string {
	switch {
	case spec.Matcher == "tool_name":
		return tools
	case spec.Name == hook.SessionStart:
		return []string{"startup", "resume", "clear", "compact", "fork"}
	case spec.Name == hook.Setup:
		return []string{"init", "maintenance"}
	case spec.Name == hook.PreCompact, spec.Name == hook.PostCompact:
		return []string{"manual", "auto"}
	}
	return nil
}

// serverName returns a server's name as it stands in its tools' names.
func serverName(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(mcptools.ToolName(name, ""), "mcp__"), "__")
}

// serverNames lists the MCP servers of the project, the user and the machine.
// A file that cannot be read lists none, which leads only to advice.
func serverNames(at settings.Locations) (names []string) {
	files := []string{filepath.Join(at.Project, ".mcp.json"), filepath.Join(at.Managed, "managed-mcp.json")}
	for _, path := range files {
		configs, _ := mcptools.ReadConfig(path)
		for _, c := range configs {
			names = append(names, serverName(c.Name))
		}
	}
	data, _ := os.ReadFile(stateFile(at))
	state, _ := jsonvalue.Parse(data)
	for _, scope := range []jsonvalue.Value{state, state.Get("projects").Get(at.Project)} {
		for _, m := range scope.Get("mcpServers").Members() {
			names = append(names, serverName(m.Key))
		}
	}
	return names
}
