package gitcmd

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// StopMonitor stops the daemon that core.fsmonitor started for a checkout. It would keep running after the
// checkout has moved.
func (g Git) StopMonitor(ctx context.Context) {
	if gitdir.HadMonitor(g.GitDir) {
		_ = g.run(ctx, "fsmonitor--daemon", "stop") // it may have ended already
	}
}
