package pool

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/installed"
)

// preparedSpare is a spare that has the files which setup and hooks.prepare add. It lies beside
// the worktrees, so that relative links mean the same, under a name that is never used again.
type preparedSpare struct {
	store.Format
	installation
	ID        string    `json:"id"`
	CommonDir string    `json:"home"`
	Tree      string    `json:"tree"`
	CreatedAt time.Time `json:"createdAt"`
	// Ready is unset while it is being filled.
	Ready bool `json:"ready"`
	// Residue lists the paths that differ from a fresh checkout, and Filtered the files that a filter wrote.
	Residue  []string `json:"residue"`
	Filtered []string `json:"filtered"`
}

// preparedPrefix begins the name of a prepared spare's directory.
const preparedPrefix = ".spare-"

func (p Pool) prepared() store.Table[preparedSpare, *preparedSpare] {
	return store.Open[preparedSpare](p.Store, "prepared")
}

// gitIn runs git in a prepared spare.
func (p Pool) gitIn(s *preparedSpare) gitcmd.Git {
	return gitcmd.Checkout(s.Tree, p.Store.Path("spare-"+s.ID+".git"))
}

// lock names the spare's lock.
func (s *preparedSpare) lock() store.LockName { return store.ItemLock("spare", s.ID) }

// newPrepared returns the record of a new prepared spare. It creates nothing yet.
func (p Pool) newPrepared(made installation) *preparedSpare {
	s := p.preparedAt(store.NewID())
	s.CreatedAt, s.installation = store.Now(), made
	return s
}

func (p Pool) preparedAt(id string) *preparedSpare {
	return &preparedSpare{ID: id, CommonDir: p.Repo.CommonDir, Tree: filepath.Join(p.root, preparedPrefix+id)}
}

// allPrepared lists the prepared spares. A spare with a corrupt record is listed as not ready.
func (p Pool) allPrepared() []*preparedSpare {
	spares, unreadable, _ := p.prepared().All()
	for _, bad := range unreadable {
		if !store.IsNewer(bad.Err) {
			spares = append(spares, p.preparedAt(bad.Key))
		}
	}
	return spares
}

// savePrepared writes a prepared spare's record.
func (p Pool) savePrepared(s *preparedSpare) error { return p.prepared().Put(s.ID, s) }

// reread returns a spare's present record, or nil. The caller has just taken its lock.
func (p Pool) reread(s *preparedSpare) *preparedSpare {
	current, _ := p.prepared().Get(s.ID)
	return current
}

// dropPrepared forgets a spare. After a claim, its path is a link that belongs to the worktree.
func (p Pool) dropPrepared(s *preparedSpare) error {
	gitDir := p.gitIn(s).GitDir
	if err := checkout.Revoke(gitDir); err != nil {
		return err
	}
	tree, ours := store.Relocate(s.Tree, s.CommonDir, p.Repo.CommonDir)
	if info, err := os.Lstat(tree); err == nil && info.IsDir() && ours && filepath.Base(tree) == preparedPrefix+s.ID {
		p.gitIn(s).StopMonitor(context.Background())
		if err := store.Discard(p.root, tree); err != nil {
			return err
		}
	}
	return errors.Join(disk.RemoveTree(gitDir), p.prepared().Delete(s.ID))
}

// dropAllPrepared drops the prepared spares, and the templates that the trash does not rely on.
func (p Pool) dropAllPrepared(ctx context.Context) (err error) {
	for _, s := range p.allPrepared() {
		err = errors.Join(err, p.Store.With(ctx, s.lock(), func() error { return p.dropPrepared(s) }))
	}
	for _, t := range p.Templates() {
		err = errors.Join(err, p.retireOrDrop(t))
	}
	return err
}

// isIntact reports whether a spare is ready, and is as it was left. Of a large spare, only a thorough
// look goes beyond the top directory. The caller holds its lock.
func (p Pool) isIntact(ctx context.Context, s *preparedSpare, thorough bool) bool {
	gitDir := p.gitIn(s).GitDir
	snapshot := checkout.Load(gitDir)
	isHere := s.CommonDir == p.Repo.CommonDir && filepath.Dir(s.Tree) == p.root
	if !s.Ready || !isHere || snapshot == nil || s.Template != "" && !p.isCurrent(p.Template(s.Template)) {
		return false
	}
	listed := installed.Describe(gitDir)
	if listed == nil {
		return false
	}
	// An edit in a store shows in the template, which housekeeping compares once for all of its copies.
	isOnlyWitness := thorough && s.Template == ""
	if (listed.Count < smallInstall || isOnlyWitness) && !p.isAsInstalled(ctx, p.treeOf(s)) {
		return false
	}
	if snapshot.Large() && !thorough {
		return snapshot.TopUntouched(s.Tree)
	}
	difference, err := snapshot.Compare(gitDir, s.Tree, nil)
	if err != nil || difference.TopChanged || len(difference.Deleted) > 0 {
		return false
	}
	return slices.Equal(lists.Sorted(difference.Residue), s.Residue)
}

// smallInstall is the number of installed files that can be looked at in a few milliseconds.
const smallInstall = 1000

func (p Pool) treeOf(s *preparedSpare) installed.Tree { return p.checkoutOf(s).installedTree() }

func (p Pool) checkoutOf(s *preparedSpare) Temporary { return Temporary{p.gitIn(s), p.Workspace} }

// registerSpare is register for a prepared spare, which is as sparse as its recipe says.
func (t Temporary) registerSpare(ctx context.Context, commit string, recipe *checkout.Recipe) error {
	if err := t.register(ctx, commit, recipe.Sparse); err != nil || recipe.Inherited.Text == "" {
		return err
	}
	if err := t.w.EnableWorktreeConfig(ctx); err != nil {
		return err
	}
	return t.SetCone(ctx, nil, recipe.Inherited)
}

// checkOut gives a new prepared spare its tracked files. It starts from a plain spare if there is one.
func (p Pool) checkOut(ctx context.Context, s *preparedSpare) error {
	own := p.checkoutOf(s)
	if err := own.registerSpare(ctx, s.Commit, s.Recipe); err != nil {
		return err
	}
	to := Destination{Path: own.WorkTree, GitDir: own.GitDir, Commit: s.Commit, Recipe: s.Recipe}
	if claimed, err := p.claimPlain(ctx, to); claimed || err != nil {
		return err
	}
	return checkout.Write(ctx, own.Writer(p.GitConfig), s.Commit, s.Recipe, p.cloneSources(), p.Progress)
}

// describe takes the snapshot against which a claim checks the spare.
func (p Pool) describe(ctx context.Context, s *preparedSpare) error {
	gitDir := p.gitIn(s).GitDir
	if err := checkout.Take(gitDir, s.Tree, s.Commit, s.Recipe); err != nil {
		return err
	}
	snapshot := checkout.Load(gitDir)
	if snapshot == nil {
		return errors.New("the spare's snapshot cannot be read")
	}
	difference, compareErr := snapshot.Compare(gitDir, s.Tree, nil)
	filtered, err := snapshot.Filtered(ctx, p.Repo, gitDir, s.Tree)
	s.Residue = lists.Sorted(difference.Residue)
	s.Roots = lists.Except(lists.Sorted(difference.Added), []string{".git"})
	isAbsent := func(path string) bool { return !disk.Exists(filepath.Join(s.Tree, path)) }
	s.Filtered = slices.DeleteFunc(slices.Sorted(maps.Keys(filtered)), isAbsent)
	return errors.Join(compareErr, err)
}

// publishPrepared lets a spare be claimed.
func (p Pool) publishPrepared(ctx context.Context, s *preparedSpare) error {
	if err := p.describe(ctx, s); err != nil {
		return err
	}
	s.Ready = true
	return p.savePrepared(s)
}

// advancePrepared moves a spare to another commit.
// Its snapshot is revoked first, so that a kill leaves nothing to claim.
func (p Pool) advancePrepared(ctx context.Context, spare *preparedSpare, planned move) error {
	if err := checkout.Revoke(p.gitIn(spare).GitDir); err != nil {
		return err
	}
	spare.Commit = planned.to
	if err := p.savePrepared(spare); err != nil {
		return err
	}
	if err := p.checkoutOf(spare).move(ctx, planned); err != nil {
		return err
	}
	return p.publishPrepared(ctx, spare)
}

// fillPrepared records a new spare, has fill write its files, and publishes it. After a failure nothing is left.
func (p Pool) fillPrepared(ctx context.Context, spare *preparedSpare, fill func() error) error {
	return p.Store.With(ctx, spare.lock(), func() error {
		err := p.savePrepared(spare)
		if err == nil {
			err = fill()
		}
		if err == nil {
			err = p.publishPrepared(ctx, spare)
		}
		if err != nil {
			return errors.Join(err, p.dropPrepared(spare))
		}
		return nil
	})
}
