package term

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Ago is a time as a short age, such as 5m ago.
func Ago(when *time.Time) string {
	if when == nil {
		return ""
	}
	switch since := time.Since(*when); {
	case since < time.Minute:
		return "now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", since/(24*time.Hour))
	}
}

// Bytes is a size such as 1.5 GB.
func Bytes(size int64) string {
	return humanize.Bytes(uint64(max(size, 0)))
}

// StateStyle is the colour of a worktree's or a task's state.
func StateStyle(state string) Style {
	switch state {
	case "clean", "landed", "succeeded", "done", "ready to merge", "up-to-date", "fast-forward", "rebased", "merged":
		return Green
	case "working", "running", "queued", "setting-up", "setting up", "in-use":
		return Cyan
	case "unknown", "missing", "setup-failed", "failed", "lost", "cut off", "unreachable",
		"conflict", "check failed", "needs sync":
		return Red
	}
	return Yellow
}

// ActivityText is an agent's state with its message, on one line.
func ActivityText(a *activity.Activity) string {
	if a == nil {
		return ""
	}
	label := a.Label()
	if a.HasFailed {
		label = "failed"
	}
	if a.Message == nil {
		return label
	}
	return label + ": " + strings.Join(strings.Fields(*a.Message), " ")
}

// ActivityCell is that, cut short for a table.
func ActivityCell(a *activity.Activity) Cell {
	if a == nil {
		return Cell{}
	}
	style := StateStyle(string(a.State))
	if a.HasFailed {
		style = Red
	}
	return Cell{runewidth.Truncate(phrase.Plain(ActivityText(a)), 60, "…"), style}
}
