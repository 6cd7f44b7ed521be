package overview

import (
	"context"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// Disk says where the repository's space went. A file with several hard links counts once, in the first total that
// has it. The totals are in the order in which their commands free the most.
type Disk struct {
	Worktrees   Total `json:"worktrees"`
	Trash       Total `json:"trash"`
	Spares      Total `json:"spares"`
	Check       Total `json:"check"`
	Checkpoints Total `json:"checkpoints"`
	// Size is the sum of the totals.
	Size int64 `json:"size"`
	// LinkedOutside is the part of Size that also has a hard link elsewhere, as in a package manager's store.
	LinkedOutside int64 `json:"linkedOutside"`
	// Reflinks is whether the filesystem lets copies share blocks, so that the real figures may be lower.
	Reflinks bool `json:"reflinks"`
	// SparesForTrash is the part of the spares that stays until the trash is emptied.
	SparesForTrash int64 `json:"-"`
}

// Total is the space of one kind of thing.
type Total struct {
	Size int64 `json:"size"`
	// Frees is the part of Size that Command gives back. Command is nil if it would delete nothing.
	Frees   int64   `json:"frees"`
	Command *string `json:"command"`
}

// NameRepository makes the commands act on the repository in dir, wherever they are run. d may be nil.
func (d *Disk) NameRepository(dir string) {
	if d == nil {
		return
	}
	for _, total := range []*Total{&d.Worktrees, &d.Trash, &d.Spares, &d.Check, &d.Checkpoints} {
		if total.Command != nil {
			total.Command = new("git -C " + shellescape.Quote(dir) + strings.TrimPrefix(*total.Command, "git"))
		}
	}
}

// share is a total while it is being counted: what its command leaves, and what it deletes.
type share struct {
	stays, goes *disk.Part
	command     []string
}

func newShare(tally *disk.Tally) share { return share{stays: tally.NewPart(), goes: tally.NewPart()} }

// countShare adds up what a command leaves and what it deletes. What stays is counted first, so a file with a hard
// link on both sides does not count as freed.
func countShare(tally *disk.Tally, stay, goes []string, command ...string) share {
	s := newShare(tally)
	s.stays.Add(stay...)
	if s.goes.Add(goes...) > 0 {
		s.command = command
	}
	return s
}

func (s share) total() Total {
	total := Total{Size: s.stays.Size + s.goes.Size, Frees: s.goes.Exclusive()}
	if s.command != nil {
		total.Command = new("git agent-wt " + shellescape.QuoteCommand(s.command))
	}
	return total
}

// measure gives each row its size, and adds up the whole repository, whichever rows are listed.
// ours is every worktree that has a record.
func measure(ctx context.Context, loc *workspace.Location, ours []workspace.Worktree, rows []Row) (*Disk, error) {
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	tally := &disk.Tally{}
	worktrees := countWorktrees(tally, ours, rows)
	inTrash, err := countTrash(tally, w)
	if err != nil {
		return nil, err
	}
	result := &Disk{Reflinks: disk.CanClone(disk.Nearest(w.Root()))}
	if w.InGit() {
		droppable, forTrash, err := pool.Of(w).Places()
		if err != nil {
			return nil, err
		}
		unfinished, err := edit.Pending(w.Store)
		if err != nil {
			return nil, err
		}
		spares := countShare(tally, forTrash, droppable, "warm", "0")
		check := countShare(tally, nil, pool.CheckPlaces(w), "check", "--drop")
		result.Spares, result.SparesForTrash = spares.total(), spares.stays.Size
		result.Check, result.Checkpoints = check.total(), countCheckpoints(tally, w, unfinished)
	}
	result.Worktrees, result.Trash = worktrees.total(), inTrash.total()
	result.Size = result.Worktrees.Size + result.Trash.Size + result.Spares.Size
	result.Size += result.Check.Size + result.Checkpoints.Size
	result.LinkedOutside = tally.LinkedOutside()
	if len(tally.Unreadable) > 0 {
		w.Warn("the sizes leave out what cannot be read: %s", phrase.Few(tally.Unreadable))
	}
	return result, nil
}

// countWorktrees offers to remove the listed worktrees that are known to hold no work.
func countWorktrees(tally *disk.Tally, ours []workspace.Worktree, rows []Row) share {
	s := newShare(tally)
	sizes := map[string]int64{}
	count := func(part *disk.Part, wt workspace.Worktree) {
		sizes[wt.Path] = part.Add(wt.Path)
		part.Add(wt.GitDir)
	}
	var removable []workspace.Worktree
	for _, wt := range ours {
		mayGo := func(row Row) bool { return row.WorktreeID == wt.ID && row.Verdict != nil && row.Verdict.Removable }
		switch {
		case wt.Presence != store.Present:
		case slices.ContainsFunc(rows, mayGo):
			removable = append(removable, wt)
		default:
			count(s.stays, wt)
		}
	}
	if len(removable) > 0 {
		s.command = []string{"remove"}
	}
	for _, wt := range removable {
		count(s.goes, wt)
		s.command = append(s.command, wt.Name)
	}
	for i, row := range rows {
		size, isCounted := sizes[row.Path]
		if !isCounted { // another tool's worktree is no part of the totals
			size = new(disk.Tally).NewPart().Add(row.Path)
		}
		rows[i].Size = &size
	}
	return s
}

func countTrash(tally *disk.Tally, w *workspace.Workspace) (share, error) {
	entries, _, err := w.Trash().All()
	stay := []string{store.Undeletable(w.Root())}
	var goes []string
	for _, entry := range entries {
		places := []string{entry.Dir, w.Trash().StateDir(entry.ID())}
		if entry.Phase == trash.Deleting { // housekeeping finishes it
			stay = append(stay, places...)
		} else {
			goes = append(goes, places...)
		}
	}
	return countShare(tally, stay, goes, "trash", "empty"), err
}

func countCheckpoints(tally *disk.Tally, w *workspace.Workspace, unfinished map[string]bool) Total {
	pruned := checkpoint.PlanPruning(w, "", unfinished).Files()
	total := countShare(&disk.Tally{}, nil, pruned, "checkpoint", "--prune", "--all").total()
	all := tally.NewPart()
	all.Add(checkpoint.Dir(w))
	total.Size = all.Size
	return total
}
