//go:build unix

package durability

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Each branch adds a number. The check allows no two that differ by one, so some break only together.
const neighboursCheck = `[hooks]
check = 'for n in $(ls numbers); do test ! -e numbers/$((n + 1)) || exit 1; done'
`

func TestQueuesLandOnlyWhatPassesAndLoseNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t)
		s.Write(s.Repo, ".git/agent-wt/config.toml", neighboursCheck)
		numbers := rapid.SliceOfN(rapid.IntRange(0, 6), 4, 6).Draw(t, "numbers")
		queues := make([][]string, 2)
		for i, number := range numbers {
			name := fmt.Sprint("w", i)
			s.Sh(s.add(name).Path, fmt.Sprintf("mkdir numbers; echo %s > numbers/%d; touch %[1]s; git add .; git commit -qm %[1]s", name, number))
			queues[i%2] = append(queues[i%2], name)
		}
		var running sync.WaitGroup
		for _, names := range queues {
			how := rapid.SampledFrom([]string{"--json", "--squash", "--rebase"}).Draw(t, "how")
			running.Go(func() { s.try(append([]string{"merge", how}, names...)...) })
		}
		running.Wait()
		tips := strings.Fields(s.Git(s.Repo, "log", "-g", "--format=%H", "main"))
		assert.Assert(t, len(tips) > 1, "nothing has landed")
		for _, tip := range tips {
			files := strings.Fields(s.Git(s.Repo, "ls-tree", "-r", "--name-only", tip, "numbers"))
			for number := range 6 {
				assert.Assert(t, !slices.Contains(files, fmt.Sprint("numbers/", number)) || !slices.Contains(files, fmt.Sprint("numbers/", number+1)), "%s has %q", tip, files)
			}
		}
		for _, name := range slices.Concat(queues...) {
			assert.Assert(t, disk.Exists(filepath.Join(s.Repo, name)) != disk.Exists(filepath.Join(s.path(name), name)), "%s must have landed or stayed", name)
		}
		assert.Equal(t, s.Git(s.Repo, "status", "--porcelain"), "")
	})
}
