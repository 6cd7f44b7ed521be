//go:build unix

package testscripts

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/sync"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// fix looks for these states itself, so it meets them in MergeIn only if they have come about since it looked.
func TestMergeInRefusesAndChangesNothing(t *testing.T) {
	const conflictingCommit = "echo own >README.md; git commit -qam Own; "
	const state = "git rev-parse HEAD; git for-each-ref; git status; git diff; git diff --cached"
	for name, c := range map[string]struct {
		script, says string
		code         fault.Code
	}{
		"only uncommitted work conflicts": {
			"echo draft >README.md", "commit the uncommitted work first", fault.Conflict,
		},
		"staged work lies over a conflict": {
			conflictingCommit + "echo draft >README.md; git add .", "cannot pause this merge", fault.Conflict,
		},
		"a rebase is paused": {conflictingCommit + "git rebase main || test $? = 1", "rebase", fault.Refused},
		"a task is at work": {
			conflictingCommit + "cd ../../repo; git agent-wt run --detach --name job -- sleep 60", "job", fault.Refused,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := testenv.NewWorld(t, t.TempDir(), nil)
			for _, pair := range w.Env { // MergeIn runs git from this process
				variable, value, _ := strings.Cut(pair, "=")
				t.Setenv(variable, value)
			}
			t.Cleanup(func() { w.Try(w.Repo, "git-agent-wt", "stop", "--all") })
			job := w.WT("add", "job")
			w.Sh(w.Repo, "echo main >README.md; git commit -qam Main")
			w.Sh(job, c.script)
			before := w.Sh(job, state)

			loc, err := workspace.Locate(w.Repo, workspace.Console{})
			assert.NilError(t, err)
			loaded, err := loc.Load(t.Context())
			assert.NilError(t, err)
			wt, err := loaded.Find(t.Context(), "job")
			assert.NilError(t, err)
			_, err = sync.MergeIn(t.Context(), loaded, wt)
			assert.Assert(t, fault.Is(err, c.code), "%v", err)
			assert.Check(t, is.Contains(err.Error()+fault.From(err).Hint, c.says))
			assert.Equal(t, w.Sh(job, state), before)
		})
	}
}
