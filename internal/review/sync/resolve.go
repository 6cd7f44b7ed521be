package sync

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// conflict changes nothing, unless the user has asked to resolve it. Then git itself stops in the worktree.
func (s *syncing) conflict(ctx context.Context, p plan, files []string) error {
	s.result.Outcome, s.result.Conflicts = Conflict, phrase.List(files)
	failure := fault.New(fault.Conflict, "%s conflicts with %s: %s", s.wt.Name, s.result.Target, phrase.Few(files))
	again := "git agent-wt sync " + s.wt.Name
	if s.options.Merge {
		again += " --merge"
	}
	if !s.options.Resolve {
		return failure.Try("nothing was changed; '%s --resolve' stops at the conflict", again)
	}
	isMerge := p.outcome == Merged && p.To.Head == ""
	hasUncommitted := p.From.Files != p.From.Head
	if err := s.checkCanPause(ctx); err != nil {
		return err
	}
	incoming, err := s.writtenOnTheWay(ctx, p.From, isMerge)
	if err != nil {
		return err
	}
	if err := s.beginChange(ctx, incoming); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	g := s.wt.Git().Shielded().WithoutHooks()
	var gitErr error
	next := "'git rebase --continue'"
	switch {
	case isMerge:
		next = "'git commit'"
		gitErr = g.StartMerge(ctx, s.tip, s.mergeMessage())
	case p.To.Head != "": // only the uncommitted work conflicts
		gitErr = s.rebaseHere(ctx, g, p.From, p.To.Head, p.From.Head)
	default:
		gitErr = s.rebaseHere(ctx, g, p.From, s.tip, cmp.Or(s.ownBase, s.tip))
	}
	if operation, _ := g.PausedOperation(ctx); operation == "" {
		if gitErr == nil { // a merge driver needed the worktree's own files
			s.result.Outcome, s.result.Conflicts = p.outcome, []string{}
		}
		head, err := s.HeadIn(ctx, s.wt.GitDir)
		s.work.Head = head
		if err := errors.Join(err, s.releaseHeldWork(ctx)); err != nil || gitErr == nil {
			return err
		}
		if isMerge && hasUncommitted {
			return failure.Try("git cannot pause this merge over uncommitted work; commit that, and run '%s --resolve'", again)
		}
		return fault.New(fault.Conflict, "%w; git could not stop there: %w", failure, gitErr).Try("fix what git reported, and sync again")
	}
	s.result.Outcome = Paused
	if !isMerge && hasUncommitted {
		next += "; your uncommitted work is in the last commits until the next 'git agent-wt sync'"
	}
	return failure.Try("resolve the files in %s, add them, and run %s", s.wt.Path, next)
}

// checkCanPause refuses for the work that would not come back after a rewind or an abort.
func (s *syncing) checkCanPause(ctx context.Context) error {
	var large []string
	for _, file := range s.changes.Files() {
		if checkpoint.IsTooLarge(filepath.Join(s.wt.Path, file)) {
			large = append(large, file)
		}
	}
	if len(large) > 0 {
		return fault.New(fault.Refused, "%s has uncommitted files that are too large for a checkpoint: %s", s.wt.Name, phrase.Few(large)).
			Try("commit them, ignore them or move them aside, and sync again")
	}
	marks, marksErr := s.work.Marks(ctx)
	hidden, hiddenErr := s.work.HiddenEdits(ctx, marks)
	if assumed := lists.Except(hidden, marks.SkipWorktree); len(assumed) > 0 {
		return fault.New(fault.Refused, "%s has edits under assume-unchanged, which an abort would drop: %s", s.wt.Name, phrase.Few(assumed)).
			Try("clear that with 'git update-index --no-assume-unchanged', and sync again")
	}
	return errors.Join(marksErr, hiddenErr)
}

// writtenOnTheWay lists the files that git may write before it stops at the conflict.
func (s *syncing) writtenOnTheWay(ctx context.Context, from capture.Commits, isMerge bool) ([]gitcmd.Difference, error) {
	incoming, err := s.work.DiffTrees(ctx, from.Files, s.tip)
	if err != nil || isMerge {
		return incoming, err
	}
	replayed, err := s.work.AddedByRebase(ctx, from.Head, s.tip)
	return append(incoming, replayed...), err
}

// rebaseHere first commits the uncommitted work, since git rebases only a clean checkout.
func (s *syncing) rebaseHere(ctx context.Context, g gitcmd.Git, from capture.Commits, onto, upstream string) error {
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

// releaseHeldWork makes the work that rebaseHere committed uncommitted again, staged as it was.
func (s *syncing) releaseHeldWork(ctx context.Context) error {
	held, err := s.work.HeldWork(ctx, s.tip)
	if len(held) == 0 {
		return err
	}
	if held[s.work.Head.Commit] == "" {
		refusal := s.work.HeldWorkRefusal(s.wt.Name, held)
		s.Warn("%s; %s", refusal.Message, refusal.Hint)
		return nil
	}
	if err := checkpoint.Auto(ctx, s.Workspace, s.wt, checkpoint.Options{Reason: checkpoint.BeforeSync}); err != nil {
		return err
	}
	g := s.wt.Git().Shielded().WithoutHooks()
	for head := s.work.Head.Commit; held[head] != ""; head = s.work.Head.Commit {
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
		s.work.Head.Commit = parent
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
