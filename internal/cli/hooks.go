package cli

import (
	"os"
	"path/filepath"

	"example.com/pawl/agent/mcptools"
	"example.com/pawl/engine/settings"
	"example.com/pawl/internal/hooktrust"
	"example.com/pawl/internal/trust"
)

// settingsLocations returns where Claude Code's settings are: in the working
// directory if it has any, and otherwise in the project's root.
func (a *app) settingsLocations() (settings.Locations, error) {
	l, err := a.layout()
	at := settings.Locations{
		Home: l.Home, Config: os.Getenv("CLAUDE_CONFIG_DIR"), Project: l.Project,
		Managed: filepath.Join(l.Root, settings.ManagedDir()),
	}
	for _, name := range []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json"} {
		if path, _ := filepath.Abs(name); exists(path) {
			at.Project, _ = os.Getwd() // known, as the path is
		}
	}
	return at, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// hookTrustItems returns the project's hooks and MCP servers.
func (a *app) hookTrustItems() ([]trust.Item, error) {
	at, err := a.settingsLocations()
	if err != nil {
		return nil, err
	}
	var items []trust.Item
	set := at.Load(settings.Lenient)
	for _, f := range set.Files {
		if !f.FromProject() {
			continue
		}
		if f.Void() {
			a.warn(f.Problems[0].Error() + " (nothing in this file can be trusted until it is mended)")
		}
		for _, h := range f.Hooks {
			items = append(items, hooktrust.Item(set, h))
		}
	}
	servers, err := mcptools.ReadConfig(mcpFile(at))
	if err != nil {
		a.warn(err.Error() + " (nothing in this file can be trusted until it is mended)")
	}
	for _, c := range servers {
		items = append(items, serverItem(at, c))
	}
	return items, nil
}

func mcpFile(at settings.Locations) string { return filepath.Join(at.Project, ".mcp.json") }

func serverItem(at settings.Locations, c mcptools.Config) trust.Item {
	return trust.Item{Kind: "MCP server", Text: c.String(), Source: mcpFile(at)}
}
