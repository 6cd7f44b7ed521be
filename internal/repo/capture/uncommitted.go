// Package capture reads a checkout's state as data: what is uncommitted, the
// checkout as commits, and its diff. Only StageIn changes an index that is not a copy.
package capture

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Checkout is a working tree, and what it has checked out.
type Checkout struct {
	gitcmd.Git
	Head gitdir.Head
}

// Open reads the HEAD of one of our worktrees, and fails unless git can work in it.
func Open(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) (Checkout, error) {
	if wt.Kind != store.KindGit {
		return Checkout{}, fault.New(fault.Usage, "a hook made %s, so git cannot read it", wt.Name).
			Try("use the version control system that made it")
	}
	if err := wt.Usable(); err != nil {
		return Checkout{}, err
	}
	head, err := loc.HeadIn(ctx, wt.GitDir)
	return Checkout{wt.Git(), head}, err
}

// Changes are how a checkout differs from its HEAD.
type Changes struct {
	git.Status
	// notWork are the paths that git status shows, and that are left out here.
	notWork []string
	// only has the files to stage, if isPartial is set.
	only      []string
	isPartial bool
}

// Empty reports whether nothing is uncommitted.
func (c Changes) Empty() bool {
	return len(c.Modified)+len(c.Untracked) == 0
}

// Files lists the uncommitted files. A repository inside is no file of this one.
func (c Changes) Files() []string {
	return lists.Sorted(c.Modified, c.NewFiles())
}

// NewFiles lists the untracked files.
func (c Changes) NewFiles() []string {
	return slices.DeleteFunc(slices.Clone(c.Untracked), func(path string) bool { return strings.HasSuffix(path, "/") })
}

// Uncommitted is git status, without the files that nobody has changed. Git lists such a file as modified
// if it was committed against its attributes, as with CRLF under text.
func (c Checkout) Uncommitted(ctx context.Context) (Changes, error) {
	status, err := c.Status(ctx)
	status.Untracked = slices.DeleteFunc(status.Untracked, isFileManagerCache)
	changes := Changes{Status: status}
	if err != nil || status.Staged || len(status.Modified) == 0 {
		return changes, err
	}
	changes.notWork, err = c.ReadOnly().SameBytesAsIndex(ctx, c.mayBeUnchanged(status.Modified))
	changes.Modified = lists.Except(status.Modified, changes.notWork)
	return changes, err
}

// mayBeUnchanged returns the files that still have the size and mode that git noted. Only these need to be compared,
// so most edits start no process.
func (c Checkout) mayBeUnchanged(paths []string) (found []string) {
	asked := lists.Set(paths)
	// What an unreadable index hides stays modified.
	_, _ = gitdir.ReadIndex(gitdir.Index(c.GitDir), len(c.Head.Commit), func(entry gitdir.IndexEntry) {
		if !asked[string(entry.Path)] || entry.Mode == gitdir.ModeSymlink || entry.Mode == gitdir.ModeSubmodule {
			return
		}
		info, err := os.Lstat(filepath.Join(c.WorkTree, string(entry.Path)))
		if err != nil || !info.Mode().IsRegular() || uint32(info.Mode())&0o100 != entry.Mode&0o100 {
			return
		}
		// Git notes a size of zero for a file that it means to read again.
		if entry.Stat.Size == uint32(info.Size()) || entry.Stat.Size == 0 {
			found = append(found, string(entry.Path))
		}
	})
	return found
}

// isFileManagerCache is true of the files that Finder and Explorer leave in a directory that was only looked at.
func isFileManagerCache(file string) bool {
	return path.Base(file) == ".DS_Store" || path.Base(file) == "Thumbs.db"
}

// Around keeps the changes at or below some paths.
func (c Changes) Around(paths []string) Changes {
	wanted := lists.NewPaths(paths)
	isOther := func(file string) bool { return !wanted.Meets(file) }
	c.only = slices.DeleteFunc(c.Files(), isOther)
	c.isPartial = true
	return c
}

// Colliding leaves out the untracked files that are in the way of no incoming one.
func (c Changes) Colliding(incoming []gitcmd.Difference) Changes {
	written := lists.NewPaths(gitcmd.Paths(slices.DeleteFunc(slices.Clone(incoming), gitcmd.Difference.Deleted)))
	c.Untracked = slices.DeleteFunc(slices.Clone(c.Untracked), func(file string) bool {
		return !strings.HasSuffix(file, "/") && !written.Meets(file)
	})
	return c
}
