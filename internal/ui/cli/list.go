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
		summary:  "Show what each worktree needs next, and who will collide",
		detail:   "It does not look inside ignored directories. status and every removal do.",
		examples: []string{"git agent-wt list", "git agent-wt list --all --size", "git agent-wt list --all-repos"},
	}
}

type listCmd struct {
	All      bool   `help:"Add the worktrees of other tools."`
	Quick    bool   `help:"Skip what needs git."`
	Size     bool   `help:"Add disk use, with totals and the commands that free them."`
	Team     string `placeholder:"T" predictor:"team" help:"Only the worktrees of this team's tasks."`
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
	return show(listing, func() { s.printList(listing, c.Quick, "git agent-wt") }), err
}

// printList prints one repository's listing. program is how the user calls us in that repository.
func (s *invocation) printList(listing *overview.Listing, quick bool, program string) {
	defer s.printDisk(listing.Disk)
	defer s.printFailedTasks(listing.FailedTasks)
	listed := listing.Rows()
	defer s.printCutOff(listed, program)
	if len(listed) == 0 {
		s.notify(false, "there are no worktrees yet; 'git agent-wt add NAME' makes one")
		if listing.Others > 0 {
			s.notify(false, fmt.Sprintf("other tools have %s here; see 'git agent-wt list --all'", phrase.Count(listing.Others, "worktree")))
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
	s.printFailedServers(listing.Worktrees)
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

func (s *invocation) printFailedTasks(failed []*task.Task) {
	for _, t := range failed {
		s.notify(true, fmt.Sprintf("the task %s %s, and left no worktree; see 'git agent-wt logs %[1]s'",
			t.Name, endingText(t)))
	}
}

func (s *invocation) printCutOff(rows []overview.Row, program string) {
	if slices.ContainsFunc(rows, overview.Row.IsCutOff) {
		s.notify(false, "'"+program+" resume --all' brings back the agents that were cut off; 'stop NAME' gives one up")
	}
}
