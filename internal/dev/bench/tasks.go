package main

import "fmt"

func tasks(l *lab) {
	const measure, plain = "`run -- true`, with a spare", "git's add and remove"
	r := l.clone()
	git := l.git(r)
	if l.against != "" { // before there are worktrees or spares to copy
		l.otherCopy(r)
	}
	l.settleIndexes([]string{r.dir})
	l.stock(r)
	l.interleave(l.rounds, l.timing(measure, ours, r.dir, ours, "run", "--", "true"), func() {
		made := git.add(false)
		l.record(measure, plain, made.plus(git.remove(made, false)))
	})
	l.faster(measure, plain, 15)
	if l.against != "" {
		const beside = "`run -- true`, beside the other"
		copied := l.otherCopy(r)
		l.stock(copied)
		l.interleave(2*l.rounds, l.timing(beside, ours, r.dir, ours, "run", "--", "true"), l.ifAgainst(beside, copied.dir, "run", "--", "true"))
		l.within(beside, other, 1.1)
	}
	l.memory(measure, l.inspect(r.dir, ours, "run", "--", "true"), memoryLimit)

	output := int64(l.sized(1e9))
	loud := l.generate(l.path("loud"), 2)
	l.memory("a detached task that prints "+megabytes(output), l.inspect(loud.dir, awaited(l.name(), "--detach", printing(output))...), 32e6)
}

func printing(bytes int64) string { return fmt.Sprintf("yes | head -c %d", bytes) }

// awaited starts a background task, and waits for its result.
func awaited(name, flag, script string) []string {
	return []string{"sh", "-ec", `git-agent-wt run --name "$1" "$2" -- sh -c "$3"; git-agent-wt wait "$1"`, "sh", name, flag, script}
}
