//go:build amd64 || arm64

package durability

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
)

var mergeCommand = []string{"merge", "--keep", victim}

// prepareMerge needs a merge commit and a hook, so that every step of a merge happens.
func (s site) prepareMerge() {
	s.addVictim(`echo merged >> README.md; echo merged > merged.txt; git rm -q 'docs/a b.txt'; git add .; git commit -qm Work`)
	s.Sh(s.Repo, `git commit -q --allow-empty -m Moved; mkdir -p .git/hooks; printf '#!/bin/sh\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`)
}

// workInMain edits, stages and commits, and returns the checks that this work must pass afterwards.
// A step that finds git's lock taken fails for the user too, and so is owed nothing.
func (s site) workInMain(name string) (checks []string) {
	for _, step := range []struct{ do, check string }{
		{"echo NAME >> src/app.txt; echo NAME > NAME-new", "grep -qx NAME src/app.txt && test -s NAME-new"},
		{"echo NAME > NAME-staged && git add NAME-staged", "git cat-file -e :NAME-staged && test -s NAME-staged"},
		{"echo NAME > NAME-done && git add NAME-done && git commit -qm NAME NAME-done", "git cat-file -e HEAD:NAME-done && test -s NAME-done"},
	} {
		if s.Try(s.Repo, "sh", "-c", strings.ReplaceAll(step.do, "NAME", name)).Code == 0 {
			checks = append(checks, strings.ReplaceAll(step.check, "NAME", name))
		}
	}
	return checks
}

func mergeAtEveryStep(t *testing.T, strike mishap) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	s.prepareMerge()
	steps := len(s.runStepped(t, mergeCommand, never, nil))
	assert.Assert(t, steps > 30, "the stepper saw only %d calls", steps)
	// The fast-forward is at the end, so a short run looks closer there.
	for _, at := range sampleStepsTowardsTheEnd(t, steps) {
		t.Run(fmt.Sprintf("%03d", at), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, t.TempDir())
			s.prepareMerge()
			var checks []string
			calls := s.runStepped(t, mergeCommand, at, func(c call, first bool) syscall.Errno {
				if first {
					checks = s.workInMain("during")
				}
				return strike(c, first)
			})
			t.Logf("struck before %s %s", calls[len(calls)-1].name, calls[len(calls)-1].path)
			s.Sh(s.Repo, `find .git \( -name '*.lock' -o -name fast-forward.json -o -path '*/locks/repository' \) -exec touch -r {} -d '-1 minute' {} \;`)
			// A run that did not have to wait for the clock has fewer steps, and may end before it is struck.
			if at%2 == 0 || len(calls) <= at {
				checks = append(checks, s.workInMain("after")...)
			}
			s.WT("list")
			// The merge is all there, or not at all.
			s.Sh(s.Repo, "git diff --quiet HEAD -- README.md docs merged.txt")
			assert.Equal(t, s.Git(s.Repo, "status", "--porcelain", "README.md", "docs", "merged.txt"), "")
			s.WT(mergeCommand...)
			s.Sh(s.Repo, `grep -q merged README.md merged.txt && test ! -e 'docs/a b.txt' && git merge-base --is-ancestor `+s.Git(s.path(victim), "rev-parse", "HEAD")+` HEAD`)
			assert.Assert(t, len(checks) > 0)
			for _, check := range checks {
				s.Sh(s.Repo, check)
			}
		})
	}
}

func TestMergeKilledAtEveryStep(t *testing.T) { mergeAtEveryStep(t, killEveryProcessAtOnce) }

func TestMergeInterruptedAtEveryStep(t *testing.T) { mergeAtEveryStep(t, pressCtrlC) }
