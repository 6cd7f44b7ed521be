package pool

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// LinkSpare makes the path that a checkout had as a prepared spare a link to top, where the checkout is now.
// Installed binaries still contain that path.
func LinkSpare(prepared *store.Prepared, top string) error {
	if err := UnlinkSpare(prepared); err != nil || prepared.Link == "" {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(prepared.Link), top)
	if err != nil {
		return err
	}
	return os.Symlink(target, prepared.Link)
}

// UnlinkSpare deletes the link that LinkSpare made, so that it cannot lead to the next worktree of the same name.
// prepared may be nil.
func UnlinkSpare(prepared *store.Prepared) error {
	if prepared == nil || prepared.Link == "" {
		return nil
	}
	return disk.Remove(prepared.Link)
}

// dropDanglingLinks deletes the spares' links that a killed claim or a deleted worktree has left behind.
func (p Pool) dropDanglingLinks() {
	entries, _ := os.ReadDir(p.root)
	for _, entry := range entries {
		link := filepath.Join(p.root, entry.Name())
		if entry.Type() == fs.ModeSymlink && strings.HasPrefix(entry.Name(), preparedPrefix) && !disk.IsDir(link) {
			_ = os.Remove(link) // it leads nowhere
		}
	}
}
