package doctor

import (
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/agent/install"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
)

// examineGrants reports the settings that let each agent reach its siblings. It fixes nothing, since those files are
// usually committed.
func examineGrants(w *workspace.Workspace) (findings []Finding) {
	for _, grant := range install.UnwantedGrants(w) {
		findings = append(findings, Finding{
			Code: "wide-grant", Name: grant.Client, Detail: grant.Path + " opens every worktree to each agent",
			Remedy: fmt.Sprintf("narrow it with 'git agent-wt install %s', or keep it by adding --grant-root", grant.Client),
		})
	}
	return findings
}
