package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/gc"
	"github.com/agent-wt/git-agent-wt/internal/config"
	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/doctor"
	"github.com/agent-wt/git-agent-wt/internal/fault"
	"github.com/agent-wt/git-agent-wt/internal/housekeeping"
	"github.com/agent-wt/git-agent-wt/internal/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

func upkeepCommands() []spec {
	return []spec{{
		name: "gc", group: upkeep, make: of[gcCmd], summary: "Remove stale ephemeral worktrees",
		detail: "It takes those that are removable, and either idle or left by a dead task or owner. " +
			"It gives the reason for each that it keeps, and exits 0.",
		examples: []string{"git agent-wt gc --dry-run --foreign", "git agent-wt gc --merged --fetch", "git agent-wt gc --prune-missing"},
	}, {
		name: "trash", group: upkeep, make: of[trashCmd], isQuery: true, summary: "List what can be restored",
		examples: []string{"git agent-wt trash"},
	}, {
		name: "trash empty", group: upkeep, make: of[emptyCmd], summary: "Delete trash entries for good",
		examples: []string{"git agent-wt trash empty --older-than 7d --yes"},
	}, {
		name: "doctor", group: upkeep, make: of[doctorCmd], summary: "Find and mend half-made, missing and moved worktrees",
		detail:   "It exits 1 while anything is left wrong.",
		examples: []string{"git agent-wt doctor --fix", "git agent-wt doctor --on buildbox"},
	}, {
		name: housekeeping.Command, make: of[housekeepCmd],
	}}
}

type gcCmd struct {
	DryRun       bool             `help:"Print the plan, and change nothing."`
	OlderThan    *config.Duration `placeholder:"AGE" help:"How long a worktree must have been idle. The default is gc.older-than, 24h."`
	Merged       bool             `help:"Also take named worktrees whose own commits have all landed."`
	Fetch        bool             `help:"Fetch and prune first."`
	Foreign      bool             `help:"Also adopt and take other tools' worktrees whose names match gc.patterns."`
	PruneMissing bool             `help:"Then run git worktree prune, for other tools' worktrees whose directories are gone."`
	JSONFlag
}

func (c *gcCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	loc, err := s.locate(ctx)
	if err != nil {
		return outcome{}, err
	}
	result, err := gc.Run(ctx, gc.Options{
		DryRun: c.DryRun, OlderThan: (*time.Duration)(c.OlderThan), Merged: c.Merged, Fetch: c.Fetch, Foreign: c.Foreign,
		PruneMissing: c.PruneMissing,
		Output:       s.err.file, Warn: func(text string) { s.notify(true, text) },
	})
	if err == nil && !c.DryRun && disk.Exists(loc.Store.Dir) {
		loc.Notify = nil // gc has given the settings' warnings already
		loc.RequestHousekeeping()
	}
	return show(result, func() { s.printCollection(result) }), err
}

func (s *invocation) printCollection(result *gc.Result) {
	removed, kept, pruned := "removed", "kept", "pruned"
	if result.DryRun {
		removed, kept, pruned = "would remove", "would keep", "would prune"
	}
	var rows [][]cell
	var total int64
	for _, gone := range result.Removed {
		total += gone.Size
		rows = append(rows, []cell{{removed, green}, {text: gone.Name}, {text: bytesText(gone.Size)}, {text: gone.Why}})
	}
	for _, gone := range result.Pruned {
		rows = append(rows, []cell{{pruned, green}, {text: gone.Name}, {}, {text: "git expected it at " + cmp.Or(gone.Path, "no known path")}})
	}
	for _, stays := range result.Kept {
		var details []string
		for _, reason := range stays.Reasons {
			details = append(details, reason.Detail)
		}
		rows = append(rows, []cell{{kept, yellow}, {text: stays.Name}, {}, {text: strings.Join(details, "; ")}})
	}
	s.out.table(0, rows)
	switch count := phrase.Count(len(result.Removed), "worktree"); {
	case len(rows) == 0:
		s.out.line("nothing to collect")
	case len(result.Removed) == 0:
	case result.DryRun:
		s.out.line("%s, %s in all, would go to the trash", count, bytesText(total))
	default:
		s.out.line("%s, %s in all, went to the trash; undo with 'git agent-wt restore NAME'", count, bytesText(total))
	}
	if result.Missing > 0 {
		s.notify(false, fmt.Sprintf("git lists %s of other tools with no directory; see 'git agent-wt gc --prune-missing --dry-run'",
			phrase.Count(result.Missing, "worktree")))
	}
	if result.Foreign > 0 {
		s.notify(false, fmt.Sprintf("other tools left %s; see 'git agent-wt gc --foreign --dry-run'", phrase.Count(result.Foreign, "ephemeral worktree")))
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
	list, err := worktree.ListTrash(w, "", 0)
	return show(list, func() { s.printTrash(s.out, list) }), err
}

func (s *invocation) printTrash(to *stream, list *worktree.TrashList) {
	if len(list.Entries) == 0 {
		s.notify(false, "the trash is empty")
		return
	}
	rows := [][]cell{cells(dim, "NAME", "ID", "SIZE", "REMOVED", "EXPIRES", "")}
	for _, entry := range list.Entries {
		remark := ""
		if entry.HalfMade {
			remark = "half-made; restore it by id"
		} else if len(entry.Dropped) > 0 {
			remark = "without " + phrase.Few(entry.Dropped)
		}
		rows = append(rows, cells(plain, entry.Name, entry.ID, bytesText(entry.Size), ago(&entry.RemovedAt), "in "+phrase.Span(time.Until(entry.ExpiresAt)), remark))
	}
	to.fittedTable(rows)
}

type emptyCmd struct {
	Name      string          `arg:"" optional:"" predictor:"trash" help:"Only the removals of this name, or this trash id."`
	OlderThan config.Duration `placeholder:"AGE" help:"Only entries that are at least this old."`
	Yes       bool            `short:"y" help:"Do not ask."`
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
		s.out.line("deleted %s, and freed %s", phrase.Count(len(deleted.Entries), "trash entry"), bytesText(freed))
	}), err
}

type doctorCmd struct {
	Fix bool   `xor:"what" help:"Mend what can be mended."`
	On  string `xor:"what" placeholder:"HOST" predictor:"host" help:"Check that host instead."`
	JSONFlag
}

func (c *doctorCmd) run(ctx context.Context, s *invocation) (outcome, error) {
	w, err := s.load(ctx, inProject)
	if err != nil {
		return outcome{}, err
	}
	if c.On != "" {
		report, err := doctor.OnHost(ctx, w, c.On)
		return show(report, func() {
			s.out.line("%s is %s, with git-agent-wt %s; it keeps repositories in %s", c.On, report.Machine, report.Version, report.Directory)
			s.printFindings(report.Findings)
		}), err
	}
	report, err := doctor.Run(ctx, w, c.Fix)
	return show(report, func() { s.printFindings(report.Findings) }), err
}

func (s *invocation) printFindings(findings []doctor.Finding) {
	if len(findings) == 0 {
		s.out.line("no problems found")
	}
	for _, finding := range findings {
		s.out.labelled(phrase.Plain(finding.Name), bold, finding.Detail)
		switch {
		case finding.Fixed:
			s.out.line("  fixed: %s", finding.Remedy)
		case finding.Fixable:
			s.out.line("  --fix will %s", finding.Remedy)
		default:
			s.out.lines("  " + finding.Remedy)
		}
	}
}
