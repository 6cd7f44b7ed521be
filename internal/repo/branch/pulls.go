package branch

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// pullRequestOf returns the pull request whose code the plan checks out, or 0.
func (p *Planner) pullRequestOf(ctx context.Context, plan Plan) (int, error) {
	if p.request.PR != 0 {
		return plan.PR, p.rememberPull(ctx, plan)
	}
	if plan.PR != 0 {
		return plan.PR, nil
	}
	if plan.Start == p.refs.Tracking(p.remote, p.refs.RemoteDefault(p.remote)) {
		return 0, nil
	}
	if number, err := PullRequestIn(ctx, p.Workspace, plan.Start); err != nil || number != 0 {
		return number, err
	}
	return p.markedPullRequest(plan)
}

// markedPullRequest returns the pull request of the worktree or kept branch that the plan starts from, or 0.
// The first release marked only these, and did not store a pull request's commits.
func (p *Planner) markedPullRequest(plan Plan) (int, error) {
	fromCaller := p.Repo.GitDir != p.Repo.CommonDir && plan.Start == p.head.Commit
	if !fromCaller && p.request.Base == "" && plan.Create {
		return 0, nil
	}
	records, _, recordsErr := p.Store.Worktrees().All()
	kept, _, keptErr := p.Store.KeptBranches().All()
	for _, record := range records {
		isCaller := fromCaller && record.GitDirName == filepath.Base(p.Repo.GitDir)
		if record.Untrusted && (isCaller || record.Branch == plan.BaseRef) {
			return record.PR, nil
		}
	}
	for _, branch := range kept {
		if branch.PR != 0 && (branch.Branch == plan.BaseRef || branch.Branch == plan.Branch) {
			return branch.PR, nil
		}
	}
	return 0, errors.Join(recordsErr, keptErr)
}

// rememberPull stores the commits that only the pull request has, so that they stay untrusted on any branch.
func (p *Planner) rememberPull(ctx context.Context, plan Plan) error {
	key := strconv.Itoa(plan.PR)
	var own []string
	// Once the record is lost, a worktree that has merged the request cannot be told from one that has made it.
	if _, err := p.Store.Pulls().Get(key); err == nil {
		own = p.ownTips(ctx)
	}
	// A fork may lag behind the project that the request came from.
	projectTip := p.refs.Tracking(plan.PRRemote, p.refs.RemoteDefault(plan.PRRemote))
	trusted := append(lists.Distinct(projectTip, "--remotes="+p.remote), own...)
	commits, err := p.Git().CommitsBeyond(ctx, plan.BaseCommit, trusted...)
	if err != nil || len(commits) == 0 {
		return err
	}
	marks, err := strangersMarks(ctx, p.Git(), commits, own, p.remote)
	if err != nil {
		return err
	}
	pull := &store.Pull{Number: plan.PR, Commits: commits, Marks: marks}
	return p.Store.With(ctx, store.RepositoryLock, func() error {
		earlier, err := p.Store.Pulls().Get(key)
		if store.IsNewer(err) { // a corrupt record is replaced
			return err
		}
		if earlier != nil {
			pull.Commits = lists.Sorted(commits, earlier.Commits)
			pull.Trusted = earlier.Trusted
			maps.Copy(pull.Marks, earlier.Marks)
		}
		return p.Store.Pulls().Put(key, pull)
	})
}

// ownTips returns what the trusted worktrees have on their branches or have published. That is the user's own work.
func (p *Planner) ownTips(ctx context.Context) []string {
	records, _, _ := p.Store.Worktrees().All()
	var tips []string
	for _, record := range records {
		if !record.Untrusted && record.Branch != "" {
			tips = append(tips, "refs/heads/"+record.Branch, record.Published.Commit)
		}
	}
	tips, _ = p.Git().ExistingCommits(ctx, lists.Distinct(tips...))
	return tips
}

// PullRequestIn returns the number of an untrusted pull request with a commit in the history of commit, or 0.
// A rebased or cherry-picked copy counts too. Commits that the default branch contains are trusted.
// It fails for any other commit while the record of a pull request cannot be read.
func PullRequestIn(ctx context.Context, w *workspace.Workspace, commit string) (int, error) {
	pulls, unreadable, err := w.Store.Pulls().All()
	if err != nil || len(pulls)+len(unreadable) == 0 || commit == "" {
		return 0, err
	}
	target, err := FindTarget(ctx, w, store.Line{})
	if err != nil {
		return 0, err
	}
	commits, err := w.Git().Unreplaced().CommitsBeyond(ctx, commit, target.Tips()...)
	if err != nil || len(commits) == 0 {
		return 0, err
	}
	if len(unreadable) > 0 {
		return 0, unreadablePull(w, unreadable[0])
	}
	own := lists.Set(commits)
	for _, pull := range pulls {
		if slices.ContainsFunc(pull.Commits, func(id string) bool { return own[id] }) {
			return pull.Number, nil
		}
	}
	return pullCopiedIn(ctx, w.Git(), pulls, commits)
}

// unreadablePull explains why no commit can be trusted while a pull request's record cannot be read.
func unreadablePull(w *workspace.Workspace, bad store.Unreadable) error {
	if !fault.Is(bad.Err, fault.Damaged) {
		return bad.Err
	}
	const problem = "the commits of pull request %s cannot be told from yours, because %s is corrupt"
	return fault.New(fault.Damaged, problem, bad.Key, w.Store.Pulls().File(bad.Key)).
		Try("'git agent-wt add NEW --pr %s' writes it again; if you trust that code, delete the file", bad.Key)
}

// TrustCommits marks commit and its history as trusted, by removing them from every remembered pull request.
func TrustCommits(ctx context.Context, w *workspace.Workspace, commit string) error {
	return w.Store.With(ctx, store.RepositoryLock, func() error {
		pulls, _, err := w.Store.Pulls().All()
		if len(pulls) == 0 {
			return err
		}
		trusted, err := w.Git().CommitsBeyond(ctx, commit, "--remotes="+DefaultRemote(w))
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			key := strconv.Itoa(pull.Number)
			pull.Commits = lists.Except(pull.Commits, trusted)
			pull.Trusted = lists.Sorted(pull.Trusted, trusted)
			if len(pull.Commits) == 0 {
				err = errors.Join(err, w.Store.Pulls().Delete(key))
			} else {
				err = errors.Join(err, w.Store.Pulls().Put(key, pull))
			}
		}
		return err
	})
}
