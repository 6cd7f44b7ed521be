package cli

import (
	"context"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
)

func checkpointSpec() spec {
	return spec{
		name: "checkpoint", group: undoing, make: of[checkpointCmd], isQuery: true,
		summary: "Save a worktree's present state, or list the saved ones",
		detail: "A checkpoint holds HEAD, the index and every file that is not ignored. " +
			"Tasks and the clients' hooks take them by themselves.",
		examples: []string{
			`git agent-wt checkpoint fix-login -m "Before the refactoring"`, "git agent-wt checkpoint fix-login --list",
			"git agent-wt checkpoint --prune --all --yes",
		},
	}
}

type checkpointCmd struct {
	NameArg
	Message string `short:"m" xor:"what" placeholder:"MSG" help:"Describe the checkpoint."`
	List    bool   `xor:"what" help:"List the checkpoints, newest first."`
	Prune   bool   `xor:"what" help:"Delete old checkpoints. The newest stays, and so do the two around the latest loss of work."`
	All     bool   `help:"Let --prune cover every worktree, including removed ones."`
	Yes     bool   `short:"y" help:"Let --prune go ahead without confirmation."`
	JSONFlag
}

func (c *checkpointCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inGit)
	if err != nil {
		return outcome{}, err
	}
	if c.Prune {
		return c.prune(ctx, s, w)
	}
	if c.All || c.Yes {
		return outcome{}, fault.New(fault.Usage, "--all and --yes go only with --prune").
			Try("add --prune, or leave them out")
	}
	if c.List {
		listing, err := checkpoint.List(ctx, w, c.Name)
		return show(listing, func() { s.printCheckpoints(listing) }), err
	}
	wt, err := w.Find(ctx, c.Name)
	if err != nil {
		return outcome{}, err
	}
	listing, err := checkpoint.ByHand(ctx, w, wt, c.Message)
	return show(listing, func() {
		taken := listing.Checkpoints[0]
		s.out.Line("%s", taken.ID)
		if !listing.Taken {
			s.notify(false, "nothing has changed since the checkpoint "+taken.ID)
		}
		if len(taken.Skipped) > 0 {
			s.notify(true, "skipped, as too large or a repository of its own: "+phrase.Few(taken.Skipped))
		}
	}), err
}

func (c *checkpointCmd) prune(ctx context.Context, s *invocation, w *workspace.Workspace) (_ outcome, err error) {
	if c.All && c.Name != "" {
		return outcome{}, fault.New(fault.Usage, "--all cannot go with a name").Try("give one or the other")
	}
	var name string
	if !c.All {
		if name, err = checkpoint.NameOf(ctx, w, c.Name); err != nil {
			return outcome{}, err
		}
	}
	unfinished, err := edit.Pending(w.Store)
	if err != nil {
		return outcome{}, err
	}
	plan := checkpoint.PlanPruning(w, name, unfinished)
	if !c.Yes && plan.Count() > 0 {
		count := phrase.Count(plan.Count(), "checkpoint")
		refusal := fault.New(fault.Usage, "deleting %s cannot be undone", count)
		if err := s.confirm(ctx, "Delete "+count+" for good?", refusal); err != nil {
			return outcome{}, err
		}
	}
	pruned, err := plan.Apply(ctx)
	return show(pruned, func() {
		s.out.Line("deleted %s, and kept %d", phrase.Count(pruned.Deleted, "checkpoint"), pruned.Kept)
	}), err
}

func (s *invocation) printCheckpoints(listing *checkpoint.Listing) {
	if len(listing.Checkpoints) == 0 {
		s.notify(false, listing.Name+" has no checkpoints yet")
		return
	}
	rows := [][]term.Cell{term.Cells(term.Dim, "ID", "WHEN", "WHY", "HEAD", "CHANGED")}
	for _, one := range listing.Checkpoints {
		why := string(one.Reason)
		if one.Message != nil {
			why += ": " + runewidth.Truncate(phrase.Plain(*one.Message), 32, "…")
		}
		changed := term.Cell{Text: phrase.Few(one.Files)}
		if len(one.Lost) > 0 {
			changed = term.Cell{Text: "work disappeared: " + phrase.Few(one.Lost), Style: term.Red}
		}
		if len(one.Skipped) > 0 {
			changed.Text = strings.TrimSpace(changed.Text + " (skipped " + phrase.Few(one.Skipped) + ")")
		}
		rows = append(rows, []term.Cell{{Text: one.ID}, {Text: term.Ago(&one.At)}, {Text: why}, {Text: one.Head[:7], Style: term.Dim}, changed})
	}
	const headColumn = 3
	s.out.FittedTable(rows, headColumn)
}
