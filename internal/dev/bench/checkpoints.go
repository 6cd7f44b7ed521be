package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func checkpoints(l *lab) {
	const measure, status = "`checkpoint` of 20 edits", "git status"
	r := l.clone()
	sides := l.addToEach(l.sides(r), "")
	made := sides[0].made
	for _, s := range sides {
		l.settleIndexes([]string{s.made.dir})
		l.wt(s.repo, "checkpoint", s.made.name)
	}
	checkpoint := func(s worktreeSide) sample {
		l.edit(s.made.dir, r.spread(20)...)
		return l.run(s.made.dir, s.binary(), "checkpoint")
	}
	l.interleave(2*l.rounds,
		inTurn(sides, func(s worktreeSide) { l.record(measure, s.side(), checkpoint(s)) }),
		l.timing(measure, status, made.dir, "git", "status", "--porcelain"))
	l.within(measure, status, 1.5)
	l.interleave(l.rounds, inTurn(sides, func(s worktreeSide) {
		checkpoint(s)
		l.record("`rewind` of 20 edits", s.side(), l.run(s.made.dir, s.binary(), "rewind"))
	}))
	l.run(made.dir, "git", "commit", "-qam", "Edit")
	clientHooks(l, sides)
	timer(l, r, made)
	manyCheckpoints(l)
}

func clientHooks(l *lab, sides []worktreeSide) {
	const outside, inside = "the hook outside our worktrees", "the hook that records activity"
	l.interleave(40*l.rounds, inTurn(sides, func(s worktreeSide) {
		l.record(outside, s.side(), l.event(s.binary(), s.dir, `{"hook_event_name": "PreToolUse", "tool_name": "Bash"}`))
	}), inTurn(sides, func(s worktreeSide) {
		l.record(inside, s.side(), l.event(s.binary(), s.made.dir, `{"hook_event_name": "PostToolUse"}`))
	}), func() {
		plain := l.run(sides[0].dir, "git", "rev-parse", "--show-toplevel")
		l.record(outside, revParse, plain)
		l.record(inside, revParse, plain)
	})
}

// timer runs faster than by default, and its cost is then spread over the default's 30 seconds.
func timer(l *lab, r repo, made tree) {
	ticks := l.sized(2 * l.rounds)
	script := fmt.Sprintf(`for n in $(seq %d); do echo "$n" >> "$1"; sleep 2; done; sleep 0.9`, ticks)
	cost := func(every string) time.Duration {
		l.configure(r, fmt.Sprintf("checkpoint.every = %q\n", every))
		return l.run(r.dir, ours, "run", "--name", made.name, "--", "sh", "-c", script, "sh", r.files[0]).cpu
	}
	if l.shrink > 1 {
		script = strings.ReplaceAll(script, "sleep", "true")
	}
	share := 100 * ratio(cost("2s")-cost("1h"), time.Duration(ticks)*30*time.Second)
	l.judge("the timer, for a task that keeps editing", "at most 2% of a core", fmt.Sprintf("%.2f%%", share), share <= 2)
	l.configure(r, "")
}

// manyCheckpoints uses a small repository, where the scan of the files does not hide the cost of a long log.
func manyCheckpoints(l *lab) {
	const early, late = "`checkpoint`, the first tenth of many", "`checkpoint`, the last tenth"
	r := l.generate(l.path("many"), l.sized(smallFiles))
	sides := l.addToEach(l.sides(r), "")
	count := l.sized(1000)
	l.note("The %d checkpoints are those of a generated repository of %d files.", count, r.tracked)
	tenth := max(count/10, 1)
	for i := 0; i < count && l.ok(); i++ {
		for _, s := range sides {
			l.edit(s.made.dir, r.files[i%min(50, len(r.files))])
			took := l.run(s.made.dir, s.binary(), "checkpoint")
			if i < tenth {
				l.record(early, s.side(), took)
			} else if i >= count-tenth {
				l.record(late, s.side(), took)
			}
		}
		slices.Reverse(sides)
	}
	var kilobytes int64
	_, err := fmt.Sscan(l.run(r.dir, "du", "-sk", ".git/agent-wt/checkpoints").stdout, &kilobytes)
	l.check(err)
	l.judge(fmt.Sprint(count, " checkpoints of one-file edits"), "under 30 MB", megabytes(kilobytes<<10), kilobytes<<10 < 30e6)
	l.interleave(2*l.rounds, inTurn(sides, func(s worktreeSide) {
		l.record("`checkpoint --list` of many", s.side(), l.run(s.made.dir, s.binary(), "checkpoint", "--list"))
		l.edit(s.made.dir, r.files[0])
		l.record("`rewind` among many", s.side(), l.run(s.made.dir, s.binary(), "rewind"))
	}))
}
