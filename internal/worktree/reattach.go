package worktree

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// restoreBranches creates each saved branch that is missing, with its reflog and config.
func restoreBranches(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record, entry *trash.Entry) error {
	for i, saved := range entry.Worktree.Removal.Branches {
		name := record.Restoring.Branches[i]
		tip, err := g.ResolveObject(ctx, "refs/heads/"+name)
		if err != nil {
			return err
		}
		if tip != "" {
			if err := g.FinishReflog(name, w.Trash().Reflog(entry.ID(), i)); err != nil {
				return err
			}
			continue
		}
		commit, err := g.ResolveCommit(ctx, saved.Tip)
		if err != nil {
			return err
		}
		if commit == "" { // it was broken when it was saved, and the files matter more
			continue
		}
		// The config is written first, so a repeated restore that finds the ref knows that the config is complete.
		if err := dropBranchConfig(ctx, g, w.GitConfig, name); err != nil {
			return err
		}
		for _, setting := range saved.Config {
			if err := g.LocalConfig().Add(ctx, "branch."+name+"."+setting.Key, setting.Value); err != nil {
				return err
			}
		}
		if err := g.CreateBranchWithReflog(ctx, name, saved.Tip, w.Trash().Reflog(entry.ID(), i)); err != nil {
			return err
		}
	}
	return nil
}

// restoreGitDir registers the saved git dir again, and returns where it is.
func restoreGitDir(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record, entry *trash.Entry) (string, error) {
	if dir := findHalfMade(w, record).GitDir; dir != "" {
		return dir, nil
	}
	saved := w.Trash().GitDir(entry.ID())
	if !gitdir.HasHead(saved) {
		if err := inventGitDir(ctx, w, g, saved, record); err != nil {
			return "", err
		}
	}
	name := cmp.Or(entry.Worktree.GitDirName, record.Key())
	if record.Name != entry.Worktree.Name {
		name = record.Key()
	}
	dir := gitdir.OfWorktree(w.Repo.CommonDir, name)
	for n := 1; disk.Exists(dir); n++ {
		dir = gitdir.OfWorktree(w.Repo.CommonDir, name+strconv.Itoa(n))
	}
	idLength := len(cmp.Or(entry.Worktree.Removal.HeadCommit, record.StartCommit))
	_ = gitdir.DropIndexCaches(gitdir.Index(saved), idLength) // an unreadable index comes back as it was
	if err := errors.Join(gitdir.PointBack(saved, record.Path), mark(saved, record)); err != nil {
		return "", err
	}
	return dir, disk.Move(saved, dir)
}

// inventGitDir makes a new git dir for a worktree whose own one git had already pruned.
func inventGitDir(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, dir string, record *store.Record) error {
	head := "refs/heads/" + record.Branch
	if gitdir.Reftable(w.Repo.CommonDir) {
		head = gitdir.ReftableHead
	} else if tip, err := g.ResolveCommit(ctx, head); err != nil || tip == "" {
		head = record.StartCommit
	}
	return gitdir.InitLinked(dir, "../..", head)
}

// completeGitDir gives an invented git dir its HEAD and index.
func completeGitDir(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record) error {
	if gitdir.Reftable(w.Repo.CommonDir) && !gitdir.Reftable(g.GitDir) {
		if err := gitdir.InitReftable(g.GitDir); err != nil {
			return err
		}
		if err := g.SetSymbolicRef(ctx, "HEAD", "refs/heads/"+record.Branch); err != nil {
			return err
		}
	}
	if head, _ := g.ResolveCommit(ctx, "HEAD"); head == "" || disk.Exists(gitdir.Index(g.GitDir)) {
		return nil
	}
	return g.ReadTree(ctx, "HEAD")
}

// repairGitDir updates a restored git dir wherever it names the worktree's old branch or old path.
func repairGitDir(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record, entry *trash.Entry) error {
	// Nobody can be using the worktree yet, so any lock file is left from a git that was cut short.
	if err := gitdir.RemoveOwnLocks(g.GitDir); err != nil {
		return err
	}
	removal := entry.Worktree.Removal
	for i, saved := range removal.Branches {
		if name := record.Restoring.Branches[i]; name != saved.Name {
			if err := renameInGitDir(ctx, g, saved.Name, name, removal.HeadBranch == saved.Name); err != nil {
				return err
			}
		}
	}
	if err := completeGitDir(ctx, w, g, record); err != nil {
		return err
	}
	if err := provision.RelinkSubmodules(ctx, g, entry.Worktree.Path, gitdir.OfWorktree(entry.Worktree.CommonDir, entry.Worktree.GitDirName)); err != nil {
		return err
	}
	if removal.NoFiles {
		if err := g.Writer(w.GitConfig).CheckOutIndex(ctx); err != nil {
			return err
		}
		return checkout.Revoke(g.GitDir)
	}
	if entry.Snapshot != nil { // its files were written anew, and the first git status would hash them all
		if err := g.RefreshIndex(ctx); err != nil {
			return gitdir.RemoveOwnLocks(g.GitDir) // a signal can make git leave one
		}
	}
	return nil
}

func renameInGitDir(ctx context.Context, g gitcmd.Git, from, to string, isHead bool) error {
	if err := gitdir.RenamePausedBranch(g.GitDir, from, to); err != nil || !isHead {
		return err
	}
	if gitdir.Reftable(g.GitDir) {
		return g.SetSymbolicRef(ctx, "HEAD", "refs/heads/"+to)
	}
	return gitdir.WriteHead(g.GitDir, to)
}
