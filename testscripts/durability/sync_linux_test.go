//go:build amd64 || arm64

package durability

import (
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
)

func TestSyncCutShortAtEveryStep(t *testing.T) {
	t.Parallel()
	start := func(s site) {
		s.addVictim(valuableWork)
		s.Sh(s.Repo, "sed -i s/one/first/ src/app.txt; git rm -q src/lib/util.txt; echo moved > moved; git add .; git commit -qm Moved")
	}
	whole := newSite(t, t.TempDir())
	start(whole)
	whole.WT("sync", victim)
	const describe = "git status --porcelain; git diff HEAD; git diff --cached; git log --format=%s; cat .env"
	want := whole.Sh(whole.path(victim), describe)
	cutShortAtEveryStep(t, []string{"sync", victim}, func(s site) func() {
		start(s)
		before := s.Sh(s.path(victim), describe)
		return func() {
			s.WT("list")
			assert.Assert(s.T, is.Contains([]string{before, want}, s.Sh(s.path(victim), describe)))
			s.WT("sync", victim)
			assert.Equal(s.T, s.Sh(s.path(victim), describe), want)
		}
	})
}

func TestQueueCutShortAtEveryStep(t *testing.T) {
	t.Parallel()
	command := []string{"merge", "--rebase", "--keep", "w0", "w1", "w5"}
	cutShortAtEveryStep(t, command, func(s site) func() {
		s.Write(s.Repo, ".git/agent-wt/config.toml", neighboursCheck)
		for _, number := range []string{"0", "1", "5"} {
			s.Sh(s.add("w"+number).Path, "mkdir numbers; echo x > numbers/"+number+"; git add .; git commit -qm "+number)
		}
		return func() {
			assert.Equal(s.T, s.try(command...).Code, 1)
			assert.Equal(s.T, s.Sh(s.Repo, "git status --porcelain; git log --format=%s; ls numbers"), "5\n0\nFirst commit\n0\n5")
		}
	})
}
