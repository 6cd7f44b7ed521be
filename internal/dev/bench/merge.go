package main

import (
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

const idleCheck = "hooks.check = 'true'\n"

func merges(l *lab) {
	const measure, kept, plain = "`merge`, with a check", "`merge --keep`, with a check", "git merge"
	r := l.clone()
	l.configure(r, idleCheck)
	sides := l.sides(r)
	own := r.spread(3)
	// Each merge is three-way, since the target has a commit that the worktree lacks.
	diverge := func(r repo, made tree) {
		l.commitEdits(made.dir, own[0])
		l.commitEdits(r.dir, own[1:]...)
		l.settleIndexes([]string{made.dir, r.dir})
	}
	for _, r := range sides { // the first merge makes the check's checkout
		made := l.add(r, "", "--base", "main")
		diverge(r, made)
		l.wt(r, "merge", made.name)
	}
	l.interleave(l.rounds, inTurn(sides, func(r repo) {
		made := l.add(r, "", "--base", "main")
		diverge(r, made)
		byGit := l.run(r.dir, "git", "merge", "--no-edit", "worktree-"+made.name)
		l.record(measure, plain, byGit)
		l.record(kept, plain, byGit)
		diverge(r, made)
		l.record(kept, r.side(), l.wt(r, "merge", "--keep", made.name))
		diverge(r, made)
		l.record(measure, r.side(), l.wt(r, "merge", made.name))
		l.expect(!disk.Exists(made.dir), "merge kept %s", made.name)
	}))
	l.within(measure, plain, 3.5)
	l.within(kept, plain, 3.5)
	queues(l)
}

func queues(l *lab) {
	at := func(count int) string { return fmt.Sprintf("a queue of %d", count) }
	few := l.sized(5)
	counts := []int{few, 4 * few, max(l.sized(40*l.rounds), 5*few)}
	for _, count := range counts {
		r := l.generate(l.path(fmt.Sprint("queue", count)), max(l.sized(smallFiles), count))
		l.configure(r, idleCheck)
		for _, r := range l.sides(r) {
			command := []string{"merge"}
			for i := 0; i < count && l.ok(); i++ {
				made := l.add(r, "")
				l.commitEdits(made.dir, r.files[i])
				command = append(command, made.name)
			}
			l.nextSecond()
			l.record(at(count), r.side(), l.wt(r, command...))
		}
	}
	for i, count := range counts[1:] {
		l.atMost(at(count)+", against "+at(counts[i]), ratio(l.wall(at(count), ours), l.wall(at(counts[i]), ours)), float64(count)/float64(counts[i]))
	}
}
