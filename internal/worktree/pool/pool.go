// Package pool keeps the checkouts that git does not list: plain and prepared spares, templates, the check's
// checkout, and the temporary checkouts of merge and sync.
//
// Each is a tree under the root, with a git dir of its own that holds its index. Only the holder of its lock changes
// it. None holds anybody's work, so at any doubt it is dropped and made afresh. A spare also has a record, and can
// be claimed only while its git dir has a snapshot.
package pool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Pool is the spares of one repository.
type Pool struct {
	*workspace.Workspace
	root string
}

type spare struct {
	store.Format
	ID        string    `json:"id"`
	CommonDir string    `json:"home"`
	Tree      string    `json:"tree"`
	CreatedAt time.Time `json:"createdAt"`
	// Incomplete is set when files that a filter writes are left for the claim.
	Incomplete bool `json:"incomplete"`
	// Kept are the pool.keep directories of the last occupant.
	Kept []string `json:"kept"`
	Size int64    `json:"size,omitempty"`
}

type warmRequest struct {
	store.Format
	Count int `json:"count"`
}

func (p Pool) spares() store.Table[spare, *spare] {
	return store.Open[spare](p.Store, "spares")
}
func (p Pool) gitDir(s *spare) string { return p.Store.Path("spares", s.ID) }
func lockOf(s *spare) store.LockName  { return store.ItemLock("spare", s.ID) }

// Wanted is the number that warm last asked for, or 0.
func Wanted(s store.Store) int {
	if request, _ := store.Open[warmRequest](s, "").Get("warm"); request != nil {
		return request.Count
	}
	return 0
}

// offFile exists if the last warm asked for no spares. It is empty, so that a full disk has room for it.
func (p Pool) offFile() string { return p.Store.Path("warm-off") }

// isOff reports whether nothing may be installed in the background.
func (p Pool) isOff() bool { return disk.Exists(p.offFile()) }

// setWanted sets the number to refill to.
func (p Pool) setWanted(count int) error {
	requests := store.Open[warmRequest](p.Store, "")
	if _, err := requests.Get("warm"); store.IsNewer(err) {
		return err
	}
	if count == 0 {
		return requests.Delete("warm")
	}
	if err := requests.Put("warm", &warmRequest{Count: count}); err != nil {
		return err
	}
	return disk.Remove(p.offFile())
}

// plainCapacity is the number of plain spares that fit beside the prepared ones.
func (p Pool) plainCapacity() int {
	keys, _ := p.prepared().Keys()
	return max(p.capacity()-len(keys), 0)
}

// count is the number of spares, ready or being made.
func (p Pool) count() int {
	keys, _ := p.spares().Keys()
	return len(keys)
}

// usable reports whether the spare is under today's root and is this repository's.
// A copy of a repository starts with records of the original's spares.
func (p Pool) usable(s *spare) bool {
	return s.CommonDir == p.Repo.CommonDir && disk.Within(p.root, s.Tree)
}

// begin records a new spare, which is not ready yet, and returns it locked.
func (p Pool) begin(ctx context.Context, size int64) (*spare, func(), error) {
	id := store.NewID()
	s := &spare{ID: id, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, store.StoreDir, "spares", id), CreatedAt: store.Now(), Size: size}
	unlock, err := p.Store.Lock(ctx, lockOf(s))
	if err != nil {
		return nil, nil, err
	}
	err = p.spares().Put(id, s)
	if err == nil {
		err = gitdir.InitLinked(p.gitDir(s), "../../..", "refs/heads/agent-wt-spare")
	}
	if err != nil {
		defer unlock()
		return nil, nil, errors.Join(err, p.drop(s))
	}
	return s, unlock, nil
}

func (p Pool) writer(s *spare) gitcmd.Git {
	return gitcmd.Checkout(s.Tree, p.gitDir(s)).Writer(p.GitConfig).WithoutFilters(p.GitConfig)
}

// drop forgets a spare, and discards its tree unless that is another repository's.
func (p Pool) drop(s *spare) error {
	if err := checkout.Revoke(p.gitDir(s)); err != nil {
		return err
	}
	if tree, ours := store.Relocate(s.Tree, s.CommonDir, p.Repo.CommonDir); ours && filepath.Base(tree) == s.ID {
		if err := store.Discard(p.root, tree); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(p.gitDir(s)), p.spares().Delete(s.ID))
}

// each visits the spares under their locks, and drops those for which keep says false.
func (p Pool) each(ctx context.Context, keep func(*spare) bool) error {
	spares, unreadable, err := p.spares().All()
	for _, bad := range unreadable {
		if !store.IsNewer(bad.Err) {
			spares = append(spares, &spare{ID: bad.Key, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, store.StoreDir, "spares", bad.Key)})
		}
	}
	for _, s := range spares {
		err = errors.Join(err, p.Store.With(ctx, lockOf(s), func() error {
			if current, _ := p.spares().Get(s.ID); current != nil && keep(current) {
				return nil
			}
			return p.drop(s)
		}))
	}
	return err
}

// trim drops all but count spares.
func (p Pool) trim(ctx context.Context, count int) error {
	return p.each(ctx, func(*spare) bool {
		count--
		return count >= 0
	})
}

// Of returns the repository's spares.
func Of(w *workspace.Workspace) Pool { return Pool{w, w.Root()} }
