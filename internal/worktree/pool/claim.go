package pool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Destination is a registered worktree that has nothing but its .git file yet.
type Destination struct {
	Path, GitDir, Commit string
	Recipe               *checkout.Recipe
	// Untrusted is set for a pull request's code, which gets none of the last occupant's pool.keep directories.
	Untrusted bool
}

// ClaimOrCheckOut fills the destination from a plain spare, or else has git check it out. It reports whether a spare
// was used. Large checkouts take turns: side by side, all of them would end as late as the last.
func (p Pool) ClaimOrCheckOut(ctx context.Context, to Destination) (bool, error) {
	if claimed, err := p.claimPlain(ctx, to); claimed || err != nil {
		return true, err
	}
	if checkout.IsLarge(p.Repo.CommonDir) && (to.Recipe == nil || !to.Recipe.IsSparse()) {
		if unlock := p.awaitOtherCheckouts(ctx); unlock != nil {
			defer unlock()
		}
	}
	writer := gitcmd.Checkout(to.Path, to.GitDir).Writer(p.GitConfig)
	return false, checkout.Write(ctx, writer, to.Commit, to.Recipe, p.cloneSources(), p.Progress)
}

// awaitOtherCheckouts takes the lock for a large checkout. It gives up and returns nil after two minutes,
// so that a checkout that hangs in a filter does not stop the others for ever.
func (p Pool) awaitOtherCheckouts(ctx context.Context) (unlock func()) {
	if unlock, _ = p.Store.TryLock(store.CheckoutLock); unlock != nil {
		return unlock
	}
	p.Note("waiting for another checkout, since no spare is left; " +
		"the pool follows demand up to pool.max and pool.max-size")
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	unlock, _ = p.Store.Lock(limited, store.CheckoutLock)
	return unlock
}

// claimPlain fills the destination from a plain spare. When it reports false, the destination is as it was.
func (p Pool) claimPlain(ctx context.Context, to Destination) (bool, error) {
	claimed, err := p.claimAny(ctx, to)
	if claimed || err != nil {
		return claimed, err
	}
	if !recycleFor(ctx, p.Workspace, to.Recipe) {
		return false, nil
	}
	return p.claimAny(ctx, to)
}

// plainCandidates lists the spares that could fill the destination: those at its commit first, and then the newest.
func (p Pool) plainCandidates(to Destination) []*spare {
	spares, _, _ := p.spares().All()
	spares = slices.DeleteFunc(spares, func(s *spare) bool { return !p.usable(s) })
	slices.SortFunc(spares, func(a, b *spare) int { return b.CreatedAt.Compare(a.CreatedAt) })
	var exact, near []*spare
	for _, s := range spares {
		switch snapshot := checkout.Load(p.gitDir(s)); {
		case snapshot == nil || !snapshot.Recipe.Equal(to.Recipe):
		case snapshot.Commit == to.Commit:
			exact = append(exact, s)
		default:
			near = append(near, s)
		}
	}
	return append(exact, near...)
}

// claimAny tries the spares that are free, and then waits for each of the others.
// A spare that housekeeping is checking is still far quicker than a checkout.
func (p Pool) claimAny(ctx context.Context, to Destination) (bool, error) {
	candidates := p.plainCandidates(to)
	waiting := func(name store.LockName) (func(), error) { return p.Store.Lock(ctx, name) }
	for _, lock := range []func(store.LockName) (func(), error){p.Store.TryLock, waiting} {
		var busy []*spare
		for _, s := range candidates {
			unlock, err := lock(s.lock())
			if unlock == nil || err != nil {
				busy = append(busy, s)
				continue
			}
			claimed, err := p.claim(ctx, s, to)
			unlock()
			if claimed || err != nil {
				return claimed, err
			}
		}
		candidates = busy
	}
	return false, ctx.Err()
}

// clockLag is how far file times may lag behind the clock.
const clockLag = 20 * time.Millisecond

// claim moves one spare to the destination, or drops it if it does not serve. The caller holds the spare's lock.
func (p Pool) claim(ctx context.Context, s *spare, to Destination) (bool, error) {
	snapshot := checkout.Load(p.gitDir(s))
	if snapshot == nil {
		return false, nil // someone else was quicker
	}
	looked := time.Now().Add(-clockLag).Truncate(time.Second)
	var planned move
	var planning errgroup.Group
	planning.Go(func() (err error) {
		planned, err = p.planPlain(ctx, snapshot.Commit, to.Commit)
		return err
	})
	if untouched := p.looksUntouched(s, snapshot); planning.Wait() != nil || !untouched {
		return false, p.drop(s)
	}
	if err := checkout.Revoke(p.gitDir(s)); err != nil {
		return false, err
	}
	// Git rehashes every file that is as new as the index, and these were all just seen to be unchanged.
	if !snapshot.Large() && looked.UnixNano() > snapshot.IndexTime {
		_ = os.Chtimes(gitdir.Index(p.gitDir(s)), time.Time{}, looked) // it only saves time
	}
	if err := p.moveIn(ctx, s, planned, to); err != nil {
		if err := p.resetToEmpty(to); err != nil {
			return false, err
		}
		return false, errors.Join(p.drop(s), ctx.Err())
	}
	return true, p.drop(s)
}

// looksUntouched is the claim's quick check for edits.
// It looks at every file of a small spare, and only at the top directory of a large one.
func (p Pool) looksUntouched(s *spare, snapshot *checkout.Snapshot) bool {
	if !snapshot.Large() {
		return p.pristine(s, snapshot)
	}
	return snapshot.TopUntouched(s.Tree)
}

func (p Pool) moveIn(ctx context.Context, s *spare, planned move, to Destination) error {
	if err := moveTree(s.Tree, p.gitDir(s), to); err != nil {
		return err
	}
	c := gitcmd.Checkout(to.Path, to.GitDir)
	kept, err := p.filterKept(to, s.Kept, func(dir string) bool {
		return !to.Untrusted && keeps(p.Workspace, dir) && hasPlaceFor(ctx, c, to.Commit, dir)
	})
	if err != nil {
		return err
	}
	writer := c.Writer(p.GitConfig)
	if err := planned.write(ctx, writer); err != nil {
		return err
	}
	if s.Incomplete {
		if err := writer.CheckOutMissing(ctx); err != nil {
			return err
		}
	}
	_, err = p.filterKept(to, kept, func(dir string) bool {
		visible, err := c.Untracked(ctx, []string{dir})
		return err == nil && len(visible) == 0
	})
	return err
}

// resetToEmpty empties the destination again, after a claim went wrong.
func (p Pool) resetToEmpty(to Destination) error {
	if err := store.Discard(p.root, to.Path); err != nil {
		return err
	}
	if err := os.Mkdir(to.Path, 0o777); err != nil {
		return err
	}
	return errors.Join(gitdir.PointTo(to.Path, to.GitDir), disk.RemoveTree(gitdir.Index(to.GitDir)))
}

// moveTree puts a spare's files and index in the destination's place.
func moveTree(tree, gitDir string, to Destination) error {
	if err := replaceEmpty(to.Path, tree); err != nil {
		return err
	}
	return os.Rename(gitdir.Index(gitDir), gitdir.Index(to.GitDir))
}

// replaceEmpty puts a tree in the place of a checkout that has nothing but its .git file.
func replaceEmpty(empty, tree string) error {
	if err := os.Rename(filepath.Join(empty, ".git"), filepath.Join(tree, ".git")); err != nil {
		return err
	}
	if err := os.Remove(empty); err != nil {
		return err
	}
	return os.Rename(tree, empty)
}
