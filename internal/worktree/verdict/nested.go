package verdict

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// findRepositories lists the directories below top that have a .git.
func findRepositories(top string) ([]string, error) {
	var lock sync.Mutex
	var found []string
	err := disk.Walk(top, func(rel string, _ *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		for _, entry := range entries {
			if entry.Name() != ".git" {
				if entry.IsDir() {
					enter = append(enter, entry.Name())
				}
			} else if rel != "" {
				lock.Lock()
				found = append(found, rel)
				lock.Unlock()
			}
		}
		return enter, nil
	})
	slices.Sort(found)
	return found, err
}

// judgeInner looks into each submodule and nested repository.
func (f *Files) judgeInner(ctx context.Context, wt workspace.Worktree, submodules []string) error {
	var problems []error
	judged := map[string]bool{}
	for _, rel := range lists.Distinct(slices.Concat(submodules, f.Nested)...) {
		top := filepath.Join(wt.Path, rel)
		own, err := gitdir.Of(top)
		isSubmodule := slices.Contains(submodules, rel) || err == nil && disk.Within(wt.GitDir, own)
		var work bool
		switch {
		case err == nil && gitdir.Is(own):
			judged[own] = true
			if work, err = holdsWork(ctx, top, own, wt); err != nil {
				problems = append(problems, fmt.Errorf("the repository in %s: %w", rel, err))
			}
		case isSubmodule: // not initialised, and git shows nothing of what is in it
			entries, _ := os.ReadDir(top)
			work = len(entries) > 0
		}
		if work && isSubmodule {
			f.SubmoduleWork = append(f.SubmoduleWork, rel)
		} else if work {
			f.NestedWork = append(f.NestedWork, rel)
		}
	}
	// A submodule that was removed or deinitialised leaves its commits in our git dir.
	for _, own := range gitdir.Modules(wt.GitDir) {
		if judged[own] {
			continue
		}
		work, err := holdsCommits(ctx, gitcmd.Checkout(own, own), true)
		problems = append(problems, err)
		if work {
			f.SubmoduleWork = append(f.SubmoduleWork, gitdir.ModuleName(wt.GitDir, own))
		}
	}
	return errors.Join(problems...)
}

// isCopy reports whether a nested repository is an unchanged copy that setup made: the main checkout has each of its
// files, with the same size and time.
func isCopy(top, main, rel string) bool {
	if main == "" || !disk.IsDir(filepath.Join(top, rel, ".git")) || disk.Obstructed(main, rel+"/") {
		return false
	}
	return filepath.WalkDir(filepath.Join(top, rel), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !sameFile(path, main+strings.TrimPrefix(path, top)) {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}

func sameFile(a, b string) bool {
	if target, err := os.Readlink(a); err == nil {
		other, _ := os.Readlink(b)
		return target == other
	}
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return firstErr == nil && secondErr == nil && first.Size() == second.Size() && first.ModTime().Equal(second.ModTime())
}

func holdsWork(ctx context.Context, top, own string, outer workspace.Worktree) (bool, error) {
	c := capture.Checkout{Git: gitcmd.Checkout(top, own).ReadOnly()}
	var err error
	if c.Head.Commit, err = c.ResolveCommit(ctx, "HEAD"); err != nil {
		return false, err
	}
	entries, _ := os.ReadDir(top)
	neverCheckedOut := len(entries) == 1 && !disk.Exists(gitdir.Index(own))
	if neverCheckedOut && gitdir.RefsAreAsCloned(own) {
		if url, err := c.ConfigValue(ctx, "remote.origin.url"); err != nil || url != "" {
			return false, err
		}
	}
	if changes, err := c.Uncommitted(ctx); err != nil || !changes.Empty() && !neverCheckedOut {
		return err == nil, err
	}
	if operation, err := c.PausedOperation(ctx); err != nil || operation != "" {
		return err == nil, err
	}
	marks, err := c.Marks(ctx)
	if err != nil {
		return false, err
	}
	if hidden, err := c.HiddenEdits(ctx, marks); err != nil || len(hidden) > 0 {
		return err == nil, err
	}
	if _, locked := gitdir.Locked(own); locked {
		return true, nil
	}
	common := gitdir.Common(own)
	refsGoToo := disk.Within(outer.Path, common) || disk.Within(outer.GitDir, common)
	standsOutside := func(linked string) bool {
		top := gitdir.Top(linked)
		return top != "" && disk.Exists(top) && !disk.Within(outer.Path, top)
	}
	if refsGoToo && slices.ContainsFunc(gitdir.Linked(common), standsOutside) {
		return true, nil
	}
	return holdsCommits(ctx, c.Git, refsGoToo)
}

// holdsCommits reports whether removing the worktree would lose commits of a repository inside it.
// When that repository's refs are kept elsewhere, only the commits of a detached HEAD are at risk.
func holdsCommits(ctx context.Context, c gitcmd.Git, refsGoToo bool) (bool, error) {
	hasUnheld := c.HasDetachedCommits
	if refsGoToo {
		hasUnheld = c.HasUnpushedCommits
		if stash, err := c.ResolveCommit(ctx, "refs/stash"); err != nil || stash != "" {
			return err == nil, err
		}
	}
	unheld, err := hasUnheld(ctx)
	if err != nil || !unheld && !refsGoToo {
		return false, err
	}
	log, err := c.Reflog(ctx, "HEAD")
	made := log.LastMade()
	switch {
	case err != nil:
		return false, err
	case unheld: // a dependency that was cloned at a tag, or fetched by its id, is on no remote branch either
		return made != "" || !log.Complete(), nil
	case made == "":
		return false, nil
	}
	// Tags come with a clone too, so one counts only when it alone holds a commit that was made here.
	return c.OnlyTagsContain(ctx, made)
}
