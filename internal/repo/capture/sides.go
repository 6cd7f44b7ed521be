package capture

import "context"

// Sides are the two ends of a diff.
type Sides struct {
	// Base is the commit that the worktree is compared with.
	Base string `json:"base"`
	// Files is a tree of the worktree's files. Its new objects are in the diff's temporary directory.
	Files string `json:"files"`
}

// Sides writes the worktree's files as a tree, which stays the same while the worktree goes on changing.
func (d *Diff) Sides(ctx context.Context) (Sides, error) {
	files, err := d.git.WriteTree(ctx)
	return Sides{Base: d.diff.Since, Files: files}, err
}
