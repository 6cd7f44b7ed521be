package branch

import (
	"cmp"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// PushedTo returns the remote, and the branch there, to which a worktree's branch is pushed or would be.
func PushedTo(w *workspace.Workspace, record *store.Record) (remote, name string) {
	if published := record.Published; published.Branch != "" {
		return published.Remote, published.Branch
	}
	section := "branch." + record.Branch
	remote = cmp.Or(w.GitConfig.Get(section+".pushremote"), w.GitConfig.Get("remote.pushdefault"))
	upstream := strings.TrimPrefix(w.GitConfig.Get(section+".merge"), "refs/heads/")
	followed := w.GitConfig.Get(section + ".remote")
	hasRemoteUpstream := followed != "." && upstream != ""
	isOwnUpstream := upstream != record.Target && !IsUsualDefault(upstream)
	if remote == "" && hasRemoteUpstream && isOwnUpstream {
		return followed, upstream
	}
	if remote == "" && w.GitConfig.Get("remote.origin.url") != "" {
		remote = "origin"
	}
	return cmp.Or(remote, DefaultRemote(w)), record.Branch
}

// PushedRef returns the remote-tracking ref of the branch that PushedTo names.
func PushedRef(w *workspace.Workspace, record *store.Record) string {
	remote, name := PushedTo(w, record)
	return "refs/remotes/" + remote + "/" + name
}
