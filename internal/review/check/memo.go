package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/provision"
	"github.com/agent-wt/git-agent-wt/setup"
)

// memo is what is remembered of one tree under today's conditions.
// Earlier releases stored passes under a weaker key. No memo has such a key, so those passes do not count.
type memo struct {
	w                *workspace.Workspace
	tree, conditions string
}

func memoOf(ctx context.Context, w *workspace.Workspace, commit string) (memo, error) {
	tree, err := w.Git().ResolveObject(ctx, commit+"^{tree}")
	if err != nil {
		return memo{}, err
	}
	now, err := conditions(ctx, w)
	return memo{w: w, tree: tree, conditions: now}, err
}

func (m memo) key() string      { return disk.TextDigest(m.tree + m.conditions) }
func (m memo) passFile() string { return m.w.Store.Path("passes", m.key()) }
func (m memo) hasPassed() bool  { return !disk.ModTime(m.passFile()).IsZero() }

// notePass remembers a pass, unless the conditions have changed while the check ran.
func (m memo) notePass(ctx context.Context) error {
	if now, err := conditions(ctx, m.w); err != nil || now != m.conditions {
		return err
	}
	return disk.Touch(m.passFile())
}

func (m memo) forgetPass() error { return disk.Remove(m.passFile()) }

// targetLog is the output of the tree's last check as a target. No worktree's key starts with a plus.
func (m memo) targetLog() string { return m.w.Store.Path("checks", "+target-"+m.key()[:12]+".log") }

func (m memo) failureFile() string      { return m.passFile() + ".failed" }
func (m memo) noteTargetFailure() error { return disk.Touch(m.failureFile()) }

// hasJustFailed spares a queue of merges from checking a broken target once for each.
// A failure is soon forgotten, because its cause may lie outside the commit.
func (m memo) hasJustFailed() bool { return time.Since(disk.ModTime(m.failureFile())) < 5*time.Minute }

// conditions describes all that a result depends on besides the tree: the hooks, the settings, the tools and
// variables, and the files that setup takes from the main checkout.
func conditions(ctx context.Context, w *workspace.Workspace) (string, error) {
	hooks := w.Settings.Hooks
	var text strings.Builder
	fmt.Fprintf(&text, "%q %q %q %q %s\n", hooks.Prepare, hooks.PostCreate, hooks.Check, w.Settings.Check.Keep, provision.SetupDigest(w))
	fmt.Fprintln(&text, provision.CheckToolchain(ctx, w))
	if w.Main == "" {
		return text.String(), nil
	}
	sources, err := setup.Sources(ctx, setup.Options{
		Repo: w.Repo, Config: w.GitConfig, Main: w.Main, Path: pool.CheckPath(w),
		Copy: w.Settings.Setup.Copy, Symlink: w.Settings.Setup.Symlink,
	})
	for _, source := range sources {
		// Claude Code rewrites its local settings all day, and no test reads them.
		if source != config.ClaudeLocalSettings {
			fmt.Fprintf(&text, "%q %s\n", source, contentOf(filepath.Join(w.Main, source)))
		}
	}
	return text.String(), err
}

// contentOf sums up a file or a directory, or what a link leads to. What cannot be read counts as its error.
func contentOf(path string) string {
	path = disk.Canonical(path)
	content, err := disk.Sum(path)
	if info, statErr := os.Lstat(path); statErr == nil {
		content += info.Mode().String()
	}
	return fmt.Sprint(content, err)
}
