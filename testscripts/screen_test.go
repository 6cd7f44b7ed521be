//go:build unix

package testscripts

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
)

// The client fires no hook, and has answered before anyone looks at its screen.
func TestFirstTurnEndsThoughNoLookHasSeenIt(t *testing.T) {
	t.Parallel()
	w := worldWithTmux(t)
	w.Write(w.Dir, "client.sh", `printf '● The answer.\n──────\n❯ \n──────\n'; exec sleep 600`)
	w.Write(w.Dir, "home/.config/git-agent-wt/config.toml", fmt.Sprintf(`[agents.quick]
command = ["sh", %q]
client = "claude-code"
interactive = ["{prompt}"]
`, w.Dir+"/client.sh"))
	w.WT("run", "--tmux", "--name", "job", "--agent", "quick", "--prompt", "ask")
	defer w.WT("stop", "job")
	assert.Equal(t, w.Try(w.Repo, "git-agent-wt", "wait", "--turn", "job", "--timeout", "1s").Code, 124)
	assert.Assert(t, is.Contains(w.WT("wait", "--turn", "job", "--timeout", "1m"), "done"))
}
