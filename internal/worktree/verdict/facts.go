package verdict

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Facts are what is known of one worktree.
type Facts struct {
	Head gitdir.Head
	Files
	Commits
	Use
	Operation  string
	Locked     bool
	LockReason string
	// Unknown describes each check that could not be completed.
	Unknown []string
	// ByHook is whether a hook made the worktree. Such a worktree cannot go to the trash.
	ByHook bool
	// Missing is whether its directory was deleted, and IsCurrent whether the command runs in it.
	Missing, IsCurrent bool
	Ephemeral          bool
	LastActive         time.Time
	// SinceBaseline says how the worktree differs from the policy's baseline. NewIgnored lists the ignored paths that
	// are newer than the baseline.
	SinceBaseline string
	NewIgnored    []string
}

// Inquiry says how closely to look at worktrees.
type Inquiry struct {
	*workspace.Workspace
	Policy Policy
	// Thorough walks ignored directories too, as every removal must.
	Thorough bool
	// Counts asks for ahead and behind even where the verdict does not need them.
	Counts bool
}

// Gather collects the facts of each worktree. It takes no lock and changes nothing.
func (q Inquiry) Gather(ctx context.Context, worktrees []workspace.Worktree) []Facts {
	if len(worktrees) == 0 {
		return nil
	}
	facts := QuickFacts(ctx, q.Location, worktrees)
	var lock sync.Mutex
	note := func(i int, err error) {
		if err != nil {
			lock.Lock()
			defer lock.Unlock()
			facts[i].Unknown = append(facts[i].Unknown, strings.Split(err.Error(), "\n")...)
		}
	}
	var background sync.WaitGroup
	background.Go(func() { q.gatherCommits(ctx, worktrees, facts, note) })
	var table proc.Table
	var scanErr error
	background.Go(func() { table, scanErr = proc.Scan() })
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, wt := range worktrees {
		if wt.Kind != store.KindGit || wt.GitDir == "" {
			continue
		}
		group.Go(func() error {
			var err error
			facts[i].Operation, err = gitcmd.InGitDir(wt.GitDir).PausedOperation(ctx)
			note(i, err)
			if wt.Presence == store.Present && wt.Settled() {
				facts[i].Files, err = q.gatherFiles(ctx, wt, facts[i].Head)
				note(i, err)
			} else if wt.Presence == store.Missing {
				facts[i].Files, err = gatherLeftovers(ctx, wt)
				note(i, err)
			}
			return nil
		})
	}
	_ = group.Wait() // failures are facts
	background.Wait()
	q.gatherProcesses(table, worktrees, facts)
	for i, wt := range worktrees {
		note(i, scanErr)
		note(i, q.compareWithBaseline(ctx, wt, &facts[i]))
		facts[i].LastActive = latest(facts[i].LastActive, wt.Path, facts[i].Modified, facts[i].Untracked, facts[i].Hidden)
	}
	return facts
}

// QuickFacts collects the facts that can be read without starting a process for each worktree. They are not enough for
// a verdict.
func QuickFacts(ctx context.Context, loc *workspace.Location, worktrees []workspace.Worktree) []Facts {
	facts := make([]Facts, len(worktrees))
	headOf := gitcmd.Heads(ctx, loc.Repo)
	for i, wt := range worktrees {
		f := &facts[i]
		f.Use, f.Unknown = holders(wt)
		f.Missing = wt.Presence == store.Missing
		f.IsCurrent = disk.Within(wt.Path, loc.Cwd)
		f.Ephemeral = wt.Ephemeral
		f.LastActive = latest(disk.ModTime(wt.Path), "", []string{loc.Store.Worktrees().File(wt.Key())})
		switch {
		case wt.Presence == store.Missing:
		case wt.Kind == store.KindHook:
			f.ByHook = true
			f.Unknown = append(f.Unknown, "a hook made it, so what it holds cannot be checked")
		case wt.Presence != store.Present:
			f.Unknown = append(f.Unknown, wt.Problem)
		case !wt.Settled():
			f.Unknown = append(f.Unknown, fmt.Sprintf("it is still %s", wt.Phase))
		}
		if wt.GitDir == "" {
			continue
		}
		f.LastActive = latest(f.LastActive, wt.GitDir, gitdir.ActivityFiles)
		f.LockReason, f.Locked = gitdir.Locked(wt.GitDir)
		var err error
		if f.Head, err = headOf(wt.GitDir); err != nil {
			f.Unknown = append(f.Unknown, err.Error())
		}
	}
	return facts
}

// QuickFactsOf is QuickFacts for one worktree.
func QuickFactsOf(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) Facts {
	return QuickFacts(ctx, loc, []workspace.Worktree{wt})[0]
}

func latest(known time.Time, dir string, lists ...[]string) time.Time {
	for _, paths := range lists {
		for _, path := range paths[:min(len(paths), 1000)] {
			if changed := disk.ModTime(filepath.Join(dir, path)); changed.After(known) {
				known = changed
			}
		}
	}
	return known
}

// Of is Gather for one worktree.
func (q Inquiry) Of(ctx context.Context, wt workspace.Worktree) Facts {
	return q.Gather(ctx, []workspace.Worktree{wt})[0]
}

func (q Inquiry) compareWithBaseline(ctx context.Context, wt workspace.Worktree, f *Facts) (err error) {
	baseline := cmp.Or(q.Policy.Unchanged, q.Policy.Delivered)
	if baseline == nil || wt.Presence != store.Present || wt.GitDir == "" {
		return nil
	}
	copies := wt.CopyDigests()
	for _, path := range f.Ignored {
		_, isCopy := copies[path]
		if !isCopy && !baseline.At.IsZero() && !disk.ModTime(filepath.Join(wt.Path, path)).Before(baseline.At) {
			f.NewIgnored = append(f.NewIgnored, path)
		}
	}
	c := capture.Checkout{Git: wt.Git(), Head: f.Head}
	if q.Policy.Unchanged != nil {
		f.SinceBaseline, err = c.WorkSince(ctx, *baseline, f.Changes, f.BranchTip)
	} else {
		f.SinceBaseline, err = c.ChangeSince(ctx, *baseline, f.Changes)
	}
	return err
}
