package client

import (
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/team"
)

// A loginItem is a file that has the system run [Background] when the person logs
// in. So records that were waiting at a shutdown need no next call to be shipped.
type loginItem struct {
	path, text string
	link       string // to the file, if that is what enables it
}

const systemdUnit = `[Unit]
Description=Deliver Pawl's waiting records to the team's server

[Service]
ExecStart=%q join --%s
`

const launchAgent = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
	<key>Label</key><string>pawl-team</string>
	<key>ProgramArguments</key><array><string>%s</string><string>join</string><string>--%s</string></array>
	<key>RunAtLoad</key><true/>
</dict>
</plist>
`

func newLoginItem(system, home, program string) loginItem {
	doubled := strings.ReplaceAll(program, "%", "%%") // for systemd and cmd alike
	switch system {
	case "darwin":
		return loginItem{
			path: filepath.Join(home, "Library/LaunchAgents/pawl-team.plist"),
			text: fmt.Sprintf(launchAgent, html.EscapeString(program), team.BackgroundFlag),
		}
	case "windows":
		return loginItem{
			path: filepath.Join(home, "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/pawl-team.cmd"),
			text: "@chcp 65001 >nul\r\n" + `@start "Pawl" /min "` + doubled + `" join --` + team.BackgroundFlag +
				"\r\n",
		}
	}
	return loginItem{
		path: filepath.Join(home, ".config/systemd/user/pawl-team.service"),
		link: filepath.Join(home, ".config/systemd/user/default.target.wants/pawl-team.service"),
		text: fmt.Sprintf(systemdUnit, doubled, team.BackgroundFlag),
	}
}

// ShipAtLogin has a program ship the waiting records at each login, until [Leave].
// It returns the file that says so.
func ShipAtLogin(l layout.Layout, program string) (path string, err error) {
	item := newLoginItem(runtime.GOOS, l.Home, program)
	if err := errors.Join(item.remove(), os.MkdirAll(filepath.Dir(item.path), 0o755)); err != nil {
		return "", err
	}
	if err := writeFile(item.path, []byte(item.text)); err != nil || item.link == "" {
		return item.path, err
	}
	return item.path, errors.Join(os.MkdirAll(filepath.Dir(item.link), 0o755), os.Symlink(item.path, item.link))
}

func (item loginItem) remove() error { return removeFiles(item.link, item.path) }

// removeFiles removes those that exist, in order, and stops at a failure.
func removeFiles(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
