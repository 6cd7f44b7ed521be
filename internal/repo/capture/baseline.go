package capture

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Baseline is a checkout at one moment, kept short enough for a record.
type Baseline struct {
	gitdir.Head
	// Fingerprint sums up the uncommitted changes, and is empty when there were none.
	Fingerprint string `json:"fingerprint"`
	// At is by the filesystem's clock.
	At time.Time `json:"at"`
}

// Fingerprint sums up uncommitted changes. Records hold it, so the way it is computed must not change.
func (c Checkout) Fingerprint(ctx context.Context, changes Changes) (string, error) {
	if changes.Empty() {
		return "", nil
	}
	var lines []string
	if changes.Staged {
		staged, err := c.ReadOnly().Staged(ctx, "HEAD")
		if err != nil {
			return "", err
		}
		for _, entry := range staged {
			lines = append(lines, entry.Mode+" "+entry.ID+"\t"+entry.Path)
		}
	}
	for _, path := range slices.Sorted(slices.Values(slices.Concat(changes.Modified, changes.Untracked))) {
		var mode fs.FileMode
		file := filepath.Join(c.WorkTree, path)
		digest, err := disk.Digest(file)
		if err != nil && !disk.Absent(err) {
			return "", err
		}
		if info, err := os.Lstat(file); err == nil {
			mode = info.Mode()
		}
		lines = append(lines, fmt.Sprint(path, " ", mode, " ", digest))
	}
	return disk.TextDigest(strings.Join(lines, "\x00")), nil
}

// ChangeSince says how the checkout differs from a baseline, or returns "".
func (c Checkout) ChangeSince(ctx context.Context, before Baseline, changes Changes) (string, error) {
	switch {
	case c.Head.Commit != before.Commit:
		return "its commits changed", nil
	case c.Head.Branch != before.Branch:
		return "it is on another branch", nil
	case before.Fingerprint == "" && !changes.Empty():
		return "its files changed", nil
	}
	if now, err := c.Fingerprint(ctx, changes); err != nil || now != before.Fingerprint {
		return "its files changed", err
	}
	return "", nil
}

// WorkSince is ChangeSince for a new worktree. Commits that were made and then left behind count too.
func (c Checkout) WorkSince(ctx context.Context, before Baseline, changes Changes, branchTip string) (string, error) {
	if branchTip != before.Commit {
		return "its commits changed", nil
	}
	if what, err := c.ChangeSince(ctx, before, changes); what != "" {
		return what, err
	}
	if log, err := c.Reflog(ctx, "HEAD"); err != nil || log.LastMade() != "" {
		return "commits were made in it", err
	}
	return "", nil
}
