package trash

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Matches reports whether text is the entry's id, its name, or its former absolute path.
func (e *Entry) Matches(text string) bool {
	return e.ID() == text || e.Worktree.Key() == slug.Flatten(text) || e.Worktree.Path == text
}

// Find returns the entry with that id, or the newest removal of that name or path, or nil.
func (t Trash) Find(text string) (*Entry, error) {
	entries, unreadable, err := t.All()
	if at := slices.IndexFunc(entries, func(e *Entry) bool { return e.ID() == text }); at >= 0 {
		return entries[at], nil
	}
	for _, bad := range unreadable {
		if store.IsNewer(bad.Err) || bad.Key == text { // the unreadable entry may be the wanted one
			return nil, bad.Err
		}
	}
	for _, entry := range entries {
		// Nobody was ever given a half-made tree, so it is found by its id and not by its name.
		if entry.Matches(text) && entry.Phase != Deleting && entry.Worktree.Removal.From != store.Creating {
			return entry, nil
		}
	}
	return nil, err
}

// NotFound is the error for a name that the trash lacks.
func NotFound(text string) error {
	return fault.New(fault.NotFound, "the trash has no %s", text).Try("see 'git agent-wt trash'")
}

// RepositoryAround returns the repository of the entry that dir lies in, or "".
// A shell that stood in a worktree follows it into the trash.
func RepositoryAround(dir string) string {
	const separator = string(filepath.Separator)
	entries := separator + filepath.Join(store.StoreDir, "trash") + separator
	root, rest, found := strings.Cut(dir, entries)
	if !found {
		return ""
	}
	id, _, _ := strings.Cut(rest, separator)
	return gitdir.Line(root+entries+id, RepositoryFile)
}

// EntryDir is where an entry's files go, under a root.
func EntryDir(root, id string) string {
	return filepath.Join(root, store.StoreDir, "trash", id)
}

// TreeOf is where a removal puts the worktree's directory.
func TreeOf(removal *store.Removal) string {
	return filepath.Join(removal.Dir, "tree")
}

// Root is the root under which the entry's files are.
func (e *Entry) Root() string {
	return filepath.Dir(filepath.Dir(filepath.Dir(e.Dir)))
}

// StateDir is where an entry keeps its git dir and its objects.
func (t Trash) StateDir(id string) string { return t.Store.Path("trash", id) }
