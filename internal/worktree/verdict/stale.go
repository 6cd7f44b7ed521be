package verdict

import (
	"time"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// The reasons for which gc keeps a worktree although it holds no work.
const (
	Recent    Code = "recent"
	Current   Code = "current"
	NotLanded Code = "not-landed"
	CutOff    Code = "cut-off"
)

// Staleness is the rule by which gc picks unused worktrees.
type Staleness struct {
	OlderThan time.Duration
	// Merged also picks a worktree of any name if its commits have landed.
	Merged bool
	// Idle also picks a worktree of any name if it is idle.
	Idle bool
	// Automatic picks a worktree whose directory is missing only once it is idle too, since the directory may just
	// have been moved.
	Automatic bool
}

// Stale reports whether a worktree is due to go. The reason says why it is, or why it is not.
func Stale(f Facts, rule Staleness) (bool, Reason) {
	idle := time.Since(f.LastActive)
	isIdle := idle >= rule.OlderThan || rule.OlderThan == 0
	switch {
	case f.IsCurrent:
		return false, Because(Current, "you are standing in it")
	case f.HasCutOffTask:
		return false, Because(CutOff, "its task was cut off, and has not been resumed or stopped")
	case f.Missing && (!rule.Automatic || f.Abandoned || isIdle):
		return true, Reason{Detail: "its directory is gone"}
	case rule.Merged && phrase.Or(f.Landed, false):
		return true, Reason{Detail: "its commits have landed"}
	case rule.Idle && isIdle:
		return true, Reason{Detail: "idle for " + phrase.Span(idle)}
	case rule.Idle && !f.Ephemeral:
	case !f.Ephemeral && f.Unlanded > 0:
		return false, Because(NotLanded, "%s not in %s", phrase.Count(f.Unlanded, "commit"), f.Target)
	case !f.Ephemeral:
		return false, Because(NotLanded, "it has no commits of its own")
	case f.Abandoned:
		return true, Reason{Detail: "left by a dead task or owner"}
	case isIdle:
		return true, Reason{Detail: "idle for " + phrase.Span(idle)}
	}
	return false, Because(Recent, "active %s ago", phrase.Span(idle))
}
