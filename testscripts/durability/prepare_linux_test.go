//go:build amd64 || arm64

package durability

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
)

const preparing = `[setup]
inputs = ["README.md"]
[hooks]
prepare = "rm -rf build; mkdir build; pwd > build/one; cp README.md build/input; pwd > build/two"
`

// However preparing or claiming is cut short, a worktree that is called ready is wholly installed.
func TestPrepareCutShortAtEveryStep(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) site {
		s := newSite(t, t.TempDir())
		s.Write(s.Repo, ".git/agent-wt/config.toml", preparing)
		s.WT("warm", "1")
		s.Sh(s.Repo, moveBase)
		return s
	}
	// It claims a spare that is out of date, and its housekeeping prepares the next.
	command := []string{"add", victim}
	steps := len(start(t).runStepped(t, command, never, nil))
	for name, strike := range map[string]mishap{"kill": killEveryProcessAtOnce, "full disk": fillTheDisk} {
		for _, at := range sampleSteps(t, steps, 5) {
			t.Run(fmt.Sprintf("%s/%03d", name, at), func(t *testing.T) {
				t.Parallel()
				s := start(t)
				s.runStepped(t, command, at, strike)
				s.Sh(s.Repo, `find .git \( -name '*.lock' -o -path '*/locks/repository' \) -exec touch -r {} -d '-1 minute' {} \;`)
				for _, name := range []string{"other", victim} {
					top := s.add(name).Path
					assert.Equal(t, s.Sh(top, "cmp README.md build/input; cat build/one build/two; git status --porcelain"), top+"\n"+top)
				}
			})
		}
	}
}

func TestNoSpareIsKeptOnANearlyFullDisk(t *testing.T) {
	t.Parallel()
	s := newSite(t, smallDisk(t, "size=20m"))
	s.add("first")
	s.Sh(s.Dir, `head -c $(($(df -B1 --output=avail . | tail -n 1) - 700000)) /dev/zero > ballast`)
	s.WT("remove", "first")
	assert.Equal(t, s.add("second").Source, "checkout")
}
