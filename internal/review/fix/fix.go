// Package fix finds what keeps a worktree from landing, and gives it to the worktree's agent.
//
// Whether work would land is merge's answer, from a rehearsal. Nothing here lands or pushes.
package fix

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/turn"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Options are the flags of fix.
type Options struct {
	Wait, DryRun bool
	// Rounds is the most messages that one agent gets.
	Rounds int
	// Timeout limits the wait for each turn, unless it is 0.
	Timeout time.Duration
}

// Problem is a kind of thing that keeps a worktree from landing.
type Problem string

// The problems.
const (
	Uncommitted Problem = "uncommitted"
	Conflict    Problem = "conflict"
	Check       Problem = "check"
	CI          Problem = "ci"
	Review      Problem = "review"
)

// Fixed is one worktree's result.
type Fixed struct {
	Name string `json:"name"`
	// Problems are all that were found, in any round.
	Problems []Problem `json:"problems"`
	Sent     bool      `json:"sent"`
	// Rounds is the number of messages that were sent.
	Rounds int `json:"rounds"`
	// Ready is set if the last look found that the worktree would land.
	Ready bool `json:"ready"`
	// Message is the last one for the agent, sent or not.
	Message *string `json:"message"`
	Turns   []Turn  `json:"turns"`
	// Failure is why fix has given up.
	Failure *fault.Error `json:"problem"`
}

// Results is the result of fix.
type Results struct {
	Fixes []*Fixed `json:"fixes"`
}

// Fix works on each worktree. The first failure gives the error its code.
func Fix(
	ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree, options Options,
) (*Results, error) {
	if turn.InsideHook() {
		return nil, fault.New(fault.Refused, "fix cannot run inside turn-done, which the agent's turn would run again").
			Try("run 'git agent-wt fix --wait' outside the hook")
	}
	temp, err := gitcmd.NewTempObjects(w.Repo)
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	results := &Results{Fixes: []*Fixed{}}
	var jobs []*job
	for _, wt := range worktrees {
		result := &Fixed{Name: wt.Name, Problems: []Problem{}, Turns: []Turn{}}
		results.Fixes = append(results.Fixes, result)
		jobs = append(jobs, &job{Workspace: w, options: options, wt: wt, temp: temp, result: result})
	}
	runAll(ctx, jobs)
	if ctx.Err() != nil {
		return results, cmp.Or(results.unanswered(), ctx.Err())
	}
	var failures []error
	for _, result := range results.Fixes {
		switch {
		case result.Failure == nil:
		case len(results.Fixes) == 1:
			failures = append(failures, result.Failure)
		default:
			failures = append(failures, result.Failure.About(result.Name))
		}
	}
	return results, errors.Join(failures...)
}

// unanswered is the error of an interrupted fix whose messages are still with their agents, or nil.
func (r *Results) unanswered() error {
	var all []error
	for _, result := range r.Fixes {
		if result.Rounds > len(result.Turns) {
			all = append(all, turn.InterruptedAfterSending(result.Name))
		}
	}
	return errors.Join(all...)
}

// runAll takes one job's step at a time, since merges and checks take turns anyway. Only the waiting for the agents
// happens side by side.
func runAll(ctx context.Context, queued []*job) {
	ended := make(chan *job, len(queued))
	var waiting []*job
	for len(queued)+len(waiting) > 0 && ctx.Err() == nil {
		at := nextToStep(queued, waiting)
		if at < 0 {
			done := <-ended
			waiting = slices.DeleteFunc(waiting, func(j *job) bool { return j == done })
			queued = append(queued, done)
			continue
		}
		j := queued[at]
		queued = slices.Delete(queued, at, at+1)
		mustWait, err := j.step(ctx)
		j.result.Failure = fault.From(err)
		if mustWait {
			waiting = append(waiting, j)
			go func() {
				j.awaitTurn(ctx)
				ended <- j
			}()
		}
	}
}

// nextToStep returns the index of a queued job, or -1 if all have to wait. Nothing can land in a parent while its
// agent is at work. So a stacked worktree goes after its parent with --wait, and before it without.
func nextToStep(queued, waiting []*job) int {
	at := slices.IndexFunc(queued, func(j *job) bool {
		return !slices.ContainsFunc(slices.Concat(queued, waiting), func(other *job) bool {
			if j.options.Wait {
				return j.isStackedOn(other)
			}
			return other.isStackedOn(j)
		})
	})
	if at < 0 && len(waiting) == 0 { // the worktrees aim at each other
		return 0
	}
	return at
}

func (j *job) isStackedOn(parent *job) bool {
	return j != parent && j.wt.Target != "" && j.wt.Target == parent.wt.Branch
}
