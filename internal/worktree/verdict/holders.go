package verdict

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// hasDisposableBranch reports whether a worktree's branch is meant to go with it.
// That is a branch that we made, or a branch that another tool made for a throwaway worktree.
func hasDisposableBranch(w workspace.Worktree, ephemeral func(string) bool) bool {
	if !w.Foreign && !w.Adopted {
		return w.OwnsBranch
	}
	return ephemeral(filepath.Base(w.Path)) && strings.Contains(w.Branch, filepath.Base(w.Path))
}

// branchHolders describes the local branches that may be deleted with a worktree.
// Such a branch does not by itself keep a commit safe.
type branchHolders struct {
	disposable []string
	// named are the worktrees that only an explicit command removes, with their tips.
	named map[*store.Record]string
}

func (q Inquiry) readHolders(refs branch.Refs) (branchHolders, error) {
	holders := branchHolders{named: map[*store.Record]string{}}
	ephemeral := q.Settings.GC.Ephemeral()
	records, unreadable, err := q.Store.Worktrees().All()
	for _, record := range records {
		if hasDisposableBranch(workspace.Worktree{Record: record}, ephemeral) {
			holders.disposable = append(holders.disposable, record.Branch)
			if !record.Ephemeral && record.Settled() && !slices.Contains(q.Policy.Leaving, record.Name) {
				holders.named[record] = refs.Local(record.Branch)
			}
		}
	}
	for _, bad := range unreadable {
		holders.disposable = append(holders.disposable, "*"+bad.Key)
	}
	for _, dir := range gitdir.Linked(q.Repo.CommonDir) {
		if name := filepath.Base(dir); gitdir.Line(dir, store.MarkFile) == "" && ephemeral(name) {
			holders.disposable = append(holders.disposable, "*"+name+"*")
		}
	}
	return holders, err
}

func (h branchHolders) namedCommits() (ids []string) {
	for record, tip := range h.named {
		ids = append(ids, tip, record.BaseCommit)
	}
	return ids
}

// protectors maps each commit to the named worktrees that count it as their own work, and so cannot be removed without
// it being safe. A worktree that merely started from a commit does not protect it.
func (h branchHolders) protectors(graph *gitcmd.Graph) map[string][]string {
	protectors := map[string][]string{}
	for record, tip := range h.named {
		for _, id := range graph.Only([]string{tip}, []string{record.BaseCommit}) {
			protectors[id] = append(protectors[id], record.Name)
		}
	}
	return protectors
}
