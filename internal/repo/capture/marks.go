package capture

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Marks are the index entries that git status passes over.
type Marks struct {
	Submodules                    []string
	AssumeUnchanged, SkipWorktree []string
	// ResolveUndo is whether the index may name blobs of conflicts that were resolved.
	ResolveUndo bool
	// unwatched are under assume-unchanged or skip-worktree.
	unwatched []string
}

// Marks reads the marked entries from the index. It leaves out the files that a sparse checkout lacks.
func (c Checkout) Marks(ctx context.Context) (Marks, error) {
	var marks Marks
	sparse := gitdir.IsSparse(c.GitDir)
	files := sparseFiles{top: c.WorkTree}
	add := func(name string, assumed, skipped, submodule bool) {
		if skipped && sparse && files.lacks(name) {
			return
		}
		if submodule {
			marks.Submodules = append(marks.Submodules, name)
		}
		if assumed {
			marks.AssumeUnchanged = append(marks.AssumeUnchanged, name)
		}
		if skipped {
			marks.SkipWorktree = append(marks.SkipWorktree, name)
		}
		if assumed || skipped {
			marks.unwatched = append(marks.unwatched, name)
		}
	}
	extensions, err := gitdir.ReadIndex(gitdir.Index(c.GitDir), len(c.Head.Commit), func(entry gitdir.IndexEntry) {
		submodule := entry.Mode == gitdir.ModeSubmodule
		if entry.AssumeUnchanged || entry.SkipWorktree || submodule {
			add(string(entry.Path), entry.AssumeUnchanged, entry.SkipWorktree, submodule)
		}
	})
	if err == nil && !extensions.Partial() {
		marks.ResolveUndo = extensions.Has("REUC")
		return marks, nil
	}
	// Only git can put a split or sparse index together, or read a newer format.
	marks = Marks{ResolveUndo: true}
	entries, err := c.IndexEntries(ctx)
	for _, entry := range entries {
		add(entry.Path, entry.AssumeUnchanged, entry.SkipWorktree, entry.IsSubmodule())
	}
	return marks, err
}

// sparseFiles tells which files a sparse checkout lacks. Asked in the order of the index, it looks at only one
// file of each missing directory.
type sparseFiles struct {
	top string
	// missingDir is the last directory that was seen to be missing, with a slash at its end.
	missingDir string
}

func (s *sparseFiles) lacks(name string) bool {
	if s.missingDir != "" && strings.HasPrefix(name, s.missingDir) {
		return true
	}
	if disk.Exists(filepath.Join(s.top, name)) {
		return false
	}
	for dir := path.Dir(name); dir != "." && !disk.Exists(filepath.Join(s.top, dir)); dir = path.Dir(dir) {
		s.missingDir = dir + "/"
	}
	return true
}

// HiddenEdits lists the marked files that have changed. It clears the marks in a copy of the index, and asks git again.
func (c Checkout) HiddenEdits(ctx context.Context, marks Marks) ([]string, error) {
	if len(marks.unwatched) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "agent-wt-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := gitdir.CopyIndex(ctx, c.GitDir, gitdir.Index(dir)); err != nil {
		return nil, err
	}
	g := c.ReadOnly().WithIndex(gitdir.Index(dir)).KeepingSparseMarks()
	all, err := g.IndexEntries(ctx)
	if err != nil {
		return nil, err
	}
	marked := lists.Set(marks.unwatched)
	var entries []gitcmd.Entry
	for _, entry := range all {
		if marked[entry.Path] {
			entries = append(entries, entry.Entry)
		}
	}
	if err := g.SetEntries(ctx, entries); err != nil {
		return nil, err
	}
	status, err := g.Status(ctx)
	return slices.DeleteFunc(status.Modified, func(name string) bool { return !marked[name] }), err
}
