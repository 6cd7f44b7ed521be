package task

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// announceInterruptions runs hooks.turn-done for each turn that the user stops without a hook, until ctx ends.
//
// As the next turn begins, the transcript may still end in the old interruption for a moment. So an interruption counts
// only once two looks in a row have seen it, and it is not written to the report.
func (r *Run) announceInterruptions(ctx context.Context, facts hooks.Facts, key string) {
	// A turn is known by the time of its last sign of work.
	var seen, announced time.Time
	for Pause(ctx, time.Second) == nil {
		report := activity.Read(r.Loc.Store, key)
		if !report.IsFromLiveHooks(r.ID) || !report.IsInterrupted() {
			seen = time.Time{}
			continue
		}
		turn := report.Times.Worked
		if turn.Equal(seen) && !turn.Equal(announced) {
			announced = turn
			r.announceInterruption(ctx, facts, report)
		}
		seen = turn
	}
}

func (r *Run) announceInterruption(ctx context.Context, facts hooks.Facts, report *activity.Report) {
	w, err := r.Loc.Reload(ctx) // like the client's hook, it goes by the settings as they are now
	if now := report.Now(""); err == nil && now.IsIdle() {
		// A hook that cannot start must not stop the task.
		_ = activity.AnnounceTurn(ctx, w, facts, r.ID, phrase.Or(now.Message, ""))
	}
}
