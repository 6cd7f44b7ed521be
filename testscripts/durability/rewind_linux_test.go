//go:build amd64 || arm64

package durability

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// cutShortAtEveryStep strikes a command at each of its steps, or in a short run at a few. start returns the check that must pass afterwards.
func cutShortAtEveryStep(t *testing.T, command []string, start func(site) (check func())) {
	s := newSite(t, t.TempDir())
	start(s)
	steps := len(s.runStepped(t, command, never, nil))
	assert.Assert(t, steps > 8, "the stepper saw only %d calls", steps)
	for name, strike := range map[string]mishap{"kill": killEveryProcessAtOnce, "full disk": fillTheDisk} {
		for _, at := range sampleSteps(t, steps, 3) {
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

// twoStates gives the victim a checkpoint, and then later work. It returns the state at each.
func (s site) twoStates() (atCheckpoint, later saved) {
	s.addVictim(valuableWork)
	top := s.path(victim)
	atCheckpoint = s.saved(top)
	s.WT("checkpoint", victim)
	s.Sh(top, "git commit -qam More; echo later > later; git add later; echo latest >> README.md")
	return atCheckpoint, s.saved(top)
}

// assertBothComeBack rewinds to each of the two states in turn.
func (s site) assertBothComeBack(atCheckpoint, later saved) {
	s.WT("rewind", victim, "--to", "1")
	assert.DeepEqual(s.T, s.saved(s.path(victim)), atCheckpoint)
	s.WT("rewind", victim, "--to", "2")
	assert.DeepEqual(s.T, s.saved(s.path(victim)), later)
}

func TestCheckpointCutShortChangesNothing(t *testing.T) {
	t.Parallel()
	cutShortAtEveryStep(t, []string{"checkpoint", victim}, func(s site) func() {
		atCheckpoint, later := s.twoStates()
		return func() {
			assert.DeepEqual(s.T, s.saved(s.path(victim)), later)
			s.assertBothComeBack(atCheckpoint, later)
		}
	})
}

// rewindHint is the next step that a command gives for a rewind that it cannot finish.
var rewindHint = regexp.MustCompile(`rewind ` + victim + ` --to \d+`)

// The next command leaves the worktree as it was before the rewind or as it would be after it, or tells how to get there.
func TestRewindCutShortLosesNothing(t *testing.T) {
	t.Parallel()
	cutShortAtEveryStep(t, []string{"rewind", victim}, func(s site) func() {
		atCheckpoint, later := s.twoStates()
		return func() {
			next := s.try("list")
			if hint := rewindHint.FindString(next.Stdout + next.Stderr); hint != "" {
				s.WT(strings.Fields(hint)...)
				next = s.try("list")
			}
			assert.Assert(s.T, next.Code == 0 && !rewindHint.MatchString(next.Stdout+next.Stderr), next.Stderr)
			if found := s.saved(s.path(victim)); !reflect.DeepEqual(found, later) {
				assert.DeepEqual(s.T, found, atCheckpoint)
			}
			s.assertBothComeBack(atCheckpoint, later)
		}
	})
}
