package gitcmd

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// StopMonitor ends the daemon that core.fsmonitor has started for a checkout, which would outlive the checkout's move.
func (g Git) StopMonitor(ctx context.Context) {
	if gitdir.HadMonitor(g.GitDir) {
		_ = g.run(ctx, "fsmonitor--daemon", "stop") // it may have ended already
	}
}
