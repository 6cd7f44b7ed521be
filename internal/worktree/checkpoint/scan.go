package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// scanner reads one worktree. It takes none of git's locks.
type scanner struct {
	Log
	capture.Checkout
	wt workspace.Worktree
}

// scan returns the present state, and stores its files.
func (s scanner) scan(ctx context.Context, options Options) (*State, error) {
	state := &State{Head: s.Head, Branch: s.wt.Branch, BranchTip: s.Head.Commit}
	var paths []string
	for _, copied := range s.wt.Copies {
		paths = append(paths, copied.Path)
	}
	if !options.IsNew {
		var index errgroup.Group
		var marks capture.Marks
		index.Go(func() (err error) {
			marks, err = s.readIndex(ctx, state)
			return err
		})
		suspects, err := s.suspects(ctx)
		if err := errors.Join(err, index.Wait()); err != nil {
			return nil, err
		}
		for _, entry := range state.Index {
			suspects = append(suspects, string(entry.Path))
		}
		aside, err := s.setAside()
		if err != nil {
			return nil, err
		}
		suspects = slices.Concat(suspects, asNames(state.IntentToAdd), aside)
		paths = append(paths, s.withoutRepositories(state, suspects, marks.Submodules)...)
	}
	paths = lists.Except(paths, companionsOf(copiedDatabases(s.wt)))
	return state, s.readFiles(ctx, state, lists.Sorted(paths, options.Also))
}

// setAside lists the untracked files that wait while a sync is paused. Git ignores them, but they are work.
func (s scanner) setAside() (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(s.WorkTree), capture.AsideDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, name)
		}
		if disk.Absent(err) {
			return nil
		}
		return err
	})
	return paths, err
}

func (s scanner) readIndex(ctx context.Context, state *State) (capture.Marks, error) {
	index, indexErr := s.ReadIndex(ctx)
	state.setIndex(index)
	var operationErr, tipErr error
	state.Operation, operationErr = s.PausedOperation(ctx)
	if operationErr == nil {
		state.Paused, operationErr = s.readPaused(ctx, state.Operation)
	}
	if s.Head.Branch != s.wt.Branch {
		state.BranchTip, tipErr = s.ResolveCommit(ctx, "refs/heads/"+s.wt.Branch)
	}
	return index.Marks, errors.Join(indexErr, operationErr, tipErr)
}

// suspects lists the files that may differ from HEAD. The path of a nested repository ends in a slash. It prefers the
// snapshot, which shows what git status misses: line ends, modes, and edits under assume-unchanged.
func (s scanner) suspects(ctx context.Context) ([]string, error) {
	snapshot := checkout.Load(s.GitDir)
	if snapshot == nil {
		return s.suspectsByStatus(ctx)
	}
	paths, err := s.unknownToSnapshot(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	difference, err := snapshot.Compare(s.GitDir, s.WorkTree, nil)
	if err != nil { // git passes over a directory that it may not read
		return s.suspectsByStatus(ctx)
	}
	added, err := s.notIgnored(ctx, difference)
	return slices.Concat(paths, difference.Stale, added), err
}

// unknownToSnapshot lists the possible differences from HEAD that a comparison with the snapshot would miss, because
// HEAD or the sparse cone has changed since the checkout.
func (s scanner) unknownToSnapshot(ctx context.Context, snapshot *checkout.Snapshot) (paths []string, err error) {
	var committed []gitcmd.Difference
	if snapshot.Commit != s.Head.Commit {
		committed, err = s.DiffTrees(ctx, snapshot.Commit, s.Head.Commit)
	}
	// Fall back on git status if git gc has pruned the snapshot's commit, or if a changed cone may have added files.
	if err != nil || gitdir.ConeChangedSince(s.GitDir, time.Unix(0, snapshot.TakenAt)) {
		paths, err = s.suspectsByStatus(ctx)
	}
	return append(paths, gitcmd.Paths(committed)...), err
}

// notIgnored lists the files of the residue that git does not ignore.
func (s scanner) notIgnored(ctx context.Context, difference checkout.Difference) ([]string, error) {
	isAdded := lists.Set(difference.Added)
	var asked, files, repositories []string
	for _, name := range difference.Residue {
		info, err := os.Lstat(filepath.Join(s.WorkTree, name))
		switch {
		case err != nil || name == ".git":
		case path.Base(name) == ".git":
			repositories = append(repositories, path.Dir(name))
		case info.IsDir() || isAdded[name]:
			asked = append(asked, name)
		default:
			files = append(files, name)
		}
	}
	// Only the index tells a submodule from a tracked directory in which someone has run git init.
	inRepositories, err := s.Untracked(ctx, repositories)
	if err != nil {
		return nil, err
	}
	asked = slices.DeleteFunc(asked, lists.NewPaths(repositories).Holds)
	listed, err := s.listedByGit(ctx, asked)
	return slices.Concat(files, inRepositories, listed), err
}

// mostNamed is how many paths are named to git. Beyond that, one walk of the whole tree is quicker.
const mostNamed = 500

// listedByGit returns the files at or below paths that git does not ignore, tracked or not.
func (s scanner) listedByGit(ctx context.Context, paths []string) ([]string, error) {
	// Without an index, git also looks into a directory that stands where a tracked file was.
	g := s.WithIndex(filepath.Join(s.GitDir, "no-index"))
	if len(paths) <= mostNamed {
		return g.Untracked(ctx, paths)
	}
	all, err := g.Untracked(ctx, []string{"."})
	if err != nil {
		return nil, err
	}
	wanted := lists.NewPaths(paths)
	return slices.DeleteFunc(all, func(name string) bool { return !wanted.Holds(strings.TrimSuffix(name, "/")) }), nil
}

func (s scanner) suspectsByStatus(ctx context.Context) ([]string, error) {
	status, statusErr := s.Status(ctx)
	marks, marksErr := s.Marks(ctx)
	return slices.Concat(status.Modified, status.Untracked, marks.AssumeUnchanged, marks.SkipWorktree), errors.Join(statusErr, marksErr)
}

// withoutRepositories leaves out submodules and other repositories inside, and names them as skipped.
func (s scanner) withoutRepositories(state *State, paths, submodules []string) []string {
	repositories := slices.Clone(submodules)
	for _, name := range paths {
		if dir, isRepository := strings.CutSuffix(name, "/"); isRepository {
			repositories = append(repositories, dir)
		}
	}
	for _, dir := range lists.Sorted(repositories) {
		if entries, _ := os.ReadDir(filepath.Join(s.WorkTree, dir)); len(entries) > 0 {
			state.Skipped = append(state.Skipped, Path(dir+"/"))
		}
	}
	inside := lists.NewPaths(repositories)
	return slices.DeleteFunc(paths, func(name string) bool { return inside.Holds(strings.TrimSuffix(name, "/")) })
}
