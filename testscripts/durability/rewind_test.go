//go:build unix

package durability

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

var destructive = []string{
	`git reset -q --hard`, `git reset -q --hard origin/main`, `git reset -q --soft HEAD~`, `git clean -qfd`, `git checkout -q -- .`,
	`git reflog expire --expire=now --all && git gc -q --prune=now`,
}

// saved is what a checkpoint promises: HEAD, the index, and the files that git does not ignore.
type saved struct {
	Files map[string]file
	Git   string
}

func (s site) saved(top string) saved {
	files := s.files(top)
	for name, found := range files {
		isFile := found.Mode.IsRegular() || found.Mode.Type() == fs.ModeSymlink
		if !isFile || name == ".env" || slices.Contains(strings.Split(name, "/"), "build") {
			delete(files, name)
		} else {
			files[name] = file{Mode: found.Mode, Content: found.Content}
		}
	}
	return saved{files, s.Sh(top, `git ls-files --stage -v; git diff --cached; git log --format=%H --patch HEAD; git branch --show-current`)}
}

func TestRewindGivesTheStateAtEachCheckpoint(t *testing.T) {
	t.Parallel()
	changes := slices.DeleteFunc(slices.Concat(anyChange, destructive, destructive), func(change string) bool {
		return strings.Contains(change, "mkfifo") || strings.Contains(change, "build") || strings.Contains(change, "add -N")
	})
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t)
		top := s.add("work").Path
		states := map[string]saved{}
		for range 5 {
			s.Sh(top, drawWork(t, changes, 6))
			states[s.WT("checkpoint", "work")] = s.saved(top)
		}
		for _, id := range rapid.Permutation(slices.Sorted(maps.Keys(states))).Draw(t, "order") {
			s.Sh(top, drawWork(t, destructive, 2))
			if rapid.IntRange(0, 4).Draw(t, "deleted") == 4 {
				assert.NilError(t, disk.RemoveTree(top))
			}
			s.WT("rewind", "work", "--to", id)
			assert.DeepEqual(t, s.saved(top), states[id])
		}
	})
}
