//go:build unix

// Package installs plays seeded histories of a project that installs dependencies and generates code. Every new
// worktree must equal a fresh install, and every check must see the files of a fresh clone and give its result.
//
// The reference shares no code with the product. It is plain git, and the project's own scripts with an empty store.
//
// AGENT_WT_TEST_FIRST_HISTORY is the first seed, and AGENT_WT_TEST_HISTORIES the number of histories.
// AGENT_WT_TEST_BINARY is the absolute path of a program to test in place of this checkout's.
package installs

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/testscripts/seeded"
)

const (
	quickSample = 3
	// pnpmEvery keeps pnpm out of the quick sample, since one history with it costs more than that whole sample.
	pnpmEvery = 25
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestHistories(t *testing.T) {
	first := testenv.Number(t, "AGENT_WT_TEST_FIRST_HISTORY", 1)
	count := testenv.Number(t, "AGENT_WT_TEST_HISTORIES", quickSample)
	counts := seeded.Play(t, first, count, func(t *testing.T, seed int, outcomes *seeded.Tally) {
		newHistory(t, seed, outcomes).play()
	})

	// A product that never reused an install would pass, and so would histories in which every check fails.
	if counts["histories"] >= quickSample {
		for _, outcome := range []string{"prepared ahead", "check's files compared", "verdict 0", "verdict 1", "restored"} {
			assert.Check(t, counts[outcome] > 0, "no history had: %s", outcome)
		}
	}
}
