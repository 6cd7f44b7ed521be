package gitcmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/gitdir"
)

// TempObjects is a temporary object directory on top of the repository's, for
// merges and trees that must leave nothing behind.
type TempObjects struct {
	// Dir may hold other temporary files too.
	Dir string
}

// NewTempObjects makes one. Close it when done.
func NewTempObjects(repo git.Repo) (*TempObjects, error) {
	dir, err := os.MkdirTemp("", "agent-wt-")
	if err != nil {
		return nil, err
	}
	return &TempObjects{Dir: dir}, gitdir.InitObjects(dir, repo.CommonDir)
}

// Close deletes the directory.
func (t *TempObjects) Close() { _ = os.RemoveAll(t.Dir) }

// Use makes git write its objects there.
func (t *TempObjects) Use(g Git) Git {
	return g.env("GIT_OBJECT_DIRECTORY="+gitdir.Objects(t.Dir)).
		config("core.looseCompression=0", "core.fsync=none", "core.safecrlf=false")
}

// Query also keeps git from locking or running hooks, and the LFS filter from storing what it reads.
func (t *TempObjects) Query(g Git) Git {
	return t.Use(g).ReadOnly().WithoutHooks().config("lfs.storage=" + filepath.Join(t.Dir, "lfs"))
}

// Draft is a commit that stands for uncommitted work.
type Draft struct{ Tree, Parent string }

// Commit writes drafts with one process. It needs no identity or key, and the same draft always has the same id.
func (t *TempObjects) Commit(ctx context.Context, g Git, drafts ...Draft) ([]string, error) {
	const text = "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\nUncommitted work\n"
	dir, err := os.MkdirTemp(t.Dir, "commits-")
	if err != nil {
		return nil, err
	}
	files := make([]string, len(drafts))
	for i, draft := range drafts {
		files[i] = filepath.Join(dir, strconv.Itoa(i))
		commit := fmt.Appendf(nil, text, draft.Tree, draft.Parent, "git agent-wt <> 0 +0000")
		if err := os.WriteFile(files[i], commit, 0o600); err != nil {
			return nil, err
		}
	}
	return t.Query(g).input("\n", files...).lines(ctx, "hash-object", "-t", "commit", "-w", "--no-filters", "--stdin-paths")
}
