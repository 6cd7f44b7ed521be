package cli

import (
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/ui/term"
)

// printDisk ends list --size with the totals. used is nil without that flag.
func (s *invocation) printDisk(used *overview.Disk) {
	if used == nil {
		return
	}
	row := func(name string, total overview.Total) []term.Cell {
		command := phrase.Or(total.Command, "")
		return term.Cells(term.Plain, name, term.Bytes(total.Size), term.Bytes(total.Frees), command)
	}
	s.out.Line("")
	s.out.Table(0, [][]term.Cell{
		term.Cells(term.Dim, "DISK", "SIZE", "FREES", "COMMAND"),
		row("worktrees", used.Worktrees),
		row("trash", used.Trash),
		row("spares", used.Spares),
		row("check", used.Check),
		row("checkpoints", used.Checkpoints),
		term.Cells(term.Bold, "total", term.Bytes(used.Size), "", ""),
	})
	if used.Worktrees.Command != nil {
		s.out.Line("remove moves files to the trash and the spares, so run their commands after it.")
	}
	if used.SparesForTrash > 0 {
		s.out.Line("The trash needs %s of the spares, so empty it first.", term.Bytes(used.SparesForTrash))
	}
	if used.LinkedOutside > 0 {
		s.out.Line("%s is also hard-linked elsewhere, as in a package manager's store. These commands do not free it.",
			term.Bytes(used.LinkedOutside))
	}
	if used.Reflinks {
		s.out.Line("Copies can share blocks on this filesystem. Each counts in full, so less may be used and freed.")
	}
}
