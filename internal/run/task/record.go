// Package task runs a command in isolation, and follows it.
//
// Only the holder of a task's lock, its supervisor, writes its record. The supervisor runs outside the worktree. When
// the command ends, it cleans up, records the result, unlocks, and then runs the task-done hook.
package task

import (
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// State is how a task stands.
type State string

// The states of a task.
const (
	Queued      State = "queued"
	Running     State = "running"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	TimedOut    State = "timed-out"
	Stopped     State = "stopped"
	Lost        State = "lost"
	Unreachable State = "unreachable"
)

// Isolation is how a task is kept apart from its caller's files.
type Isolation string

// The kinds of isolation.
const (
	InWorktree Isolation = "worktree"
	Remote     Isolation = "remote"
	None       Isolation = "none"
)

// Mode is where a task's supervisor runs.
type Mode string

// The modes of a run.
const (
	Foreground Mode = "foreground"
	Detached   Mode = "detached"
	InTmux     Mode = "tmux"
)

// Origin is where a resumed task found its files.
type Origin string

// The origins, in the order in which resume tries them.
const (
	FromWorktree Origin = "worktree"
	FromTrash    Origin = "trash"
	FromBranch   Origin = "branch"
	FromBase     Origin = "base"
	FromParent   Origin = "parent"
)

// Record is a task as it is stored. Each resume replaces its Attempt.
type Record struct {
	store.Format
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Team      string     `json:"team,omitempty"`
	Role      store.Role `json:"role"`
	Isolation Isolation  `json:"isolation"`
	Host      string     `json:"host,omitempty"`
	// RepoDir is a directory of the repository that outlasts every worktree.
	RepoDir string              `json:"home"`
	Parent  Parent              `json:"parent"`
	Add     worktree.AddOptions `json:"add"`
	// Worktree is nil without isolation.
	Worktree *WorktreeRef `json:"place,omitempty"`
	// SetupLength is how much of the log's beginning is setup's output.
	SetupLength int64  `json:"setupLength,omitempty"`
	Outset      Outset `json:"outset,omitzero"`
	// IsHosted is true for a task that this machine runs for another.
	IsHosted bool `json:"hosted,omitempty"`
	// Reserved is the name and the commit of a queued task, until it has its worktree.
	Reserved *store.Reservation `json:"reserved,omitempty"`
	// Owner is the process of --owner-pid, for a task that gets its worktree later.
	Owner proc.ID `json:"owner,omitzero"`
	// Ticket is when the task first asked for a place. It orders the queue, and outlasts each resume.
	Ticket time.Time `json:"ticket,omitzero"`
	// StartedBy is the id of the task that started this one, if any.
	StartedBy string `json:"startedBy,omitempty"`
	Plan
	Attempt

	unsupervised bool
}

// Parent is where the task's caller stood.
type Parent struct {
	Dir    string `json:"dir"`
	Top    string `json:"top"`
	Subdir string `json:"subdir"`
	// Redirect is the directory of --cwd.
	Redirect string `json:"redirect,omitempty"`
}

// WorktreeRef is a task's worktree, as the task found it.
type WorktreeRef struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
	store.Line
	Start string `json:"start"`
	// Disposable is whether the worktree was made for this task. Only then is it removed when the task leaves it
	// unchanged.
	Disposable bool `json:"disposable"`
	// Unprepared is whether the supervisor still has to run the worktree's setup.
	Unprepared bool `json:"unprepared,omitempty"`
	// Baseline is the fingerprint of the uncommitted changes that came before the task.
	Baseline string `json:"baseline,omitempty"`
}

// Plan is what to run.
type Plan struct {
	// Command is kept as bytes, which JSON would otherwise force into UTF-8.
	Command    [][]byte      `json:"command"`
	NoticeFlag string        `json:"noticeFlag,omitempty"`
	Timeout    time.Duration `json:"timeout,omitempty"`
	Keep       bool          `json:"keep,omitempty"`
	Confine    bool          `json:"confine,omitempty"`
	// Preset is set for a task of run --agent. Command and Env then come from it.
	Preset *Preset `json:"preset,omitempty"`
	// Env is made anew for each start. It is never stored, since it may repeat the user's keys.
	Env []string `json:"-"`
	// Input is the standard input of a headless agent. Like Env, it is made anew for each start.
	Input string `json:"-"`
	// PostCreate runs first, as part of the task. Only the host of a remote task has it.
	PostCreate []string `json:"postCreate,omitempty"`
}

// Attempt is one run of a task.
type Attempt struct {
	Number      int       `json:"attempt"`
	Mode        Mode      `json:"mode"`
	Cwd         string    `json:"cwd"`
	Notice      string    `json:"notice"`
	ResumedFrom Origin    `json:"resumedFrom,omitempty"`
	SpawnedAt   time.Time `json:"spawnedAt"`
	// Started is saved before the command starts, so that no second supervisor starts it again.
	Started bool `json:"started,omitempty"`
	// SettingUp is true from Started until setup is over. The command has not run while it is true.
	SettingUp bool `json:"settingUp,omitempty"`
	// IsRestart is true for an attempt of resume --all.
	IsRestart bool `json:"restart,omitempty"`
	// StartedAt is read from the filesystem's clock, which lags behind ours, so that it can be compared with the times
	// of files.
	StartedAt  time.Time      `json:"startedAt,omitzero"`
	Supervisor proc.ID        `json:"supervisor"`
	Agent      proc.ID        `json:"agent,omitzero"`
	Pane       string         `json:"pane,omitempty"`
	TmuxSocket string         `json:"tmuxSocket,omitempty"`
	Attach     string         `json:"attach,omitempty"`
	Remote     *RemoteAttempt `json:"far,omitempty"`
	Warnings   []string       `json:"warnings,omitempty"`
	// EnvironPipe is where a supervisor in tmux finds its caller's environment.
	EnvironPipe string `json:"environPipe,omitempty"`
	// IsCounted is true if the attempt needs a place under tasks.max.
	IsCounted bool `json:"counted,omitempty"`
	// Limit is tasks.max when the attempt was queued, and DequeuedAt is when it got its place.
	Limit      int       `json:"limit,omitempty"`
	DequeuedAt time.Time `json:"dequeuedAt,omitzero"`
	// ParentHead and ParentFiles are the parent's commit and uncommitted files at the start.
	ParentHead  string   `json:"parentHead,omitempty"`
	ParentFiles []string `json:"parentFiles,omitempty"`
	// Delivered is the worktree as a host last sent it back.
	Delivered *capture.Baseline `json:"delivered,omitempty"`
	// Result is how the command ended. It is saved before the cleanup, and Ending after it.
	Result *Ending `json:"result,omitempty"`
	Ending
	EndedAt time.Time `json:"endedAt,omitzero"`
	Cleanup Cleanup   `json:"cleanup,omitzero"`
}

// Ending is how a command ended. ExitCode is nil when nobody knows.
type Ending struct {
	State    State        `json:"state"`
	ExitCode *int         `json:"exitCode,omitempty"`
	Problem  *fault.Error `json:"problem,omitempty"`
	// CutOff is true if neither the command nor the user chose this end.
	CutOff bool `json:"cutOff,omitempty"`
}

// Cleanup is what became of the worktree.
type Cleanup struct {
	Kept bool `json:"kept"`
	// Reasons say why the worktree was kept. Ignored lists the ignored files that the task wrote in a worktree that
	// was removed.
	Reasons []verdict.Reason `json:"reasons,omitempty"`
	Ignored []string         `json:"ignored,omitempty"`
	TrashID string           `json:"trashId,omitempty"`
}

// RemoteAttempt is what the sending machine knows of an attempt that runs on a host.
type RemoteAttempt struct {
	// LogStart is where this attempt's output begins in the log.
	LogStart int64 `json:"logStart"`
	// Project names our repository on the host.
	Project string `json:"project,omitempty"`
	// Sent is the state of the worktree that was sent.
	Sent capture.Commits `json:"sent,omitzero"`
	// Site identifies the host's storage. It is set just before the task may start there.
	Site string `json:"site,omitempty"`
	// Where is the host's worktree, as machine:path.
	Where string `json:"where,omitempty"`
	// SilentSince is when the link dropped, while it is down.
	SilentSince time.Time `json:"silentSince,omitzero"`
	// Received is how the task ended on the host. It is set once the result has been written to the local worktree.
	Received *Ending `json:"arrived,omitempty"`
}

// Ended reports whether the result is final.
func (r *Record) Ended() bool { return !r.EndedAt.IsZero() }

// isolated reports whether this attempt has a worktree.
func (r *Record) isolated() bool { return r.Worktree != nil && r.ResumedFrom != FromParent }

func (r *Record) holder() store.Holder {
	holder := store.Holder{Role: r.Role, ID: r.ID, Processes: []proc.ID{r.Supervisor}, Resumable: r.outlastsRestart()}
	if r.Agent.PID != 0 {
		holder.Processes = append(holder.Processes, r.Agent)
	}
	return holder
}

func table(s store.Store) store.Table[Record, *Record] {
	return store.Open[Record](s, "tasks")
}

func lockOf(id string) store.LockName { return store.ItemLock("task", id) }

// LogFile is where a task's output goes, unless it runs in the foreground.
func LogFile(s store.Store, id string) string {
	return s.Path("tasks", id+".log")
}

// environFile is where an earlier release may have left the environment for a supervisor in tmux.
func environFile(s store.Store, id string) string {
	return s.Path("tasks", id+".env")
}

// Words turns a command into the form that a Plan keeps.
func Words(command []string) [][]byte {
	words := make([][]byte, len(command))
	for i, word := range command {
		words[i] = []byte(word)
	}
	return words
}

func (p Plan) args() []string {
	args := make([]string, len(p.Command))
	for i, word := range p.Command {
		args[i] = string(word)
	}
	return args
}

// record returns a partial record of the worktree, with just the fields that are needed to find it.
func (p *WorktreeRef) record() *store.Record {
	return &store.Record{ID: p.ID, Name: p.Name, Path: p.Path, Line: p.Line}
}

// Baseline is the worktree as the command found it.
func (r *Record) Baseline() capture.Baseline {
	head := gitdir.Head{Branch: r.Worktree.Branch, Commit: r.Worktree.Start}
	return capture.Baseline{Head: head, Fingerprint: r.Worktree.Baseline, At: r.StartedAt}
}
