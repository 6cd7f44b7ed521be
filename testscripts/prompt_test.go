//go:build unix

package testscripts

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestEmptyingTheTrashAsksOnATerminal(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.WT("add", "old")
	w.WT("remove", "old")
	for _, answer := range []struct {
		keys string
		code int
		kept bool
	}{{"\n", 1, true}, {"y\n", 0, false}} {
		term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "trash", "empty"), 80)
		term.expect(`for good\? \[y/N\]`)
		term.send(answer.keys)
		code, _ := term.finish()
		assert.Equal(t, code, answer.code)
		assert.Equal(t, strings.Contains(w.WT("trash"), "old"), answer.kept)
	}
}

func TestColourOnlyOnATerminalWithoutNoColor(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.WT("add", "one")
	assert.Assert(t, !strings.Contains(w.WT("list"), "\x1b"))
	_, coloured := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "list"), 80).finish()
	assert.Assert(t, cmp.Contains(coloured, "\x1b[32mclean"))
	w.Env = append(w.Env, "NO_COLOR=1")
	_, plain := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "list"), 80).finish()
	assert.Assert(t, strings.Contains(plain, "clean") && !strings.Contains(plain, "\x1b"))
}
