package edit

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// Pause lets git itself merge or rebase in the worktree, so that it stops at a conflict for someone to resolve.
// Git's own state in the worktree is the journal of that.
type Pause struct{ git gitcmd.Git }

// BeginPause readies a Pause. incoming are the files that git may write before it stops.
func (e *Edit) BeginPause(ctx context.Context, read Reading, incoming []gitcmd.Difference) (Pause, error) {
	if err := checkCanPause(ctx, e.Worktree, read); err != nil {
		return Pause{}, err
	}
	beyondCone := len(read.Changes.Files()) > 0 && gitdir.IsSparse(read.GitDir)
	if err := e.announce(ctx, read, incoming, beyondCone); err != nil {
		return Pause{}, err
	}
	return Pause{e.Worktree.Git().Shielded().WithoutHooks()}, nil
}

// Merge merges a commit into the worktree's HEAD.
func (p Pause) Merge(ctx context.Context, commit, message string) error {
	return p.git.StartMerge(ctx, commit, message)
}

// checkCanPause refuses for the work that would not come back after a rewind or an abort.
func checkCanPause(ctx context.Context, wt workspace.Worktree, read Reading) error {
	var large []string
	for _, file := range read.Changes.Files() {
		if checkpoint.IsTooLarge(filepath.Join(wt.Path, file)) {
			large = append(large, file)
		}
	}
	if len(large) > 0 {
		return fault.New(fault.Refused, "%s has uncommitted files that are too large for a checkpoint: %s", wt.Name, phrase.Few(large)).
			Try("commit them, ignore them or move them aside, and sync again")
	}
	marks, marksErr := read.Marks(ctx)
	hidden, hiddenErr := read.HiddenEdits(ctx, marks)
	if assumed := lists.Except(hidden, marks.SkipWorktree); len(assumed) > 0 {
		return fault.New(fault.Refused, "%s has edits under assume-unchanged, which an abort would drop: %s", wt.Name, phrase.Few(assumed)).
			Try("clear that with 'git update-index --no-assume-unchanged', and sync again")
	}
	return errors.Join(marksErr, hiddenErr)
}

// Rebase rebases the worktree's commits. It first commits the uncommitted work, since git rebases only a clean checkout.
func (p Pause) Rebase(ctx context.Context, from capture.Commits, onto, upstream string) error {
	g := p.git
	head := from.Head
	steps := []struct{ before, after, subject string }{
		{from.Head, from.Staged, capture.HeldStaged},
		{from.Staged, from.Files, capture.HeldFiles},
	}
	for _, held := range steps {
		if held.before == held.after {
			continue
		}
		var err error
		if head, err = g.CommitTree(ctx, gitcmd.NewCommit{Tree: held.after + "^{tree}", Message: held.subject, Parents: []string{head}}); err != nil {
			return err
		}
	}
	if head != from.Head {
		if err := g.MoveRef(ctx, "HEAD", from.Head, head, "sync: hold the uncommitted work"); err != nil {
			return err
		}
		if err := errors.Join(g.ReadTree(ctx, head), g.RefreshIndex(ctx)); err != nil {
			return err
		}
	}
	return g.Rebase(ctx, onto, upstream)
}

// ReleaseHeldWork makes the work that Pause.Rebase committed uncommitted again, staged as it was.
// tip is the target's. It moves work.Head along.
func (e *Edit) ReleaseHeldWork(ctx context.Context, work *capture.Checkout, tip string) error {
	wt := e.Worktree
	held, err := work.HeldWork(ctx, tip)
	if len(held) == 0 {
		return err
	}
	if held[work.Head.Commit] == "" {
		refusal := work.HeldWorkRefusal(wt.Name, held)
		e.w.Warn("%s; %s", refusal.Message, refusal.Hint)
		return nil
	}
	if err := checkpoint.Auto(ctx, e.w, wt, checkpoint.Options{Reason: checkpoint.BeforeSync}); err != nil {
		return err
	}
	g := wt.Git().Shielded().WithoutHooks()
	for head := work.Head.Commit; held[head] != ""; head = work.Head.Commit {
		parent, err := g.ResolveCommit(ctx, head+"^")
		if err == nil && held[head] == capture.HeldFiles {
			err = unstage(ctx, g, parent, head)
		}
		if err == nil {
			err = g.MoveRef(ctx, "HEAD", head, parent, "sync: release the uncommitted work")
		}
		if err != nil {
			return err
		}
		work.Head.Commit = parent
	}
	return g.ReapplyCone(ctx)
}

// unstage takes a commit's changes out of the index, but for the paths that have been staged anew since.
func unstage(ctx context.Context, g gitcmd.Git, parent, commit string) error {
	held, diffErr := g.DiffTrees(ctx, commit, parent)
	since, stagedErr := g.Staged(ctx, commit)
	if err := errors.Join(diffErr, stagedErr); err != nil {
		return err
	}
	restaged := lists.NewPaths(gitcmd.Paths(since))
	var entries []gitcmd.Entry
	for _, one := range held {
		if !restaged.Meets(one.Path) {
			entries = append(entries, one.Entry)
		}
	}
	if err := writeBeyondCone(ctx, g, entries); err != nil {
		return err
	}
	return g.SetEntries(ctx, entries)
}

// writeBeyondCone brings back those of the files that the rebase has removed for lying outside a sparse cone.
func writeBeyondCone(ctx context.Context, g gitcmd.Git, files []gitcmd.Entry) error {
	if !gitdir.IsSparse(g.GitDir) {
		return nil
	}
	isWanted := map[string]bool{}
	for _, file := range files {
		isWanted[file.Path] = true
	}
	entries, err := g.IndexEntries(ctx)
	if err != nil {
		return err
	}
	var removed []string
	for _, entry := range entries {
		if entry.SkipWorktree && isWanted[entry.Path] && !disk.Exists(filepath.Join(g.WorkTree, entry.Path)) {
			removed = append(removed, entry.Path)
		}
	}
	return g.WriteSkippedFiles(ctx, removed)
}
