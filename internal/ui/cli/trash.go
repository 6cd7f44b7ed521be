package cli

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func trashSpec() spec {
	return spec{
		name: "trash", group: cleaningUp, make: of[trashCmd], isQuery: true, summary: "List what can be restored",
		examples: []string{"git agent-wt trash"},
	}
}

type trashCmd struct {
	JSONFlag
}

func (*trashCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	if err := worktree.Recover(ctx, w); err != nil { // a removal that was killed has no entry yet
		w.Warn("%v", err)
	}
	list, err := worktree.ListTrash(w, "", 0)
	return show(list, func() { s.printTrash(s.out, list) }), err
}

func (s *invocation) printTrash(to *term.Stream, list *worktree.TrashList) {
	if len(list.Entries) == 0 {
		s.notify(false, "the trash is empty")
		return
	}
	rows := [][]term.Cell{term.Cells(term.Dim, "NAME", "ID", "SIZE", "REMOVED", "EXPIRES", "")}
	for _, entry := range list.Entries {
		remark := ""
		if entry.HalfMade {
			remark = "half-made; restore it by id"
		} else if len(entry.Dropped) > 0 {
			remark = "without " + phrase.Few(entry.Dropped)
		}
		rows = append(rows, term.Cells(term.Plain, entry.Name, entry.ID, term.Bytes(entry.Size), term.Ago(&entry.RemovedAt), "in "+phrase.Span(time.Until(entry.ExpiresAt)), remark))
	}
	to.FittedTable(rows)
}

func emptySpec() spec {
	return spec{
		name: "trash empty", group: cleaningUp, make: of[emptyCmd], summary: "Delete trash entries for good",
		examples: []string{"git agent-wt trash empty --older-than 7d --yes"},
	}
}

type emptyCmd struct {
	Name      string          `arg:"" optional:"" predictor:"trash" help:"Delete only the entries with this name or trash id."`
	OlderThan config.Duration `placeholder:"AGE" help:"Delete only the entries that are at least this old."`
	Yes       bool            `short:"y" help:"Do not ask for confirmation."`
	JSONFlag
}

func (c *emptyCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	list, err := worktree.ListTrash(w, c.Name, time.Duration(c.OlderThan))
	if err != nil {
		return outcome{}, err
	}
	if count := phrase.Count(len(list.Entries), "trash entry"); !c.Yes && len(list.Entries) > 0 {
		s.printTrash(s.err, list)
		if err := s.confirm(ctx, "Delete "+count+" for good?", fault.New(fault.Usage, "deleting %s cannot be undone", count)); err != nil {
			return outcome{}, err
		}
	}
	deleted, err := worktree.EmptyTrash(ctx, w, list)
	return show(deleted, func() {
		var freed int64
		for _, entry := range deleted.Entries {
			freed += entry.Size
		}
		s.out.Line("deleted %s, and freed %s", phrase.Count(len(deleted.Entries), "trash entry"), term.Bytes(freed))
	}), err
}
