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
	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/lists"
	"github.com/agent-wt/git-agent-wt/internal/store"
)

func (t Trash) pack(id string) string {
	return t.Store.Path("trash", id, "objects.pack")
}

func (t Trash) reflog(id string, saved int) string {
	return t.Store.Path("trash", id, "reflog-"+strconv.Itoa(saved))
}

// Save keeps what git gc could prune once the worktree is gone: the branches'
// reflogs, and every object beyond the pin that they or gitDir name. Refs would
// not do, since push --mirror publishes them. gitDir may be empty.
func (t Trash) Save(ctx context.Context, removal *store.Removal, gitDir string, config git.Config, indexIsHead bool) error {
	id := removal.TrashID
	if err := os.MkdirAll(t.Store.Path("trash", id), 0o777); err != nil {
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

// namedBy lists what may be objects in a git dir. An index that git cannot read is still saved, as a file.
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
	objects := gitcmd.Range{Want: existing, Have: lists.Distinct(removal.Pin), Partial: gitcmd.IsPartialClone(config)}
	file, err := os.Create(t.pack(removal.TrashID))
	if err != nil {
		return err
	}
	if err := errors.Join(c.WritePack(ctx, file, objects, false), file.Sync(), file.Close()); err != nil {
		return err
	}
	return t.saveLFS(ctx, c, removal.TrashID, objects)
}

// Unpack returns an entry's objects to the repository.
func (t Trash) Unpack(ctx context.Context, entry *Entry) error {
	pack, err := os.Open(t.pack(entry.ID()))
	if disk.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer pack.Close()
	if err := gitcmd.Shared(t.Repo).ReadPack(ctx, pack, 0); err != nil {
		return err
	}
	return t.restoreLFS(entry.ID())
}

// Reflog returns the saved log of one of an entry's branches.
func (t Trash) Reflog(id string, saved int) gitdir.Reflog {
	data, _ := os.ReadFile(t.reflog(id, saved)) // a branch need not have one
	return gitdir.ParseReflog(string(data))
}

// Forget deletes what Save kept, for a removal that did not happen.
func (t Trash) Forget(removal *store.Removal) error {
	return errors.Join(disk.RemoveTree(t.Store.Path("trash", removal.TrashID)),
		os.RemoveAll(filepath.Join(removal.Dir, RepositoryFile)), disk.Remove(removal.Dir))
}

// RepositoryFile, beside an entry's tree, names the repository, for a shell that was left standing in it.
const RepositoryFile = "repository"
