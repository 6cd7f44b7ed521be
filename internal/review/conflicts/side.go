package conflicts

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// side is one side of a trial merge: a worktree's work, or a commit of a target.
type side struct {
	name, head string
	// commit holds the side's work, except for the files in pending. Those are committed only when a merge needs them.
	commit  string
	pending []string
	draft   gitcmd.Draft

	checkout capture.Checkout
	changes  capture.Changes
	line     store.Line
	target   string
	// tips are the target's commits, here and on the remote.
	tips []string
	// fork is the commit at which the side left its target, and own is what the side has changed since.
	fork string
	own  changeSet
	// targetOverlaps is whether the target's changes since the fork meet the side's own.
	targetOverlaps bool
	// err is why the side cannot be compared.
	err error
}

// since returns what the side has changed since base, which is one of its ancestors.
func (s *side) since(base string, known changeSets) changeSet {
	if base == s.fork {
		return s.own
	}
	return known[gitcmd.Step{From: base, To: s.commit}].plus(s.pending)
}

// lostFiles reports whether a pending change deletes a file, and so perhaps a directory.
func (s *side) lostFiles() bool {
	return slices.ContainsFunc(s.changes.Modified, func(path string) bool {
		info, err := os.Lstat(filepath.Join(s.checkout.WorkTree, path))
		return err != nil || info.IsDir()
	})
}

var errNoCommit = errors.New("its branch has no commit yet")

// readSides makes a side for each worktree. It runs git status only for the worktrees that are not in known.
func (s *comparer) readSides(ctx context.Context, worktrees []workspace.Worktree, known map[string]capture.Changes) error {
	var targets []string
	for _, wt := range worktrees {
		targets = append(targets, wt.Target)
	}
	refs, err := branch.LoadRefs(ctx, s.git, lists.Distinct(targets...))
	if err != nil {
		return err
	}
	remote := branch.DefaultRemote(s.Workspace)
	headOf := gitcmd.Heads(ctx, s.Repo)
	for _, wt := range worktrees {
		one := &side{name: wt.Name, fork: wt.BaseCommit, line: wt.Line}
		s.sides = append(s.sides, one)
		if wt.Kind != store.KindGit || wt.Usable() != nil {
			one.err = errors.New(cmp.Or(wt.Problem, "it is not ready for git to read"))
			continue
		}
		head, err := headOf(wt.GitDir)
		if head.Commit == "" {
			one.err = cmp.Or(err, errNoCommit)
		}
		target := refs.TargetOf(remote, wt.Line)
		one.checkout = capture.Checkout{Git: s.temp.Query(wt.Git()), Head: head}
		one.head, one.commit = head.Commit, head.Commit
		one.target, one.tips = target.Name, target.ComparedTips(head)
	}
	inParallel(s.readable(), func(one *side) {
		var isKnown bool
		one.changes, isKnown = known[one.name]
		if !isKnown {
			one.changes, one.err = one.checkout.Uncommitted(ctx)
		}
		one.pending = one.changes.Files()
	})
	return nil
}

// readable returns the sides that were read without an error.
func (s *comparer) readable() []*side {
	return slices.DeleteFunc(slices.Clone(s.sides), func(one *side) bool { return one.err != nil })
}

// commitPending writes temporary commits of the pending files of the sides that are wanted.
func (s *comparer) commitPending(ctx context.Context, wanted func(*side) bool) error {
	sides := slices.DeleteFunc(s.readable(), func(one *side) bool { return len(one.pending) == 0 || !wanted(one) })
	inParallel(sides, func(one *side) { one.draft, one.err = one.checkout.Draft(ctx, s.temp, one.changes) })
	sides = slices.DeleteFunc(sides, func(one *side) bool { return one.err != nil })
	if len(sides) == 0 {
		return nil
	}
	drafts := make([]gitcmd.Draft, len(sides))
	for i, one := range sides {
		drafts[i] = one.draft
	}
	commits, err := s.temp.CommitAll(ctx, s.git, drafts...)
	for i, commit := range commits {
		sides[i].commit, sides[i].pending = commit, nil
	}
	return err
}

// findForks works out what each side changed by itself, and whether its target has changed the same.
func (s *comparer) findForks(ctx context.Context) (err error) {
	var tips []string
	for _, one := range s.readable() {
		tips = append(append(tips, one.head), one.tips...)
	}
	if s.graph, err = s.git.LoadGraph(ctx, tips, nil); err != nil {
		return err
	}
	var steps []gitcmd.Step
	for _, one := range s.readable() {
		for i, tip := range one.tips {
			base := s.graph.MergeBase(one.head, tip)
			if i == 0 || len(s.graph.Only([]string{one.fork}, []string{base})) == 0 {
				one.fork = base
			}
		}
		steps = append(steps, gitcmd.Step{From: one.fork, To: one.commit})
		for _, tip := range one.tips {
			steps = append(steps, gitcmd.Step{From: one.fork, To: tip})
		}
	}
	if err := s.known.read(ctx, s.git, steps); err != nil {
		return err
	}
	for _, one := range s.readable() {
		one.own = s.known[gitcmd.Step{From: one.fork, To: one.commit}].plus(one.pending)
		one.targetOverlaps = slices.ContainsFunc(one.tips, func(tip string) bool {
			return len(one.own.meets(s.known[gitcmd.Step{From: one.fork, To: tip}])) > 0
		})
	}
	return s.forgetSquashed(ctx)
}

// forgetSquashed clears the changes of each side that has already landed by a squash or rebase. Such a side
// would otherwise conflict with its own copy in the target.
func (s *comparer) forgetSquashed(ctx context.Context) error {
	sides := slices.DeleteFunc(s.readable(), func(one *side) bool { return !one.targetOverlaps || len(one.changes.Files()) > 0 })
	landings := make([]branch.Landing, len(sides))
	for i, one := range sides {
		landings[i] = branch.Landing{Tip: one.head, Targets: one.tips}
	}
	landed, err := branch.Squashed(ctx, s.Repo, s.GitConfig, s.graph, landings)
	for i := range landed {
		if landed[i] {
			sides[i].own = newChangeSet()
		}
	}
	return err
}

func inParallel(sides []*side, do func(*side)) {
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for _, one := range sides {
		group.Go(func() error {
			do(one)
			return nil
		})
	}
	_ = group.Wait() // each side keeps its own error
}
