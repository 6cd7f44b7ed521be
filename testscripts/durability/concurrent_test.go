//go:build unix

package durability

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// together runs count commands at once.
func (s site) together(count int, args func(i int) []string) []testenv.Result {
	results := make([]testenv.Result, count)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = s.try(args(i)...) })
	}
	group.Wait()
	return results
}

// From the second round on, they also compete for the spares.
func TestSimultaneousAddsLeaveNoDebris(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	s.Write(s.Repo, ".git/agent-wt/config.toml", "pool.max = 2\n")
	want := s.files(s.Repo + "/src")
	callers := testenv.Size(16, 32, 32)
	for round := range testenv.Size(2, 5, 5) {
		names, slots, ports, claimed := []string{}, map[int]bool{}, map[int]bool{}, 0
		for i := range callers {
			names = append(names, fmt.Sprintf("round%d-%d", round, i))
		}
		for i, result := range s.together(callers, func(i int) []string { return []string{"add", names[i], "--base", "origin/main", "--json"} }) {
			assert.Assert(t, result.Code == 0 && result.Stderr == "", result.Stderr)
			tree := testenv.Decode[added](t, result)
			assert.DeepEqual(t, s.files(s.path(names[i])+"/src"), want)
			if slots[tree.Slot], ports[tree.Port] = true, true; tree.Source == "spare" {
				claimed++
			}
		}
		assert.Equal(t, len(slots), callers)
		assert.Equal(t, len(ports), callers)
		assert.Equal(t, claimed, min(round, 1)*2)
		assert.Assert(t, !strings.Contains(s.Git(s.Repo, "worktree", "list", "--porcelain"), "locked"))
		s.WT(append([]string{"remove"}, names...)...)
	}
	s.assertSound()
	s.assertNoDebris()
}

func TestSimultaneousAddsOfOneName(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	for _, result := range s.together(8, func(int) []string { return []string{"add", "shared"} }) {
		assert.Equal(t, result, testenv.Result{Stdout: s.path("shared")})
	}
	codes := map[int]int{}
	for _, result := range s.together(8, func(int) []string { return []string{"add", "contested", "--new"} }) {
		codes[result.Code]++
	}
	assert.DeepEqual(t, codes, map[int]int{0: 1, 2: 7})
	s.WT("remove", "shared", "contested")
	s.assertNoDebris()
}

func TestSimultaneousRestoresOfOneEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	s.Sh(s.add("once").Path, "echo draft > notes")
	removed := s.state(s.path("once"))
	s.WT("remove", "--force", "once")
	var restored []string
	for _, result := range s.together(8, func(i int) []string { return []string{"restore", "once", "--as", fmt.Sprint("copy", i)} }) {
		if result.Code == 0 {
			restored = append(restored, result.Stdout)
		} else {
			assert.Equal(t, result.Code, 4, result.Stderr)
		}
	}
	assert.Equal(t, len(restored), 1)
	s.assertState(restored[0], removed)
}

func TestSimultaneousFetchesAreShared(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	tip := s.Sh(s.Repo, `git commit -q --allow-empty -m Newer; git push -q ../origin.git main; git rev-parse HEAD; git reset -q --hard HEAD~`)
	// The server answers only once all sixteen callers hold their names, and so have asked.
	s.Write(s.Dir, "upload-pack", `echo >> "$0.calls"
while [ ! -e "$0.open" ] && [ "$(ls "$(dirname "$0")/repo/.git/agent-wt/locks" | grep -c ^name-)" -lt 16 ]; do sleep 0.05; done
touch "$0.open"; exec git upload-pack "$@"`)
	s.Git(s.Repo, "config", "remote.origin.uploadpack", "sh "+s.Dir+"/upload-pack")
	for _, result := range s.together(16, func(i int) []string { return []string{"add", "--fetch", fmt.Sprint("task", i)} }) {
		assert.Equal(t, result.Code, 0, result.Stderr)
		assert.Equal(t, s.Git(result.Stdout, "rev-parse", "HEAD"), tip)
	}
	calls := s.files(s.Dir)["upload-pack.calls"].Content
	assert.Assert(t, len(calls) < 8, "%d fetches for 16 callers", len(calls))
}
