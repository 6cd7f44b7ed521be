package pool

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Maintain checks the spares that were made before began. After warm, it also
// moves them to the base, and refills the pool.
func Maintain(ctx context.Context, w *workspace.Workspace, began time.Time) (err error) {
	p := Of(w)
	required := requirements{
		Recipe: w.WorktreeRecipe(w.Settings.Setup.Sparse),
		MaxAge: time.Duration(w.Settings.Trash.Keep),
		Fresh:  began,
	}
	if Wanted(w.Store) > 0 && p.unusedFor(required.MaxAge) {
		if err := warmRequests(p.Store).Delete(warmKey); err != nil {
			return err
		}
	}
	if Wanted(w.Store) > 0 && required.Recipe != nil {
		if required.Base, err = branch.DefaultBase(ctx, w); err != nil {
			return err
		}
	}
	if err := p.dropUnfit(ctx, required); err != nil {
		return err
	}
	for required.Base != "" && p.count() < p.plainCapacity() {
		if required.Recipe.IsSparse() {
			if err := w.EnableWorktreeConfig(ctx); err != nil {
				return err
			}
		}
		if err := w.MakeRoot(ctx, p.root); err != nil {
			return err
		}
		if err := p.build(ctx, required.Base, required.Recipe, w.Progress); err != nil {
			return err
		}
	}
	return p.refreshIndexes(ctx)
}

// requirements are what a plain spare has to meet to stay in the pool.
type requirements struct {
	Recipe *checkout.Recipe
	MaxAge time.Duration
	// Base, when set, is the commit to move them to.
	Base string
	// Fresh is a time after which a new spare is trusted without comparing its files.
	Fresh time.Time
}

// dropUnfit drops the plain spares that do not meet the requirements, and moves the others to the base.
func (p Pool) dropUnfit(ctx context.Context, required requirements) error {
	room := p.plainCapacity()
	return p.each(ctx, func(s *spare) bool {
		snapshot := checkout.Load(p.gitDir(s))
		if room == 0 || !p.affords(0, 0) || snapshot == nil || !p.meets(s, snapshot, required) {
			return false
		}
		isBehind := required.Base != "" && required.Base != snapshot.Commit
		if isBehind && len(s.Kept) == 0 && p.advance(ctx, s, snapshot, required.Base) != nil {
			return false
		}
		room--
		return true
	})
}

func (p Pool) meets(s *spare, snapshot *checkout.Snapshot, required requirements) bool {
	if !p.usable(s) || !snapshot.Recipe.Equal(required.Recipe) {
		return false
	}
	isFresh := !s.CreatedAt.Before(required.Fresh)
	return isFresh || time.Since(s.CreatedAt) <= required.MaxAge && p.pristine(s, snapshot)
}

func (p Pool) advance(ctx context.Context, s *spare, snapshot *checkout.Snapshot, base string) error {
	planned, err := p.planPlain(ctx, snapshot.Commit, base)
	if err != nil {
		return err
	}
	if err := checkout.Revoke(p.gitDir(s)); err != nil {
		return err
	}
	if err := p.writer(s).SetCone(ctx, snapshot.Recipe.Sparse, snapshot.Recipe.Inherited); err != nil {
		return err
	}
	if err := planned.write(ctx, p.writer(s)); err != nil {
		return err
	}
	return p.publishUnfiltered(ctx, s, base, &snapshot.Recipe)
}

// refreshIndexes makes the first git status in a large spare quick.
// Git hashes every file that was written in the same second as the index.
// Once that second is over and the files are seen to be unchanged, the index can be given a later time.
func (p Pool) refreshIndexes(ctx context.Context) error {
	spares, _, err := p.spares().All()
	for _, s := range spares {
		snapshot := checkout.Load(p.gitDir(s))
		if snapshot == nil || !snapshot.Large() || snapshot.RacyBytes(p.gitDir(s)) < 4<<20 {
			continue
		}
		nextSecond := time.Unix(0, snapshot.IndexTime).Truncate(time.Second).Add(time.Second)
		time.Sleep(min(time.Until(nextSecond)+clockLag, 2*time.Second))
		err = errors.Join(err, p.Store.With(ctx, s.lock(), func() error { return p.refreshIndex(s) }))
	}
	return err
}

// refreshIndex gives a spare's index the present time. The caller holds the spare's lock.
func (p Pool) refreshIndex(s *spare) error {
	snapshot := checkout.Load(p.gitDir(s))
	if snapshot == nil { // it has been claimed meanwhile
		return nil
	}
	if !p.pristine(s, snapshot) {
		return p.drop(s)
	}
	if err := disk.Touch(gitdir.Index(p.gitDir(s))); err != nil {
		return err
	}
	return checkout.Take(p.gitDir(s), s.Tree, snapshot.Commit, &snapshot.Recipe)
}

// unusedFor reports whether the pool has been idle for maxAge: nobody has run warm, and no spare has been replaced.
func (p Pool) unusedFor(maxAge time.Duration) bool {
	spares, _, _ := p.spares().All()
	sinceWarm := time.Since(disk.ModTime(warmRequests(p.Store).File(warmKey)))
	isRecent := func(s *spare) bool { return time.Since(s.CreatedAt) <= maxAge }
	return len(spares) > 0 && sinceWarm > max(maxAge, time.Minute) && !slices.ContainsFunc(spares, isRecent)
}
