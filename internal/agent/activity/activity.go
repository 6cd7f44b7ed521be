// Package activity records what the agent in a worktree is doing, and reads that back.
//
// A report counts only while the process that it is about still lives.
package activity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	// Message is the question of one that waits, or the last words of one that is done.
	Message *string `json:"message"`
}

// Is is false for nil.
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

// Report is the last that was heard of an agent.
type Report struct {
	store.Format
	Activity
	At      time.Time `json:"at"`
	Process proc.ID   `json:"process"`
	Task    string    `json:"task,omitempty"`
	// FromHooks is false for what was read from a task's output.
	FromHooks bool `json:"fromHooks,omitempty"`
	// AsksPermission tells a request to use a tool from any other question.
	AsksPermission bool `json:"asksPermission,omitempty"`
	// Subagent made the report, and HasParent is whether the main agent works here too.
	Subagent   string    `json:"subagent,omitempty"`
	HasParent  bool      `json:"hasParent,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Pane       tmux.Pane `json:"pane,omitzero"`
}

func reports(s store.Store) store.Table[Report, *Report] { return store.Open[Report](s, "activity") }

// Read returns the report for a worktree's id, or for that of a task without one. It is nil when there is none.
func Read(s store.Store, key string) *Report {
	report, _ := reports(s).Get(key) // the next event replaces one that is damaged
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
		isAnothers := before.Subagent != report.Subagent && before.State == Waiting && report.State == Working && report.Subagent != ""
		if isAnothers || report.Subagent != "" && report.State == Done && report.HasParent {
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

// How long an agent may give no sign before it is silent. One with a screen of its own redraws that all the time while it works.
const (
	silentAfter       = 2 * time.Minute
	screenSilentAfter = 15 * time.Second
)

// Now returns what the report means by now, or nil. log is the agent's output, or "".
func (r *Report) Now(log string) *Activity {
	switch {
	case r == nil:
		return nil
	case r.State == Done:
		return &r.Activity
	case r.Process.Life() == proc.Dead:
		return nil
	}
	if written := disk.ModTime(r.Transcript); written.After(r.At) && wasInterrupted(r.Transcript) {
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

// wasInterrupted reads Claude Code's transcript, since Esc fires no hook there.
func wasInterrupted(transcript string) bool {
	for _, line := range slices.Backward(strings.Split(disk.Tail(transcript, 16<<10), "\n")) {
		if strings.Contains(line, `"type":"user"`) || strings.Contains(line, `"type":"assistant"`) {
			return strings.Contains(line, `"text":"[Request interrupted by user`)
		}
	}
	return false
}

// Expire deletes the reports of agents that ended longer ago than keep.
func Expire(s store.Store, keep time.Duration) error {
	keys, err := reports(s).Keys()
	for _, key := range keys {
		if report := Read(s, key); time.Since(disk.ModTime(reports(s).File(key))) > keep && (report == nil || report.Process.Life() == proc.Dead) {
			err = errors.Join(err, reports(s).Delete(key))
		}
	}
	return err
}
