package task

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// ActivityKey is the key of the task's reports. It is the worktree's id, which other agents there use too.
// A task without a local worktree uses its own id.
func (r *Record) ActivityKey() string {
	if r.isolated() && r.Isolation != Remote {
		return r.Worktree.ID
	}
	return r.ID
}

// Report returns the latest report from the task's current attempt, or nil.
func (r *Record) Report(s store.Store) *activity.Report {
	if report := activity.Read(s, r.ActivityKey()); report != nil && report.Task == r.ID && !report.At.Before(r.SpawnedAt) {
		report.OwnsPane = r.Mode == InTmux && report.Pane.ID != "" && report.Pane.ID == r.Pane
		return report
	}
	return nil
}

// activity returns what the task's agent is doing. It trusts the client's hooks, and without them reads the output.
func (r *Record) activity(s store.Store) *activity.Activity {
	log := LogFile(s, r.ID)
	report := r.Report(s)
	switch {
	case r.Role != store.Agent || r.State == Queued || r.CutOff:
		return nil
	case r.State == Succeeded || r.State == Failed:
		return r.lastActivity(report, log)
	case r.State != Running:
		return nil
	case r.Mode == Foreground:
		log = ""
	}
	if now := report.Now(log); now != nil {
		return now
	}
	began := cmp.Or(r.DequeuedAt, r.SpawnedAt)
	working := activity.Activity{State: activity.Working, Since: began.Truncate(time.Second)}
	if log == "" { // its output cannot be seen
		return &working
	}
	return (&activity.Report{Activity: working, At: began, Process: r.Supervisor}).Now(log)
}

// lastActivity is the activity of a task that has ended. Its message is the agent's last words or its error, and
// otherwise the last line of its output.
func (r *Record) lastActivity(report *activity.Report, log string) *activity.Activity {
	ended := &activity.Activity{State: activity.Done, Since: r.EndedAt.Truncate(time.Second)}
	ended.HasFailed = r.State == Failed
	if failure := report.Failure(); failure != "" {
		ended.Message = &failure
	} else if report != nil && report.FromHooks && report.State == activity.Done && !report.Turn.IsAhead {
		ended.Since, ended.Message = report.Since, report.Message
	} else {
		ended.Message = activity.LastLine(log)
	}
	return ended
}

// listenForBell follows the output of an agent that has no hooks, until ctx ends. A bell means that the agent
// has asked a question, and later text means that it works again. seen is the offset to start from.
func (r *Run) listenForBell(ctx context.Context, facts hooks.Facts, key string, seen int64) {
	s, log := r.Loc.Store, LogFile(r.Loc.Store, r.ID)

	file, err := os.Open(log)
	if err != nil {
		return
	}
	defer file.Close()
	var bell activity.Bell
	var rangAt time.Time
	block := make([]byte, 64<<10)
	for Pause(ctx, 200*time.Millisecond) == nil {
		var lastBlock []byte
		hasRung := false
		for end := logSize(s, r.ID); seen < end; {
			n, _ := file.ReadAt(block, seen)
			if n == 0 {
				break
			}
			seen += int64(n)
			lastBlock = block[:n]
			if bell.Rings(lastBlock) {
				hasRung = true
			}
		}
		output := string(lastBlock)
		if output == "" {
			continue
		}
		if activity.Read(s, key).IsFromLiveHooks(r.ID) {
			return
		}
		report := activity.Report{Process: r.Supervisor, Task: r.ID, Activity: activity.Activity{State: activity.Waiting, Message: activity.LastLine(log)}}
		switch {
		case hasRung:
			rangAt = time.Now()
		case rangAt.IsZero() || !strings.Contains(output, "\n") && len(activity.Lines(output)) == 0:
			continue
		case time.Since(rangAt) > 300*time.Millisecond || strings.Contains(output, "\n"): // earlier text belongs to the question
			report.Activity, rangAt = activity.Activity{State: activity.Working}, time.Time{}
		}
		r.observe(ctx, facts, key, report)
	}
}

// observe stores what the output or the screen shows. A lost report must not stop the task.
func (r *Run) observe(ctx context.Context, facts hooks.Facts, key string, report activity.Report) {
	if startsWaiting, _ := activity.Observe(ctx, r.Loc.Store, key, report); startsWaiting {
		r.callForAttention(ctx, facts, phrase.Or(report.Message, ""))
	}
}

func (r *Run) callForAttention(ctx context.Context, facts hooks.Facts, reason string) {
	if w, err := r.Loc.Load(ctx); err == nil {
		_ = activity.CallForAttention(ctx, w, facts, reason)
	}
}

func logSize(s store.Store, id string) int64 {
	info, err := os.Stat(LogFile(s, id))
	if err != nil {
		return 0
	}
	return info.Size()
}
