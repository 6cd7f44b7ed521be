package clients

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// client is how to point an agent at the scripted model, and what its tools are called.
type client struct {
	name      string
	configure func(s *site, url string)
	shell     func(command string) step
	write     func(path, text string) step
	// ask is a step that the client will not take without the user.
	ask step
}

var claude = client{
	name: "claude",
	configure: func(s *site, url string) {
		s.Env = append(s.Env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
		s.Write(s.home, ".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`,
			madeUpKey[len(madeUpKey)-20:], s.Repo))
	},
	shell: func(command string) step { return call("Bash", "command", command) },
	write: func(path, text string) step { return call("Write", "file_path", path, "content", text) },
	ask:   call("Bash", "command", "git tag allowed"),
}

var codex = client{
	name: "codex",
	configure: func(s *site, url string) {
		s.Env = append(s.Env, "SCRIPTED_KEY="+madeUpKey)
		s.Write(s.home, ".codex/config.toml", fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = {name = "scripted", base_url = %q, env_key = "SCRIPTED_KEY"}
projects.%q.trust_level = "trusted"
# The test's files are below the temporary directory, which would be writable anyway.
sandbox_workspace_write = {exclude_tmpdir_env_var = true, exclude_slash_tmp = true}
`, url+"/v1", s.Repo))
	},
	shell: func(command string) step { return call("exec_command", "cmd", command) },
	write: func(path, text string) step { return call("exec_command", "cmd", "printf "+text+" > "+path) },
	ask:   call("exec_command", "cmd", "git tag allowed", "sandbox_permissions", "require_escalated", "justification", "May I?"),
}

var gemini = client{
	name: "gemini",
	configure: func(s *site, url string) {
		s.Env = append(s.Env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY="+madeUpKey, "GEMINI_MODEL=gemini-2.5-flash")
		s.Write(s.home, ".gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`)
	},
	shell: func(command string) step { return call("run_shell_command", "command", command) },
	write: func(path, text string) step { return call("write_file", "file_path", path, "content", text) },
	ask:   call("run_shell_command", "command", "git tag allowed"),
}

var opencode = client{
	name: "opencode",
	configure: func(s *site, url string) {
		s.Env = append(s.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true")
		s.Write(s.home, ".config/opencode/opencode.json", fmt.Sprintf(`{"model": "anthropic/scripted", "permission": {"bash": {"git tag *": "ask"}},
"provider": {"anthropic": {"options": {"baseURL": %q, "apiKey": %q}, "models": {"scripted": {}}}}}`, url+"/v1", madeUpKey))
	},
	shell: func(command string) step { return call("bash", "command", command, "description", "a step") },
	write: func(path, text string) step { return call("write", "filePath", path, "content", text) },
	ask:   call("bash", "command", "git tag allowed", "description", "a step"),
}

func (c client) start(t *testing.T) (*site, *model) {
	parent := os.TempDir()
	// Codex's sandbox has a /dev of its own, which hides /dev/shm.
	if c.name == "codex" && strings.HasPrefix(parent, "/dev/") {
		parent = "/tmp"
	}
	s := newSiteIn(t, parent)
	m := startModel(t)
	c.configure(s, m.url)
	return s, m
}
