package pool

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// Claimed is what a checkout took over from a prepared spare or a template. It is zero if it got nothing.
type Claimed struct {
	// Prepared describes the result of prepare.
	Prepared *store.Prepared
	// CopiedDirs are the directories that setup copied before prepare ran.
	CopiedDirs []string
	// Installed are the paths that setup and prepare added to the checkout.
	Installed []string
	// Waited is whether the caller had to wait for prepare.
	Waited bool
}

func (made installation) claimed() Claimed {
	return Claimed{Prepared: &made.Prepared, CopiedDirs: pathsOf(made.Dirs), Installed: made.Roots}
}

// claimed describes a spare that has been handed out. Binaries name its path only if prepare ran in the spare itself.
func (s *preparedSpare) claimed() Claimed {
	claimed := s.installation.claimed()
	if s.Template == "" {
		claimed.Prepared.Link = s.Tree
	}
	return claimed
}

// ClaimPrepared fills the destination from a prepared spare that equals a fresh install there.
// If there is none, the destination stays as it was.
func (p Pool) ClaimPrepared(ctx context.Context, to Destination) (Claimed, error) {
	wanted := p.needAt(ctx, to.Commit, to.Recipe)
	s, err := p.claimAnyPrepared(ctx, wanted, func(s *preparedSpare, planned move) (bool, error) {
		if err := checkout.Revoke(p.gitIn(s).GitDir); err != nil {
			return false, err
		}
		if err := p.movePrepared(ctx, s, planned, to); err != nil {
			// The caller can still check the files out, so only a failure to undo the claim is an error.
			undoErr := errors.Join(p.resetToEmpty(to), forgetInstall(to.GitDir))
			return false, errors.Join(undoErr, p.dropPrepared(s), ctx.Err())
		}
		return true, p.dropPrepared(s)
	})
	if s == nil || err != nil {
		return Claimed{}, err
	}
	claimed := s.claimed()
	linkErr := LinkSpare(claimed.Prepared, to.Path)
	relinkErr := provision.RelinkSubmodules(ctx, gitcmd.Checkout(to.Path, to.GitDir), s.Tree, p.gitIn(s).GitDir)
	return claimed, errors.Join(linkErr, relinkErr)
}

// taker takes over a spare's files, given the move to the wanted commit. It reports whether it has done so.
type taker func(*preparedSpare, move) (bool, error)

// claimAnyPrepared offers each spare that serves to take, under the spare's lock, and returns the one that was taken.
// It waits briefly for a spare that is being checked, but never for one that is being filled.
func (p Pool) claimAnyPrepared(ctx context.Context, wanted need, take taker) (*preparedSpare, error) {
	const patience = 2 * time.Second
	for began := time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		anyBusy := false
		for _, s := range p.preparedCandidates(wanted.commit) {
			unlock, _ := p.Store.TryLock(s.lock())
			if unlock == nil {
				anyBusy = true
				continue
			}
			claimed, err := p.offer(ctx, p.reread(s), wanted, take)
			unlock()
			if claimed != nil || err != nil {
				return claimed, err
			}
		}
		if !anyBusy || time.Since(began) > patience {
			break
		}
	}
	return nil, ctx.Err()
}

// preparedCandidates lists the prepared spares that are ready, with those at commit first.
func (p Pool) preparedCandidates(commit string) []*preparedSpare {
	var exact, near []*preparedSpare
	for _, s := range p.allPrepared() {
		if s.Ready && s.Commit == commit {
			exact = append(exact, s)
		} else if s.Ready {
			near = append(near, s)
		}
	}
	return append(exact, near...)
}

// offer gives a spare to take if the spare serves and is intact. s may be nil. The caller holds its lock.
func (p Pool) offer(ctx context.Context, s *preparedSpare, wanted need, take taker) (*preparedSpare, error) {
	if s == nil {
		return nil, nil
	}
	planned, ok := p.serves(ctx, &s.installation, wanted)
	if !ok || !p.isIntact(ctx, s, false) {
		return nil, nil
	}
	taken, err := take(s, planned)
	if !taken {
		return nil, err
	}
	return s, err
}

func (p Pool) movePrepared(ctx context.Context, s *preparedSpare, planned move, to Destination) error {
	gitDir := p.gitIn(s).GitDir
	p.gitIn(s).StopMonitor(ctx)
	if err := moveTree(s.Tree, gitDir, to); err != nil {
		return err
	}
	if err := installed.Move(gitDir, to.GitDir); err != nil {
		return err
	}
	if err := rewritePath(ctx, s.Mentions, s.Tree, installed.Tree{Top: to.Path, GitDir: to.GitDir}); err != nil {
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
	if err := planned.write(ctx, writer); err != nil {
		return err
	}
	return gitdir.MoveModules(gitDir, to.GitDir)
}
