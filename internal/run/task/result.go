package task

import (
	"cmp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Task is a task as commands print it. A field that is not known is nil.
type Task struct {
	ID             string     `json:"id"`
	Name           string     `json:"name"`
	Team           *string    `json:"team"`
	Isolation      Isolation  `json:"isolation"`
	State          State      `json:"state"`
	ExitCode       *int       `json:"exitCode"`
	Cwd            string     `json:"cwd"`
	WorktreeName   *string    `json:"worktreeName"`
	WorktreePath   *string    `json:"worktreePath"`
	WorktreeBranch *string    `json:"worktreeBranch"`
	WorktreeKept   *bool      `json:"worktreeKept"`
	ResumedFrom    *Origin    `json:"resumedFrom"`
	TmuxPaneID     *string    `json:"tmuxPaneId"`
	SpawnedAt      time.Time  `json:"spawnedAt"`
	EndedAt        *time.Time `json:"endedAt"`
	LogPath        *string    `json:"logPath"`

	Role    store.Role `json:"role"`
	Command []string   `json:"command"`
	// TmuxAttach is the command line that attaches to a detached team.
	TmuxAttach *string `json:"tmuxAttach"`
	Host       *string `json:"host"`
	// RemotePath is where the host has the work, while it does.
	RemotePath  *string          `json:"remotePath"`
	KeptBecause []verdict.Reason `json:"keptBecause"`
	// IgnoredFiles are what the task wrote in a worktree that went to the trash as TrashID.
	IgnoredFiles []string `json:"ignoredFiles"`
	TrashID      *string  `json:"trashId"`
	// Problem is why the task has no exit code, or could not start.
	Problem  *fault.Error `json:"problem"`
	Warnings []string     `json:"warnings"`
	// Agent and Prompt are those of run --agent.
	Agent    *string            `json:"agent"`
	Prompt   *string            `json:"prompt"`
	Activity *activity.Activity `json:"activity"`
	// CutOff is true while the task waits to be resumed or stopped. SettingUp is true while its setup runs.
	CutOff    bool `json:"cutOff"`
	SettingUp bool `json:"settingUp"`
	// Pane is the tmux pane in which the task runs now, if any.
	Pane tmux.Pane `json:"-"`
	Mode Mode      `json:"-"`
}

// Tasks is the result of tasks, wait and stop.
type Tasks struct {
	Tasks []*Task `json:"tasks"`
	// Waiting is set when wait --attention has found someone.
	Waiting []Waiter `json:"waiting,omitempty"`
}

// Waiter is a task or a worktree whose agent waits for the user.
type Waiter struct {
	Name     string             `json:"name"`
	Activity *activity.Activity `json:"activity"`
}

// Describe turns a record into the form that commands print.
func Describe(s store.Store, r *Record) *Task {
	t := &Task{
		ID: r.ID, Name: r.Name, Team: phrase.Known(r.Team), Isolation: r.Isolation, State: r.State, ExitCode: r.ExitCode, Cwd: r.Cwd,
		ResumedFrom: phrase.Known(r.ResumedFrom), TmuxPaneID: phrase.Known(r.Pane),
		SpawnedAt: r.SpawnedAt.Truncate(time.Second), EndedAt: phrase.Known(r.EndedAt.Truncate(time.Second)),
		Role: r.Role, Command: r.args(), TmuxAttach: phrase.Known(r.Attach), Host: phrase.Known(r.Host),
		KeptBecause: phrase.List(r.Cleanup.Reasons), IgnoredFiles: phrase.List(r.Cleanup.Ignored), TrashID: phrase.Known(r.Cleanup.TrashID),
		Problem: r.Problem, Warnings: phrase.List(r.Warnings),
	}
	if log := LogFile(s, r.ID); disk.Exists(log) {
		t.LogPath = &log
	}
	t.Activity, t.Mode = r.activity(s), r.Mode
	if r.Preset != nil {
		t.Agent, t.Prompt = &r.Preset.Name, phrase.Known(cmp.Or(r.Preset.Asked, r.Preset.Prompt))
	}
	t.CutOff = r.IsCutOff(s)
	t.SettingUp = r.State == Running && r.SettingUp
	if r.State == Running {
		t.Pane = tmux.Pane{Socket: r.TmuxSocket, ID: r.Pane}
	}
	if r.Remote != nil {
		t.RemotePath = phrase.Known(r.Remote.Where)
	}
	if r.isolated() {
		t.WorktreeName = &r.Worktree.Name
		t.WorktreePath = &r.Worktree.Path
		t.WorktreeBranch = phrase.Known(r.Worktree.Branch)
		if r.Ended() {
			t.WorktreeKept = new(r.Cleanup.Kept && stillExists(s, r.Worktree))
		} else if r.State == Lost {
			t.WorktreeKept = new(disk.Exists(r.Worktree.Path))
		}
	}
	return t
}

// Outcome returns the exit code and the problem of the first task that did not succeed. The code is 0 if that task has
// only a problem.
func Outcome(tasks ...*Task) (int, error) {
	for _, t := range tasks {
		switch code := phrase.Or(t.ExitCode, 0); {
		case t.Problem != nil:
			return code, t.Problem
		case code != 0:
			return code, nil
		}
	}
	return 0, nil
}

// stillExists reports whether a task's worktree is still there. In doubt it reports true.
func stillExists(s store.Store, wt *WorktreeRef) bool {
	record, err := s.Worktrees().Get(slug.Flatten(wt.Name))
	return err != nil || record != nil && record.ID == wt.ID || disk.Exists(wt.Path) && record == nil
}

// Summary is the agent with its prompt, or else the command.
func (t *Task) Summary() string {
	if t.Agent != nil {
		return strings.TrimSuffix(*t.Agent+": "+strings.Join(strings.Fields(phrase.Or(t.Prompt, "")), " "), ": ")
	}
	return shellescape.QuoteCommand(t.Command)
}
