//go:build amd64 || arm64

package durability

import (
	"crypto/sha256"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// sampleSeed decides where the crash tests strike. It is the commit under test,
// so that one commit always tries the same steps, and the next tries others.
var sampleSeed = sync.OnceValue(func() string {
	if seed := os.Getenv("AGENT_WT_TEST_SEED"); seed != "" {
		return seed
	}
	commit, err := exec.Command("git", "rev-parse", "HEAD").Output()
	if err != nil {
		return "no-commit" // as in a source archive
	}
	return strings.TrimSpace(string(commit))
})

// seededRandom returns the test's own random numbers, and logs how to get them again.
func seededRandom(t *testing.T) *rand.Rand {
	t.Logf("to repeat this sample, set AGENT_WT_TEST_SEED=%s", sampleSeed())
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(sampleSeed() + t.Name()))))
}

// sampleSteps chooses the steps of a command to strike at: one by default, a few in CI, all in a long run.
func sampleSteps(t *testing.T, steps, few int) []int {
	return spread(seededRandom(t), steps, testenv.Size(1, few, steps))
}

// spread cuts the steps into count stretches of about the same length, and picks one step from each.
func spread(random *rand.Rand, steps, count int) []int {
	count = min(count, steps)
	var picked []int
	for stretch := range count {
		start, end := stretch*steps/count, (stretch+1)*steps/count
		picked = append(picked, start+random.IntN(end-start))
	}
	return picked
}

// sampleStepsTowardsTheEnd is like sampleSteps, but its stretches grow with their distance from the last step.
func sampleStepsTowardsTheEnd(t *testing.T, steps int) []int {
	random := seededRandom(t)
	var picked []int
	for end := steps; end > 0; {
		distance := steps - end
		length := min(end, 1+testenv.Size(3+2*distance, distance/8, 0))
		end -= length
		picked = append(picked, end+random.IntN(length))
	}
	return picked
}

func TestSamplesReachEveryStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	every := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	assert.DeepEqual(t, spread(random, len(every), len(every)), every)

	var picked []int
	for range 100 {
		picked = append(picked, spread(random, len(every), 3)...)
	}
	slices.Sort(picked)
	assert.DeepEqual(t, slices.Compact(picked), every)
}
