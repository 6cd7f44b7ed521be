package edit

import (
	"context"
	"maps"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// This file lets an edit work beside an idle agent. The edit gives up if the agent wakes before the first write,
// and otherwise tells the agent's next turn which files have changed.

// checkNotAtWork refuses while a task or an agent is at work, other than the task that the edit is made for.
func (e *Edit) checkNotAtWork(ctx context.Context) error {
	wt, loc := e.Worktree, e.w.Location
	if e.ownTask != "" && verdict.QuickFactsOf(ctx, loc, wt).RunningTask() == e.ownTask {
		return nil
	}
	if err := worktree.CheckNotAtWork(ctx, loc, wt); err != nil {
		return atWork{err}
	}
	return nil
}

// tidings are the news of one edit.
type tidings struct {
	// untold is what earlier edits have left for the same turn.
	untold activity.News
	// before has the files that the edit may write, as they were before it did.
	before looks
	// besides are files that the edit's owner has changed.
	besides []string
}

// openTidings returns nil if there is nobody to tell. An agent that has ended may be resumed, so it is told too.
// An agent that is at work is the one that has asked for the edit.
func (e *Edit) openTidings() *tidings {
	report := activity.Read(e.w.Store, e.Worktree.ID)
	if report == nil || report.Now("").IsBusy() {
		return nil
	}
	return &tidings{untold: activity.ReadNews(e.w.Store, e.Worktree.ID), before: looks{}}
}

// expect stores the files that are about to be written as news, so that a kill cannot hide them.
func (e *Edit) expect(files []string) error {
	if e.tidings == nil {
		return nil
	}
	maps.Copy(e.tidings.before, lookAt(e.Worktree.Path, files))
	return e.tidings.untold.With(string(e.command), files).Save(e.w.Store, e.Worktree.ID)
}

// AlsoChanged tells the agent of files that the caller has changed while it held the edit.
func (e *Edit) AlsoChanged(files []string) {
	if e.tidings != nil {
		e.tidings.besides = append(e.tidings.besides, files...)
	}
}

// closeTidings narrows the news to the files that have really changed.
func (e *Edit) closeTidings() {
	t := e.tidings
	e.tidings = nil
	if t == nil || len(t.before)+len(t.besides) == 0 {
		return
	}
	changed := t.before.changed(e.Worktree.Path, slices.Collect(maps.Keys(t.before)))
	news := t.untold.With(string(e.command), append(changed, t.besides...))
	if err := news.Save(e.w.Store, e.Worktree.ID); err != nil {
		e.w.Warn("the agent of %s may not be told which files have changed: %v", e.Worktree.Name, err)
	}
}
