package main

import "fmt"

// execs compares exec with path, which only finds the worktree.
func execs(l *lab) {
	const measure, path = "`exec -- true`", "`path`"
	r := l.generate(l.path("repo"), l.sized(smallFiles))
	made := l.add(r, "")
	l.interleave(40*l.rounds,
		l.timing(measure, ours, r.dir, ours, "exec", made.name, "--", "true"),
		l.timing(measure, path, r.dir, ours, "path", made.name))
	l.within(measure, path, 2)
	children := l.inspect(r.dir, ours, "exec", made.name, "--", "true").children
	l.judge(measure+": processes started", "1", fmt.Sprint(children), children == 1)
}
