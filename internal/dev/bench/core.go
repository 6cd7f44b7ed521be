package main

import (
	"fmt"
	"time"
)

const (
	addSpare    = "`add`, spare at the base"
	addMoved    = "`add`, base 200 files from the spare"
	addCold     = "`add`, no spare"
	firstStatus = "first `git status`"
	removeClean = "`remove`"
	wholeCycle  = "`add`, 20 edits, `remove`"

	revParse    = "git rev-parse"
	memoryLimit = 64e6
)

func core(l *lab) {
	r := l.clone()
	lifecycle(l, r)
	l.faster(addSpare, "git", 200)
	if l.find(addSpare, "treehouse") != nil {
		l.faster(addSpare, "treehouse", 20)
	}
	l.faster(addMoved, "git", 20)
	l.within(addCold, "git", 0.7)
	l.within(firstStatus, "git", 1)
	l.faster(removeClean, "git", 3.5)
	l.atLeast(wholeCycle+": less CPU than git", ratio(l.find(wholeCycle, "git").median(cpu), l.find(wholeCycle, ours).median(cpu)), 8)
	lookups(l, r)
	footprints(l, r)
	refill(l, r)
}

// lifecycle takes each tool through a new, a reused and a moved worktree in every round.
func lifecycle(l *lab, r repo) {
	tools := l.tools(r)
	made := make([]tree, len(tools))
	for round := 0; round < l.rounds && l.ok(); round++ {
		for _, t := range tools {
			if t.drain != nil {
				t.drain()
				cold := t.add(false)
				l.record(addCold, t.name, cold.sample)
				t.remove(cold, false)
			}
		}
		l.nextSecond()
		for _, t := range tools {
			reuse(l, r, t)
		}
		l.commitEdits(r.dir, r.spread(200)...)
		l.run(r.dir, "git", "push", "-q", "origin", "main")
		if l.against != "" {
			l.run(l.otherCopy(r).dir, "git", "-c", "fetch.unpackLimit=1000000", "pull", "-q") // loose objects, as in ours
		}
		l.nextSecond()
		for i, t := range tools {
			made[i] = t.add(true)
			l.record(addMoved, t.name, made[i].sample)
		}
		l.nextSecond()
		for i, t := range tools {
			l.run(made[i].dir, "git", "status", "--porcelain")
			l.record(removeClean, t.name, t.remove(made[i], false))
		}
		tools = append(tools[1:], tools[0])
	}
}

// nextSecond ages the files so far, as any real use would. Git compares times
// in whole seconds, and hashes each file that is as new as its index. A trial run does not wait.
func (l *lab) nextSecond() {
	if l.shrink > 1 {
		return
	}
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 50*time.Millisecond)))
}

func reuse(l *lab, r repo, t tool) {
	made := t.add(true)
	if t.drain == nil { // without a pool every add is the same, so one sample serves both rows
		l.record(addCold, t.name, made.sample)
	}
	l.record(addSpare, t.name, made.sample)
	l.record(firstStatus, t.name, l.run(made.dir, "git", "status", "--porcelain"))
	l.edit(made.dir, r.spread(20)...)
	l.record(wholeCycle, t.name, made.plus(t.remove(made, true)))
}

func lookups(l *lab, r repo) {
	const path, resume = "`path`", "resuming `add`"
	sides := l.addToEach(l.sides(r), "spare")
	made := sides[0].made
	l.interleave(40*l.rounds,
		inTurn(sides, func(s worktreeSide) { l.record(path, s.side(), l.wt(s.repo, "path", s.made.name)) }),
		l.timing(path, "git agent-wt", r.dir, "git", "agent-wt", "path", made.name),
		l.timing(path, revParse, r.dir, "git", "rev-parse", "--show-toplevel"),
		inTurn(sides, func(s worktreeSide) { l.record(resume, s.side(), l.wt(s.repo, "add", s.made.name)) }),
		l.timing(resume, revParse, r.dir, "git", "rev-parse", "--show-toplevel"))
	children := l.inspect(r.dir, ours, "path", made.name).children + l.inspect(r.dir, ours, "add", made.name).children
	l.judge(path+", "+resume+": processes started", "0", fmt.Sprint(children), children == 0)
	for _, s := range sides {
		l.remove(s.repo, s.made)
	}
}

func footprints(l *lab, r repo) {
	name := l.name()
	claim := l.inspect(r.dir, ours, "add", name)
	l.memory("`add`", claim, memoryLimit)
	l.edit(claim.stdout, r.spread(20)...)
	l.memory("`list`", l.inspect(r.dir, ours, "list"), memoryLimit)
	removal := l.inspect(r.dir, ours, "remove", "--discard-changes", name)
	l.memory("`remove` and recycling", removal, memoryLimit)
	l.memory("`restore`", l.inspect(r.dir, ours, "restore", name), memoryLimit)
	l.run(r.dir, ours, "remove", "--discard-changes", name)
	l.note("A claim starts %d processes, and a removal with its recycling %d.", claim.children, removal.children)
}

// refill shows the work that warm only moves: each claim is followed by a checkout in the background.
func refill(l *lab, r repo) {
	sides := l.sides(r)
	for _, r := range sides {
		l.wt(r, "warm", "1")
	}
	l.interleave(l.rounds, l.claimingEach("`add` after `warm 1`, which refills", sides))
}
