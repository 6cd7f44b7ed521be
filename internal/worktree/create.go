package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// create makes a worktree. Until its checkout is whole, a failure takes everything back.
func create(ctx context.Context, loc *workspace.Location, options AddOptions, holders []store.Holder) (*Added, error) {
	planner, err := newPlanner(ctx, loc, options)
	if err != nil {
		return nil, err
	}
	w := planner.Workspace
	record := &store.Record{
		ID: store.NewID(), Name: options.Name, Kind: store.KindGit, Phase: store.Creating, CommonDir: w.Repo.CommonDir,
		Ephemeral: phrase.Or(options.Ephemeral, w.Settings.GC.Ephemeral()(options.Name)),
		CreatedAt: store.Now(), Holders: holders, Setup: store.SetupSkipped,
		Resources: store.Resources{ID: options.ResourceID},
	}
	if options.ResourceID != "" {
		// What is left of the earlier worktree may be named after its slot.
		if left, _ := w.Store.Teardowns().Get(options.ResourceID); left != nil {
			record.Slot, record.Port = left.Slot, left.Port
		}
	}
	if len(w.Settings.Hooks.Create) > 0 {
		if options.Reserve {
			return reserve(ctx, w, record, options)
		}
		return createByHook(ctx, w, record, options)
	}
	if err := checkSetup(w, phrase.Or(options.Setup, options.PR == 0)); err != nil {
		return nil, err
	}
	plan, err := planner.Plan(ctx)
	if err != nil {
		return nil, err
	}
	if options.Stem != "" && (!plan.Create || plan.Tracks != "" || plan.Replaces != "") {
		return nil, errBranchTaken
	}
	record.Path = filepath.Join(w.Root(), record.Key())
	record.Line = plan.Line
	record.StartCommit = plan.Start
	record.NewBranch = plan.Create
	record.Untrusted = plan.PR != 0 && !phrase.Or(options.Setup, false)
	if record.Untrusted && options.PR == 0 && options.Setup == nil {
		w.Note("%s has the code of pull request %d, so it gets no setup unless --setup is given", record.Name, plan.PR)
	}
	if record.Sparse, err = sparseDirs(ctx, w, options.Sparse, plan.Start); err != nil {
		return nil, err
	}
	if options.Reserve {
		return reserve(ctx, w, record, options)
	}
	leftBehind := make(chan int, 1)
	go func() { leftBehind <- commitsLeftBehind(ctx, w, options, plan) }()
	added, err := checkOutAndSetUp(ctx, w, record, plan, options)
	if added == nil {
		return nil, err
	}
	if count := <-leftBehind; count > 0 {
		w.Note("%s starts from %s, which lacks %s of your HEAD; --base HEAD starts from there",
			record.Name, plan.BaseRef, phrase.Count(count, "commit"))
	}
	if added.Placed != nil {
		mentionInit(ctx, w)
	}
	w.RememberGit()
	if w.AutoGCDue() || pool.Wanted(w.Store) > 0 || len(w.Settings.Hooks.Prepare) > 0 {
		w.RequestHousekeeping()
	}
	return added, err
}

// creatingReason marks git's lock on a worktree that is not whole yet. It keeps git worktree prune away.
func creatingReason(record *store.Record) string {
	return "git agent-wt is creating it: " + record.ID
}

// register writes the record, and has git make the branch and an empty worktree.
func register(ctx context.Context, w *workspace.Workspace, wt *workspace.Worktree, plan branch.Plan) (recorded bool, err error) {
	record := wt.Record
	err = w.ChangeShared(ctx, func(g gitcmd.Git) error {
		if err := checkPathFree(w, record.Path); err != nil {
			return err
		}
		if !plan.Create || plan.Replaces != "" {
			if err := checkBranchFree(ctx, w, record.Branch); err != nil {
				return err
			}
		}
		if err := assignSlot(w, record); err != nil {
			return err
		}
		if record.RootID, err = w.PrepareRoot(filepath.Dir(record.Path)); err != nil {
			return err
		}
		if plan.Replaces != "" {
			if err := deleteBranch(ctx, g, w.GitConfig, record.Branch, plan.Replaces); err != nil {
				return err
			}
		}
		if err := w.Save(record); err != nil {
			return err
		}
		recorded = true
		if err := makeBranch(ctx, w, g, record, plan); err != nil {
			return err
		}
		if err := g.AddEmptyWorktree(ctx, record.Path, record.Branch, creatingReason(record)); err != nil {
			return err
		}
		if wt.GitDir, err = gitdir.Of(record.Path); err != nil {
			return err
		}
		record.GitDirName = filepath.Base(wt.GitDir)
		return errors.Join(mark(wt.GitDir, record), w.Store.KeptBranches().Delete(record.Key()))
	})
	return recorded, err
}

func mark(gitDir string, record *store.Record) error {
	return os.WriteFile(filepath.Join(gitDir, store.MarkFile), []byte(record.ID+"\n"), 0o666)
}

func checkPathFree(w *workspace.Workspace, path string) error {
	if !disk.Exists(path) {
		return nil
	}
	taken := fault.New(fault.Exists, "%s already exists, and is not one of our worktrees", path).Try("choose another name, or move it away")
	if own, err := gitdir.Of(path); err == nil && gitdir.Common(own) == w.Repo.CommonDir {
		taken.Hint = fmt.Sprintf("take it over with 'git agent-wt adopt %s', or choose another name", path)
	}
	return taken
}

// newPlanner fails for a bad git, bad settings or a bad root, and changes nothing.
func newPlanner(ctx context.Context, loc *workspace.Location, o AddOptions) (*branch.Planner, error) {
	p, err := branch.NewPlanner(ctx, loc, branch.Request{
		Name: o.Name, Base: o.Base, Branch: o.Branch, PR: o.PR, Fetch: o.Fetch, Carry: o.Carry, FromHead: o.FromHead, FetchDaily: o.FetchDaily, Line: o.Line,
	})
	switch {
	case err != nil || len(p.Settings.Hooks.Create) > 0:
		return p, err
	case !loc.InGit():
		return nil, workspace.NotApproved("create")
	}
	return p, p.CheckRoot(p.Root())
}

// commitsLeftBehind counts the commits of the caller's HEAD that the new worktree lacks.
// It returns 0 if the caller chose the base.
func commitsLeftBehind(ctx context.Context, w *workspace.Workspace, options AddOptions, plan branch.Plan) int {
	chosen := options.Base != "" || options.PR != 0 || options.Line != nil || plan.Start != plan.BaseCommit
	if chosen || plan.Head.Commit == "" || plan.Head.Commit == plan.Start {
		return 0
	}
	count, _ := w.Git().CountCommits(ctx, plan.Head.Commit, plan.Start) // only a note depends on it
	return count
}

func checkOutAndSetUp(ctx context.Context, w *workspace.Workspace, record *store.Record, plan branch.Plan, options AddOptions) (*Added, error) {
	added := &Added{Worktree: workspace.Worktree{Record: record}}
	recorded, err := register(ctx, w, &added.Worktree, plan)
	if !recorded {
		return nil, err
	}
	if err == nil {
		err = fill(ctx, w, added, options.SetupLater || phrase.Or(options.Setup, true))
	}
	if err == nil && options.Carry {
		err = carry(ctx, w, added.Worktree)
	}
	if err == nil && phrase.Or(options.Setup, !record.Untrusted) {
		err = runSetup(ctx, w, added)
	} else if err == nil {
		err = savePhase(w, record, store.Ready, store.SetupSkipped)
	}
	switch {
	case record.Phase == store.Creating:
		return nil, errors.Join(err, rollBack(context.WithoutCancel(ctx), w, record))
	case errors.Is(err, context.Canceled): // path and list have shown it, so it may hold work
		record.Phase = store.Creating
		return nil, errors.Join(err, trashHalfMade(context.WithoutCancel(ctx), w, record))
	}
	return added, err
}
