package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/agent-wt/git-agent-wt/internal/overview"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/task"
	"github.com/agent-wt/git-agent-wt/internal/verdict"
)

type listCmd struct {
	All   bool `help:"Add the worktrees of other tools."`
	Quick bool `help:"Skip what needs git."`
	Size  bool `help:"Add disk use."`
	JSONFlag
}

func (c *listCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	listing, err := overview.List(ctx, w, overview.ListOptions{All: c.All, Quick: c.Quick, Size: c.Size})
	return show(listing, func() { s.printList(listing, c.Quick) }), err
}

type statusCmd struct {
	NameArg
	JSONFlag
}

func (c *statusCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, wt, err := s.find(ctx, inProject, c.Name)
	if err != nil {
		return outcome{}, err
	}
	status, err := overview.StatusOf(ctx, w, wt)
	return show(status, func() { s.printStatus(status) }), err
}

func (s *invocation) printList(listing *overview.Listing, quick bool) {
	if len(listing.Worktrees) == 0 {
		s.notify(false, "there are no worktrees yet; 'git agent-wt add NAME' makes one")
		return
	}
	const taskColumn, branchColumn, activeColumn = 2, 5, 7
	rows := [][]cell{cells(dim, "NAME", "STATE", "TASK", "CHANGES", "COMMITS", "BRANCH", "SIZE", "ACTIVE", "")}
	for _, row := range listing.Worktrees {
		name, branch, size := cell{text: row.Name}, "", ""
		if row.Current {
			name.style = bold
		}
		if quick {
			branch = phrase.Or(row.Branch, "(detached)")
		}
		if row.Size != nil {
			size = bytesText(*row.Size)
		}
		state := phrase.Or(row.State, "")
		rows = append(rows, []cell{
			name, {state, stateStyle(state)}, taskCell(row), {text: changesText(row.Changes)}, {text: commitsText(row)},
			{text: branch}, {text: size}, {text: ago(row.LastActiveAt)}, remarks(row),
		})
	}
	s.out.fittedTable(rows, taskColumn, branchColumn, activeColumn)
}

func stateStyle(state string) style {
	switch state {
	case "clean", "landed", "succeeded":
		return green
	case "running", "queued", string(verdict.InUse):
		return cyan
	case string(verdict.Unknown), "missing", "setup-failed", "failed", "lost", "unreachable":
		return red
	}
	return yellow
}

// taskCell is the command that runs, or ran last.
func taskCell(row overview.Row) cell {
	if row.LastTask == nil {
		return cell{text: phrase.Or(row.Task, "")}
	}
	const widest = 48
	command := cell{text: runewidth.Truncate(phrase.Plain(shellescape.QuoteCommand(row.LastTask.Command)), widest, "…")}
	if row.LastTask.EndedAt != nil {
		command.style = dim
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

func remarks(row overview.Row) cell {
	var parts []string
	with := dim
	// This column stays on a terminal that has no room for the task's.
	if last := row.LastTask; last != nil && last.State != task.Running && last.State != task.Succeeded {
		parts, with = append(parts, "task "+string(last.State)), stateStyle(string(last.State))
	}
	if len(row.Conflicts) > 0 {
		parts, with = append(parts, "conflicts with "+phrase.Few(row.Conflicts)), red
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
	return cell{strings.Join(parts, "; "), with}
}

func bytesText(size int64) string {
	return humanize.Bytes(uint64(max(size, 0)))
}

func ago(when *time.Time) string {
	if when == nil {
		return ""
	}
	switch since := time.Since(*when); {
	case since < time.Minute:
		return "now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", since/(24*time.Hour))
	}
}

func (s *invocation) printStatus(status *overview.Status) {
	var rows [][]cell
	field := func(label, value string) {
		if value != "" {
			rows = append(rows, []cell{{label, dim}, {text: value}})
		}
	}
	field("name", status.Name)
	field("path", status.Path)
	if status.Head != nil {
		field("branch", fmt.Sprintf("%s at %.12s", phrase.Or(status.Branch, "(detached)"), *status.Head))
	}
	if status.BaseCommit != nil {
		field("base", fmt.Sprintf("%s at %.12s", phrase.Or(status.BaseRef, ""), *status.BaseCommit))
	}
	field("target", strings.TrimSpace(phrase.Or(status.Target, "")+" "+commitsText(status.Row)))
	if status.Slot != nil && status.Port != nil {
		field("slot", fmt.Sprintf("%d, ports %d to %d", *status.Slot, *status.Port, *status.Port+9))
	}
	field("active", ago(status.LastActiveAt))
	field("state", phrase.Or(status.State, ""))
	if last := status.LastTask; last != nil {
		field("task", fmt.Sprintf("%s, %s: %s", last.ID, last.State, taskCell(status.Row).text))
	}
	s.out.table(0, rows)
	for _, pair := range status.Pairs {
		if len(pair.Conflicts) > 0 {
			s.out.raw("\n" + s.out.paint(red, "conflicts:") + " ")
			s.out.line("%s with %s", phrase.Count(len(pair.Conflicts), "file"), pair.Other(status.Name))
			s.printSome(pair.Conflicts)
		}
	}
	if status.Verdict.Removable {
		s.out.raw("\n")
		s.out.line("It can be removed: nothing in it would be lost.")
		return
	}
	for _, reason := range status.Verdict.Reasons {
		s.out.raw("\n" + s.out.paint(yellow, string(reason.Code)+":") + " ")
		s.out.line("%s", reason.Detail)
		items := reason.Paths
		for _, commit := range status.Commits {
			if reason.Code == verdict.Unpushed {
				items = append(items, fmt.Sprintf("%.12s %s", commit.ID, commit.Subject))
			}
		}
		if reason.Code == verdict.InUse && len(status.Processes) > 3 {
			for _, user := range status.Processes {
				items = append(items, user.String())
			}
		}
		s.printSome(items)
	}
	s.err.labelled("hint", yellow, "to remove it, "+status.NextStep)
}

func (s *invocation) printSome(items []string) {
	const shown = 50
	for _, item := range items[:min(len(items), shown)] {
		s.out.line("  %s", item)
	}
	if len(items) > shown {
		s.out.line("  and %d more, which --json lists", len(items)-shown)
	}
}
