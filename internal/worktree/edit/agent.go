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

// pendingNews collects the files of which one edit will tell the agent.
type pendingNews struct {
	// untold is what earlier edits have left for the same turn.
	untold activity.News
	// before has the files that the edit may write, as they were before it did.
	before looks
	// byCaller has the files that the caller has changed itself.
	byCaller []string
}

// beginNews starts to collect the news, or returns nil if there is no agent to tell. An agent that has ended is told,
// since it may be resumed. An agent that is at work is not, since it has asked for the edit itself.
func (e *Edit) beginNews() *pendingNews {
	report := activity.Read(e.w.Store, e.Worktree.ID)
	if report == nil || report.Now("").IsBusy() {
		return nil
	}
	return &pendingNews{untold: activity.ReadNews(e.w.Store, e.Worktree.ID), before: looks{}}
}

// expect stores the files that are about to be written as news, so that a kill cannot hide them.
func (e *Edit) expect(files []string) error {
	if e.news == nil {
		return nil
	}
	maps.Copy(e.news.before, lookAt(e.Worktree.Path, files))
	return e.news.untold.With(string(e.command), files).Save(e.w.Store, e.Worktree.ID)
}

// AlsoChanged tells the agent of files that the caller has changed while it held the edit.
func (e *Edit) AlsoChanged(files []string) {
	if e.news != nil {
		e.news.byCaller = append(e.news.byCaller, files...)
	}
}

// finishNews narrows the news to the files that have really changed.
func (e *Edit) finishNews() {
	pending := e.news
	e.news = nil
	if pending == nil || len(pending.before)+len(pending.byCaller) == 0 {
		return
	}
	changed := pending.before.changed(e.Worktree.Path, slices.Collect(maps.Keys(pending.before)))
	news := pending.untold.With(string(e.command), append(changed, pending.byCaller...))
	if err := news.Save(e.w.Store, e.Worktree.ID); err != nil {
		e.w.Warn("the agent of %s may not be told which files have changed: %v", e.Worktree.Name, err)
	}
}
