package main

import (
	"fmt"
)

const idleCheck = "hooks.check = 'true'\n"

func merges(l *lab) {
	const measure, kept, plain = "`merge`, with a check", "`merge --keep`, with a check", "git merge"
	r := l.clone()
	l.configure(r, idleCheck)
	own := r.spread(3)
	// Each merge is three-way, since the target has a commit that the worktree lacks.
	diverged := func() tree {
		made := l.add(r, "", "--base", "main")
		l.commitEdits(made.dir, own[0])
		l.commitEdits(r.dir, own[1:]...)
		l.settleIndexes([]string{made.dir, r.dir})
		return made
	}
	l.run(r.dir, ours, "merge", diverged().name)
	l.interleave(l.rounds, func() {
		l.record(measure, ours, l.run(r.dir, ours, "merge", diverged().name))
	}, func() {
		made := diverged()
		l.record(kept, ours, l.run(r.dir, ours, "merge", "--keep", made.name))
		l.remove(r, made)
	}, func() {
		made := diverged()
		s := l.run(r.dir, "git", "merge", "--no-edit", "worktree-"+made.name)
		l.record(measure, plain, s)
		l.record(kept, plain, s)
		l.remove(r, made)
	})
	l.within(measure, plain, 3.5)
	l.within(kept, plain, 3.5)
	queues(l)
}

func queues(l *lab) {
	at := func(count int) string { return fmt.Sprintf("a queue of %d", count) }
	few := l.sized(5)
	counts := []int{few, 4 * few, max(l.sized(200), 5*few)}
	for _, count := range counts {
		r := l.generate(l.path(fmt.Sprint("queue", count)), max(l.sized(smallFiles), count))
		l.configure(r, idleCheck)
		command := []string{ours, "merge"}
		for i := 0; i < count && l.ok(); i++ {
			made := l.add(r, "")
			l.commitEdits(made.dir, r.files[i])
			command = append(command, made.name)
		}
		nextSecond()
		l.record(at(count), ours, l.run(r.dir, command...))
	}
	for i, count := range counts[1:] {
		l.atMost(at(count)+", against "+at(counts[i]), ratio(l.wall(at(count), ours), l.wall(at(counts[i]), ours)), float64(count)/float64(counts[i]))
	}
}
