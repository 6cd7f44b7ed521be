package pool

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// Claimed is what a checkout took over from a prepared spare. It is zero if no spare was claimed.
type Claimed struct {
	// Prepared describes the result of prepare. It is outdated if the hook has to run again in the new place.
	Prepared *store.Prepared
	// CopiedDirs are the directories that setup copied into the spare.
	CopiedDirs []string
	// Installed are the paths that setup and prepare added to the checkout.
	Installed []string
}

// ClaimPrepared fills the destination from a prepared spare. If no spare fits, the destination stays as it was.
func (p Pool) ClaimPrepared(ctx context.Context, to Destination) (Claimed, error) {
	s, changed, err := p.claimAnyPrepared(ctx, to)
	if s == nil || err != nil {
		return Claimed{}, err
	}
	prepared := &store.Prepared{Commands: s.Commands, Copies: s.Copies, Link: s.Tree}
	prepared.Outdated = s.Mentions.InNames || !slices.Equal(s.Environ, provision.InstallEnviron())
	provision.NoteChanged(p.Workspace, prepared, changed)
	claimed := Claimed{Prepared: prepared, Installed: s.Residue}
	for _, dir := range s.Dirs {
		claimed.CopiedDirs = append(claimed.CopiedDirs, dir.Path)
	}
	linkErr := LinkSpare(prepared, to.Path)
	relinkErr := provision.RelinkSubmodules(ctx, gitcmd.Checkout(to.Path, to.GitDir), s.Tree, p.gitIn(s).GitDir)
	return claimed, errors.Join(linkErr, relinkErr)
}

// claimAnyPrepared returns the spare that it has moved to the destination, and the files that the move changed.
// It waits briefly for a spare that is being checked, but never for prepare.
func (p Pool) claimAnyPrepared(ctx context.Context, to Destination) (*preparedSpare, []string, error) {
	const patience = 2 * time.Second
	for began := time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		var exact, near []*preparedSpare
		for _, s := range p.allPrepared() {
			if s.Ready && s.Commit == to.Commit {
				exact = append(exact, s)
			} else if s.Ready {
				near = append(near, s)
			}
		}
		anyBusy := false
		for _, s := range append(exact, near...) {
			unlock, _ := p.Store.TryLock(s.lock())
			if unlock == nil {
				anyBusy = true
				continue
			}
			claimed, changed, err := p.claimPrepared(ctx, p.reread(s), to)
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

func (p Pool) claimPrepared(ctx context.Context, s *preparedSpare, to Destination) (*preparedSpare, []string, error) {
	if s == nil || !p.isFit(s, to.Recipe, false) {
		return nil, nil, nil
	}
	planned, err := p.planProvisioned(ctx, s.Commit, to.Commit, s.Dirs)
	if err != nil { // the spare stays, since it still suits the base
		return nil, nil, nil
	}
	if err := checkout.Revoke(p.gitIn(s).GitDir); err != nil {
		return nil, nil, err
	}
	if err := p.movePrepared(ctx, s, planned, to); err != nil {
		return nil, nil, errors.Join(p.resetToEmpty(to), gitdir.DropModules(to.GitDir), p.dropPrepared(s), ctx.Err())
	}
	return s, planned.changed, p.dropPrepared(s)
}

func (p Pool) movePrepared(ctx context.Context, s *preparedSpare, planned move, to Destination) error {
	gitDir := p.gitIn(s).GitDir
	p.gitIn(s).StopMonitor(ctx)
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
	if err := planned.write(ctx, writer); err != nil {
		return err
	}
	return gitdir.MoveModules(gitDir, to.GitDir)
}
