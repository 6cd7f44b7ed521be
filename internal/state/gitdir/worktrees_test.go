//go:build unix

package gitdir

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func TestPointsToResolvesLinks(t *testing.T) {
	dir := disk.Canonical(t.TempDir())
	common, top := filepath.Join(dir, "common"), filepath.Join(dir, "top")
	own := OfWorktree(common, "fix")
	assert.NilError(t, os.MkdirAll(own, 0o777))
	assert.NilError(t, os.Mkdir(top, 0o777))
	assert.NilError(t, os.Symlink(common, filepath.Join(dir, "alias")))
	assert.Assert(t, !PointsTo(top, common, "fix"), "without a .git file")

	for _, named := range []string{"../common/worktrees/fix", "../alias/worktrees/fix", own} {
		assert.NilError(t, PointTo(top, named))
		assert.Assert(t, PointsTo(top, common, "fix"), named)
		assert.Assert(t, !PointsTo(top, common, "other"), named)
	}

	for _, part := range []string{own, filepath.Dir(own)} {
		elsewhere := filepath.Join(dir, "elsewhere")
		assert.NilError(t, os.Rename(part, elsewhere))
		assert.NilError(t, os.Symlink(elsewhere, part))
		assert.Assert(t, !PointsTo(top, common, "fix"), "%s is a link", part)
		assert.NilError(t, os.Remove(part))
		assert.NilError(t, os.Rename(elsewhere, part))
	}
}
