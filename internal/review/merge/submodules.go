package merge

import (
	"context"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// checkSubmodules refuses to land a submodule's commit that the main checkout neither has nor can fetch.
func (m *merging) checkSubmodules(ctx context.Context, p plan) error {
	g := m.temp.Query(m.Git())
	incoming, err := g.DiffTrees(ctx, p.into.tip, p.tree)
	if err != nil {
		return err
	}
	for _, one := range incoming {
		if one.IsSubmodule() && !m.canGet(ctx, p.into, one.Entry) {
			return fault.New(fault.Refused, "%s moves the submodule %s to %.12s, which neither the main checkout nor a remote is known to have", m.wt.Name, one.Path, one.ID).
				Try("push that commit from %s, or fetch it into the main checkout's submodule, and merge again", filepath.Join(m.wt.Path, one.Path))
		}
	}
	return nil
}

func (m *merging) canGet(ctx context.Context, into target, link gitcmd.Entry) bool {
	if inMain, ok := submoduleAt(m.RepoDir(), link.Path); ok {
		if found, _ := inMain.Offline().ResolveCommit(ctx, link.ID); found != "" {
			return true
		}
	}
	if own, ok := submoduleAt(m.wt.Path, link.Path); ok && own.RemoteHolds(ctx, link.ID) {
		return true
	}
	for _, tip := range into.Remote { // what the remote's branch names already is not this work's doing
		if entries, _ := m.Git().TreeEntries(ctx, tip, []string{link.Path}); entries[link.Path].ID == link.ID {
			return true
		}
	}
	return false
}

func submoduleAt(top, path string) (g gitcmd.Git, isCheckedOut bool) {
	dir := filepath.Join(top, path)
	gitDir, _ := gitdir.Of(dir)
	return gitcmd.Checkout(dir, gitDir), gitDir != ""
}
