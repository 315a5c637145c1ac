// Package setup installs Pawl in OpenCode, and finds what keeps it from running there.
package setup

import (
	_ "embed"
	"path/filepath"

	"example.com/pawl/internal/client/opencode"
	"example.com/pawl/internal/install"
)

//go:embed plugin.js
var plugin []byte

func home(s install.Site) string {
	return filepath.Join(s.Folder("XDG_CONFIG_HOME", ".config"), "opencode")
}

// Agent describes how Pawl is installed in OpenCode.
func Agent() *install.Agent {
	return &install.Agent{
		Name: opencode.Name, Title: "OpenCode", Command: "opencode", Home: home,
		Files: func(s install.Site) install.Files {
			return install.Files{
				User:    filepath.Join(home(s), "plugins", "pawl.js"),
				Project: filepath.Join(s.Project, ".opencode", "plugins", "pawl.js"),
			}
		},
		Format: install.Script(plugin),
		Fenced: true,
	}
}
