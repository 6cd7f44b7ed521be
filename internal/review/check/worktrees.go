package check

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/remedy"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Result is the check of one worktree.
type Result struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// TargetFails is set when the check also fails on the target, without the worktree's work.
	TargetFails bool `json:"targetFails"`
	// LogPath is nil when the check has never run for this name.
	LogPath *string `json:"logPath"`
	// Conflicts are the files in which the worktree conflicts with its target, so that the check could not run.
	Conflicts []string `json:"conflicts"`
	// Problem is why the check did not pass.
	Problem *fault.Error `json:"problem"`
}

// Results is the result of check.
type Results struct {
	Checks []Result `json:"checks"`
}

// Worktrees checks the present state of each worktree, merged with its target.
// The error joins those of the checks that did not pass.
func Worktrees(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, options Options) (*Results, error) {
	if err := NeedHook(w); err != nil {
		return nil, err
	}
	results := &Results{Checks: []Result{}}
	var failures []error
	for _, wt := range worktrees {
		result := Result{Name: wt.Name, Conflicts: []string{}}
		err := checkOne(ctx, w, wt, &result, options)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		result.Passed, result.Problem = err == nil, fault.From(err)
		result.TargetFails = TargetFails(err)
		if log := LogFile(w, wt); disk.Exists(log) {
			result.LogPath = &log
		}
		results.Checks = append(results.Checks, result)
		failures = append(failures, err)
	}
	return results, errors.Join(failures...)
}

func checkOne(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, result *Result, options Options) error {
	wt, err := worktree.FollowParent(ctx, w, wt)
	if err != nil {
		return err
	}
	temp, err := gitcmd.NewTempObjects(w.Repo)
	if err != nil {
		return err
	}
	defer temp.Close()
	temp.Lasting = true // the check may run git itself
	c, err := capture.Open(ctx, w.Location, wt)
	if err != nil {
		return err
	}
	c.Git = temp.Query(c.Git)
	if err := cmp.Or(branch.CheckTrusted(ctx, w, wt, c.Head.Commit), c.CheckIdle(ctx, wt.Name)); err != nil {
		return err
	}
	changes, changesErr := c.Uncommitted(ctx)
	fingerprint, fingerprintErr := c.Fingerprint(ctx, changes)
	commits, commitsErr := c.Commits(ctx, temp, changes)
	target, targetErr := branch.FindTarget(ctx, w, wt.Line)
	if err := cmp.Or(changesErr, fingerprintErr, commitsErr, targetErr); err != nil {
		return err
	}
	tip := cmp.Or(target.Tips()...)
	commit, err := withTarget(ctx, w, wt, temp, commits.Files, target, result)
	if err != nil {
		return err
	}
	err = Commit(ctx, w, Subject{Worktree: wt, Commit: commit, Target: target.Name, TargetTip: tip}, options)
	if failure, failed := errors.AsType[*Failure](err); failed && !TargetFails(err) {
		isCurrent, _ := w.Git().ContainsIfSet(ctx, tip, c.Head.Commit)
		next := remedy.FailedCheck(ctx, w, wt, tip != "" && !isCurrent)
		err = fault.From(err).Try("%s. The output is in %s", next, failure.LogPath)
	}
	return errors.Join(err, Remember(w, wt, Sides{c.Head.Commit, fingerprint, tip}, err))
}

// withTarget returns a commit of the work as merge would put it on the target.
func withTarget(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, temp *gitcmd.TempObjects, work string, target branch.Target, result *Result) (string, error) {
	tip := cmp.Or(target.Tips()...)
	if tip == "" {
		return work, nil
	}
	if err := branch.CheckTrusted(ctx, w, wt, tip); err != nil {
		return "", err
	}
	base, err := branch.OwnBase(ctx, w, wt.Line, work, target, tip)
	if err != nil {
		return "", err
	}
	g := temp.Query(wt.Git())
	merged := temp.MergeFrom(ctx, g, base, gitcmd.MergePair{Ours: tip, Theirs: work})
	if merged.Err != nil {
		return "", merged.Err
	}
	if !merged.Clean {
		result.Conflicts = merged.Conflicts
		return "", fault.New(fault.Conflict, "%s conflicts with %s: %s", wt.Name, target.Name, phrase.Few(merged.Conflicts)).
			Try("%s", remedy.Conflict(ctx, w, wt))
	}
	return temp.Commit(ctx, g, gitcmd.Draft{Tree: merged.Tree, Parent: tip, Merged: work})
}
