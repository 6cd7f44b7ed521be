package trash

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

func (t Trash) pack(id string) string {
	return t.Store.Path("trash", id, "objects.pack")
}

func (t Trash) reflog(id string, saved int) string {
	return t.Store.Path("trash", id, "reflog-"+strconv.Itoa(saved))
}

// Save keeps what git gc could prune once the worktree is gone. It copies the branches' reflogs, and packs
// the objects that those logs or gitDir name and that the pins do not reach. A pack is used because git push
// --mirror would publish refs. gitDir may be empty.
func (t Trash) Save(ctx context.Context, removal *store.Removal, gitDir string, config git.Config, indexIsHead bool) error {
	id := removal.TrashID
	if err := os.MkdirAll(t.StateDir(id), 0o777); err != nil {
		return err
	}
	c := gitcmd.Shared(t.Repo)
	names := []string{removal.HeadCommit}
	for i, saved := range removal.Branches {
		log, err := gitcmd.InGitDir(t.Repo.CommonDir).Reflog(ctx, "refs/heads/"+saved.Name)
		if err == nil && len(log) > 0 {
			err = os.WriteFile(t.reflog(id, i), []byte(log.String()), 0o666)
		}
		if err != nil {
			return err
		}
		names = append(append(names, saved.Tip), gitdir.IDsIn(log.String(), 40)...)
	}
	if gitDir != "" {
		c = gitcmd.InGitDir(gitDir).ReadOnly()
		named, err := namedBy(ctx, c, removal, indexIsHead)
		if err != nil {
			return err
		}
		names = append(names, named...)
	}
	names = slices.DeleteFunc(lists.Distinct(names...), func(name string) bool { return name == removal.Pin || strings.Trim(name, "0") == "" })
	if len(names) == 0 {
		return nil
	}
	return t.writePack(ctx, c.Offline().Unreplaced(), removal, names, config)
}

// namedBy lists the possible object ids in a git dir's files and index. An unreadable index adds none, but is
// still kept as a file.
func namedBy(ctx context.Context, c gitcmd.Git, removal *store.Removal, indexIsHead bool) ([]string, error) {
	names, err := gitdir.NamedObjects(c.GitDir)
	if err == nil && gitdir.Reftable(c.GitDir) {
		var roots []string
		roots, err = c.ReftableRoots(ctx)
		names = append(names, roots...)
	}
	if err != nil || indexIsHead {
		return names, err
	}
	return append(names, c.IndexObjects(ctx, removal.HeadCommit)...), nil
}

func (t Trash) writePack(ctx context.Context, c gitcmd.Git, removal *store.Removal, names []string, config git.Config) error {
	existing, err := c.ExistingObjects(ctx, names)
	if err != nil {
		return err
	}
	objects := gitcmd.Range{Want: existing, Have: lists.Distinct(append([]string{removal.Pin}, removal.TargetPins...)...), Partial: gitcmd.IsPartialClone(config)}
	file, err := os.Create(t.pack(removal.TrashID))
	if err != nil {
		return err
	}
	if err := errors.Join(c.WritePack(ctx, file, objects, false), file.Sync(), file.Close()); err != nil {
		return err
	}
	if boundary := gitdir.Shallow(t.Repo.CommonDir); len(boundary) > 0 {
		if err := os.WriteFile(t.Store.Path("trash", removal.TrashID, "shallow"), []byte(strings.Join(boundary, "\n")), 0o666); err != nil {
			return err
		}
	}
	return t.saveLFS(ctx, c, removal.TrashID, objects)
}

// Unpack returns an entry's objects to the repository.
func (t Trash) Unpack(ctx context.Context, entry *Entry) error {
	pack, err := os.Open(t.pack(entry.ID()))
	if disk.Absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer pack.Close()
	if err := gitcmd.Shared(t.Repo).ReadPack(ctx, pack, 0); err != nil {
		return err
	}
	return errors.Join(t.restoreShallow(ctx, entry), t.restoreLFS(entry.ID()))
}

// Reflog returns the saved log of one of an entry's branches.
func (t Trash) Reflog(id string, saved int) gitdir.Reflog {
	data, _ := os.ReadFile(t.reflog(id, saved)) // a branch need not have one
	return gitdir.ParseReflog(string(data))
}

// Forget deletes what Save kept, for a removal that did not happen.
func (t Trash) Forget(removal *store.Removal) error {
	return errors.Join(disk.RemoveTree(t.StateDir(removal.TrashID)),
		os.RemoveAll(filepath.Join(removal.Dir, RepositoryFile)), disk.Remove(removal.Dir))
}

// RepositoryFile is the file beside an entry's tree that names its repository. It lets commands work from a
// shell whose directory moved into the trash.
const RepositoryFile = "repository"

// restoreShallow marks commits as shallow again if they were shallow at the removal and still lack their
// parents. Git drops the mark when it prunes a commit.
func (t Trash) restoreShallow(ctx context.Context, entry *Entry) error {
	g := gitcmd.Shared(t.Repo).Offline()
	forgotten := lists.Except(gitdir.Shallow(t.StateDir(entry.ID())), gitdir.Shallow(t.Repo.CommonDir))
	if len(forgotten) == 0 {
		return nil
	}
	existing, err := g.ExistingObjects(ctx, forgotten)
	if err != nil {
		return err
	}
	existing = slices.DeleteFunc(existing, func(commit string) bool {
		whole, _ := g.HasHistory(ctx, []string{commit}, true)
		return whole
	})
	if len(existing) == 0 {
		return nil
	}
	return gitdir.AddShallow(t.Repo.CommonDir, existing)
}

// NamedObjects lists the objects in an entry's reflogs and git dir that the repository has.
func (t Trash) NamedObjects(ctx context.Context, entry *Entry) ([]string, error) {
	names, _ := gitdir.NamedObjects(t.GitDir(entry.ID())) // git may have pruned it before the removal
	for i := range entry.Worktree.Removal.Branches {
		names = append(names, gitdir.IDsIn(t.Reflog(entry.ID(), i).String(), 40)...)
	}
	g := gitcmd.Shared(t.Repo).Offline()
	return g.ExistingObjects(ctx, slices.DeleteFunc(lists.Distinct(names...), func(name string) bool { return !gitdir.IsID(name) }))
}

// DropFromGitDir deletes an entry's reflogs, and the files of its git dir that can name a commit, except the
// named files.
func (t Trash) DropFromGitDir(entry *Entry, except ...string) error {
	err := gitdir.DropState(t.GitDir(entry.ID()), except...)
	for i := range entry.Worktree.Removal.Branches {
		err = errors.Join(err, disk.Remove(t.reflog(entry.ID(), i)))
	}
	return err
}

// PinsCanBePruned reports whether the repository is a mirror. There git fetch --prune deletes every ref that
// the remote lacks, including our pins.
func PinsCanBePruned(config git.Config) bool {
	return slices.ContainsFunc(config, func(s git.Setting) bool {
		return strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".fetch") && strings.HasSuffix(s.Value, ":refs/*")
	})
}
