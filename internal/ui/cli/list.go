package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func listSpec() spec {
	return spec{
		name: "list", group: worktrees, make: of[listCmd], isQuery: true, aliases: []string{"ls"},
		summary: "List the worktrees, and what each one needs next",
		detail: "To stay quick, it does not look inside ignored directories. The status command and every removal " +
			"do look there.",
		examples: []string{"git agent-wt list", "git agent-wt list --all --size", "git agent-wt list --all-repos"},
	}
}

type listCmd struct {
	All      bool   `help:"Also list the worktrees that other tools made."`
	Quick    bool   `help:"Answer sooner, without changes, commits and conflicts."`
	Size     bool   `help:"Also show disk use, and the commands that free space."`
	Team     string `placeholder:"T" predictor:"team" help:"Show only the worktrees of this team's tasks."`
	Fetch    bool   `help:"First fetch, and refresh the pull requests through gh or glab."`
	AllRepos bool   `help:"List every repository in which you have worktrees, from any directory."`
	JSONFlag
}

func (c *listCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	options := overview.ListOptions{All: c.All, Quick: c.Quick, Size: c.Size, Team: c.Team, Fetch: c.Fetch}
	if c.AllRepos {
		return s.listAllRepos(ctx, options)
	}
	w, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	listing, err := overview.List(ctx, w, options)
	return show(listing, func() { s.printList(listing, c.Quick, s.notify) }), err
}

// printList prints one repository's listing. Its notes and warnings go to notify.
func (s *invocation) printList(listing *overview.Listing, quick bool, notify notifier) {
	defer s.printDisk(listing.Disk)
	defer notify.failedTasks(listing.FailedTasks)
	listed := listing.Rows()
	defer notify.cutOff(listed)
	if len(listed) == 0 {
		notify(false, "there are no worktrees yet; 'git agent-wt add NAME' makes one, "+
			"and 'git agent-wt run --prompt TEXT' starts an agent in one")
		if listing.Others > 0 {
			others := phrase.Count(listing.Others, "worktree")
			notify(false, fmt.Sprintf("other tools have %s here; see 'git agent-wt list --all'", others))
		}
		return
	}
	const taskColumn, branchColumn, activeColumn = 2, 5, 7
	rows := [][]term.Cell{term.Cells(term.Dim, "NAME", "STATE", "TASK", "CHANGES", "COMMITS", "BRANCH", "SIZE", "ACTIVE", "")}
	for _, row := range listed {
		name, branch, size := term.Cell{Text: row.Name}, "", ""
		if row.Current {
			name = term.Cell{Text: row.Name + " *", Style: term.Bold}
		}
		if quick && row.Path != "" {
			branch = phrase.Or(row.Branch, "(detached)")
		}
		if row.Size != nil {
			size = term.Bytes(*row.Size)
		}
		state := row.Headline()
		rows = append(rows, []term.Cell{
			name, {Text: state, Style: term.StateStyle(state)}, taskCell(row), {Text: row.ChangesText()}, {Text: row.CommitsText()},
			{Text: branch}, {Text: size}, {Text: term.Ago(row.LastActiveAt)}, remarks(row),
		})
	}
	s.out.FittedTable(rows, taskColumn, branchColumn, activeColumn)
	notify.failedServers(listing.Worktrees)
}

// taskCell is the command that runs, or ran last.
func taskCell(row overview.Row) term.Cell {
	if row.IsCutOff() { // a later command in the foreground must not hide its prompt
		row.LastTask = row.BackgroundTask
	}
	if row.LastTask == nil {
		return term.Cell{Text: phrase.Or(row.Task, "")}
	}
	const widest = 48
	command := term.Cell{Text: runewidth.Truncate(phrase.Plain(row.LastTask.Summary()), widest, "…")}
	if row.LastTask.EndedAt != nil {
		command.Style = term.Dim
	}
	return command
}

func remarks(row overview.Row) term.Cell {
	var parts []string
	with := term.Dim
	// This column stays on a terminal that has no room for the task's.
	if row.Activity.Is(activity.Waiting) {
		parts = append(parts, strings.TrimPrefix(term.ActivityCell(row.Activity).Text, "waiting: "))
		with = term.Yellow
	}
	if last := row.FailedTask(); last != nil && !last.CutOff {
		parts = append(parts, "task "+string(last.State))
		with = term.StateStyle(string(last.State))
	}
	if row.URL != nil {
		parts = append(parts, *row.URL)
	}
	if row.PostStart.HasEnded() {
		parts = append(parts, "post-start "+row.PostStart.Summary())
	}
	if len(row.Conflicts) > 0 {
		parts = append(parts, "conflicts with "+phrase.Few(row.Conflicts))
		with = term.Red
	}
	if phrase.Or(row.Landed, false) && row.Headline() != "landed" {
		parts = append(parts, "landed")
	}
	if row.StackedOn != nil {
		parts = append(parts, "stacked on "+*row.StackedOn)
	}
	if row.Check != nil && row.Check.Passed {
		parts = append(parts, "check passed")
	}
	if row.PullRequest != nil && phrase.Or(row.Pushed, false) {
		parts = append(parts, "pushed")
	}
	if request := row.RequestText(); request != "" {
		parts = append(parts, request)
	}
	if phrase.Or(row.Stale, false) {
		parts = append(parts, "stale")
	}
	if !row.Managed {
		parts = append(parts, "not ours")
	}
	if row.Activity.Is(activity.Done) && row.FailedTask() == nil {
		parts = append(parts, term.ActivityCell(row.Activity).Text)
	}
	return term.Cell{Text: strings.Join(parts, "; "), Style: with}
}

// notifier prints a note or a warning about one repository.
type notifier func(warning bool, text string)

func (notify notifier) failedTasks(failed []*task.Task) {
	for _, t := range failed {
		notify(true, fmt.Sprintf("the task %s %s, and left no worktree; see 'git agent-wt logs %[1]s'",
			t.Name, endingText(t)))
	}
}

func (notify notifier) cutOff(rows []overview.Row) {
	if slices.ContainsFunc(rows, overview.Row.IsCutOff) {
		notify(false, "'git agent-wt resume --all' brings back the agents that were cut off; "+
			"'git agent-wt stop NAME' gives one up")
	}
}
