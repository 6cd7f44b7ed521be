package pool

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// ClaimPrepared fills the destination from a prepared spare, and returns that with the files in which its commit differed.
// When it returns nil, the destination is as it was. It waits for a spare that is being checked, and never for prepare.
func (p Pool) ClaimPrepared(ctx context.Context, to Destination) (*Prepared, []string, error) {
	const patience = 2 * time.Second
	for began := time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		var exact, near []*Prepared
		for _, s := range p.AllPrepared() {
			if s.Ready && s.Commit == to.Commit {
				exact = append(exact, s)
			} else if s.Ready {
				near = append(near, s)
			}
		}
		anyBusy := false
		for _, s := range append(exact, near...) {
			unlock, _ := p.Store.TryLock(s.Lock())
			if unlock == nil {
				anyBusy = true
				continue
			}
			claimed, changed, err := p.claimPrepared(ctx, p.Reread(s), to)
			unlock()
			if claimed != nil || err != nil {
				return claimed, changed, err
			}
		}
		if !anyBusy || time.Since(began) > patience {
			break
		}
	}
	return nil, nil, ctx.Err()
}

func (p Pool) claimPrepared(ctx context.Context, s *Prepared, to Destination) (*Prepared, []string, error) {
	if s == nil || !p.IsFit(s, to.Recipe, false) {
		return nil, nil, nil
	}
	changed, err := p.ChangesTo(ctx, s, to.Commit)
	if err != nil { // it still suits the base
		return nil, nil, nil
	}
	if err := checkout.Revoke(p.GitIn(s).GitDir); err != nil {
		return nil, nil, err
	}
	if err := p.movePrepared(ctx, s, to); err != nil {
		return nil, nil, errors.Join(p.resetToEmpty(to), gitdir.DropModules(to.GitDir), p.DropPrepared(s), ctx.Err())
	}
	return s, changed, p.DropPrepared(s)
}

func (p Pool) movePrepared(ctx context.Context, s *Prepared, to Destination) error {
	gitDir := p.GitIn(s).GitDir
	p.GitIn(s).StopMonitor(ctx)
	if err := moveTree(s.Tree, gitDir, to); err != nil {
		return err
	}
	if err := s.Mentions.Rewrite(to.Path, filepath.Base(s.Tree), filepath.Base(to.Path)); err != nil {
		return err
	}
	writer := gitcmd.Checkout(to.Path, to.GitDir).Writer(p.GitConfig)
	// A filter's output may depend on the worktree.
	for _, file := range s.Filtered {
		if err := disk.Remove(filepath.Join(to.Path, file)); err != nil {
			return err
		}
	}
	if err := writer.CheckOutFiles(ctx, s.Filtered); err != nil {
		return err
	}
	if s.Commit != to.Commit {
		if err := writer.Advance(ctx, s.Commit, to.Commit); err != nil {
			return err
		}
	}
	return gitdir.MoveModules(gitDir, to.GitDir)
}
