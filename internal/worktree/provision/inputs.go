package provision

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// NoteChanged marks the result of prepare as outdated if one of the changed files is an input. prepared may be nil.
func NoteChanged(w *workspace.Workspace, prepared *store.Prepared, files []string) {
	if prepared != nil && w.Settings.Setup.HasInput(files...) {
		prepared.Outdated = true
	}
}

// NeedsPrepare reports whether hooks.prepare has to run in a tree. prepared describes the hook's last result there,
// and is nil if it has never run. copies are the tree's copied files as they are now.
func NeedsPrepare(w *workspace.Workspace, prepared *store.Prepared, copies []store.Copy) bool {
	commands := w.Settings.Hooks.Prepare
	if len(commands) == 0 {
		return false
	}
	return prepared == nil || prepared.Outdated || !slices.Equal(prepared.Commands, commands) ||
		w.Settings.Setup.HasInput(differingCopies(prepared.Copies, copies)...)
}

// differingCopies lists the copied files that were added, removed or changed.
func differingCopies(before, after []store.Copy) (paths []string) {
	count := map[store.Copy]int{}
	for _, copied := range slices.Concat(before, after) {
		count[copied]++
	}
	for copied, times := range count {
		// Claude Code rewrites its local settings all day, and no installer reads them.
		if times == 1 && copied.Path != config.ClaudeLocalSettings {
			paths = append(paths, copied.Path)
		}
	}
	return paths
}
