// Package pool keeps the checkouts that git does not list: plain and prepared spares, templates, the check's
// checkout, and the temporary checkouts of merge and sync.
//
// Each is a tree under the root, with a git dir of its own that holds its index. Only the holder of its lock changes
// it. None holds anybody's work, so at any doubt it is dropped and made afresh. A spare also has a record, and can
// be claimed only while its git dir has a snapshot.
package pool

import (
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
)

// Pool is the spares of one repository.
type Pool struct {
	*workspace.Workspace
	root string
}

// Of returns the repository's spares.
func Of(w *workspace.Workspace) Pool { return Pool{w, w.Root()} }
