//go:build unix

package testscripts

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func TestCheckoutShowsProgressOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Env = append(w.Env, "GIT_PROGRESS_DELAY=0") // every checkout counts as long
	term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "add", "watched"), 80)
	term.expect(`Updating files: +100% \(3/3\)`)
	code, _ := term.finish()
	assert.Equal(t, code, 0)
	assert.Equal(t, w.Try(w.Repo, "git-agent-wt", "add", "piped").Stderr, "")
}

func TestCtrlCDuringACheckoutRollsBack(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Repo, ".git/info/attributes", "app.txt filter=endless\n")
	w.Git(w.Repo, "config", "filter.endless.smudge", "echo filtering >&2; sleep 3600")
	term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "add", "slow"), 80)
	term.expect("filtering")
	term.send("\x03")
	term.expect("interrupted")
	code, _ := term.finish()
	assert.Assert(t, code != 0)
	assert.Assert(t, !disk.Exists(filepath.Join(w.Dir, "repo.worktrees", "slow")))
	assert.Equal(t, w.Git(w.Repo, "branch", "--list", "worktree-*"), "")
	assert.Assert(t, !strings.Contains(w.Git(w.Repo, "worktree", "list"), "slow"))
	assert.Equal(t, w.WT("doctor"), "no problems found")
}

func TestCtrlCDuringPostCreateKeepsWorkInTheTrash(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Repo, ".git/agent-wt/config.toml", "[hooks]\npost-create = 'echo installing; sleep 3600'\n")
	term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "add", "slow"), 80)
	term.expect(`installing\r`)
	top := w.WT("path", "slow")
	w.Write(top, "notes", "draft")
	term.send("\x03")
	term.expect("interrupted")
	term.finish()
	assert.Assert(t, !disk.Exists(top))
	entries := testenv.Decode[struct{ Entries []struct{ ID string } }](t, w.Try(w.Repo, "git-agent-wt", "trash", "--json")).Entries
	assert.Equal(t, len(entries), 1)
	assert.Equal(t, w.Sh(w.WT("restore", entries[0].ID), "cat notes"), "draft")
}

func TestCtrlCLetsAHookCleanUp(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Dir, "hook.sh", `trap 'sleep 0.5 && echo tidied; exit 1' INT; echo ready; while :; do sleep 0.05; done`)
	w.Write(w.Repo, ".git/agent-wt/config.toml", `hooks.post-create = 'sh "$AGENT_WT_MAIN/../hook.sh"; true'`)
	term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "add", "one"), 80)
	term.expect("ready")
	term.send("\x03")
	_, shown := term.finish()
	assert.Assert(t, is.Regexp(`(?s)tidied.*interrupted`, shown))
}
