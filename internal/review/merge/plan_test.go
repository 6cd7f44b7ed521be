package merge

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/git"
)

func TestBranchOptionsWinOverTheConfig(t *testing.T) {
	config := git.Config{{Key: "merge.ff", Value: "false"}, {Key: "commit.gpgsign", Value: "true"}}
	plain := readSettings(config, "main")
	assert.Assert(t, plain.noFastForward && plain.sign == "-S" && !plain.needsGitMerge)

	config = append(config, git.Setting{Key: "branch.main.mergeoptions", Value: "--ff-only --no-gpg-sign -Xpatience"})
	own := readSettings(config, "main")
	assert.Assert(t, own.onlyFastForward && !own.noFastForward && own.sign == "--no-gpg-sign" && own.needsGitMerge)
}
