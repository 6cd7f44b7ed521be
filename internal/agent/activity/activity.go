// Package activity records what the agent in a worktree is doing, and reads that back.
//
// A report of an agent that works or waits counts only while the agent's process is alive.
package activity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// State is what an agent is doing.
type State string

// The states.
const (
	Working State = "working"
	Waiting State = "waiting"
	Done    State = "done"
	Silent  State = "silent"
)

// Activity is an agent's state as results show it.
type Activity struct {
	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Message is the agent's question or error when it waits, and its last words when it is done.
	Message *string `json:"message"`
	// MayWake is true for an agent that is done, but has a background task whose end would start another turn.
	MayWake bool `json:"mayWake"`
	// HasFailed is true for an agent that is done because its task failed. In JSON, the task's state says so.
	HasFailed bool `json:"-"`
}

// Is reports whether the agent is in one of the states. It is false for nil.
func (a *Activity) Is(states ...State) bool { return a != nil && slices.Contains(states, a.State) }

// IsBusy reports an agent that has not finished.
func (a *Activity) IsBusy() bool { return a.Is(Working, Waiting, Silent) }

// IsIdle reports an agent that is done, and has no background task that could wake it. It is false for nil.
func (a *Activity) IsIdle() bool { return a.Is(Done) && !a.MayWake }

// Label is the state as lists show it, such as "silent 12m".
func (a *Activity) Label() string {
	switch quiet := time.Since(a.Since); {
	case a.State != Silent:
		return string(a.State)
	case quiet < time.Minute:
		return fmt.Sprintf("silent %ds", quiet/time.Second)
	case quiet < 2*time.Hour:
		return fmt.Sprintf("silent %dm", quiet/time.Minute)
	default:
		return fmt.Sprintf("silent %dh", quiet/time.Hour)
	}
}

// Report is the latest news of an agent, as it is stored.
type Report struct {
	store.Format
	// Activity sums up the turn, the subagents and the questions, as of the time At.
	Activity
	At      time.Time `json:"at"`
	Process proc.ID   `json:"process"`
	Task    string    `json:"task,omitempty"`
	// Client names the client that the report is about.
	Client string `json:"client,omitempty"`
	// FromHooks is false for a report that was made from a task's output or screen.
	FromHooks bool `json:"fromHooks,omitempty"`
	// AsksPermission is true if the first open question is a request to use a tool.
	AsksPermission bool `json:"asksPermission,omitempty"`
	// HasParent is true if the main agent works in this worktree. If it does not, Subagent is the id of the
	// subagent that made the report.
	Subagent   string    `json:"subagent,omitempty"`
	HasParent  bool      `json:"hasParent,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Pane       tmux.Pane `json:"pane,omitzero"`
	// OwnsPane is set by a reader who knows that Pane shows this agent. The pane in a hook's variables is no proof:
	// a client may have inherited it, or run its hooks in a process that several panes share.
	OwnsPane bool `json:"-"`

	Turn  Turn      `json:"turn,omitzero"`
	Times TurnTimes `json:"times,omitzero"`
	// Subagents has the ids of the subagents that are at work.
	Subagents []string `json:"subagents,omitempty"`
	// Questions are those that no hook has settled, in the order in which the client shows them.
	Questions []Asked `json:"questions,omitempty"`
	// Others are further agents in the same worktree. Each was still at work when a newer report replaced its own.
	Others []proc.ID `json:"others,omitempty"`
}

// client returns the client that made the report. Earlier releases did not record it, and treated every
// client like Claude Code.
func (r *Report) client() *agent.Client { return cmp.Or(agent.Named(r.Client), agent.ClaudeCode) }

func reports(s store.Store) store.Table[Report, *Report] { return store.Open[Report](s, "activity") }

// Read returns the stored report, or nil. The key is a worktree's id, or the id of a task that has no worktree.
func Read(s store.Store, key string) *Report {
	report, _ := reports(s).Get(key) // the next event replaces a damaged report
	if report != nil && report.FromHooks && report.Turn.State == "" {
		report.deriveTurn()
	}
	return report
}

// update replaces a report with what change makes of it, unless that is nil. It gives change an empty report if
// there is none.
func update(ctx context.Context, s store.Store, key string, change func(before *Report) *Report) error {
	return s.With(ctx, store.ItemLock("activity", key), func() error {
		before := cmp.Or(Read(s, key), &Report{})
		report := change(before)
		if report == nil {
			return nil
		}
		report.Others = before.othersFor(report.Process)
		report.Version, report.At = store.Version, store.Now()
		report.Since = report.At.Truncate(time.Second)
		if before.Process == report.Process && before.State == report.State && before.sinceIsCurrent() {
			report.Since = before.Since
		}
		data, err := json.Marshal(report)
		if err != nil {
			return err
		}
		return disk.WriteQuickly(reports(s).File(key), data)
	})
}

// sinceIsCurrent is false if the agent has left the stored state meanwhile, without a hook.
func (r *Report) sinceIsCurrent() bool {
	isSilent := r.State == Working && time.Since(r.At) > silentAfter
	return !isSilent && r.untoldEnding().Status == agent.Unknown
}

// Observe stores what a task's output or screen shows, and tells whether the agent has just started to wait.
// It changes nothing once the task's own hooks report, since they know more.
func Observe(ctx context.Context, s store.Store, key string, report Report) (startsWaiting bool, err error) {
	if report.Message != nil {
		report.Message = phrase.Known(agent.Shorten(*report.Message))
	}
	err = update(ctx, s, key, func(before *Report) *Report {
		if before.IsFromLiveHooks(report.Task) {
			return nil
		}
		startsWaiting = report.State == Waiting && (before.State != Waiting || before.Process != report.Process)
		return &report
	})
	return startsWaiting, err
}

// IsFromLiveHooks reports whether the task's client made the report, and still runs. It is false for nil.
func (r *Report) IsFromLiveHooks(task string) bool {
	return r != nil && r.Task == task && r.FromHooks && r.Process.Life() == proc.Alive
}

// Expire deletes the reports of agents that ended longer ago than keep. It keeps the reports of pendingTasks, which
// may still be resumed.
func Expire(s store.Store, keep time.Duration, pendingTasks map[string]bool) error {
	keys, err := reports(s).Keys()
	for _, key := range keys {
		report := Read(s, key)
		isOld := time.Since(disk.ModTime(reports(s).File(key))) > keep
		if isOld && (report == nil || report.Process.Life() == proc.Dead && !pendingTasks[report.Task]) {
			err = errors.Join(err, allNews(s).Delete(key), allSent(s).Delete(key), reports(s).Delete(key))
		}
	}
	return err
}
