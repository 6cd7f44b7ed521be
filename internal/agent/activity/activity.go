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
	"strings"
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
	// Message is the agent's question when it waits, and its last words when it is done.
	Message *string `json:"message"`
}

// Is reports whether the agent is in one of the states. It is false for nil.
func (a *Activity) Is(states ...State) bool { return a != nil && slices.Contains(states, a.State) }

// IsBusy reports an agent that has not finished.
func (a *Activity) IsBusy() bool { return a.Is(Working, Waiting, Silent) }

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
	Activity
	At      time.Time `json:"at"`
	Process proc.ID   `json:"process"`
	Task    string    `json:"task,omitempty"`
	// Client names the client whose hook made the report.
	Client string `json:"client,omitempty"`
	// FromHooks is false for a report that was made from a task's output.
	FromHooks bool `json:"fromHooks,omitempty"`
	// AsksPermission tells a request to use a tool from any other question.
	AsksPermission bool `json:"asksPermission,omitempty"`
	// Subagent is the id of the subagent that made the report.
	// HasParent is true if the main agent works in the same worktree.
	Subagent   string    `json:"subagent,omitempty"`
	HasParent  bool      `json:"hasParent,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Pane       tmux.Pane `json:"pane,omitzero"`
}

// client returns the client that made the report. Earlier releases did not record it, and treated every
// client like Claude Code.
func (r *Report) client() *agent.Client { return cmp.Or(agent.Named(r.Client), agent.ClaudeCode) }

func reports(s store.Store) store.Table[Report, *Report] { return store.Open[Report](s, "activity") }

// Read returns the stored report, or nil. The key is a worktree's id, or the id of a task that has no worktree.
func Read(s store.Store, key string) *Report {
	report, _ := reports(s).Get(key) // the next event replaces a damaged report
	return report
}

// Record stores a report, and tells whether the agent has just started to wait.
func Record(ctx context.Context, s store.Store, key string, report Report) (startsWaiting bool, err error) {
	report.Version, report.At = store.Version, store.Now()
	report.Since = report.At.Truncate(time.Second)
	if report.Message != nil {
		report.Message = phrase.Known(fmt.Sprintf("%.1000s", strings.TrimSpace(*report.Message)))
	}
	err = s.With(ctx, store.ItemLock("activity", key), func() error {
		before := Read(s, key)
		if before == nil || before.Process != report.Process {
			before = &Report{}
		}
		report.HasParent = before.HasParent || report.Subagent == ""
		// A subagent's progress must not hide another agent's question, and its end is not the end of its parent.
		hidesQuestion := before.Subagent != report.Subagent && before.State == Waiting && report.State == Working
		endsBeforeParent := report.State == Done && report.HasParent
		if report.Subagent != "" && (hidesQuestion || endsBeforeParent) {
			return nil
		}
		if before.State == report.State && before.Now("").Is(report.State) {
			report.Since = before.Since
		} else {
			startsWaiting = report.State == Waiting
		}
		data, err := json.Marshal(report)
		if err != nil {
			return err
		}
		return disk.WriteQuickly(reports(s).File(key), data)
	})
	return startsWaiting, err
}

// How long a working agent may give no sign before it counts as silent.
// The limit is shorter for a client in a pane, which redraws its screen all the time while it works.
const (
	silentAfter       = 2 * time.Minute
	screenSilentAfter = 15 * time.Second
)

// Now returns the agent's present activity, or nil if the agent died before it had finished.
// log is the file with the agent's output, or "".
func (r *Report) Now(log string) *Activity {
	switch {
	case r == nil:
		return nil
	case r.State == Done:
		return &r.Activity
	case r.Process.Life() == proc.Dead:
		return nil
	}
	if written := disk.ModTime(r.Transcript); written.After(r.At) && r.client().WasInterrupted(r.Transcript) {
		return &Activity{State: Done, Since: written.UTC().Truncate(time.Second), Message: new("interrupted")}
	}
	lastSign := slices.MaxFunc([]time.Time{r.At, disk.ModTime(log)}, time.Time.Compare)
	limit := silentAfter
	if r.FromHooks && r.Pane.ID != "" && log != "" {
		limit = screenSilentAfter
	}
	if r.State == Working && time.Since(lastSign) > limit {
		return &Activity{State: Silent, Since: lastSign.UTC().Truncate(time.Second)}
	}
	return &r.Activity
}

// Expire deletes the reports of agents that ended longer ago than keep.
func Expire(s store.Store, keep time.Duration) error {
	keys, err := reports(s).Keys()
	for _, key := range keys {
		report := Read(s, key)
		isOld := time.Since(disk.ModTime(reports(s).File(key))) > keep
		if isOld && (report == nil || report.Process.Life() == proc.Dead) {
			err = errors.Join(err, reports(s).Delete(key))
		}
	}
	return err
}
