package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func statusSpec() spec {
	return spec{
		name: "status", group: worktrees, make: of[statusCmd], isQuery: true,
		summary:  "Show what one worktree holds, and what to do next",
		examples: []string{"git agent-wt status fix-login"},
	}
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
	if wt.Removal != nil && !disk.Exists(wt.Path) {
		return outcome{}, wt.Usable()
	}
	status, err := overview.StatusOf(ctx, w, wt)
	return show(status, func() {
		s.printStatus(status)
		if advice := status.Advice(ctx, w, wt); advice != "" {
			s.err.Labelled("hint", term.Yellow, advice)
		}
	}), err
}

func (s *invocation) printStatus(status *overview.Status) {
	var rows [][]term.Cell
	field := func(label, value string) {
		if value != "" {
			rows = append(rows, []term.Cell{{Text: label, Style: term.Dim}, {Text: value}})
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
	field("target", strings.TrimSpace(phrase.Or(status.Target, "")+" "+status.CommitsText()))
	if status.Slot != nil && status.Port != nil {
		lastPort := *status.Port + worktree.PortsPerSlot - 1
		field("slot", fmt.Sprintf("%d, ports %d to %d", *status.Slot, *status.Port, lastPort))
	}
	field("url", phrase.Or(status.URL, ""))
	if server := status.PostStart; server != nil {
		field("post-start", server.Summary()+"; "+server.LogPath)
	}
	if status.HasPostStart && status.Managed {
		field("restart", restartLine(status.Name))
	}
	field("active", term.Ago(status.LastActiveAt))
	field("state", phrase.Or(status.State, ""))
	if !status.IsAtWork() && !status.IsCutOff() {
		field("next", string(phrase.Or(status.Next, "")))
	}
	field("activity", term.ActivityText(status.Activity))
	field("stacked on", phrase.Or(status.StackedOn, ""))
	if status.Check != nil {
		field("check", status.Check.Summary()+"; "+phrase.Or(status.Check.LogPath, ""))
	}
	field("published", status.RequestText())
	if headline := status.TaskHeadline(); headline != "" {
		field("task", fmt.Sprintf("%s, %s: %s", status.BackgroundTask.Name, headline, taskCell(status.Row).Text))
	} else if last := status.LastTask; last != nil {
		field("task", fmt.Sprintf("%s, %s: %s", last.Name, last.State, taskCell(status.Row).Text))
	}
	s.out.Table(0, rows)
	for _, pair := range status.Pairs {
		if len(pair.Conflicts) > 0 {
			s.out.Raw("\n" + s.out.Paint(term.Red, "conflicts:") + " ")
			s.out.Line("%s with %s", phrase.Count(len(pair.Conflicts), "file"), pair.Other(status.Name))
			s.printSome(pair.Conflicts)
		}
	}
	if status.Verdict.Removable {
		s.out.Raw("\n")
		if status.IsCutOff() {
			s.out.Line("It holds no work yet. Removing it would give up the task that was cut off.")
		} else {
			s.out.Line("It can be removed: nothing in it would be lost.")
		}
		return
	}
	for _, reason := range status.Verdict.Reasons {
		s.out.Raw("\n" + s.out.Paint(term.Yellow, string(reason.Code)+":") + " ")
		s.out.Line("%s", reason.Detail)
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
}

func (s *invocation) printSome(items []string) {
	const shown = 50
	for _, item := range items[:min(len(items), shown)] {
		s.out.Line("  %s", item)
	}
	if len(items) > shown {
		s.out.Line("  and %d more, which --json lists", len(items)-shown)
	}
}
