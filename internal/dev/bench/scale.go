package main

import (
	"fmt"
)

const statusLoop = "a loop of git status"

func loopOver(dirs []string) []string {
	return append([]string{"sh", "-ec", `for dir; do git -C "$dir" status --porcelain; done`, "sh"}, dirs...)
}

// settleIndexes leaves the worktrees as use would, with indexes that are newer than their files.
func (l *lab) settleIndexes(dirs []string) {
	l.nextSecond()
	l.run(l.dir, loopOver(dirs)...)
}

func scale(l *lab) {
	r := l.generate(l.path("repo"), l.sized(smallFiles))
	few := l.sized(20)
	many := max(l.sized(200), 2*few)
	l.note("Ephemeral worktrees of a generated repository of %d files. A third have a commit, and a third an uncommitted edit.", r.tracked)
	at := func(command string, count int) string { return fmt.Sprintf("`%s`, %d worktrees", command, count) }
	sides := l.sharing(r)
	var dirs []string
	var quickChildren []int
	for _, count := range []int{few, many} {
		for len(dirs) < count && l.ok() {
			dir, file := l.add(r, "", "--ephemeral").dir, r.files[len(dirs)%len(r.files)]
			switch len(dirs) % 3 {
			case 0:
				l.commitEdits(dir, file)
			case 1:
				l.edit(dir, file)
			}
			dirs = append(dirs, dir)
		}
		l.settleIndexes(dirs)
		l.interleave(l.rounds,
			l.timingEach(at("list", count), sides, "list"),
			l.timing(at("list", count), statusLoop, r.dir, loopOver(dirs)...),
			l.timingEach(at("list --quick", count), sides, "list", "--quick"),
			l.timingEach(at("gc --dry-run", count), sides, "gc", "--dry-run", "--older-than", "1s"))
		l.within(at("list", count), statusLoop, 0.8)
		quickChildren = append(quickChildren, l.inspect(r.dir, ours, "list", "--quick").children)
		addAmong(l, r, at("add", count))
	}
	for _, command := range []string{"list", "gc --dry-run"} {
		l.atMost(fmt.Sprintf("`%s`: growth from %d to %d worktrees", command, few, many),
			ratio(l.wall(at(command, many), ours), l.wall(at(command, few), ours)), float64(many)/float64(few))
	}
	l.judge("`list --quick`: processes started", "the same at both counts",
		fmt.Sprintf("%d and %d", quickChildren[0], quickChildren[1]), quickChildren[0] == quickChildren[1])
	l.memory(at("list", many), l.inspect(r.dir, ours, "list"), memoryLimit)
}

func addAmong(l *lab, r repo, measure string) {
	const empty = "git worktree add --no-checkout"
	git := l.git(r, "--no-checkout")
	l.stock(r)
	l.interleave(4*l.rounds, l.claimingEach(measure, l.sharing(r)), func() {
		made := git.add(false)
		l.record(measure, empty, made.sample)
		git.remove(made, true)
	})
}
