package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

func tasksSpec() spec {
	return spec{
		name: "tasks", group: working, make: of[tasksCmd], isQuery: true,
		summary:  "List the tasks that run has started",
		examples: []string{"git agent-wt tasks --team api"},
	}
}

type tasksCmd struct {
	Team    string `placeholder:"T" predictor:"team" help:"List only the members of this team."`
	Servers bool   `help:"Also list the post-start hooks. With --json they are always listed."`
	JSONFlag
}

func (c *tasksCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	list, err := task.List(loc, c.Team)
	return show(list, func() {
		if c.Servers {
			s.printTasks(list.Tasks)
		} else {
			s.printTasksWithoutServers(list.Tasks)
		}
	}), err
}

func (s *invocation) printTasksWithoutServers(tasks []*task.Task) {
	shown := slices.DeleteFunc(slices.Clone(tasks), func(t *task.Task) bool { return t.Role == store.PostStart })
	s.printTasks(shown)
	if folded := len(tasks) - len(shown); folded > 0 {
		s.notify(false, phrase.Count(folded, "post-start hook")+" not shown; see 'git agent-wt tasks --servers'")
	}
}

func (s *invocation) printTasks(tasks []*task.Task) {
	if len(tasks) == 0 {
		s.notify(false, "there are no tasks; 'git agent-wt run -- CMD' starts one")
		return
	}
	const teamColumn, whereColumn, startedColumn, activityColumn = 3, 4, 6, 7
	rows := [][]term.Cell{term.Cells(term.Dim, "NAME", "ID", "STATE", "TEAM", "WHERE", "WORKTREE", "STARTED", "ACTIVITY", "COMMAND")}
	for _, t := range tasks {
		state, kept := string(t.State), ""
		if t.State == task.Failed && t.ExitCode != nil {
			state += " " + strconv.Itoa(*t.ExitCode)
		}
		if t.CutOff {
			state = "cut off"
		}
		if t.WorktreeKept != nil {
			kept = map[bool]string{true: "kept", false: "gone"}[*t.WorktreeKept]
		}
		rows = append(rows, []term.Cell{
			{Text: t.Name}, {Text: t.ID, Style: term.Dim}, {Text: state, Style: term.StateStyle(string(t.State))}, {Text: phrase.Or(t.Team, "")},
			{Text: phrase.Or(t.Host, phrase.Or(t.TmuxPaneID, ""))}, {Text: kept}, {Text: term.Ago(&t.SpawnedAt)}, term.ActivityCell(t.Activity), {Text: t.Summary()},
		})
	}
	s.out.FittedTable(rows, startedColumn, teamColumn, whereColumn, activityColumn)
	for _, t := range tasks {
		if t.State == task.Unreachable && t.Problem != nil {
			s.notify(true, t.Name+": "+t.Problem.Message)
		}
	}
}

func endingText(t *task.Task) string {
	switch {
	case t.CutOff:
		return "was cut off"
	case t.State == task.TimedOut:
		return "timed out"
	case t.State == task.Failed && t.ExitCode != nil:
		return fmt.Sprintf("failed with exit code %d", *t.ExitCode)
	case t.State == task.Succeeded, t.State == task.Failed:
		return string(t.State)
	case t.EndedAt != nil:
		return "was " + string(t.State)
	}
	return "is " + string(t.State)
}

// worktreeText says what became of a task's worktree.
func worktreeText(t *task.Task) string {
	switch {
	case t.WorktreeKept == nil:
		return ""
	case *t.WorktreeKept:
		lines := []string{"kept " + *t.WorktreePath}
		if t.WorktreeBranch != nil {
			lines[0] += " on the branch " + *t.WorktreeBranch
		}
		for _, reason := range t.KeptBecause {
			lines = append(lines, reason.String())
		}
		return strings.Join(lines, "\n")
	case len(t.IgnoredFiles) > 0:
		return fmt.Sprintf("only ignored files changed (%s), so %s is in the trash; get them with 'git agent-wt restore %[2]s'",
			phrase.Few(t.IgnoredFiles), *t.WorktreeName)
	case t.TrashID != nil:
		return "nothing changed, so " + *t.WorktreeName + " is gone"
	}
	return *t.WorktreeName + " was removed"
}
