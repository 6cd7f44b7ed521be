//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// Each command of the page must print what the page shows, where … stands for any text.
func TestWorkingDay(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "tmux", "bash", "make")
	page, err := os.ReadFile("../docs/day.md")
	assert.NilError(t, err)
	script, err := filepath.Abs("testdata/agent.sh")
	assert.NilError(t, err)
	w := testenv.NewShop(t, t.TempDir(), script)
	ownTmux(t, w)
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(string(page), -1) {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			printed := strings.ReplaceAll(w.Try(w.Repo, "sh", "-c", "exec 2>&1; "+command).Stdout, filepath.Join(w.Dir, "home"), "/home/me")
			pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", "(?s:.*)") + "$"
			// After a step has gone wrong, a later one could wait for an agent for ever.
			assert.Assert(t, regexp.MustCompile(pattern).MatchString(printed), "$ %s\n%s", command, printed)
			// The reader takes longer over a step than these agents do.
			poll.WaitOn(t, func(poll.LogT) poll.Result {
				if tasks := w.WT("tasks", "--json"); strings.Contains(tasks, `"working"`) || strings.Contains(command, " send ") && strings.Contains(tasks, `"waiting"`) {
					return poll.Continue("%s", tasks)
				}
				return poll.Success()
			}, patiently)
		}
	}
	assert.Equal(t, w.Sh(w.Repo, "make -s test && git ls-files MANUAL.md receipt_test.sh"), "MANUAL.md\nreceipt_test.sh")
}
