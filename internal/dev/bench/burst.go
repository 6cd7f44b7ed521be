package main

import "strings"

// burst starts six adds at once, after six worktrees were removed.
func burst(l *lab) {
	const measure, plain, agents = "six `add`s at once", "one `git worktree add`", 6
	r := l.clone()
	l.configure(r, "[pool]\nmax = 6\n")
	git := l.git(r)
	together := func(r repo) (made sample) {
		names := make([]string, agents)
		for i := range names {
			names[i] = l.name()
		}
		const script = `for name; do "$0" add "$name" --json & done; wait`
		made = l.run(r.dir, append([]string{"sh", "-c", script, r.binary()}, names...)...)
		l.wt(r, append([]string{"remove"}, names...)...)
		return made
	}
	together(r)
	// The sides share the spares, since twelve checkouts may not fit.
	l.interleave(l.rounds, inTurn(l.sharing(r), func(r repo) {
		made := together(r)
		l.expect(strings.Count(made.stdout, `"source": "spare"`) == agents, "not all of the %d got a spare", agents)
		l.record(measure, r.side(), made)
	}), func() {
		made := git.add(false)
		l.record(measure, plain, made.sample)
		git.remove(made, true)
	})
	l.within(measure, plain, 0.1)
}
