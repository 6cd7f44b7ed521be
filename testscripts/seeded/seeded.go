// Package seeded has what the seeded tests in days and installs share: the program under test, and a count of
// outcomes.
package seeded

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// binaryVariable has the absolute path of a program to test in place of this checkout's.
const binaryVariable = "AGENT_WT_TEST_BINARY"

// Main runs a package's tests. It builds this checkout first, unless another program is to be tested.
func Main(m *testing.M) {
	if os.Getenv(binaryVariable) != "" {
		os.Exit(m.Run())
	}
	testenv.Main(m)
}

// Binary is the program under test.
func Binary() string { return cmp.Or(os.Getenv(binaryVariable), testenv.Binary()) }

// Tally counts what happens under all seeds, so that a test can tell that its sample has proved something.
type Tally struct {
	lock   sync.Mutex
	counts map[string]int
}

// Add counts one outcome. It formats the outcome's name as fmt.Sprintf does.
func (t *Tally) Add(format string, args ...any) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.counts[fmt.Sprintf(format, args...)]++
}

// Play runs count seeds in parallel, beginning with first. It logs and returns how often each outcome was added.
func Play(t *testing.T, first, count int, play func(t *testing.T, seed int, outcomes *Tally)) map[string]int {
	outcomes := &Tally{counts: map[string]int{}}
	t.Run("seed", func(t *testing.T) {
		for seed := first; seed < first+count; seed++ {
			t.Run(strconv.Itoa(seed), func(t *testing.T) {
				t.Parallel()
				play(t, seed, outcomes)
			})
		}
	})
	t.Log(outcomes.counts)
	return outcomes.counts
}
