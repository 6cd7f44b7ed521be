package task

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Server is a run of a worktree's post-start hook, as list and status show it.
type Server struct {
	ID       string     `json:"id"`
	Name     string     `json:"name"`
	State    State      `json:"state"`
	ExitCode *int       `json:"exitCode"`
	EndedAt  *time.Time `json:"endedAt"`
	LogPath  string     `json:"logPath"`
}

func describeServer(s store.Store, r *Record) *Server {
	return &Server{
		ID: r.ID, Name: r.Name, State: r.State, ExitCode: r.ExitCode,
		EndedAt: phrase.Known(r.EndedAt.Truncate(time.Second)), LogPath: LogFile(s, r.ID),
	}
}

// HasEnded reports whether there is a hook, and it no longer runs.
func (s *Server) HasEnded() bool { return s != nil && s.State != Running }

// HasFailed reports whether the hook has ended with an error. A hook that was stopped has not failed.
func (s *Server) HasFailed() bool { return s.HasEnded() && s.State != Succeeded && s.State != Stopped }

// Summary says how the hook stands, as in "ended with exit code 1".
func (s *Server) Summary() string {
	switch {
	case s.State == Running:
		return "is running"
	case s.State == Stopped || s.State == Lost:
		return "was " + string(s.State)
	case s.ExitCode != nil:
		return fmt.Sprintf("ended with exit code %d", *s.ExitCode)
	}
	return string(s.State)
}

// RestartServer ends a worktree's post-start hook if it runs, and starts the hook that the settings have now.
// The hook gets the caller's environment. If it may not start, the old one is left running.
func RestartServer(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (*Task, error) {
	return startServer(ctx, w, wt, true)
}

// EnsureServer starts a worktree's post-start hook, unless a process of it lives.
// It returns no task if it had nothing to do, as when there is no hook or the worktree was never set up.
func EnsureServer(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (*Task, error) {
	wasSetUp := wt.Setup == store.SetupDone || wt.Setup == store.SetupUntrusted
	if !w.Settings.HasPostStart() || !wasSetUp || wt.SetupUnfinished() {
		return nil, nil
	}
	return startServer(ctx, w, wt, false)
}

func startServer(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, replace bool) (*Task, error) {
	if err := checkServerMayStart(ctx, w, wt); err != nil {
		return nil, err
	}
	unlock, err := w.Store.Lock(ctx, store.ItemLock("server", wt.ID))
	if err != nil {
		return nil, err
	}
	defer unlock()
	// The new supervisor will need the name's lock. Taking it here fails at once in a hook whose caller holds it.
	wt, unlockName, err := worktree.Lock(ctx, w.Location, wt.Record)
	if err != nil {
		return nil, err
	}
	unlockName()
	records, err := all(w.Location)
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r *Record) bool {
		return r.Role != store.PostStart || r.Worktree.ID != wt.ID
	})
	if !replace && slices.ContainsFunc(records, func(r *Record) bool { return r.stillServes(w.Location) }) {
		return nil, nil
	}
	if _, err := stopServers(ctx, w.Location, records); err != nil {
		return nil, err
	}
	started, err := launchPostStart(ctx, w, wt.Record)
	if err == nil && started.Problem != nil {
		err = started.Problem
	}
	return started, err
}

func checkServerMayStart(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	switch {
	case wt.Foreign:
		return fault.New(fault.Refused, "%s is another tool's worktree, so it has no ports", wt.Name).
			Try("take it over with 'git agent-wt adopt'")
	case len(w.Settings.Hooks.PostStart) == 0 && len(w.Settings.Withheld.PostStart) > 0:
		return workspace.NotApproved("post-start")
	case len(w.Settings.Hooks.PostStart) == 0:
		return fault.New(fault.BadConfig, "there is no post-start hook, so there is no server to start").
			Try("set hooks.post-start in %s to a command such as \"npm run dev\"", config.CommittedFile)
	case wt.SetupUnfinished():
		return fault.New(fault.Refused, "the setup of %s has not finished", wt.Name).
			Try("'git agent-wt add %s' finishes it, and then starts the server", wt.Name)
	}
	if err := wt.Usable(); err != nil {
		return err
	}
	return branch.CheckWorktreeTrusted(ctx, w.Location, wt)
}

// stillServes reports whether a post-start hook runs, or has left a process running, as "npm run dev &" does.
func (r *Record) stillServes(loc *workspace.Location) bool {
	if !r.Over() {
		return true
	}
	if r.Ended() {
		// A hook keeps its claim while it has processes. Looking at the claim first spares most searches for them.
		wt, err := r.FindWorktree(loc)
		isClaim := func(h store.Holder) bool { return h.ID == r.ID }
		if err != nil || !slices.ContainsFunc(wt.Holders, isClaim) {
			return false
		}
	}
	isOutOfSight := !r.Ended() && r.holder().Life() == proc.Unknown
	return isOutOfSight || len(r.leftovers()) > 0
}

// RunningServers returns the post-start hooks that run, or have left a process running.
func RunningServers(loc *workspace.Location) ([]*Task, error) {
	records, err := all(loc)
	records = slices.DeleteFunc(records, func(r *Record) bool {
		return r.Role != store.PostStart || !r.stillServes(loc)
	})
	return describeAll(loc, records).Tasks, err
}

// StopServers ends every post-start hook, with the processes that it has left running, and returns those hooks.
func StopServers(ctx context.Context, loc *workspace.Location) ([]*Task, error) {
	records, err := all(loc)
	if err != nil {
		return nil, err
	}
	return stopServers(ctx, loc, slices.DeleteFunc(records, func(r *Record) bool { return r.Role != store.PostStart }))
}

func stopServers(ctx context.Context, loc *workspace.Location, records []*Record) ([]*Task, error) {
	records = slices.DeleteFunc(records, func(r *Record) bool { return r.Ended() && !r.stillServes(loc) })
	if len(records) == 0 {
		return nil, nil
	}
	var choice Choice
	for _, record := range records {
		choice.Names = append(choice.Names, record.ID)
		if record.Ended() {
			record.StopLeftovers()
		}
	}
	stopped, err := Stop(ctx, loc, choice)
	if stopped == nil {
		return nil, err
	}
	return stopped.Tasks, err
}
