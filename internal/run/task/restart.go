package task

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// RestartLock is held by resume --all, so that two of them do not mix up the order of the tasks.
const RestartLock store.LockName = "resume"

// goOnPrompt is for an agent that was cut off in the middle of a turn.
const goOnPrompt = "You were cut off while you worked, and what you had running has ended. " +
	"Check what is already done, and go on."

// Restarted is the result of resume --all.
type Restarted struct {
	// Tasks run again, or wait in the queue again.
	Tasks []*Task `json:"tasks"`
	// Left are the tasks that are still cut off. The problem of each says why.
	Left []*Task `json:"left"`
}

// CutOffTasks returns the tasks that were cut off, or those of one team, in the order in which they are to start.
// It first records the result of each task that had finished when its supervisor was killed.
func CutOffTasks(ctx context.Context, loc *workspace.Location, team string) ([]*Record, error) {
	records, err := all(loc)
	records = slices.DeleteFunc(records, func(r *Record) bool { return !r.in(team) })
	if err == nil && team != "" && len(records) == 0 {
		return nil, unknownTeam(team)
	}
	var cutOff []*Record
	for _, r := range records {
		switch {
		case r.unsupervised && r.outlastsRestart() && (r.Result != nil || r.hasAnswered(loc.Store)) && r.hasDied():
			err = errors.Join(err, finishLost(ctx, loc, r.ID))
		case r.IsCutOff(loc.Store):
			cutOff = append(cutOff, r)
		}
	}
	slices.SortStableFunc(cutOff, func(a, b *Record) int { return a.firstAsked().Compare(b.firstAsked()) })
	return cutOff, err
}

// firstAsked is the time that gives the task its turn. A task of an earlier release has no ticket.
func (r *Record) firstAsked() time.Time { return cmp.Or(r.Ticket, r.SpawnedAt) }

// Restart readies a task that was cut off to go on as it was. app.Launch then runs it. Restart returns nil if the task
// is no longer cut off, and a refusal if running it again may not be safe.
func Restart(ctx context.Context, w *workspace.Workspace, id string) (*Run, error) {
	run, err := claimIdle(ctx, w.Location, id)
	if run == nil {
		return nil, err
	}
	if !run.isUnfinished(w.Store) {
		run.unlock()
		return nil, nil
	}
	options, err := run.optionsToRestart(ctx, w)
	if err == nil {
		err = run.again(ctx, w, options)
	}
	if err != nil {
		run.unlock()
		return nil, err
	}
	run.IsRestart = true
	return run, nil
}

func (r *Run) optionsToRestart(ctx context.Context, w *workspace.Workspace) (ResumeOptions, error) {
	options := ResumeOptions{Mode: Detached, Strict: r.ResumedFrom != FromParent, KeepsRights: true, isRestart: true}
	if r.Ended() && len(r.leftovers()) > 0 || !r.Ended() && !r.hasDied() {
		return options, fault.New(fault.Refused, "processes of %s may still be running", r.Name).
			Try("wait for them, or end them with 'git agent-wt stop %s'", r.Name)
	}
	if r.Preset == nil && r.Started && !r.SettingUp {
		return options, fault.New(fault.Refused, "%s is no agent, and its command may not be safe to repeat", r.Name).
			Try(resumeOrGiveUp, r.Name)
	}
	if r.Confine {
		if err := confine.Check(ctx); err != nil {
			return options, err
		}
	}
	if r.usesTerminal() {
		options.Mode = InTmux
	}
	if r.Preset != nil && r.hasConversation(w) {
		options.Prompt = r.promptToGoOn(w)
	}
	_, err := modeFor(r.Isolation, options.Mode)
	return options, err
}

// hasConversation reports whether the task's agent has a conversation to continue. An agent that was cut off may have
// started without getting that far, and its client would then refuse to resume.
func (r *Run) hasConversation(w *workspace.Workspace) bool {
	p, report := r.Preset, r.Report(w.Store)
	isTold := gitdir.Line(ConversationFile(w.Store, r.ID), "") != ""
	switch wasCutOff := r.CutOff || !r.Ended(); {
	case p.Resumes:
		return true
	case !wasCutOff:
		return p.HasStarted || isTold
	case report != nil && report.FromHooks:
		// A client tells of its session before it has stored any of it.
		return report.Transcript == "" || disk.Exists(report.Transcript) || report.Times.Ended.After(r.SpawnedAt)
	case isTold || !p.HasStarted:
		return isTold
	case !hasKnownClient(w, p):
		return true
	}
	// Without a hook, only the screen can have shown that the client got past its first questions.
	return report != nil && report.Client != "" && report.State != activity.Waiting
}

func hasKnownClient(w *workspace.Workspace, p *Preset) bool {
	preset, _ := agent.Find(w.Settings, p.Name) // starting the agent reports a preset that is gone
	return agent.Named(preset.Client) != nil
}

// promptToGoOn returns what to tell an agent that was cut off in its conversation, or "" if it was done.
func (r *Run) promptToGoOn(w *workspace.Workspace) string {
	p, report := r.Preset, r.Report(w.Store)
	hasNotHeard := !r.Started || r.SettingUp || r.Agent.PID == 0 || hasKnownClient(w, p)
	prompt := goOnPrompt
	switch {
	case report.Now("").Is(activity.Done):
		return ""
	case report == nil && p.Resumes && (hasNotHeard || p.Prompt == ""):
		prompt = p.Prompt
	}
	// The user's resume-headless arguments may grant rights for which the agent had to ask in a terminal.
	preset, _ := agent.Find(w.Settings, p.Name)
	needsHeadless := prompt != "" && p.IsInteractive && !agent.ResumesWithPromptInTerminal(preset)
	if needsHeadless && w.Settings.Agents[p.Name].ResumeHeadless != nil {
		w.Warn("%s takes no prompt when it resumes; tell it with 'git agent-wt send %s \"go on\"'", p.Name, r.Name)
		return ""
	}
	return prompt
}
