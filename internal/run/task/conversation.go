package task

import (
	"context"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// OfWorktree returns the tasks that have worked in a worktree, the newest first. Post-start hooks are left out.
func OfWorktree(loc *workspace.Location, id string) ([]*Record, error) {
	records, err := all(loc)
	slices.Reverse(records)
	isElsewhere := func(r *Record) bool { return r.Role != store.Agent || !r.isolated() || r.Worktree.ID != id }
	return slices.DeleteFunc(records, isElsewhere), err
}

// IsHeadless reports a task of run --agent that has no terminal. Such a task is one turn of its agent.
func (r *Record) IsHeadless() bool { return r.Preset != nil && !r.Preset.IsInteractive }

// IsQuickCommand reports a plain command that runs in the foreground. Its caller sees how it ends, so such a task is
// not kept when it is cut off, and does not hide a worktree's agent.
func (r *Record) IsQuickCommand() bool { return r.Mode == Foreground && r.Preset == nil }

// usesTerminal reports whether the task runs in a pane, or is an agent that runs in its caller's terminal.
func (r *Record) usesTerminal() bool {
	return r.Mode == InTmux || r.Preset != nil && r.Preset.IsInteractive
}

// OptionsToContinue returns the options with which Resume gives the task's agent a prompt on the user's behalf.
// The agent then runs only in its own worktree, and gains no rights. Errors that Resume would meet are returned early,
// as far as they can be foreseen.
func (r *Record) OptionsToContinue(ctx context.Context, w *workspace.Workspace, prompt string) (ResumeOptions, error) {
	options := ResumeOptions{Prompt: prompt, Mode: Detached, Strict: true, KeepsRights: true}
	preset, err := agent.Find(w.Settings, r.Preset.Name)
	if err != nil {
		return options, err
	}
	// The user's resume-headless arguments may grant rights for which the agent had to ask in a terminal.
	if r.Preset.hadTerminal() && w.Settings.Agents[r.Preset.Name].ResumeHeadless != nil {
		refusal := fault.New(fault.Refused, "%s ran in a terminal, and could have other rights without one", r.Name)
		if !agent.ResumesWithPromptInTerminal(preset) {
			return options, refusal.Try("set agents.%s.resume-interactive, with a place for {prompt}, or continue it "+
				"yourself with 'git agent-wt resume %s --prompt TEXT'", r.Preset.Name, r.Name)
		}
		if tmuxPath() == "" {
			return options, refusal.Try("install tmux, or continue it with 'git agent-wt resume %s'", r.Name)
		}
		options.Mode = InTmux
	}
	if r.Confine {
		if err := confine.Check(ctx); err != nil {
			return options, err
		}
	}
	trial := Run{Record: new(*r), Loc: w.Location}
	return options, trial.continuePreset(w, options)
}

// announceLastTurn runs hooks.turn-done for an agent whose turn has ended with its task. The client's hooks and the
// screen announce the turns of an interactive agent, where we can read them.
func (r *Run) announceLastTurn(ctx context.Context, w *workspace.Workspace, result *Task) {
	if r.Preset == nil {
		return
	}
	if len(w.Settings.Withheld.TurnDone) > 0 {
		w.Warn("the turn-done hook is not approved; see 'git agent-wt trust'")
	}
	report := r.Report(w.Store)
	isAnnounced := !r.IsHeadless() && report != nil && report.Client != ""
	if r.State != Succeeded || isAnnounced || r.hasYielded || report.Failure() != "" {
		return
	}
	facts := r.facts(ctx)
	if facts.Name == "" {
		facts.Name = r.Name
	}
	if err := activity.AnnounceTurn(ctx, w, facts, r.ID, phrase.Or(result.Activity.Message, "")); err != nil {
		w.Warn("the turn-done hook: %v", err)
	}
}
