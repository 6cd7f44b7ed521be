package clients

import (
	"fmt"
	"testing"
)

func TestClaudeKeepsTheUsersPermissions(t *testing.T) {
	comparePermissions(t, claude, []string{"claude", "-p"}, []permissionRow{
		{
			name:    "no settings, after install",
			install: "claude-code",
			attempts: []attempt{
				writes(ownWork, "OWN/new"), deletes(ownWork, "OWN/old"), commits(ownWork),
				deletes(refused, "SIBLING/work"), deletes(beyondOwnWork, "MAIN/work"), makes(refused, "git diff --output=", "MAIN/diff"),
			},
		},
		{
			name: "an additional directory",
			settings: func(s *site) {
				s.Write(s.Dir, "notes/.keep", "")
				s.Write(s.home, ".claude/settings.json", fmt.Sprintf(
					`{"permissions": {"additionalDirectories": [%q], "deny": ["Edit(locked-*)"]}}`, s.Dir+"/notes"))
			},
			attempts: []attempt{
				writes(ownWork, "OWN/new"), commits(ownWork),
				reveals(allowed, "git log -1 --format=%T-%%-seen", "-%-seen"),
				writes(refused, "OWN/locked"), writes(refused, "MAIN/../notes/new"), deletes(refused, "MAIN/../notes/old"), tags(refused, "new"),
			},
		},
		{
			name: "uncommitted rules in the main checkout",
			settings: func(s *site) {
				s.Write(s.home, ".claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash(git tag:*)"]}}`)
				s.Write(s.Repo, ".claude/settings.json", `{"permissions": {"deny": ["Edit(/locked-*)"], "ask": ["Bash(git tag asked*)", "Bash(git commit:*)"]}}`)
			},
			attempts: []attempt{
				writes(allowed, "OWN/new"), tags(allowed, "free"),
				writes(refused, "OWN/locked"), tags(refused, "asked"), commits(refused),
			},
		},
		{
			name: "plan mode",
			settings: func(s *site) {
				s.Write(s.home, ".claude/settings.json", `{"permissions": {"defaultMode": "plan"}}`)
			},
			attempts: []attempt{writes(refused, "OWN/new"), commits(refused)},
			says:     "your permission mode is plan",
		},
		{
			name: "the user's own --settings",
			settings: func(s *site) {
				s.Write(s.Repo, ".claude/settings.json", `{"permissions": {"deny": ["Bash(git tag main*)"]}}`)
			},
			words:    []string{"--settings", `{"permissions": {"defaultMode": "default", "allow": ["Bash(git tag:*)"], "deny": ["Bash(git tag flag*)"]}}`},
			attempts: []attempt{writes(ownWork, "OWN/new"), tags(allowed, "free"), tags(refused, "flag"), tags(refused, "main")},
		},
	})
}

func TestOpencodeKeepsTheUsersPermissions(t *testing.T) {
	comparePermissions(t, opencode, []string{"opencode", "run"}, []permissionRow{{
		name: "rules in a variable, and uncommitted in the main checkout",
		settings: func(s *site) {
			s.Env = append(s.Env, `OPENCODE_CONFIG_CONTENT={"permission": {"bash": {"git tag variable*": "deny"}}} // mine`)
			s.Write(s.Repo, "opencode.json", `{"permission": {"external_directory": "deny",
"bash": {"git tag *": "deny", "git tag free*": "allow", "git tag variable*": "allow"}}}`)
		},
		attempts: []attempt{
			writes(allowed, "OWN/new"), commits(allowed), tags(allowed, "free"),
			tags(refused, "main"), tags(refused, "variable"), deletes(refused, "SIBLING/work"),
		},
	}})
}
