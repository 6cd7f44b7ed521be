package pool

import (
	"os"
	"strconv"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// demandWindow is how long a peak in the number of worktrees sets the size of the pool.
const demandWindow = 7 * 24 * time.Hour

// NoteDemand records that a slot is in use.
// A worktree gets the lowest free slot, so the highest recent slot is the peak number of worktrees.
func NoteDemand(w *workspace.Workspace, slot int) {
	if slot > 1 && w.InGit() {
		_ = disk.Touch(w.Store.Path("demand", strconv.Itoa(min(slot, config.MaxSpares)))) // without it, the pool is smaller
	}
}

// capacity is the most spares that are kept, prepared or not.
func (p Pool) capacity() int {
	if wanted := Wanted(p.Store); wanted > 0 {
		return wanted
	}
	return min(p.peak(), p.Settings.Pool.Max)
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
		if slot, _ := strconv.Atoi(entry.Name()); time.Since(disk.ModTime(p.Store.Path("demand", entry.Name()))) < demandWindow {
			peak = max(peak, slot)
		}
	}
	return peak
}

// affords reports whether the spares and templates may grow by size bytes, of which unwritten bytes are not on the disk yet.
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

// Spare is a spare as doctor shows it.
type Spare struct {
	Path     string `json:"path"`
	Prepared bool   `json:"prepared"`
	// Commit is nil while it is not ready.
	Commit *string `json:"commit"`
	Size   int64   `json:"size"`
}

// List describes the spares, the prepared ones first.
func (p Pool) List() []Spare {
	listed := []Spare{}
	for _, s := range p.allPrepared() {
		described := Spare{Path: s.Tree, Prepared: true, Size: s.Size}
		if s.Ready {
			described.Commit = &s.Commit
		}
		listed = append(listed, described)
	}
	spares, _, _ := p.spares().All()
	for _, s := range spares {
		described := Spare{Path: s.Tree, Size: s.Size}
		if snapshot := checkout.Load(p.gitDir(s)); snapshot != nil {
			described.Commit = &snapshot.Commit
			if s.Size == 0 { // the first release did not store it
				described.Size = snapshot.Size(p.gitDir(s))
			}
		}
		listed = append(listed, described)
	}
	return listed
}

// cloneSources lists the repository's checkouts and spares, from which a new one may clone files.
func (p Pool) cloneSources() []string {
	if !disk.CanClone(p.root) {
		return nil
	}
	tops := []string{p.Main}
	for _, spare := range p.List() {
		tops = append(tops, spare.Path)
	}
	tops = append(tops, gitdir.LinkedTops(p.Repo.CommonDir)...)
	return lists.Distinct(tops...)
}
