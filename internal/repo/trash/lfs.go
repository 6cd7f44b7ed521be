package trash

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func (t Trash) lfsObject(oid string) string {
	return filepath.Join(gitdir.LFSObjects(t.Repo.CommonDir), oid[:2], oid[2:4], oid)
}

// saveLFS keeps hard links to the LFS objects that the packed blobs point to. git lfs prune would delete
// those objects despite our refs.
func (t Trash) saveLFS(ctx context.Context, c gitcmd.Git, id string, objects gitcmd.Range) error {
	if !disk.Exists(gitdir.LFSObjects(t.Repo.CommonDir)) {
		return nil
	}
	pointers, err := c.LFSPointers(ctx, objects)
	for _, oid := range pointers {
		if disk.Exists(t.lfsObject(oid)) {
			err = errors.Join(err, link(t.lfsObject(oid), t.Store.Path("trash", id, "lfs", oid)))
		}
	}
	return err
}

func (t Trash) restoreLFS(id string) (err error) {
	saved, _ := os.ReadDir(t.Store.Path("trash", id, "lfs"))
	for _, object := range saved {
		if gitdir.IsID(object.Name()) {
			err = errors.Join(err, link(t.Store.Path("trash", id, "lfs", object.Name()), t.lfsObject(object.Name())))
		}
	}
	return err
}

func link(from, to string) error {
	if disk.Exists(to) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Link(from, to)
}
