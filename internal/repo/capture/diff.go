package capture

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// DiffOptions are what git diff is given.
type DiffOptions struct {
	// Flags are git's own, such as --stat.
	Flags []string
	Paths []string
	// Since, if set, is the tree or commit to compare with.
	Since string
}

// ChangedFile is one file of a diff.
type ChangedFile struct {
	Path string `json:"path"`
	// Status is git's letter: A, D, M, R or T.
	Status string `json:"status"`
	// From is the old name of a renamed file.
	From *string `json:"from"`
}

// Patch is the result of diff.
type Patch struct {
	Name string `json:"name"`
	// Since is the commit that the worktree is compared with.
	Since string        `json:"since"`
	Files []ChangedFile `json:"files"`
	// Patch is what git diff prints.
	Patch string `json:"patch"`
}

// Diff is all that a worktree has changed: committed, uncommitted and new.
type Diff struct {
	name string
	git  gitcmd.Git
	diff gitcmd.Diff
}

// NewDiff compares the worktree with where it left its target.
func NewDiff(
	ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, temp *gitcmd.TempObjects, options DiffOptions,
) (*Diff, error) {
	c, err := Open(ctx, w.Location, wt)
	if err != nil {
		return nil, err
	}
	since := options.Since
	if since == "" {
		if since, err = forkPoint(ctx, w, wt, c.Head); err != nil {
			return nil, err
		}
	}
	d := &Diff{name: wt.Name}
	d.diff = gitcmd.Diff{Since: since, Flags: absoluteOutput(w.Cwd, options.Flags), Paths: options.Paths}
	c.Git = temp.Query(c.Git)
	changes, err := c.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	if d.git, err = c.Stage(ctx, temp, changes); err != nil {
		return nil, err
	}
	d.git = d.git.WithoutTextconvCache(w.GitConfig)
	// Paths mean what they mean where the caller stands, in whichever checkout that is.
	d.git.Dir = workspace.SameSubdir(wt.Path, w.CallerSubdir())
	return d, nil
}

// Patch returns the diff as data.
func (d *Diff) Patch(ctx context.Context) (*Patch, error) {
	text, patchErr := d.git.Patch(ctx, d.diff)
	files, filesErr := d.git.DiffFiles(ctx, d.diff)
	if err := cmp.Or(patchErr, filesErr); err != nil {
		return nil, err
	}
	patch := &Patch{Name: d.name, Since: d.diff.Since, Files: []ChangedFile{}, Patch: text}
	for _, file := range files {
		changed := ChangedFile{Path: file.Path, Status: file.Status, From: phrase.Known(file.From)}
		patch.Files = append(patch.Files, changed)
	}
	return patch, nil
}

// Show lets git print the diff, with its pager and colours. differs is what --exit-code reports.
func (d *Diff) Show(ctx context.Context, streams git.Streams) (differs bool, err error) {
	return d.git.ShowDiff(ctx, d.diff, streams)
}

// Sides are the two ends of a diff.
type Sides struct {
	// Base is the commit that the worktree is compared with.
	Base string `json:"base"`
	// Files is a tree of the worktree's files. Its new objects are in the diff's temporary directory.
	Files string `json:"files"`
}

// Sides writes the worktree's files as a tree, which stays the same while the worktree goes on changing.
func (d *Diff) Sides(ctx context.Context) (Sides, error) {
	files, err := d.git.WriteTree(ctx)
	return Sides{Base: d.diff.Since, Files: files}, err
}

// absoluteOutput keeps the file of --output from landing in the worktree, where git runs.
func absoluteOutput(cwd string, flags []string) []string {
	flags = slices.Clone(flags)
	for i, flag := range flags {
		if file, ok := strings.CutPrefix(flag, "--output="); ok {
			flags[i] = "--output=" + disk.From(cwd, file)
		} else if i > 0 && flags[i-1] == "--output" {
			flags[i] = disk.From(cwd, flag)
		}
	}
	return flags
}

// forkPoint is the worktree's base, or the later commit of its target that it has caught up with.
func forkPoint(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head gitdir.Head) (string, error) {
	target, err := branch.FindTarget(ctx, w, wt.Line)
	if err != nil {
		return "", err
	}
	base, err := w.Git().ResolveCommit(ctx, wt.BaseCommit) // after a rebase it may have been pruned
	if err != nil {
		return "", err
	}
	if others := lists.Distinct(append(target.ComparedTips(head), base)...); head.Commit != "" && len(others) > 0 {
		if since, err := w.Git().MergeBase(ctx, head.Commit, others...); since != "" || err != nil {
			return since, err
		}
	}
	if base != "" {
		return base, nil
	}
	return w.Git().EmptyTree(ctx)
}
