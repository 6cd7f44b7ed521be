package task

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
)

// promptTime is how long a client may show an empty input before it takes up the prompt that it was given.
// After that, its first turn has been so short that no look has seen it.
const promptTime = 10 * time.Second

// watchScreen reports what a client's hooks do not, until ctx ends. Before the first hook, that is whatever the
// pane shows, such as a question about trusting the folder. Later it is an error or a menu that fires no hook.
func (r *Run) watchScreen(ctx context.Context, facts hooks.Facts, key string, preset Preset) {
	client := r.client(ctx, preset)
	if !client.HasScreen() {
		return
	}
	s := r.Loc.Store
	var seen int64
	var shown agent.Screen
	var lookedAt, shownAt time.Time
	// A client shows its empty prompt for a moment before it takes up the prompt that it was given.
	isPromptAhead := preset.Prompt != ""
	isInTurn := false
	for hasDrawn := false; Pause(ctx, 500*time.Millisecond) == nil; {
		size := logSize(s, r.ID)
		isDrawing, hadDrawn := size != seen, hasDrawn
		seen, hasDrawn = size, isDrawing
		isPromptOverdue := isPromptAhead && shown.Kind == agent.ScreenIdle && time.Since(shownAt) > promptTime
		if !isDrawing && !hadDrawn && !isPromptOverdue {
			continue
		}
		// The report of a client that has ended stays, since the screen that it leaves behind says nothing.
		if report := activity.Read(s, key); report != nil && report.Task == r.ID && report.FromHooks && !report.At.Before(r.SpawnedAt) {
			isPromptAhead = false
			// A client that works draws all the time, and each look starts tmux.
			if report.MayShowMenu() && (!isDrawing || time.Since(lookedAt) > 2*time.Second) {
				lookedAt = time.Now()
				r.recordMenu(ctx, facts, key, client)
			}
			if reason, _ := activity.RecordFailure(ctx, s, key); reason != "" {
				r.callForAttention(ctx, facts, reason)
			}
			continue
		}
		styled, _ := tmux.Own().StyledScreen(ctx) // a screen that cannot be read is unknown
		screen := client.ReadScreen(styled)
		if screen.Kind == agent.ScreenWorking || isPromptOverdue {
			isPromptAhead, isInTurn = false, true
		}
		if screen.Kind == shown.Kind && screen.Question == shown.Question && !isPromptOverdue {
			continue
		}
		shown, shownAt = screen, time.Now()
		now := activity.Activity{State: activity.Working}
		if screen.HasMenu() {
			now = activity.Activity{State: activity.Waiting, Message: phrase.Known(screen.Question)}
		} else if screen.Kind == agent.ScreenIdle && !isPromptAhead {
			now.State = activity.Done
		}
		r.observe(ctx, facts, key, activity.Report{Activity: now, Process: r.Supervisor, Task: r.ID, Client: client.Name})
		if isInTurn && now.State == activity.Done {
			isInTurn = false
			r.announceSeenTurn(ctx, facts, key)
		}
	}
}

// announceSeenTurn runs hooks.turn-done for a turn whose end only the screen has shown.
func (r *Run) announceSeenTurn(ctx context.Context, facts hooks.Facts, key string) {
	if w, err := r.Loc.Load(ctx); err == nil && !activity.Read(w.Store, key).IsFromLiveHooks(r.ID) {
		_ = activity.AnnounceTurn(ctx, w, facts, r.ID, "") // a hook that cannot start must not stop the task
	}
}

// recordMenu stores whether the screen shows a question that no hook announces.
func (r *Run) recordMenu(ctx context.Context, facts hooks.Facts, key string, client *agent.Client) {
	styled, err := tmux.Own().StyledScreen(ctx)
	if err != nil {
		return
	}
	var question string
	if screen := client.ReadScreen(styled); screen.IsUnannounced {
		question = agent.Shorten(screen.Question)
	}
	if reason, _ := activity.RecordMenu(ctx, r.Loc.Store, key, question); reason != "" {
		r.callForAttention(ctx, facts, reason)
	}
}

// client returns the client that a preset starts, or nil if it is none that we know.
func (r *Run) client(ctx context.Context, preset Preset) *agent.Client {
	w, err := r.Loc.Load(ctx)
	if err != nil {
		return nil
	}
	found, _ := agent.Find(w.Settings, preset.Name) // the task has already found it once
	return agent.Named(found.Client)
}
