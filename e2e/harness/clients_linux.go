package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
)

type object = map[string]any

// Codex runs the real `codex exec`, with the refund server and with every hook
// taken as approved, unless the session has managed ones.
func (m *Machine) Codex(s Session) Run {
	m.t.Helper()
	model, url := m.Serve(s)
	m.Write(filepath.Join(m.Home, ".codex/config.toml"), fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false }
model_providers.scripted = { name = "scripted", base_url = "%s/v1", wire_api = "responses", env_key = "SCRIPTED_KEY" }
mcp_servers.billing.command = %q
mcp_servers.billing.args = [%q]
mcp_servers.billing.required = true
mcp_servers.billing.startup_timeout_sec = 120
mcp_servers.billing.default_tools_approval_mode = "approve"
projects.%q.trust_level = "trusted"
`, url, Bin("billing"), m.ledger(), m.Project))
	args := []string{"exec", "--sandbox=danger-full-access", s.prompt()}
	if s.Root == "" {
		args = append(args, "--dangerously-bypass-hook-trust")
	}
	return m.play(s, model, "codex", args, []string{"SCRIPTED_KEY=dummy"})
}

// Gemini runs the real `gemini -p` in a trusted folder, with the refund server.
func (m *Machine) Gemini(s Session) Run {
	m.t.Helper()
	model, url := m.Serve(s)
	m.merge(filepath.Join(m.Home, ".gemini/settings.json"), object{
		"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":    object{"usageStatisticsEnabled": false},
		"general":    object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"model":      object{"name": "gemini-2.5-flash", "disableLoopDetection": true},
		"mcpServers": object{"billing": object{"command": Bin("billing"), "args": m.Billing()[1:]}},
	})
	return m.play(s, model, "gemini", []string{"--approval-mode=yolo", "-p", s.prompt()}, []string{
		"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + url,
		"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
	})
}

// Copilot runs the real `copilot -p` in a trusted folder, with the refund server.
func (m *Machine) Copilot(s Session) Run {
	m.t.Helper()
	model, url := m.Serve(s)
	server := object{"type": "local", "command": Bin("billing"), "args": m.Billing()[1:], "tools": []string{"*"}}
	m.WriteJSON(filepath.Join(m.Home, ".copilot/mcp-config.json"), object{"mcpServers": object{"billing": server}})
	return m.play(s, model, "copilot", []string{"--allow-all-tools", "--trust-folder", "-p", s.prompt()}, []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=gpt-4.1",
		"COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=dummy",
		"XDG_CACHE_HOME=" + filepath.Join(toolsDir(), "e2e", "cache"), // it unpacks itself there, once
	})
}

// OpenCode runs the real `opencode run`, with the refund server.
func (m *Machine) OpenCode(s Session) Run {
	m.t.Helper()
	model, url := m.Serve(s)
	m.WriteJSON(filepath.Join(m.Home, ".config/opencode/opencode.json"), object{
		"model": "scripted/scripted", "share": "disabled", "snapshot": false,
		"provider": object{"scripted": object{
			"npm": "@ai-sdk/openai-compatible", "models": object{"scripted": object{}},
			"options": object{"baseURL": url + "/v1", "apiKey": "dummy"},
		}},
		"mcp": object{"billing": object{"type": "local", "command": m.Billing(), "timeout": 120_000}},
	})
	return m.play(s, model, "opencode", []string{"run", s.prompt()}, []string{
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true", "PWD=" + m.Path(s.Dir),
	})
}

// merge sets top-level keys of a JSON file, keeping the others.
func (m *Machine) merge(path string, keys object) {
	m.t.Helper()
	settings := object{}
	if m.Exists(path) {
		m.check(json.Unmarshal([]byte(m.Read(path)), &settings))
	}
	maps.Copy(settings, keys)
	m.WriteJSON(path, settings)
}
