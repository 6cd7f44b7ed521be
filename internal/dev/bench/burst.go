package main

import "strings"

// burst starts six adds at once, after six worktrees were removed.
func burst(l *lab) {
	const measure, plain, agents = "six `add`s at once", "one `git worktree add`", 6
	r := l.clone()
	l.configure(r, "[pool]\nmax = 6\n")
	git := l.git(r)
	together := func() (made sample) {
		names := make([]string, agents)
		for i := range names {
			names[i] = l.name()
		}
		made = l.run(r.dir, append([]string{"sh", "-c", `for name; do git-agent-wt add "$name" --json & done; wait`, "sh"}, names...)...)
		l.run(r.dir, append([]string{ours, "remove"}, names...)...)
		return made
	}
	together()
	l.interleave(l.rounds, func() {
		made := together()
		l.expect(strings.Count(made.stdout, `"source": "spare"`) == agents, "not all of the %d got a spare", agents)
		l.record(measure, ours, made)
	}, func() {
		made := git.add(false)
		l.record(measure, plain, made.sample)
		git.remove(made, true)
	})
	l.within(measure, plain, 0.1)
}
