package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/forge"
	"github.com/agent-wt/git-agent-wt/internal/review/recovery"
	"github.com/agent-wt/git-agent-wt/internal/review/sync"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// job is the fixing of one worktree.
type job struct {
	*workspace.Workspace
	options Options
	wt      workspace.Worktree
	temp    *gitcmd.TempObjects
	result  *Fixed
	// before is the worktree as it was when the last message was sent.
	before capture.Commits
	// ending is how the turn that we last waited for has ended, or nil.
	ending *ending
}

// step looks at the worktree, and sends what it finds. It reports whether the agent's turn is to be waited for.
func (j *job) step(ctx context.Context) (mustWait bool, err error) {
	if err := j.catchUp(ctx); err != nil {
		return false, err
	}
	if mustWait, err := j.checkAgent(ctx); mustWait || err != nil {
		return mustWait, err
	}
	found, err := j.look(ctx)
	if err != nil {
		return false, err
	}
	for _, problem := range found.problems() {
		if !slices.Contains(j.result.Problems, problem) {
			j.result.Problems = append(j.result.Problems, problem)
		}
	}
	if !found.hasMessage() {
		j.result.Ready = found.forUser == nil
		j.noteOpenOnForge(found.feedback)
		return false, found.forUser
	}
	if err := j.checkRoundIsLeft(found); err != nil {
		return false, err
	}
	err = j.send(ctx, found)
	if errors.Is(err, errMergedCleanly) {
		return j.step(ctx)
	}
	if err != nil {
		return false, err
	}
	if !j.options.Wait {
		return false, found.forUser
	}
	return true, nil
}

// catchUp reads the worktree afresh, and takes in the turn that has just ended.
func (j *job) catchUp(ctx context.Context) error {
	if j.ending != nil && j.ending.err != nil {
		return j.ending.err
	}
	if j.ending != nil {
		recovery.Finish(ctx, j.Location) // a merge that is concluded gives back the untracked files
	}
	current, err := j.Find(ctx, j.wt.Name)
	if err != nil {
		return err
	}
	if current.ID != j.wt.ID {
		return fault.New(fault.NotFound, "%s was replaced while fix waited", j.wt.Name).Try("see 'git agent-wt list'")
	}
	j.wt = current
	if len(j.result.Turns) == j.result.Rounds {
		return nil
	}
	return j.recordTurn(ctx, j.ending.turn.Message)
}

// checkRoundIsLeft fails once the rounds are used up, or if another message would fare no better than the last.
func (j *job) checkRoundIsLeft(found findings) error {
	name, turns := j.wt.Name, j.result.Turns
	var why string
	switch {
	case len(turns) > 0 && j.ending.turn.Outcome == turn.Ended:
		why = "ended before it had answered"
	case len(turns) > 0 && turns[len(turns)-1].ChangedNothing() && len(found.feedback.Unsent) == 0:
		why = "changed nothing"
	case j.result.Rounds >= j.options.Rounds:
		why = "has had " + phrase.Count(j.result.Rounds, "round")
	default:
		return nil
	}
	return found.remaining(name).
		Try("the agent of %s %s; see 'git agent-wt logs %[1]s', and help it or run fix again", name, why)
}

// send readies the worktree, and delivers the message. A dry run only words the message.
func (j *job) send(ctx context.Context, found findings) error {
	if _, err := turn.Check(ctx, j.Workspace, j.wt); err != nil {
		return fmt.Errorf("%w\n%s", err, found.remaining(j.wt.Name).Message) // it is left to the user
	}
	if err := j.bringTargetIn(ctx, &found); err != nil {
		return err
	}
	message, err := found.message(ctx)
	if err != nil {
		return err
	}
	j.result.Message = &message
	if j.options.DryRun {
		return nil
	}
	if j.options.Wait {
		if j.before, err = j.capture(ctx); err != nil {
			return err
		}
	}
	_, err = turn.Deliver(ctx, j.Workspace, j.wt, message, j.options.Timeout)
	if err != nil && !errors.Is(err, turn.ErrStillSent) {
		return err
	}
	j.result.Sent = true
	j.result.Rounds++
	if err := forge.MarkSent(context.WithoutCancel(ctx), j.Workspace, j.wt, found.feedback.Unsent); err != nil {
		j.Warn("the CI logs and the comments for %s may be sent again: %v", j.wt.Name, err)
	}
	if err == nil && j.options.Wait {
		j.Note("%s, round %d: sent to its agent (%s); waiting for its turn",
			j.wt.Name, j.result.Rounds, Join(found.problems()))
	}
	return err
}

// bringTargetIn gives the agent the files that conflict or fail, since it may neither merge nor rebase.
func (j *job) bringTargetIn(ctx context.Context, found *findings) error {
	switch {
	case found.hasConflict() && !found.isStopped && !found.HasMarkers && len(found.Uncommitted) == 0:
		return j.mergeIn(ctx, found)
	case found.failed != nil && found.IsBehind:
		return j.sync(ctx, found.Target)
	}
	return nil
}

// errMergedCleanly means that git has met no conflict in the worktree after all, so that the findings are out of date.
var errMergedCleanly = errors.New("the target was merged in without a conflict")

func (j *job) mergeIn(ctx context.Context, found *findings) error {
	if j.options.DryRun {
		j.Note("would merge %s into %s", found.Target, j.wt.Name)
		found.isStopped = true
		return nil
	}
	synced, err := sync.MergeIn(ctx, j.Workspace, j.wt)
	if err != nil {
		return err
	}
	if synced.Outcome == sync.UpToDate {
		return fault.From(found.forAgent).Try("it has all of %s already; merge it with --squash", found.Target)
	}
	if synced.Outcome != sync.Paused {
		j.Note("merged %s into %s", found.Target, j.wt.Name)
		return errMergedCleanly
	}
	j.Note("merged %s into %s, up to the conflict in %s", found.Target, j.wt.Name, phrase.Few(synced.Conflicts))
	stopped, err := j.findStoppedMerge(ctx) // rerere may have resolved some of the files
	found.isStopped, found.Conflicts = true, stopped.Conflicts
	return err
}

func (j *job) sync(ctx context.Context, target string) error {
	if j.options.DryRun {
		j.Note("would sync %s with %s", j.wt.Name, target)
		return nil
	}
	synced, err := sync.One(ctx, j.Workspace, j.wt, sync.Options{})
	if synced.Outcome == sync.Conflict { // one commit can conflict where the whole work does not
		_, err = sync.One(ctx, j.Workspace, j.wt, sync.Options{Merge: true})
	}
	if err == nil {
		j.Note("synced %s with %s", j.wt.Name, target)
	}
	return err
}

// noteOpenOnForge keeps "would land" from reading as if the forge were satisfied too.
func (j *job) noteOpenOnForge(feedback forge.Feedback) {
	if feedback.FailedJobs+feedback.OpenThreads > 0 {
		j.Note("%s still has %s and %s, which its agent has had; 'git agent-wt publish %[1]s' pushes its commits",
			j.wt.Name, phrase.Count(feedback.FailedJobs, "failed job"),
			phrase.Count(feedback.OpenThreads, "open thread"))
	}
}

// Join lists problems for a message.
func Join(problems []Problem) string {
	words := make([]string, len(problems))
	for i, problem := range problems {
		words[i] = string(problem)
	}
	return strings.Join(words, ", ")
}
