package cli

import (
	"context"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/mattn/go-runewidth"

	"github.com/agent-wt/git-agent-wt/internal/overview"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/task"
	"github.com/agent-wt/git-agent-wt/internal/term"
)

func listSpec() spec {
	return spec{
		name: "list", group: worktrees, make: of[listCmd], isQuery: true, summary: "Show who holds what, and who will collide",
		detail:   "It does not look inside ignored directories. status and every removal do.",
		examples: []string{"git agent-wt list", "git agent-wt list --all --size"},
	}
}

type listCmd struct {
	All   bool   `help:"Add the worktrees of other tools."`
	Quick bool   `help:"Skip what needs git."`
	Size  bool   `help:"Add disk use."`
	Team  string `placeholder:"T" predictor:"team" help:"Only the worktrees of this team's tasks."`
	Fetch bool   `help:"First fetch, and refresh the pull requests through gh or glab."`
	JSONFlag
}

func (c *listCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	listing, err := overview.List(ctx, w, overview.ListOptions{All: c.All, Quick: c.Quick, Size: c.Size, Team: c.Team, Fetch: c.Fetch})
	return show(listing, func() { s.printList(listing, c.Quick) }), err
}

func (s *invocation) printList(listing *overview.Listing, quick bool) {
	defer s.printFailedTasks(listing.FailedTasks)
	if len(listing.Worktrees) == 0 {
		s.notify(false, "there are no worktrees yet; 'git agent-wt add NAME' makes one")
		return
	}
	const taskColumn, branchColumn, activeColumn = 2, 5, 7
	rows := [][]term.Cell{term.Cells(term.Dim, "NAME", "STATE", "TASK", "CHANGES", "COMMITS", "BRANCH", "SIZE", "ACTIVE", "")}
	for _, row := range listing.Worktrees {
		name, branch, size := term.Cell{Text: row.Name}, "", ""
		if row.Current {
			name.Style = term.Bold
		}
		if quick {
			branch = phrase.Or(row.Branch, "(detached)")
		}
		if row.Size != nil {
			size = term.Bytes(*row.Size)
		}
		state := phrase.Or(row.State, "")
		rows = append(rows, []term.Cell{
			name, {Text: state, Style: term.StateStyle(state)}, taskCell(row), {Text: changesText(row.Changes)}, {Text: commitsText(row)},
			{Text: branch}, {Text: size}, {Text: term.Ago(row.LastActiveAt)}, remarks(row),
		})
	}
	s.out.FittedTable(rows, taskColumn, branchColumn, activeColumn)
}

// taskCell is the command that runs, or ran last.
func taskCell(row overview.Row) term.Cell {
	if row.LastTask == nil {
		return term.Cell{Text: phrase.Or(row.Task, "")}
	}
	const widest = 48
	command := term.Cell{Text: runewidth.Truncate(phrase.Plain(shellescape.QuoteCommand(row.LastTask.Command)), widest, "…")}
	if row.LastTask.EndedAt != nil {
		command.Style = term.Dim
	}
	return command
}

func changesText(changes *overview.Changes) string {
	var parts []string
	if changes != nil && changes.Modified > 0 {
		parts = append(parts, fmt.Sprintf("%d modified", changes.Modified))
	}
	if changes != nil && changes.Untracked > 0 {
		parts = append(parts, fmt.Sprintf("%d new", changes.Untracked))
	}
	return strings.Join(parts, ", ")
}

func commitsText(row overview.Row) string {
	var parts []string
	if ahead := phrase.Or(row.Ahead, 0); ahead > 0 {
		parts = append(parts, fmt.Sprintf("↑%d", ahead))
	}
	if behind := phrase.Or(row.Behind, 0); behind > 0 {
		parts = append(parts, fmt.Sprintf("↓%d", behind))
	}
	return strings.Join(parts, " ")
}

func remarks(row overview.Row) term.Cell {
	var parts []string
	with := term.Dim
	// This column stays on a terminal that has no room for the task's.
	if last := row.LastTask; last != nil && last.State != task.Running && last.State != task.Succeeded {
		parts = append(parts, "task "+string(last.State))
		with = term.StateStyle(string(last.State))
	}
	if len(row.Conflicts) > 0 {
		parts = append(parts, "conflicts with "+phrase.Few(row.Conflicts))
		with = term.Red
	}
	if phrase.Or(row.Landed, false) && phrase.Or(row.State, "") != "landed" {
		parts = append(parts, "landed")
	}
	if phrase.Or(row.Stale, false) {
		parts = append(parts, "stale")
	}
	if !row.Managed {
		parts = append(parts, "not ours")
	}
	return term.Cell{Text: strings.Join(parts, "; "), Style: with}
}

func (s *invocation) printFailedTasks(failed []*task.Task) {
	for _, t := range failed {
		s.notify(true, fmt.Sprintf("the task %s %s, and left no worktree; see 'git agent-wt logs %s'", t.Name, endingText(t), t.ID))
	}
}
