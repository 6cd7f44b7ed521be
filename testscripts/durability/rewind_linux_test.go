//go:build amd64 || arm64

package durability

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
)

// cutShortAtEveryStep strikes a command at each of its steps, or in a short run at a few. start returns the check that must pass afterwards.
func cutShortAtEveryStep(t *testing.T, command []string, start func(site) (check func())) {
	for name, strike := range map[string]mishap{"kill": killEveryProcessAtOnce, "full disk": fillTheDisk} {
		s := newSite(t, t.TempDir())
		start(s)
		steps := len(s.runStepped(t, command, never, nil))
		assert.Assert(t, steps > 8, "the stepper saw only %d calls", steps)
		stride := size(steps/3, 1)
		for at := stride - 1; at < steps; at += stride {
			t.Run(fmt.Sprintf("%s/%s/%03d", command[0], name, at), func(t *testing.T) {
				t.Parallel()
				s := newSite(t, t.TempDir())
				check := start(s)
				s.runStepped(t, command, at, strike)
				// The user follows git's advice about the locks of a git that was killed.
				s.Sh(s.Repo, `find .git -name '*.lock' -delete`)
				check()
			})
		}
	}
}

func TestCheckpointAndRewindCutShortLoseNothing(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"checkpoint", victim}, {"rewind", victim}} {
		cutShortAtEveryStep(t, command, func(s site) func() {
			s.addVictim(valuableWork)
			top := s.path(victim)
			first := s.saved(top)
			s.WT("checkpoint", victim)
			s.Sh(top, "git commit -qam More; echo later > later; git add later; echo latest >> README.md")
			second := s.saved(top)
			return func() {
				s.WT("rewind", victim, "--to", "1")
				assert.DeepEqual(s.T, s.saved(top), first)
				s.WT("rewind", victim, "--to", "2")
				assert.DeepEqual(s.T, s.saved(top), second)
			}
		})
	}
}
