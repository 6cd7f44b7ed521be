package pool

import (
	"os"
	"strconv"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// demandWindow is how long a peak in the number of worktrees sets the size of the pool.
const demandWindow = 7 * 24 * time.Hour

// NoteDemand records that a slot is in use.
// A worktree gets the lowest free slot, so the highest recent slot is the peak number of worktrees.
func NoteDemand(w *workspace.Workspace, slot int) {
	if slot > 1 && w.InGit() {
		stamp := w.Store.Path("demand", strconv.Itoa(min(slot, config.MaxSpares)))
		_ = disk.Touch(stamp) // without it, the pool is smaller
	}
}

// capacity is the most spares that are kept, prepared or not.
func (p Pool) capacity() int {
	if wanted := Wanted(p.Store); wanted > 0 {
		return wanted
	}
	return min(p.peak(), p.Settings.Pool.Max)
}

// plainCapacity is the number of plain spares that fit beside the prepared ones.
func (p Pool) plainCapacity() int {
	keys, _ := p.prepared().Keys()
	return max(p.capacity()-len(keys), 0)
}

// PreparesAhead reports whether prepared spares are wanted at all.
func (p Pool) PreparesAhead() bool { return p.capacity() > 0 && !p.isOff() }

// worthCopying is how many spares the background copies from a template. Removed worktrees become spares again, so
// unless warm has asked for a number, it makes only those that the peak needs beside the worktrees that exist.
func (p Pool) worthCopying() int {
	if wanted := Wanted(p.Store); wanted > 0 {
		return wanted
	}
	inUse, _ := p.Store.Worktrees().Keys()
	expected := len(inUse)
	entries, _, _ := p.Trash().All()
	for _, entry := range entries {
		if awaitsRecycling(entry) {
			expected++
		}
	}
	return max(p.peak()-expected, 1)
}

// peak is the most worktrees that were in use at once within demandWindow.
func (p Pool) peak() int {
	peak := 1
	entries, _ := os.ReadDir(p.Store.Path("demand"))
	for _, entry := range entries {
		slot, _ := strconv.Atoi(entry.Name())
		if time.Since(disk.ModTime(p.Store.Path("demand", entry.Name()))) < demandWindow {
			peak = max(peak, slot)
		}
	}
	return peak
}

// affords reports whether the spares and templates may grow by size bytes.
// unwritten is the part of size that is not on the disk yet.
func (p Pool) affords(size, unwritten int64) bool {
	for _, spare := range p.List() {
		size += spare.Size
	}
	for _, t := range p.Templates() {
		if !t.Retired {
			size += t.Size
		}
	}
	return p.fits(size, unwritten)
}

// fits reports whether pool.max-size and the free space allow a pool of that size.
// Neither limit applies after warm has asked for a number.
func (p Pool) fits(size, unwritten int64) bool {
	return Wanted(p.Store) > 0 || size <= int64(p.Settings.Pool.MaxSize) && !disk.NearlyFull(p.root, unwritten)
}
