package main

import "fmt"

func tasks(l *lab) {
	const measure, plain = "`run -- true`, with a spare", "git's add and remove"
	r := l.clone()
	git := l.git(r)
	sides := l.sides(r)
	l.settleIndexes([]string{r.dir})
	l.stockEach(sides)
	l.interleave(l.rounds, l.timingEach(measure, sides, "run", "--", "true"),
		l.timingEach("`run --detach -- true`, with a spare", sides, "run", "--detach", "--", "true"),
		func() {
			made := git.add(false)
			l.record(measure, plain, made.plus(git.remove(made, false)))
		})
	l.faster(measure, plain, 15)
	l.memory(measure, l.inspect(r.dir, ours, "run", "--", "true"), memoryLimit)

	output := int64(l.sized(1e9))
	loud := l.generate(l.path("loud"), 2)
	used := l.inspect(loud.dir, awaited(loud, l.name(), "--detach", printing(output))...)
	l.memory("a detached task that prints "+megabytes(output), used, 32e6)
}

func printing(bytes int64) string { return fmt.Sprintf("yes | head -c %d", bytes) }

// awaited starts a background task, and waits for its result.
func awaited(r repo, name, flag, script string) []string {
	const runAndWait = `"$0" run --name "$1" "$2" -- sh -c "$3"; "$0" wait "$1"`
	return []string{"sh", "-ec", runAndWait, r.binary(), name, flag, script}
}
