package gc

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/housekeeping"
)

// HousekeepOptions say where to do housekeeping.
type HousekeepOptions struct {
	// Dir is any directory of the repository.
	Dir string
	// Wait takes a turn after housekeeping that is already running. Otherwise that is left to do the work.
	Wait bool
}

// Housekeep finishes interrupted steps, runs the hourly gc, recycles removed
// trees, checks the spares, and expires the trash and the records of tasks.
func Housekeep(ctx context.Context, options HousekeepOptions) error {
	return housekeeping.Run(ctx, options.Dir, options.Wait)
}
