package provision

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Change is a file that differs from what prepare had. If it may have been added or removed, those fields are set.
type Change struct {
	Path           string
	Added, Removed bool
}

// ChangesOf describes the differences between two trees.
func ChangesOf(differences []gitcmd.Difference) (changes []Change) {
	for _, difference := range differences {
		changes = append(changes, Change{Path: difference.Path, Added: difference.Added(), Removed: difference.Deleted()})
	}
	return changes
}

// ChangesIn describes files that are about to change in the checkout at top. removed are those of them that will go.
func ChangesIn(top string, files, removed []string) (changes []Change) {
	isRemoved := lists.Set(removed)
	for _, file := range files {
		changes = append(changes, Change{Path: file, Added: !disk.Exists(filepath.Join(top, file)), Removed: isRemoved[file]})
	}
	return changes
}

// DependsOn reports whether one of the changes is to an input of prepare: a file that setup.inputs names, a tool's
// settings, a file that prepare read, or the entries of a directory that it listed. prepared may be nil.
func DependsOn(w *workspace.Workspace, prepared *store.Prepared, changes []Change) bool {
	isNamed := func(change Change) bool {
		return w.Settings.Setup.HasInput(change.Path) || slices.Contains(toolSettings, path.Base(change.Path))
	}
	if slices.ContainsFunc(changes, isNamed) {
		return true
	}
	return len(changes) > 0 && prepared != nil && prepared.Observed != nil && slices.ContainsFunc(changes, wasObserved(prepared.Observed))
}

// wasObserved returns a function that reports whether prepare would have seen a change.
func wasObserved(observed *store.Observed) func(Change) bool {
	read, listedPaths := lists.NewPaths(observed.Read), lists.NewPaths(observed.Listed)
	isListed, isWitness := lists.Set(observed.Listed), lists.Set(observed.Witnesses)
	existed, holdsListed := lists.Set(lists.NewPaths(observed.Witnesses).Parents()), lists.Set(listedPaths.Parents())
	return func(change Change) bool {
		// A change to a directory is to a submodule, or replaces the directory with a file.
		if read.Meets(change.Path) || isListed[change.Path] || holdsListed[change.Path] || change.Removed && isWitness[change.Path] {
			return true
		}
		if (change.Added || change.Removed) && isListed[path.Dir(change.Path)] {
			return true
		}
		for dir := path.Dir(change.Path); change.Added && dir != "."; dir = path.Dir(dir) {
			if isListed[path.Dir(dir)] && !existed[dir] {
				return true
			}
		}
		return false
	}
}

// NoteChanged marks the result of prepare as outdated if one of the files is an input. prepared may be nil.
// It assumes that each file may have been added or removed, so DependsOn is more exact.
func NoteChanged(w *workspace.Workspace, prepared *store.Prepared, files []string) {
	var changes []Change
	for _, file := range files {
		changes = append(changes, Change{Path: file, Added: true, Removed: true})
	}
	if prepared != nil && DependsOn(w, prepared, changes) {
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
		DependsOn(w, prepared, changedCopies(prepared.Copies, copies)) || linkedChanged(w, prepared.Observed)
}

// changedCopies lists the copied files that were added, removed or changed.
func changedCopies(before, after []store.Copy) (changes []Change) {
	count := map[store.Copy]int{}
	for _, copied := range slices.Concat(before, after) {
		count[copied]++
	}
	had, has := lists.Set(store.CopyPaths(before)), lists.Set(store.CopyPaths(after))
	for copied, times := range count {
		// Claude Code rewrites its local settings all day, and no installer reads them.
		if times == 1 && copied.Path != config.ClaudeLocalSettings {
			changes = append(changes, Change{Path: copied.Path, Added: !had[copied.Path], Removed: !has[copied.Path]})
		}
	}
	return changes
}
