package pool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// spare is a plain spare: a checkout that has only tracked files, and perhaps the directories of pool.keep.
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

func (p Pool) spares() store.Table[spare, *spare] {
	return store.Open[spare](p.Store, "spares")
}

func (p Pool) spareAt(id string) *spare {
	return &spare{ID: id, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, store.StoreDir, "spares", id)}
}

func (p Pool) gitDir(s *spare) string { return p.Store.Path("spares", s.ID) }

func (s *spare) lock() store.LockName { return store.ItemLock("spare", s.ID) }

// count is the number of plain spares, ready or being made.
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
	s := p.spareAt(store.NewID())
	s.CreatedAt, s.Size = store.Now(), size
	unlock, err := p.Store.Lock(ctx, s.lock())
	if err != nil {
		return nil, nil, err
	}
	err = p.spares().Put(s.ID, s)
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

// each visits the plain spares under their locks, and drops those for which keep says false.
func (p Pool) each(ctx context.Context, keep func(*spare) bool) error {
	spares, unreadable, err := p.spares().All()
	for _, bad := range unreadable {
		if !store.IsNewer(bad.Err) {
			spares = append(spares, p.spareAt(bad.Key))
		}
	}
	for _, s := range spares {
		err = errors.Join(err, p.Store.With(ctx, s.lock(), func() error {
			if current, _ := p.spares().Get(s.ID); current != nil && keep(current) {
				return nil
			}
			return p.drop(s)
		}))
	}
	return err
}

// dropAllPlain drops the plain spares.
func (p Pool) dropAllPlain(ctx context.Context) error {
	return p.each(ctx, func(*spare) bool { return false })
}
