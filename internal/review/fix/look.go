package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/review/forge"
	"github.com/agent-wt/git-agent-wt/internal/review/merge"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
)

// findings are what keeps a worktree from landing, at one moment.
type findings struct {
	merge.Rehearsal
	// These hold merge's error. It is in forAgent if the agent can fix its cause, and otherwise in forUser.
	forAgent, forUser error
	// isStopped is set while git waits in the worktree for Conflicts to be resolved and committed.
	isStopped bool
	// failed is the check or the pre-merge hook that has failed because of the work, or nil.
	failed   *failedHook
	feedback forge.Feedback
	secrets  quote.Secrets
}

// failedHook has the error that names the command, and the file with its output.
type failedHook struct {
	cause   error
	logPath string
}

// look asks merge what it would make of the worktree, and the forge what it has to say about it.
func (j *job) look(ctx context.Context) (f findings, err error) {
	if f, err = j.findStoppedMerge(ctx); err != nil {
		return f, err
	}
	if !f.isStopped {
		f = j.rehearse(ctx)
	}
	if ctx.Err() != nil {
		return f, ctx.Err()
	}
	if f.secrets, err = provision.Secrets(ctx, j.Workspace, j.wt.Record); err != nil {
		return f, err
	}
	if f.feedback, err = forge.ReadFeedback(ctx, j.Workspace, j.wt, f.secrets); err != nil {
		j.Warn("the CI and the reviews of %s could not all be read: %v", j.wt.Name, err)
	}
	if f.secrets.Withholds() {
		f.holdFeedbackBack(j.wt.Name)
	}
	return f, ctx.Err()
}

// holdFeedbackBack leaves the forge's feedback for a later message. An item is sent only once, so it must wait until
// its text can go with it.
func (f *findings) holdFeedbackBack(name string) {
	if len(f.feedback.Unsent) > 0 && f.forUser == nil {
		f.forUser = fault.New(fault.Refused, "the CI logs and the review comments of %s were not sent", name).
			Try("run fix again once its copied files can be searched for secrets")
	}
	f.feedback = forge.Feedback{}
}

// findStoppedMerge looks for a conflict that editing and committing will end. Any other paused operation takes a
// command that the agent may not run, so it is left for merge to refuse.
func (j *job) findStoppedMerge(ctx context.Context) (f findings, err error) {
	work, err := capture.Open(ctx, j.Location, j.wt)
	if err != nil || work.Head.Commit == "" {
		return f, err
	}
	operation, err := work.PausedOperation(ctx)
	if err != nil || operation != "" && operation != "merge" {
		return f, err
	}
	if f.Conflicts, err = work.Unmerged(ctx); err != nil {
		return f, err
	}
	switch {
	case len(f.Conflicts) > 0:
		f.forAgent = fault.New(fault.Conflict, "%s has unresolved conflicts: %s", j.wt.Name, phrase.Few(f.Conflicts))
	case operation == "merge":
		f.forAgent = fault.New(fault.Conflict, "%s has a merge that is not committed", j.wt.Name)
	}
	f.isStopped = f.forAgent != nil
	return f, nil
}

func (j *job) rehearse(ctx context.Context) (f findings) {
	var err error
	f.Rehearsal, err = merge.Rehearse(ctx, j.Workspace, j.wt, j.options.DryRun)
	failure, hasFailed := errors.AsType[*check.Failure](err)
	switch {
	case fault.Is(err, fault.Conflict):
		f.forAgent = err
	case hasFailed && !check.TargetFails(err):
		f.forAgent, f.failed = err, &failedHook{cause: failure.Unwrap(), logPath: failure.LogPath}
	case f.PreMergeLog != "":
		f.forAgent, f.failed = err, &failedHook{cause: err, logPath: f.PreMergeLog}
	default:
		f.forUser = err
	}
	return f
}

func (f findings) hasConflict() bool { return fault.Is(f.forAgent, fault.Conflict) }

// hasMessage reports whether there is anything to tell the agent.
func (f findings) hasMessage() bool {
	return f.forAgent != nil || len(f.Uncommitted) > 0 || len(f.feedback.Unsent) > 0
}

// problems names the kinds of what was found.
func (f findings) problems() (problems []Problem) {
	hasItem := func(kind forge.Kind) bool {
		return slices.ContainsFunc(f.feedback.Unsent, func(item forge.Item) bool { return item.Kind == kind })
	}
	for _, kind := range []struct {
		problem Problem
		isFound bool
	}{
		{Uncommitted, len(f.Uncommitted) > 0},
		{Conflict, f.hasConflict()},
		{Check, f.failed != nil || check.TargetFails(f.forUser)},
		{CI, hasItem(forge.KindCI)},
		{Review, hasItem(forge.KindReview)},
	} {
		if kind.isFound {
			problems = append(problems, kind.problem)
		}
	}
	return problems
}

// remaining is the error that reports the findings once fix has given up.
func (f findings) remaining(name string) *fault.Error {
	switch {
	case f.failed != nil:
		return fault.From(fmt.Errorf("%w\nthe output is in %s", f.forAgent, f.failed.logPath))
	case f.forAgent != nil:
		return fault.From(f.forAgent)
	case len(f.Uncommitted) > 0:
		return fault.New(fault.Failed, "%s still has uncommitted files: %s", name, phrase.Few(f.Uncommitted))
	}
	return fault.New(fault.Failed, "%s has failed CI jobs or review comments that its agent has not seen", name)
}
