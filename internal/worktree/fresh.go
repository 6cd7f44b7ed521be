package worktree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/slug"
)

// errBranchTaken means that a name's branch has appeared since the name was chosen, as after a fetch.
var errBranchTaken = errors.New("the branch exists")

// addFresh creates a worktree under the first of STEM, STEM-2, STEM-3 and so on that nothing else has.
// It passes over a name that another command has locked, so callers with the same stem do not wait for each other.
func addFresh(
	ctx context.Context, loc *workspace.Location, options AddOptions, holders []store.Holder,
) (*Added, error) {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	var used usedNames
	for number := 1; ctx.Err() == nil; number++ {
		options.Name = options.Stem
		if number > 1 {
			options.Name += fmt.Sprint("-", number)
		}
		if _, err := slug.Parse(options.Name); err != nil {
			return nil, err
		}
		if used.has(w, options.Name) {
			continue
		}
		unlock, err := w.Store.TryLock(store.NameLock(slug.Flatten(options.Name)))
		if err != nil {
			return nil, err
		}
		if unlock == nil {
			continue
		}
		// Only what is read under the name's lock proves that the name is free.
		var added *Added
		used, err = readUsedNames(ctx, w, options.Stem)
		isFree := err == nil && !used.has(w, options.Name)
		if isFree {
			added, err = create(ctx, loc, options, holders)
		}
		unlock()
		if added != nil || err != nil && !errors.Is(err, errBranchTaken) {
			return added, err
		}
	}
	return nil, ctx.Err()
}

// usedNames has the names of branches and of trash entries. They are in lower case, as a filesystem may ignore case.
type usedNames struct {
	branches, trashed map[string]bool
}

// readUsedNames reads the trash, the local branches, and those remote branches that could clash with a stem.
func readUsedNames(ctx context.Context, w *workspace.Workspace, stem string) (usedNames, error) {
	used := usedNames{branches: map[string]bool{}, trashed: map[string]bool{}}
	if !w.InGit() {
		return used, nil
	}
	entries, _, err := w.Trash().All()
	if err != nil {
		return used, err
	}
	for _, entry := range entries {
		used.trashed[strings.ToLower(entry.Worktree.Name)] = true
	}
	const onRemotes = "refs/remotes/*/"
	refs, err := w.Git().Refs(ctx, "refs/heads", onRemotes+stem+"*", onRemotes+w.Settings.BranchFor(stem+"*"))
	for ref := range refs {
		branch, isLocal := strings.CutPrefix(strings.ToLower(ref), "refs/heads/")
		if !isLocal {
			_, branch, _ = strings.Cut(strings.TrimPrefix(branch, "refs/remotes/"), "/")
		}
		// Git cannot have a branch a beside a branch a/b.
		for ; branch != "."; branch = path.Dir(branch) {
			used.branches[branch] = true
		}
	}
	return used, err
}

// has reports whether a worktree, a directory in the root, a branch or a trash entry has the name.
func (u usedNames) has(w *workspace.Workspace, name string) bool {
	key := slug.Flatten(name)
	reservation, _ := w.Store.Reservation(name) // create refuses a name whose reservation cannot be read
	return checkNotReserved(name) != nil || reservation != nil ||
		u.trashed[strings.ToLower(name)] ||
		u.branches[strings.ToLower(name)] ||
		u.branches[strings.ToLower(w.Settings.BranchFor(name))] ||
		disk.Exists(w.Store.Worktrees().File(key)) ||
		disk.Exists(w.Store.KeptBranches().File(key)) ||
		disk.Exists(filepath.Join(w.Root(), key))
}
