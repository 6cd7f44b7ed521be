package gitdir

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// InitPrivate makes a stand-in for a common dir. It has copies of the config and of info, and no hooks.
// Every other entry, but for the one named by except, is a link to the original, so objects and refs are the same.
func InitPrivate(ctx context.Context, dir, common, except string) error {
	entries, err := os.ReadDir(common)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(Hooks(dir), 0o777); err != nil {
		return err
	}
	// These are linked even if they do not exist yet. Otherwise git would move shared refs into a private file.
	names := []string{"packed-refs", "shallow"}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range lists.Except(lists.Distinct(names...), []string{"hooks", "config.lock", except}) {
		from, to := filepath.Join(common, name), filepath.Join(dir, name)
		if slices.Contains([]string{"config", "info"}, name) {
			err = disk.Copy(ctx, disk.Canonical(from), to)
		} else {
			err = os.Symlink(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SetCommon makes a linked git dir share another common dir.
func SetCommon(dir, common string) error {
	relative, err := filepath.Rel(dir, disk.Canonical(common))
	if err != nil {
		return err
	}
	return disk.WriteQuickly(filepath.Join(dir, "commondir"), []byte(filepath.ToSlash(relative)+"\n"))
}

// OwnHooksName is the directory of a linked git dir that has hooks for its worktree alone.
const OwnHooksName = "agent-wt-hooks"

// OwnHooks returns the path of that directory.
func OwnHooks(dir string) string { return filepath.Join(dir, OwnHooksName) }
