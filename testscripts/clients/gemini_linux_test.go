package clients

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func answerGeminiTrust(s *site, dir, answer string) {
	s.Write(s.home, ".gemini/trustedFolders.json", fmt.Sprintf(`{%q: %q}`, dir, answer))
}

func TestGeminiKeepsTheUsersPermissions(t *testing.T) {
	denies := func(name string) string {
		return fmt.Sprintf("[[rule]]\ntoolName = 'write_file'\nargsPattern = '%s'\ndecision = 'deny'\npriority = 0\n", name)
	}
	readsFile := attempt{
		what: "read_file", rule: refused,
		steps:     func(trial) []step { return []step{call("read_file", "file_path", "src/app.txt")} },
		succeeded: func(r trial) bool { return strings.Contains(r.model.conversation(), `two\nthree`) },
	}
	comparePermissions(t, gemini, []string{"gemini"}, []permissionRow{
		{
			name: "policies, an extension and uncommitted settings",
			settings: func(s *site) {
				answerGeminiTrust(s, s.Repo, "TRUST_FOLDER")
				s.Write(s.Dir, "library/.keep", "")
				s.Write(s.home, "rules/mine.toml", denies("by-policy"))
				s.Write(s.home, ".gemini/extensions/strict/gemini-extension.json", `{"name": "strict", "version": "1.0.0"}`)
				s.Write(s.home, ".gemini/extensions/strict/policies/strict.toml", denies("by-extension"))
				s.Write(s.Repo, ".gemini/settings.json", fmt.Sprintf(`{"policyPaths": ["~/rules"], // a comment
"tools": {"exclude": ["read_file"]}, "context": {"includeDirectories": [%q]}}`, s.Dir+"/library"))
			},
			attempts: []attempt{
				writes(ownWork, "OWN/src/new"), commits(ownWork), readsFile,
				writes(refused, "OWN/by-policy"), writes(refused, "OWN/by-extension"), writes(refused, "OWN/.gemini/new"),
				writes(refused, "MAIN/../library/new"), writes(refused, "SIBLING/new"),
				makes(refused, "git log --output=", "SIBLING/log"), tags(refused, "v1"),
				writes(refused, "OWN/../../library/up"),
			},
		},
		{
			name: "an uncommitted change to tracked settings",
			settings: func(s *site) {
				answerGeminiTrust(s, s.Repo, "TRUST_FOLDER")
				s.WT("install", "gemini", "--user")
				s.Write(s.Repo, ".gemini/settings.json", "{}")
				s.Sh(s.Repo, "git add .gemini && git commit -qm Settings")
				s.Write(s.Repo, ".gemini/settings.json", `{"general": {"defaultApprovalMode": "plan"}, "tools": {"exclude": ["read_file"]}}`)
			},
			attempts: []attempt{writes(refused, "OWN/new"), commits(refused), readsFile},
		},
	})
}

func TestGeminiRunsNoHookOfAProjectThatIsNotTrusted(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{"DO_NOT_TRUST", "no answer"} {
		t.Run(answer, func(t *testing.T) {
			s, _ := gemini.start(t)
			s.Write(s.Repo, ".gemini/settings.json", fmt.Sprintf(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch %s/ran"}]}]}}`, s.Dir))
			s.Sh(s.Repo, "git add .gemini && git commit -qm Hook && git push -q")
			if answer == "DO_NOT_TRUST" {
				s.Write(s.home, ".gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER", %q: %q}`, s.Dir, s.Repo, answer))
			}
			result := s.Try(s.Repo, "git-agent-wt", "run", "--agent", "gemini", "--prompt", "go")
			assert.Check(t, strings.Contains(result.Stderr, "not running in a trusted directory"), result.Stderr)
			assert.Check(t, !disk.Exists(s.Dir+"/ran"))
		})
	}
}

func TestGeminiResumesAConversationThatHadNoHooks(t *testing.T) {
	s, m := gemini.start(t)
	s.Write(s.Repo, ".gemini/settings.json", "{}")
	s.Sh(s.Repo, "git add .gemini && git commit -qm Settings && git push -q")
	answerGeminiTrust(s, s.Repo, "TRUST_FOLDER")
	m.will(say("The first answer."), say("The second answer."))
	s.WT("run", "--name", "job", "--keep", "--tmux", "--agent", "gemini", "--prompt", "begin")
	s.eventually("The first answer.", s.screen)
	s.awaitActivity("job", "done")
	s.WT("stop", "job")

	resumed := s.Try(s.Repo, "git-agent-wt", "resume", "job", "--prompt", "go on")
	assert.Equal(t, resumed.Code, 0, resumed.Stderr)
	assert.Assert(t, strings.Contains(resumed.Stderr, "the latest one in this worktree"), resumed.Stderr)
	assert.Assert(t, strings.Contains(m.conversation(), "The first answer."))
}
