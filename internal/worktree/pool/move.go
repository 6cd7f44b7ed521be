package pool

import (
	"context"
	"errors"
	"path"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// move takes a spare or the check's checkout to another commit, writing only the files that differ.
// A plan function first decides whether that gives the same files as a fresh checkout.
type move struct {
	from, to string
	// differences are the files in which the commits differ. Only planProvisioned fills them in.
	differences []gitcmd.Difference
}

// errCannotFollow means that a checkout cannot be moved to a commit, and has to be made afresh.
var errCannotFollow = errors.New("the commits differ in attributes, ignore rules or submodules")

// planPlain plans the move of a tree that has only tracked files.
// It fails if the attributes differ, since even unchanged files might then have to be written again.
func (p Pool) planPlain(ctx context.Context, from, to string) (move, error) {
	planned := move{from: from, to: to}
	if from == to {
		return planned, nil
	}
	differ, err := p.Git().AttributesDiffer(ctx, from, to)
	if differ {
		return move{}, errors.New("the commits differ in .gitattributes")
	}
	return planned, err
}

// planProvisioned plans the move of a tree in which setup has run. It fails if the attributes or the submodules differ.
// It also fails if the ignore rules differ and the tree may have directories or links that must stay ignored.
func (p Pool) planProvisioned(ctx context.Context, from, to string, copiedDirs []store.Copy) (move, error) {
	if from == to {
		return move{from: from, to: to}, nil
	}
	reliesOnIgnoring := len(copiedDirs)+len(p.Settings.Pool.Keep)+len(p.Settings.Setup.Symlink) > 0
	differences, err := p.Git().DiffTrees(ctx, from, to)
	for _, difference := range differences {
		name := path.Base(difference.Path)
		ofSubmodules := name == ".gitmodules" || difference.IsSubmodule() || difference.WasSubmodule()
		if name == ".gitattributes" || ofSubmodules || name == ".gitignore" && reliesOnIgnoring {
			return move{}, errCannotFollow
		}
	}
	return move{from: from, to: to, differences: differences}, err
}

// write updates the files and the index, and fails if an edit or an untracked file is in the way.
// It leaves HEAD alone: a plain spare has none, and a claim finds it set.
func (m move) write(ctx context.Context, writer gitcmd.Git) error {
	if m.from == m.to {
		return nil
	}
	return writer.Advance(ctx, m.from, m.to)
}

// move updates the checkout's HEAD as well as its files.
func (t Temporary) move(ctx context.Context, planned move) error {
	writer := t.Writer(t.w.GitConfig)
	if err := writer.DetachHead(ctx, planned.to); err != nil {
		return err
	}
	return planned.write(ctx, writer)
}

func (m move) changes() []provision.Change { return provision.ChangesOf(m.differences) }
