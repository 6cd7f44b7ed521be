package gitcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// TempObjects is a temporary object directory on top of the repository's, for
// merges and trees that must leave nothing behind.
type TempObjects struct {
	// Dir may hold other temporary files too.
	Dir string
	// Lasting makes git write the objects to the repository instead. No ref holds them, so git gc prunes them in time.
	Lasting bool
}

// NewTempObjects creates a temporary object directory. Close it when done.
func NewTempObjects(repo git.Repo) (*TempObjects, error) {
	dir, err := os.MkdirTemp("", "agent-wt-")
	if err != nil {
		return nil, err
	}
	return &TempObjects{Dir: dir}, gitdir.InitObjects(dir, repo.CommonDir)
}

// Close deletes the directory.
func (t *TempObjects) Close() { _ = os.RemoveAll(t.Dir) }

// Use makes git write its objects to the temporary directory, unless Lasting is set.
func (t *TempObjects) Use(g Git) Git {
	if t.Lasting {
		return g.config("core.safecrlf=false")
	}

	return g.env("GIT_OBJECT_DIRECTORY="+gitdir.Objects(t.Dir)).
		config("core.looseCompression=0", "core.fsync=none", "core.safecrlf=false")
}

// Query is Use for a command that must change nothing. Git takes no optional lock and runs no hook. Unless
// Lasting is set, the LFS filter also stores its files in the temporary directory.
func (t *TempObjects) Query(g Git) Git {
	if t.Lasting {
		return t.Use(g).ReadOnly().WithoutHooks()
	}

	return t.Use(g).ReadOnly().WithoutHooks().config("lfs.storage=" + filepath.Join(t.Dir, "lfs"))
}

// Draft is a commit that stands for uncommitted work.
type Draft struct {
	Tree, Parent string
	// Merged is a second parent, or "".
	Merged string
}

// Commit writes a draft. It needs no identity or key, and the same draft always has the same id.
func (t *TempObjects) Commit(ctx context.Context, g Git, draft Draft) (string, error) {
	commits, err := t.CommitAll(ctx, g, draft)
	if err != nil {
		return "", err
	}
	return commits[0], nil
}

// CommitAll writes many drafts with one process.
func (t *TempObjects) CommitAll(ctx context.Context, g Git, drafts ...Draft) ([]string, error) {
	const text = "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\nUncommitted work\n"
	dir, err := os.MkdirTemp(t.Dir, "commits-")
	if err != nil {
		return nil, err
	}
	files := make([]string, len(drafts))
	for i, draft := range drafts {
		files[i] = filepath.Join(dir, strconv.Itoa(i))
		parents := strings.Join(lists.Distinct(draft.Parent, draft.Merged), "\nparent ")
		commit := fmt.Appendf(nil, text, draft.Tree, parents, "git agent-wt <> 0 +0000")
		if err := os.WriteFile(files[i], commit, 0o600); err != nil {
			return nil, err
		}
	}
	return t.Query(g).input("\n", files...).lines(ctx, "hash-object", "-t", "commit", "-w", "--no-filters", "--stdin-paths")
}

// MergeFrom merges two commits with base as their merge base. If base is "", git chooses it. Git before 2.40
// cannot be given a base, so this merges temporary commits whose parent is base.
func (t *TempObjects) MergeFrom(ctx context.Context, g Git, base string, pair MergePair) MergeResult {
	if base == "" {
		return g.MergeTree(ctx, pair)
	}
	sides, err := t.sidesOn(ctx, g, base, pair)
	if err != nil {
		return MergeResult{Err: err}
	}
	return g.MergeTree(ctx, sides)
}

// sidesOn returns two commits with the pair's files, whose parent is base.
func (t *TempObjects) sidesOn(ctx context.Context, g Git, base string, pair MergePair) (MergePair, error) {
	trees, err := g.ExistingObjects(ctx, []string{pair.Ours + "^{tree}", pair.Theirs + "^{tree}"})
	if len(trees) != 2 {
		return MergePair{}, cmp.Or(err, errors.New("a commit of the merge is missing"))
	}
	sides, err := t.CommitAll(ctx, g, Draft{Tree: trees[0], Parent: base}, Draft{Tree: trees[1], Parent: base})
	if err != nil {
		return MergePair{}, err
	}
	return MergePair{Ours: sides[0], Theirs: sides[1]}, nil
}
