// Package overview joins records, verdicts, tasks and conflicts for list and
// status. It only reads.
package overview

import (
	"context"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/check"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/review/forge"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/tmux"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Row is one worktree of a list. A field is nil if it was not computed, as in a quick list.
type Row struct {
	worktree.Info
	// State sums the worktree up in one word.
	State *string `json:"state"`
	// Task is the id of the agent task that runs in it.
	Task *string `json:"task"`
	// LastTask is its newest agent task, whether or not that still runs.
	LastTask *task.Task `json:"lastTask"`
	Changes  *Changes   `json:"changes"`
	// Stale is whether gc would take it.
	Stale   *bool  `json:"stale"`
	Current bool   `json:"current"`
	Size    *int64 `json:"size"`
	// Conflicts names the worktrees, or the target, that it would conflict with.
	Conflicts []string `json:"conflicts"`
	// StackedOn names the worktree whose branch is its target.
	StackedOn *string `json:"stackedOn"`
	// Check is the result of the last check. It is nil if the worktree or its target has changed since.
	Check *check.Last `json:"check"`
	// Pushed is whether the remote has its HEAD, as last seen.
	Pushed      *bool          `json:"pushed"`
	PullRequest *forge.Request `json:"pullRequest"`
	// Next is what to do with it, in words for people.
	Next     *Next              `json:"next"`
	Activity *activity.Activity `json:"activity"`
	// URL is where its app listens. PostStart is the newest run of its post-start hook.
	URL       *string      `json:"url"`
	PostStart *task.Server `json:"postStart"`
	// BackgroundTask is the newest task that ran in the background or with --agent. Pane is where the worktree's agent
	// runs now.
	BackgroundTask *task.Task `json:"-"`
	Pane           tmux.Pane  `json:"-"`
	// WorktreeID tells the worktree from a later one of the same name. Agent names the preset or the client that
	// Activity is about, if that is known.
	WorktreeID string `json:"-"`
	Agent      string `json:"-"`
	// failedBefore is whether it failed its check against an earlier tip of its target.
	failedBefore bool
}

// Changes counts uncommitted files.
type Changes struct {
	Modified  int `json:"modified"`
	Untracked int `json:"untracked"`
}

// ListOptions are the flags of list.
type ListOptions struct {
	All, Quick, Size bool
	// Fetch first refreshes the remote's branches and the pull requests.
	Fetch bool
	Team  string
}

// Listing is the result of list.
type Listing struct {
	Worktrees []Row `json:"worktrees"`
	// PendingTasks are the tasks that are queued or were cut off, and that the row of no worktree shows.
	PendingTasks []*task.Task `json:"pendingTasks"`
	// FailedTasks are the recent tasks that failed and left no worktree. No row would show them.
	FailedTasks []*task.Task `json:"failedTasks"`
	// Disk is nil unless the sizes were asked for.
	Disk *Disk `json:"disk"`
	// Others counts other tools' worktrees, when the list is empty.
	Others int `json:"-"`
}

// List describes every worktree. A damaged worktree gets a row too, and does not hide the others.
func List(ctx context.Context, loc *workspace.Location, options ListOptions) (*Listing, error) {
	if err := loc.NeedProject(ctx); err != nil {
		return nil, err
	}
	if options.Fetch {
		fetch(ctx, loc)
	}
	worktrees, unreadable, err := loc.All()
	everyOne := worktrees
	if options.Team != "" && err == nil {
		unreadable, options.All = nil, false
		worktrees, err = task.TeamWorktrees(loc, options.Team)
	}
	if err != nil {
		return nil, err
	}
	parents := byBranch(everyOne)
	var foreign []workspace.Worktree
	if options.All || len(unreadable) > 0 {
		foreign = loc.Foreign(worktrees)
	}
	var damaged []Row
	for _, bad := range unreadable {
		loc.Warn("%v", bad.Err)
		row := Row{Info: worktree.Info{Name: bad.Key, Managed: true}, State: new("unknown")}
		row.Verdict = new(verdict.Judge(verdict.Facts{Unknown: []string{bad.Err.Error()}}, verdict.Policy{}))
		if at := slices.IndexFunc(foreign, func(s workspace.Worktree) bool { return s.Name == bad.Key }); at >= 0 {
			row.Path = foreign[at].Path
			foreign = slices.Delete(foreign, at, at+1)
		}
		damaged = append(damaged, row)
	}
	if options.All {
		worktrees = append(worktrees, foreign...)
	}
	rows, err := describe(ctx, loc, worktrees, options.Quick)
	if err != nil {
		return nil, err
	}
	tasks, unlisted := task.Newest(loc, options.Team)
	for i := range rows {
		rows[i].addTasks(loc, worktrees[i], tasks[worktrees[i].ID])
		rows[i].StackedOn = parents.of(worktrees[i])
	}
	for i, url := range urlsOf(loc, rows) {
		rows[i].URL = url
	}
	listing := &Listing{Worktrees: append(rows, damaged...), FailedTasks: phrase.List(unlisted.Failed)}
	listing.PendingTasks = phrase.List(unlisted.Pending)
	if options.Size {
		if listing.Disk, err = measure(ctx, loc, everyOne, listing.Worktrees); err != nil {
			return nil, err
		}
	}
	if len(listing.Worktrees) == 0 {
		listing.Others = len(loc.Foreign(everyOne))
	}
	return listing, ctx.Err()
}

func describe(ctx context.Context, loc *workspace.Location, worktrees []workspace.Worktree, quick bool) ([]Row, error) {
	rows := make([]Row, len(worktrees))
	if quick {
		for i, facts := range verdict.QuickFacts(ctx, loc, worktrees) {
			rows[i] = glanced(loc, worktrees[i], facts)
		}
		return rows, nil
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	if err := worktree.InferLines(ctx, w, worktrees); err != nil {
		return nil, err
	}
	facts := verdict.Inquiry{Workspace: w, Counts: true}.Gather(ctx, worktrees)
	requests := forge.Load(w)
	for i := range worktrees {
		rows[i] = judged(w, worktrees[i], facts[i])
		rows[i].addReview(ctx, w, worktrees[i], facts[i], requests)
	}
	conflicting := findConflicts(ctx, w, worktrees, facts, "")
	for i := range rows {
		if rows[i].Managed {
			rows[i].Conflicts = conflicting.conflictsOf(rows[i].Name)
		}
		rows[i].Next = phrase.Known(nextStep(rows[i], facts[i]))
	}
	return rows, nil
}

func glanced(loc *workspace.Location, wt workspace.Worktree, facts verdict.Facts) Row {
	row := Row{Info: worktree.Describe(wt, facts), Current: facts.IsCurrent, Task: phrase.Known(facts.RunningTask())}
	row.WorktreeID = wt.ID
	switch {
	case wt.SetupUnfinished() && row.Task != nil:
		row.State = new("running")
	case wt.Phase == store.SettingUp && !loc.Store.Held(store.NameLock(wt.Key())): // it was killed
		row.State = new(string(store.SetupFailed))
	case wt.Phase != store.Ready:
		row.State = new(string(wt.Phase))
	case wt.Presence == store.Missing:
		row.State = new("missing")
	case row.Task != nil:
		row.State = new("running")
	case len(facts.Unknown) > 0:
		row.State = new(string(verdict.Unknown))
	}
	return row
}

func judged(w *workspace.Workspace, wt workspace.Worktree, facts verdict.Facts) Row {
	row := glanced(w.Location, wt, facts)
	row.Verdict = new(verdict.Judge(facts, verdict.Policy{}))
	if wt.Kind == store.KindGit && wt.Presence == store.Present {
		row.Changes = &Changes{Modified: len(facts.Modified) + len(facts.Hidden), Untracked: len(facts.Untracked)}
	}
	stale, _ := verdict.Stale(facts, verdict.Staleness{OlderThan: time.Duration(w.Settings.GC.OlderThan)})
	row.Stale = new(row.Managed && row.Verdict.Removable && stale)
	switch {
	case row.State != nil:
	case row.Verdict.Has(verdict.InUse):
		row.State = new(string(verdict.InUse))
	case row.Verdict.Has(verdict.Operation):
		row.State = new(string(verdict.Operation))
	case !row.Verdict.Removable:
		row.State = new(string(row.Verdict.Reasons[0].Code))
	case phrase.Or(row.Landed, false):
		row.State = new("landed")
	default:
		row.State = new("clean")
	}
	return row
}

// Status is everything that one worktree holds.
type Status struct {
	Row
	Setup store.SetupState `json:"setup"`
	// Commits are the worktree's unpushed commits. Processes are the tasks, sessions and programs that use it.
	Commits   []verdict.Commit `json:"commits"`
	Processes []verdict.User   `json:"processes"`
	// Pairs are the pairs from the conflicts command that include this worktree.
	Pairs    []conflicts.Pair `json:"pairs"`
	NextStep string           `json:"-"`
	// HasPostStart is whether the settings have a post-start hook, approved or not.
	HasPostStart bool `json:"-"`
}

// StatusOf describes one worktree in full, with the verdict that remove would reach.
func StatusOf(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (*Status, error) {
	facts := verdict.Inquiry{Workspace: w, Thorough: true, Counts: true}.Of(ctx, wt)
	row := judged(w, wt, facts)
	conflicting, err := conflictsFor(ctx, w, wt, facts)
	if err != nil {
		return nil, err
	}
	row.Conflicts = conflicting.conflictsOf(wt.Name)
	tasks, _ := task.Newest(w.Location, "")
	row.addTasks(w.Location, wt, tasks[wt.ID])
	row.URL = urlsOf(w.Location, []Row{row})[0]
	row.addReview(ctx, w, wt, facts, forge.Load(w))
	all, _, _ := w.All()
	row.StackedOn = byBranch(all).of(wt)
	row.Next = phrase.Known(nextStep(row, facts))
	return &Status{
		Row: row, Pairs: conflicting[wt.Name], Setup: wt.Setup, Commits: phrase.List(facts.Unpushed), Processes: phrase.List(facts.Users),
		NextStep:     verdict.NextStep(wt.Name, facts, *row.Verdict),
		HasPostStart: w.Settings.HasPostStart(),
	}, ctx.Err()
}
