package verdict

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Files are the facts about a working tree and its index.
type Files struct {
	capture.Changes
	Hidden        []string
	EditedCopies  []string
	NestedWork    []string
	SubmoduleWork []string
	// Nested are all the repositories inside, with or without work.
	Nested []string
	// IndexIsHead is whether the index is known to name no object beyond HEAD's.
	IndexIsHead bool
}

func (q Inquiry) gatherFiles(ctx context.Context, wt workspace.Worktree, head gitdir.Head) (Files, error) {
	c := capture.Checkout{Git: wt.Git().ReadOnly(), Head: head}
	var files Files
	var statusErr, walkErr error
	var status sync.WaitGroup
	status.Go(func() { files.Changes, statusErr = c.Uncommitted(ctx) })
	marks, indexErr := c.Marks(ctx)
	if indexErr == nil {
		files.Hidden, indexErr = c.HiddenEdits(ctx, marks)
	}
	if q.Thorough {
		files.Nested, walkErr = findRepositories(wt.Path)
	}
	status.Wait()
	err := errors.Join(statusErr, indexErr, walkErr)
	files.Hidden = lists.Except(files.Hidden, files.Modified)
	files.IndexIsHead = err == nil && !files.Staged && !marks.ResolveUndo
	files.EditedCopies = editedCopies(wt.Path, wt.Copies)
	err = errors.Join(err, files.judgeInner(ctx, wt, marks.Submodules))
	files.NestedWork = slices.DeleteFunc(files.NestedWork, func(rel string) bool { return isCopy(wt.Path, q.Main, rel) })
	return files, err
}

// gatherLeftovers finds what the git dir of a deleted directory still holds.
func gatherLeftovers(ctx context.Context, wt workspace.Worktree) (Files, error) {
	var files Files
	var err error
	if disk.Exists(gitdir.Index(wt.GitDir)) {
		c := gitcmd.InGitDir(wt.GitDir).ReadOnly()
		staged, stagedErr := c.Staged(ctx, "HEAD")
		unmerged, unmergedErr := c.Unmerged(ctx)
		files.Modified = append(gitcmd.Paths(staged), unmerged...)
		err = errors.Join(stagedErr, unmergedErr)
	}
	err = errors.Join(err, files.judgeInner(ctx, wt, nil))
	return files, err
}

func editedCopies(top string, copies []store.Copy) []string {
	var edited []string
	for _, copied := range copies {
		if copied.Path == config.ClaudeLocalSettings { // the client saves each permission there by itself
			continue
		}
		if digest, err := disk.Digest(filepath.Join(top, copied.Path)); !disk.Absent(err) && digest != copied.Digest {
			edited = append(edited, copied.Path)
		}
	}
	return edited
}

// Disposable lists the ignored directories that are known to hold no work.
func (f Facts) Disposable(copies []store.Copy) []string {
	if len(f.Unknown) > 0 {
		return nil
	}
	mustKeep := slices.Concat(f.NestedWork, f.SubmoduleWork)
	for _, copied := range copies {
		mustKeep = append(mustKeep, copied.Path)
	}
	var dirs []string
	for _, ignored := range f.Ignored {
		holds := func(path string) bool {
			return strings.HasPrefix(path+"/", ignored) || strings.HasPrefix(ignored, path+"/")
		}
		if dir, isDir := strings.CutSuffix(ignored, "/"); isDir && !slices.ContainsFunc(mustKeep, holds) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
