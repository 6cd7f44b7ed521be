package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// sealPlaced seals the directories among paths, which setup or prepare has just made in a new worktree.
// The trash may drop such a directory early while its seal is intact. One that cannot be sealed is simply kept.
func sealPlaced(record *store.Record, paths []string) {
	record.Placed = map[string]disk.Seal{}
	for _, path := range paths {
		path = strings.TrimSuffix(path, "/")
		dir := filepath.Join(record.Path, path)
		if trash.IsBuildDir(path) {
			continue
		}
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		if seal, err := disk.SealDir(dir); err == nil {
			record.Placed[path] = seal
		}
	}
}

// sealPrepared seals the ignored directories of a new worktree, after prepare has run in it.
func sealPrepared(ctx context.Context, added *Added) {
	if added.Worktree.Kind != store.KindGit {
		return
	}
	if ignored, err := added.Worktree.Git().ReadOnly().Ignored(ctx); err == nil {
		sealPlaced(added.Worktree.Record, ignored)
	}
}
