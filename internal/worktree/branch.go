package worktree

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// saveBranches describes the worktree's own branch, and the one that the agent switched to.
func saveBranches(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts) ([]store.SavedBranch, error) {
	tips := map[string]string{wt.Branch: facts.BranchTip}
	if facts.Head.Commit != "" {
		tips[facts.Head.Branch] = facts.Head.Commit
	}
	paused := ""
	if wt.GitDir != "" {
		paused = gitdir.PausedOn(wt.GitDir)
	}
	var saved []store.SavedBranch
	for _, name := range lists.Distinct(wt.Branch, facts.Head.Branch, paused) {
		one := store.SavedBranch{Name: name, Tip: tips[name]}
		if one.Tip == "" {
			var err error
			if one.Tip, err = w.Git().ResolveCommit(ctx, "refs/heads/"+name); err != nil {
				return nil, err
			}
		}
		for _, setting := range branchConfig(w.GitConfig, name) {
			one.Config = append(one.Config, store.BranchSetting{Key: strings.TrimPrefix(setting.Key, "branch."+name+"."), Value: setting.Value})
		}
		if one.Tip != "" {
			saved = append(saved, one)
		}
	}
	return saved, nil
}

func branchConfig(config git.Config, branchName string) git.Config {
	return slices.DeleteFunc(slices.Clone(config), func(setting git.Setting) bool {
		name, ok := strings.CutPrefix(setting.Key, "branch."+branchName+".")
		return !ok || strings.Contains(name, ".")
	})
}

// pinAndDeleteBranch pins the trash entry's commit, and deletes our branch if that loses nothing.
// The caller holds the repository lock: otherwise two branches could each count as the other's backup.
func pinAndDeleteBranch(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record, held bool) (kept bool, err error) {
	removal := record.Removal
	pin := trash.Pins(removal)
	at := slices.IndexFunc(removal.Branches, func(b store.SavedBranch) bool { return b.Name == record.Branch })
	if at < 0 || !record.OwnsBranch {
		return false, g.UpdateRefs(ctx, pin...)
	}
	tip := removal.Branches[at].Tip
	if !removal.KeepBranch && mayDelete(ctx, w, record.Branch, removal.MustBeHeld, held) {
		if err := deleteBranch(ctx, g, w.GitConfig, record.Branch, tip, pin...); err == nil {
			return false, nil
		}
	}
	now, err := g.ResolveCommit(ctx, "refs/heads/"+record.Branch)
	if err != nil {
		return false, err
	}
	if now == "" {
		return false, errors.Join(dropBranchConfig(ctx, g, w.GitConfig, record.Branch), g.UpdateRefs(ctx, pin...))
	}
	err = w.Store.KeptBranches().Put(record.Key(), &store.KeptBranch{Line: record.Line, Tip: tip})
	return true, errors.Join(err, g.UpdateRefs(ctx, pin...))
}

// mayDelete reports whether a branch may go: no checkout is on it, and another ref holds the commit.
func mayDelete(ctx context.Context, w *workspace.Workspace, name, commit string, held bool) bool {
	if top, _, err := branch.CheckoutOf(ctx, w, name); err != nil || top != "" {
		return false
	}
	if held || commit == "" {
		return true
	}
	var detached []string
	if main, _ := w.HeadIn(ctx, w.Repo.CommonDir); main.Branch == "" && main.Commit != "" {
		detached = []string{main.Commit}
	}
	held, _ = w.Git().Unreplaced().HeldWithout(ctx, commit, name, detached...)
	return held
}

// deleteBranch deletes a branch and its config, unless the branch has moved from tip.
// The updates in also are made in the same transaction.
func deleteBranch(ctx context.Context, g gitcmd.Git, config git.Config, name, tip string, also ...gitcmd.RefUpdate) error {
	if err := g.UpdateRefs(ctx, append(also, gitcmd.RefUpdate{Ref: "refs/heads/" + name, From: tip})...); err != nil {
		return err
	}
	return dropBranchConfig(ctx, g, config, name)
}

// dropBranchConfig deletes a branch's settings, so that the next branch of that name inherits no upstream.
func dropBranchConfig(ctx context.Context, g gitcmd.Git, config git.Config, name string) error {
	if len(branchConfig(config, name)) == 0 {
		return nil
	}
	return g.LocalConfig().RemoveSection(ctx, "branch."+name)
}

func checkBranchFree(ctx context.Context, w *workspace.Workspace, name string) error {
	top, _, err := branch.CheckoutOf(ctx, w, name)
	if err != nil || top == "" {
		return err
	}
	return fault.New(fault.Usage, "the branch %s is checked out at %s", name, top).
		Try("work there, or start a new branch from it with --base %s", name)
}

// makeBranch creates the branch that the plan asks for.
// A new branch never gets its base as its upstream: with push.default=upstream, it would push to main.
func makeBranch(ctx context.Context, w *workspace.Workspace, g gitcmd.Git, record *store.Record, plan branch.Plan) error {
	if !plan.Create {
		return nil
	}
	from, ref := plan.BaseRef, "refs/heads/"+record.Branch
	if plan.Tracks != "" {
		from = plan.Tracks + "/" + record.Branch
	}
	if err := g.MoveRef(ctx, ref, "", plan.Start, "branch: Created from "+from); err != nil {
		record.NewBranch, record.OwnsBranch = false, false // someone else's, if it is there
		return err
	}
	if err := dropBranchConfig(ctx, g, w.GitConfig, record.Branch); err != nil || plan.Tracks == "" {
		return err
	}
	section := "branch." + record.Branch
	return errors.Join(g.LocalConfig().Set(ctx, section+".remote", plan.Tracks), g.LocalConfig().Set(ctx, section+".merge", ref))
}
