package pool

import (
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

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
			if s.Size == 0 { // only a recycled spare has its size on record
				described.Size = snapshot.Size(p.gitDir(s))
			}
		}
		listed = append(listed, described)
	}
	return listed
}

// Ready counts the spares that can be claimed.
func (p Pool) Ready() int {
	return len(slices.DeleteFunc(p.List(), func(s Spare) bool { return s.Commit == nil }))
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
