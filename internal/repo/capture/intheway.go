package capture

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// IgnoredInTheWay lists the new paths of a checkout for which git would, without a word, delete an ignored file.
func (c Checkout) IgnoredInTheWay(changes Changes, incoming []gitcmd.Difference) (paths []string) {
	ignored := lists.NewPaths(changes.Ignored)
	for _, one := range incoming {
		occupied := disk.Exists(filepath.Join(c.WorkTree, one.Path)) || disk.Obstructed(c.WorkTree, one.Path)
		if one.Added() && occupied && ignored.Meets(one.Path) {
			paths = append(paths, one.Path)
		}
	}
	return paths
}

// InTheWay lists the incoming paths that would overwrite anything that is not committed.
func (c Checkout) InTheWay(ctx context.Context, incoming []gitcmd.Difference) ([]string, error) {
	marks, err := c.Marks(ctx)
	if err != nil {
		return nil, err
	}
	if len(marks.unwatched) == 0 && c.isPlainlyFree(ctx, incoming) {
		return nil, nil
	}
	changes, statusErr := c.Uncommitted(ctx)
	hidden, hiddenErr := c.HiddenEdits(ctx, marks)
	if err := errors.Join(statusErr, hiddenErr); err != nil {
		return nil, err
	}
	local := lists.NewPaths(slices.Concat(changes.Modified, changes.Untracked, hidden))
	// Git leaves the directory of a deleted submodule, unless something else needs its place.
	submodules := lists.NewPaths(c.populatedFormerSubmodules(incoming))
	paths := c.IgnoredInTheWay(changes, incoming)
	for _, one := range incoming {
		if local.Meets(one.Path) || !one.Deleted() && submodules.Meets(one.Path) {
			paths = append(paths, one.Path)
		}
	}
	return lists.Sorted(paths), nil
}

// populatedFormerSubmodules lists the submodules that have files here, and that the incoming changes delete or replace.
func (c Checkout) populatedFormerSubmodules(incoming []gitcmd.Difference) (paths []string) {
	for _, one := range incoming {
		if !one.WasSubmodule() || one.IsSubmodule() {
			continue
		}
		if entries, _ := os.ReadDir(filepath.Join(c.WorkTree, one.Path)); len(entries) > 0 {
			paths = append(paths, one.Path)
		}
	}
	return paths
}

// isPlainlyFree is a quick test that nothing is in the way, which spares a git status of the whole tree. It passes if
// there are only a few incoming files, and each is either unchanged here, or new with nothing in its place.
func (c Checkout) isPlainlyFree(ctx context.Context, incoming []gitcmd.Difference) bool {
	const few = 200
	paths := gitcmd.Paths(incoming)
	if len(paths) > few {
		return false
	}
	var added []string
	for _, one := range incoming {
		file := filepath.Join(c.WorkTree, one.Path)
		isTaken := disk.Exists(file) || !disk.IsDir(filepath.Dir(file))
		if one.WasSubmodule() || disk.Obstructed(c.WorkTree, one.Path) || one.Added() && isTaken {
			return false
		}
		if one.Added() {
			added = append(added, one.Path)
		}
	}
	// A staged file that is no longer on the disk can have a new file's place, or that of its directory.
	if len(added) > 0 {
		places := append(lists.NewPaths(added).Parents(), added...)
		if isStaged, err := c.HasStagedAt(ctx, c.Head.Commit, places); isStaged || err != nil {
			return false
		}
	}
	differs, err := c.MayDifferAt(ctx, c.Head.Commit, paths)
	return err == nil && !differs
}
