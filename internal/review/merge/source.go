package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// source is the worktree that a merge takes from.
type source struct {
	capture.Checkout
	changes capture.Changes
}

func (s source) hasUncommitted() bool { return len(s.changes.Files()) > 0 }

// readSource fails unless the worktree's work can be merged as it stands.
func (m *merging) readSource(ctx context.Context) (work source, err error) {
	if work.Checkout, err = capture.Open(ctx, m.Location, m.wt); err != nil {
		return work, err
	}
	work.Git = m.temp.Query(work.Git)
	if work.changes, err = work.Uncommitted(ctx); err != nil {
		return work, err
	}
	name := m.wt.Name
	if agent := worktree.AgentIn(ctx, m.Location, m.wt); agent.Task != "" && agent.State == worktree.AgentAtWork {
		m.Warn("the task in %s is still at work, so its work may be half done", name)
	}
	if err := work.CheckIdle(ctx, name); err != nil {
		return work, err
	}
	if work.Head.Branch != m.wt.Branch {
		if tip, _ := m.Git().ResolveCommit(ctx, "refs/heads/"+m.wt.Branch); tip != "" && tip != work.Head.Commit {
			m.Note("%s has left its branch %s; its HEAD is what counts", name, m.wt.Branch)
		}
	}
	if err := m.leaveOutCopies(ctx, &work); err != nil {
		return work, err
	}
	if m.rehearsal != nil {
		m.rehearsal.Uncommitted = work.changes.Files()
	}
	if files := work.changes.Files(); len(files) > 0 && !m.options.Commit {
		return work, fault.New(fault.Refused, "%s has %s: %s", name, phrase.Count(len(files), "uncommitted file"), phrase.Few(files)).
			Try("%s", remedy.Uncommitted(ctx, m.Workspace, m.wt))
	}
	return work, nil
}

func (m *merging) savedIndex() string { return filepath.Join(m.temp.Dir, "index-of-"+m.wt.ID) }

// commitWork commits the uncommitted files in the worktree, and returns its HEAD, after a failure too.
func (m *merging) commitWork(ctx context.Context, work source) (string, error) {
	if !work.hasUncommitted() {
		return work.Head.Commit, nil
	}
	g := m.wt.Git()
	if err := gitdir.CopyIndex(ctx, g.GitDir, m.savedIndex()); err != nil {
		return work.Head.Commit, err
	}
	if err := work.changes.StageIn(ctx, g.Shielded()); err != nil {
		return work.Head.Commit, err
	}
	// What was staged and then changed back leaves nothing to commit.
	staged, err := g.Staged(ctx, "HEAD")
	if len(staged) > 0 {
		err = notMerged(g.Commit(ctx, cmp.Or(m.options.Message, describeFiles(staged)), m.Output))
	}
	head, headErr := m.HeadIn(context.WithoutCancel(ctx), g.GitDir)
	return head.Commit, errors.Join(err, headErr)
}

// uncommit undoes commitWork.
func (m *merging) uncommit(ctx context.Context, work source, commit string) error {
	if !disk.Exists(m.savedIndex()) {
		return nil
	}
	if commit != work.Head.Commit {
		err := m.wt.Git().Shielded().MoveRef(ctx, "HEAD", commit, work.Head.Commit, "reset: the merge did not complete")
		if err != nil {
			return fmt.Errorf("the work stays committed: %w", err)
		}
	}
	if err := gitdir.ReplaceIndex(ctx, work.GitDir, m.savedIndex()); err != nil {
		return fmt.Errorf("the work stays staged: %w", err)
	}
	return nil
}

// notMerged words the failure of git, or of one of its hooks, to make a commit.
func notMerged(err error) error {
	code := fault.Failed
	if errors.Is(err, gitcmd.ErrHookRefused) {
		code = fault.HookFailed
	} else if !gitcmd.Failed(err) {
		return err
	}
	return fault.New(code, "not merged: %w", err).Try("fix what git or its hook reported, and merge again")
}
