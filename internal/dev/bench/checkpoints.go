package main

import (
	"fmt"
	"strings"
	"time"
)

func checkpoints(l *lab) {
	const measure, status = "`checkpoint` of 20 edits", "git status"
	r := l.clone()
	made := l.add(r, "")
	l.settleIndexes([]string{made.dir})
	l.run(made.dir, ours, "checkpoint")
	l.interleave(2*l.rounds, func() {
		l.edit(made.dir, r.spread(20)...)
		l.record(measure, ours, l.run(made.dir, ours, "checkpoint"))
	}, l.timing(measure, status, made.dir, "git", "status", "--porcelain"))
	l.within(measure, status, 1.5)
	l.run(made.dir, "git", "commit", "-qam", "Edit")
	clientHooks(l, r, made)
	timer(l, r, made)
	manyCheckpoints(l, r, made)
}

func clientHooks(l *lab, r repo, made tree) {
	const outside, inside = "the hook outside our worktrees", "the hook that records activity"
	l.interleave(40*l.rounds, func() {
		l.record(outside, ours, l.event(r.dir, `{"hook_event_name": "PreToolUse", "tool_name": "Bash"}`))
	}, func() {
		l.record(inside, ours, l.event(made.dir, `{"hook_event_name": "PostToolUse"}`))
	}, func() {
		plain := l.run(r.dir, "git", "rev-parse", "--show-toplevel")
		l.record(outside, revParse, plain)
		l.record(inside, revParse, plain)
	})
	l.within(outside, revParse, 4)
	l.within(inside, revParse, 4)
}

// timer runs faster than by default, and its cost is then spread over the default's 30 seconds.
func timer(l *lab, r repo, made tree) {
	ticks := l.sized(10)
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

func manyCheckpoints(l *lab, r repo, made tree) {
	const early, late = "`checkpoint`, the first tenth of many", "`checkpoint`, the last tenth"
	count := l.sized(1000)
	tenth := max(count/10, 1)
	for i := range count {
		l.edit(made.dir, r.files[i%min(50, len(r.files))])
		s := l.run(made.dir, ours, "checkpoint")
		if i < tenth {
			l.record(early, ours, s)
		} else if i >= count-tenth {
			l.record(late, ours, s)
		}
	}
	var kilobytes int64
	_, err := fmt.Sscan(l.run(r.dir, "du", "-sk", ".git/agent-wt/checkpoints").stdout, &kilobytes)
	l.check(err)
	l.judge(fmt.Sprint(count, " checkpoints of one-file edits"), "under 30 MB", megabytes(kilobytes<<10), kilobytes<<10 < 30e6)
	l.record("`checkpoint --list`", ours, l.run(made.dir, ours, "checkpoint", "--list"))
	l.record("`rewind`", ours, l.run(made.dir, ours, "rewind"))
}
