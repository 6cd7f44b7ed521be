package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/gc"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func gcSpec() spec {
	return spec{
		name: "gc", group: cleaningUp, make: of[gcCmd],
		summary: "Remove the temporary worktrees that nobody uses any more",
		detail: "It removes an ephemeral worktree that holds no work, if the worktree is idle or its task or owner " +
			"has died. It says why it keeps each of the others, and still exits with 0. It also lists the " +
			"teardowns that pre-remove could not do, until you dismiss them.",
		examples: []string{"git agent-wt gc --dry-run --foreign", "git agent-wt gc --merged --fetch", "git agent-wt gc --prune-missing"},
	}
}

type gcCmd struct {
	DryRun       bool             `help:"Print the plan, and change nothing."`
	OlderThan    *config.Duration `placeholder:"AGE" help:"Count a worktree as idle after this long. The default is gc.older-than, or 24h."`
	Merged       bool             `help:"Also remove named worktrees whose own commits have all landed."`
	Idle         bool             `help:"Also remove named worktrees that are idle and hold no work."`
	Fetch        bool             `help:"Fetch and prune first."`
	Foreign      bool             `help:"Also adopt and remove other tools' worktrees whose names match gc.patterns."`
	PruneMissing bool             `help:"Also make git forget other tools' worktrees whose directories are gone."`
	Dismiss      []string         `placeholder:"ID" predictor:"teardown" help:"Stop reporting this teardown, and remove nothing."`
	JSONFlag
}

func (c *gcCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	result, err := gc.Run(ctx, gc.Options{
		DryRun: c.DryRun, OlderThan: (*time.Duration)(c.OlderThan), Merged: c.Merged, Idle: c.Idle, Fetch: c.Fetch, Foreign: c.Foreign,
		PruneMissing: c.PruneMissing, Dismiss: c.Dismiss,
		Output: s.err.File, Warn: func(text string) { s.notify(true, text) },
	})
	if err == nil && !c.DryRun && disk.Exists(loc.Store.Dir) {
		loc.Notify = nil // gc has given the settings' warnings already
		loc.RequestHousekeeping()
	}
	return show(result, func() { s.printCollection(result) }), err
}

func (s *invocation) printCollection(result *gc.Result) {
	removed, kept, pruned, dismissed := "removed", "kept", "pruned", "dismissed"
	if result.DryRun {
		removed = "would remove"
		kept = "would keep"
		pruned = "would prune"
		dismissed = "would dismiss"
	}
	var rows [][]term.Cell
	var total int64
	for _, gone := range result.Removed {
		total += gone.Size
		rows = append(rows, []term.Cell{{Text: removed, Style: term.Green}, {Text: gone.Name}, {Text: term.Bytes(gone.Size)}, {Text: gone.Why}})
	}
	for _, gone := range result.Pruned {
		rows = append(rows, []term.Cell{{Text: pruned, Style: term.Green}, {Text: gone.Name}, {}, {Text: "git expected it at " + cmp.Or(gone.Path, "no known path")}})
	}
	for _, stays := range result.Kept {
		var details []string
		for _, reason := range stays.Reasons {
			details = append(details, reason.Detail)
		}
		rows = append(rows, []term.Cell{{Text: kept, Style: term.Yellow}, {Text: stays.Name}, {}, {Text: strings.Join(details, "; ")}})
	}
	for _, id := range result.Dismissed {
		rows = append(rows, []term.Cell{{Text: dismissed, Style: term.Green}, {Text: id}})
	}
	s.out.Table(0, rows)
	switch count := phrase.Count(len(result.Removed), "worktree"); {
	case len(rows) == 0:
		s.out.Line("nothing to collect")
	case len(result.Removed) == 0:
	case result.DryRun:
		s.out.Line("%s, %s in all, would go to the trash", count, term.Bytes(total))
	default:
		s.out.Line("%s, %s in all, went to the trash; undo with 'git agent-wt restore NAME'", count, term.Bytes(total))
	}
	for _, left := range result.Teardowns {
		s.out.Labelled(phrase.Plain(left.Name), term.Yellow, worktree.TeardownDetail(left.ID, left.Slot, left.Why))
		s.out.Line("  %s", worktree.TeardownRemedy(left.ID))
	}
	if result.Missing > 0 {
		s.notify(false, fmt.Sprintf("git lists %s of other tools with no directory; see 'git agent-wt gc --prune-missing --dry-run'",
			phrase.Count(result.Missing, "worktree")))
	}
	if result.Foreign > 0 {
		s.notify(false, fmt.Sprintf("other tools left %s; see 'git agent-wt gc --foreign --dry-run'", phrase.Count(result.Foreign, "ephemeral worktree")))
	}
}

func (c *gcCmd) changesNothing() bool { return c.DryRun }
