package edit

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// undoWrites takes back the incoming files that git wrote before it stopped. The index that g uses is
// still the old one. A file that git did not leave as it is now stays.
func undoWrites(ctx context.Context, g gitcmd.Git, incoming []gitcmd.Difference) error {
	incoming = withoutSubmodules(incoming)
	isNew, err := equalToIncoming(ctx, g, incoming)
	if err != nil {
		return err
	}
	for _, one := range incoming {
		if isNew[one.Path] || isCutShort(ctx, g, one) {
			if err := disk.RemoveWithEmptyParents(g.WorkTree, one.Path); err != nil {
				return err
			}
		}
	}
	// This lists no file that a sparse checkout lacks.
	unstaged, err := g.ReadOnly().Unstaged(ctx)
	if err != nil {
		return err
	}
	differs := lists.Set(unstaged)
	var missing []string
	for _, one := range incoming {
		free := !disk.Exists(filepath.Join(g.WorkTree, one.Path)) && !disk.Obstructed(g.WorkTree, one.Path)
		if free && differs[one.Path] {
			missing = append(missing, one.Path)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if g.WriteFiles(ctx, missing...) != nil { // a filter that fails for one file must not keep the others away
		for _, path := range missing {
			err = errors.Join(err, g.WriteFiles(ctx, path))
		}
	}
	_ = g.RefreshIndex(ctx) // the next git status would do it too
	return err
}

func withoutSubmodules(differences []gitcmd.Difference) []gitcmd.Difference {
	isSubmodule := func(one gitcmd.Difference) bool { return one.IsSubmodule() || one.WasSubmodule() }
	return slices.DeleteFunc(slices.Clone(differences), isSubmodule)
}

// equalToIncoming returns the files that are as the new commit has them. Git compares, through an index of those alone.
func equalToIncoming(ctx context.Context, g gitcmd.Git, incoming []gitcmd.Difference) (map[string]bool, error) {
	dir, err := os.MkdirTemp("", "agent-wt-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var entries []gitcmd.Entry
	var paths []string
	for _, one := range incoming {
		if !one.Deleted() {
			entries = append(entries, one.Entry)
			paths = append(paths, one.Path)
		}
	}
	g = g.ReadOnly().WithoutHooks().WithIndex(gitdir.Index(dir))
	if err := errors.Join(g.SetEntries(ctx, entries), g.RefreshIndex(ctx)); err != nil {
		return nil, err
	}
	differing, err := g.Unstaged(ctx)
	return lists.Set(lists.Except(paths, differing)), err
}

// isCutShort reports whether a file holds only the first whole blocks of its new content, as after a kill or on a full disk.
func isCutShort(ctx context.Context, g gitcmd.Git, one gitcmd.Difference) bool {
	const block = 4096
	path := filepath.Join(g.WorkTree, one.Path)
	info, err := os.Lstat(path)
	if one.Deleted() || err != nil || !info.Mode().IsRegular() || info.Size()%block != 0 || disk.Obstructed(g.WorkTree, one.Path) {
		return false
	}
	written, err := os.ReadFile(path)
	var whole bytes.Buffer
	return err == nil && g.ReadBlob(ctx, &whole, one.ID) == nil && bytes.HasPrefix(whole.Bytes(), written)
}
