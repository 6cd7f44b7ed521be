package edit

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Reading is a checkout as it was read before an edit was planned.
type Reading struct {
	capture.Checkout
	Changes capture.Changes
	// Temp has the objects of the commits that stand for uncommitted work.
	Temp *gitcmd.TempObjects
}

// announce refuses to write over anything that neither a commit nor the plan holds, and then calls saveBefore.
func (e *Edit) announce(ctx context.Context, read Reading, incoming []gitcmd.Difference, beyondCone bool) error {
	wt := e.Worktree
	facts := verdict.Inquiry{Workspace: e.w}.Of(ctx, wt)
	if len(facts.Unknown) > 0 {
		return fault.New(fault.Refused, "%s cannot be changed: %s", wt.Name, strings.Join(facts.Unknown, "; ")).
			Try("run 'git agent-wt doctor'")
	}
	if blocked := inTheWay(read, facts, incoming, beyondCone); len(blocked) > 0 {
		return fault.New(fault.Refused, "the %s would write over an ignored file, a hidden edit or a submodule in %s: %s",
			e.command, wt.Name, phrase.Few(blocked)).Try("move it aside, and run the command again")
	}
	if err := e.saveBefore(ctx, incoming); err != nil {
		return err
	}
	return e.checkNotAtWork(ctx) // an idle agent may have woken since Begin
}

// inTheWay lists the incoming paths at which the worktree has something that git would replace without a word.
func inTheWay(read Reading, facts verdict.Facts, incoming []gitcmd.Difference, beyondCone bool) []string {
	repositories := slices.DeleteFunc(slices.Clone(read.Changes.Untracked), func(path string) bool {
		return !strings.HasSuffix(path, "/")
	})
	unsaved := lists.NewPaths(slices.Concat(facts.Hidden, facts.SubmoduleWork, repositories))
	ignored := lists.NewPaths(read.Changes.Ignored)
	blocked := read.IgnoredInTheWay(read.Changes, incoming)
	for _, one := range incoming {
		dropsSubmodule := one.WasSubmodule() && !one.IsSubmodule()
		dropsRepository := dropsSubmodule && disk.Exists(filepath.Join(read.WorkTree, one.Path, ".git"))
		isBelowLink := beyondCone && ignored.Holds(one.Path) && disk.Obstructed(read.WorkTree, one.Path)
		if unsaved.Meets(one.Path) || dropsRepository || isBelowLink {
			blocked = append(blocked, one.Path)
		}
	}
	return lists.Sorted(blocked)
}
