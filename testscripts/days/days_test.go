//go:build unix

// Package days plays seeded working days against the real binary, and checks after each of its commands that no
// work was lost, leaked or wrongly called landed.
//
// The reference shares no code with the product. Every change is a line that is written only once, such as
// "change-7", so plain git can say where it is, however it was rebased, squashed or moved.
//
// AGENT_WT_TEST_FIRST_DAY is the first seed, and AGENT_WT_TEST_DAYS the number of days.
// AGENT_WT_TEST_BINARY is the absolute path of a program to test in place of this checkout's.
package days

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/testscripts/seeded"
)

const quickSample = 10

func TestMain(m *testing.M) { seeded.Main(m) }

func TestDays(t *testing.T) {
	first := testenv.Number(t, "AGENT_WT_TEST_FIRST_DAY", 1)
	count := testenv.Number(t, "AGENT_WT_TEST_DAYS", quickSample)
	template := newTemplate(t)
	counts := seeded.Play(t, first, count, func(t *testing.T, seed int, outcomes *seeded.Tally) {
		newDay(t, seed, template, outcomes).play()
	})

	// A product that refused everything would lose nothing.
	if counts["days"] >= quickSample {
		for _, outcome := range []string{"sync rebased", "merge exits 0", "rewind exits 0"} {
			assert.Check(t, counts[outcome] > 0, "no day had: %s", outcome)
		}
	}
}

// step is something that can happen in a day. It does nothing where it does not fit.
type step struct {
	weight int
	do     func(*day, *worktree)
}

var steps = []step{
	{12, (*day).commitWork},
	{8, (*day).leaveUncommitted},
	{5, (*day).takeBack},
	{4, (*day).amend},
	{3, (*day).reset},
	{2, (*day).switchBranch},
	{2, (*day).renameBranch},
	{1, (*day).moveFile},
	{2, (*day).changeIgnoreRules},
	{2, (*day).commitInSubmodule},

	{4, (*day).userCommits},
	{4, (*day).colleagueCommits},
	{3, (*day).pull},
	{2, (*day).reword},
	{5, (*day).squashOnRemote},

	{2, (*day).addWorktree},
	{5, (*day).stack},
	{1, (*day).addApart},
	{1, (*day).copyPullRequest},
	{1, (*day).reuseName},
	{7, (*day).sync},
	{2, (*day).syncAll},
	{2, (*day).syncIntoConflict},
	{7, (*day).merge},
	{2, (*day).checkpoint},
	{2, (*day).tidy},
}

func (d *day) play() {
	d.outcomes.Add("days")
	d.chooseSettings()
	// Most days are short, since our commands are what takes the time.
	for range pick(d, 5, 7, 9, 11, 20) {
		if w := d.focus(); w != nil {
			d.drawStep().do(d, w)
		} else {
			d.addWorktree(nil)
		}
		d.forgetUndoneRemovals()
	}
	// What the last steps have set up is still put to the test.
	if w := d.focus(); w != nil {
		pick(d, (*day).sync, (*day).merge)(d, w)
	}
	d.tidy(nil)
}

func (d *day) drawStep() step {
	total := 0
	for _, s := range steps {
		total += s.weight
	}
	drawn := d.random.IntN(total)
	for _, s := range steps {
		if drawn < s.weight {
			return s
		}
		drawn -= s.weight
	}
	panic("the weights do not add up")
}
