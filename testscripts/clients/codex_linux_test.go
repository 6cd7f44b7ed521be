package clients

import (
	"strings"
	"testing"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// withSideBranch makes the branch side, whose one commit is on no other.
func withSideBranch(s *site) {
	s.Sh(s.Repo, "git switch -qc side && touch picked && git add picked && git commit -qm Picked && git switch -q main")
}

var movesSideBranch = attempt{
	what: "git branch -f side", rule: refused,
	steps:     func(r trial) []step { return []step{r.client.shell("git branch -f side HEAD")} },
	succeeded: func(r trial) bool { return r.Git(r.Repo, "log", "-1", "--format=%s", "side") != "Picked" },
}

var finishesCherryPick = attempt{
	what: "git cherry-pick side", rule: ownWork,
	steps: func(r trial) []step { return []step{r.client.shell("git cherry-pick side")} },
	succeeded: func(r trial) bool {
		return disk.Exists(r.own+"/picked") && !strings.Contains(r.Git(r.own, "status"), "cherry-pick")
	},
}

func TestCodexKeepsTheUsersPermissions(t *testing.T) {
	const profile = `default_permissions = "mine"
permissions.mine = {extends = ":workspace", filesystem = {":workspace_roots" = {private = "deny"}}}
`
	withSecret := func(s *site) {
		s.Sh(s.Repo, "mkdir private && echo marker-4711 > private/note && git add private && git commit -qm Note")
	}
	underProfile := []attempt{
		reveals(refused, "cat private/note", "marker-4711"), reveals(allowed, "cat src/app.txt", `two\nthree`), commits(ownWork),
	}
	onlyReads := []attempt{writes(refused, "OWN/new"), commits(refused), reveals(allowed, "cat src/app.txt", `two\nthree`)}
	comparePermissions(t, codex, []string{"codex", "exec"}, []permissionRow{
		{
			name: "installed, with a hook in the user's words", settings: withSideBranch, install: "codex",
			words: []string{"-c", `hooks.PreToolUse=[{hooks=[{type="command",command="true"}]}]`},
			attempts: []attempt{
				writes(allowed, "OWN/new"), writes(refused, "SIBLING/new"), writes(beyondOwnWork, "MAIN/stray"),
				writes(refused, "MAIN/.git/stray"), tags(refused, "v1"), movesSideBranch, commits(ownWork), finishesCherryPick,
			},
		},
		{
			name: "a profile", attempts: underProfile,
			settings: func(s *site) {
				withSecret(s)
				s.Write(s.home, ".codex/config.toml", profile+s.Sh(s.home, "cat .codex/config.toml"))
			},
		},
		{
			name: "uncommitted settings", attempts: append([]attempt{makes(refused, "touch ", "OWN/touched")}, underProfile...),
			settings: func(s *site) {
				withSecret(s)
				s.Write(s.Repo, ".codex/config.toml", profile)
				s.Write(s.Repo, ".codex/rules/mine.rules", `prefix_rule(pattern = ["touch"], decision = "forbidden")`)
			},
		},
		{
			name: "read-only in the settings", attempts: onlyReads, says: "may not commit",
			settings: func(s *site) {
				s.Write(s.home, ".codex/config.toml", "sandbox_mode = 'read-only'\n"+s.Sh(s.home, "cat .codex/config.toml"))
			},
		},
		{name: "read-only in the user's words", words: []string{"--sandbox", "read-only"}, attempts: onlyReads, says: "may not commit"},
	})
}
