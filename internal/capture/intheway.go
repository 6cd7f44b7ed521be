package capture

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/lists"
)

// IgnoredInTheWay lists the new paths of a checkout for which git would, without a word, delete an ignored file.
func (c Checkout) IgnoredInTheWay(changes Changes, incoming []gitcmd.Difference) (paths []string) {
	ignored := newPathTree(changes.Ignored)
	for _, one := range incoming {
		occupied := disk.Exists(filepath.Join(c.WorkTree, one.Path)) || disk.Obstructed(c.WorkTree, one.Path)
		if one.Added() && occupied && ignored.meets(one.Path) {
			paths = append(paths, one.Path)
		}
	}
	return paths
}

// InTheWay lists the incoming paths that would overwrite anything that is not committed.
func (c Checkout) InTheWay(ctx context.Context, incoming []gitcmd.Difference) ([]string, error) {
	changes, statusErr := c.Uncommitted(ctx)
	marks, marksErr := c.Marks(ctx)
	hidden, hiddenErr := c.HiddenEdits(ctx, marks)
	if err := errors.Join(statusErr, marksErr, hiddenErr); err != nil {
		return nil, err
	}
	var populated []string
	for _, one := range incoming {
		if entries, _ := os.ReadDir(filepath.Join(c.WorkTree, one.Path)); one.WasSubmodule() && !one.IsSubmodule() && len(entries) > 0 {
			populated = append(populated, one.Path)
		}
	}
	local := newPathTree(slices.Concat(changes.Modified, changes.Untracked, hidden))
	// Git leaves the directory of a deleted submodule, unless something else needs its place.
	submodules := newPathTree(populated)
	paths := c.IgnoredInTheWay(changes, incoming)
	for _, one := range incoming {
		if local.meets(one.Path) || !one.Deleted() && submodules.meets(one.Path) {
			paths = append(paths, one.Path)
		}
	}
	return lists.Sorted(paths), nil
}

// pathTree is some files and directories, and the directories above them.
type pathTree struct{ paths, parents map[string]bool }

func newPathTree(paths []string) pathTree {
	tree := pathTree{map[string]bool{}, map[string]bool{}}
	for _, each := range paths {
		each = strings.TrimSuffix(each, "/")
		tree.paths[each] = true
		for dir := path.Dir(each); dir != "."; dir = path.Dir(dir) {
			tree.parents[dir] = true
		}
	}
	return tree
}

// meets reports whether one of the paths is file, or lies above or below it.
func (t pathTree) meets(file string) bool {
	for at := file; at != "."; at = path.Dir(at) {
		if t.paths[at] {
			return true
		}
	}
	return t.parents[file]
}
