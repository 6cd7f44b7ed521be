package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// recordCopies notes the files that setup has just copied, so that a later edit to one counts as work.
func recordCopies(record *store.Record, placed []string) {
	record.Copies = provision.AddCopies(record.Copies, record.Path, placed)
	record.AsCopied = lists.Sorted(record.AsCopied, placed)
}

// RefreshCopies updates the copied files whose originals in the main checkout have changed.
// It leaves alone a copy that was edited in the worktree, and a database, since a server there may have it open.
// The caller holds the name's lock, and saves the record.
func RefreshCopies(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (refreshed []string, err error) {
	for i, copied := range wt.Copies {
		if sqlite.IsDatabase(filepath.Join(wt.Path, copied.Path)) {
			continue
		}
		source := filepath.Join(w.Main, copied.Path)
		own, _ := disk.Digest(filepath.Join(wt.Path, copied.Path))
		original, _ := disk.Digest(source)
		if w.Main == "" || own != copied.Digest || original == "" || original == own || !slices.Contains(wt.AsCopied, copied.Path) {
			continue
		}
		aside := wt.Scratch()
		if err := disk.RemoveTree(aside); err != nil {
			return refreshed, err
		}
		if err := placeFile(ctx, source, aside, "copy"); err != nil {
			return refreshed, err
		}
		if err := errors.Join(os.Rename(filepath.Join(aside, "copy"), filepath.Join(wt.Path, copied.Path)), os.Remove(aside)); err != nil {
			return refreshed, err
		}
		wt.Copies[i].Digest = original
		refreshed = append(refreshed, copied.Path)
	}
	return refreshed, nil
}
