package pool

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// clearUntracked discards every file that the commit does not have, except the paths in keep.
func (c checkInstall) clearUntracked(ctx context.Context, keep []string) error {
	if err := c.emptySubmodules(ctx, c.wanted.commit); err != nil {
		return err
	}
	others, err := c.takeOthers(ctx)
	if err != nil {
		return err
	}
	kept := lists.Set(keep)
	holdsKept := lists.Set(lists.NewPaths(keep).Parents())
	for ; len(others) > 0 && err == nil; others = others[1:] {
		switch name := others[0]; {
		case kept[name]:
		case holdsKept[name]:
			var entries []fs.DirEntry
			entries, err = os.ReadDir(filepath.Join(c.WorkTree, name))
			for _, entry := range entries {
				others = append(others, path.Join(name, entry.Name()))
			}
		default:
			err = c.discard(name)
		}
	}
	return err
}

// takeOthers lists the untracked paths for a caller that is about to change them.
func (c checkInstall) takeOthers(ctx context.Context) ([]string, error) {
	if !c.left.isListed {
		return c.Others(ctx)
	}
	c.left.isListed = false
	return c.left.others, nil
}

// emptySubmodules discards what the last check left in submodules. Setup checks them out again.
func (t Temporary) emptySubmodules(ctx context.Context, commit string) error {
	if !t.hasSubmodules() {
		return nil
	}
	submodules, err := t.submodules(ctx, commit)
	if err != nil {
		return err
	}
	for _, path := range submodules {
		if err := t.discard(path); err != nil {
			return err
		}
		if err := os.Mkdir(filepath.Join(t.WorkTree, path), 0o777); err != nil {
			return err
		}
	}
	return gitdir.DropModules(t.GitDir)
}

// discard deletes a path of the checkout, and leaves a full directory to housekeeping. It follows no link.
func (t Temporary) discard(name string) error {
	if disk.Obstructed(t.WorkTree, name) {
		return errCannotFollow
	}
	file := filepath.Join(t.WorkTree, name)
	if disk.Remove(file) == nil {
		return nil
	}
	t.w.RequestHousekeeping()
	return store.Discard(t.w.Root(), file)
}
