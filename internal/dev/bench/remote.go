package main

import (
	"fmt"
	"time"
)

// The host is this machine with another home. Its launcher keeps a copy of all that we send.
const hostSettings = `[hosts.far]
command = ["sh", "-c", 'cd "$0"; tee -a sent | env -i HOME="$0" PATH="$PATH" "$@"', %q]
`

func remote(l *lab) {
	const measure, local, on = "a later task, `run --on` and `wait`", "a local run", "--on=far"
	r, tiny := l.clone(), l.generate(l.path("tiny"), 2)
	l.write(l.path("far/.gitconfig"), gitConfig)
	l.write(l.path("home/.config/git-agent-wt/config.toml"), fmt.Sprintf(hostSettings, l.path("far")))
	sent := func() (bytes int64) {
		_, err := fmt.Sscan(l.run(l.path("far"), "sh", "-ec", "wc -c <sent; rm sent").stdout, &bytes)
		l.check(err)
		return bytes
	}
	first := l.inspect(r.dir, awaited(l.name(), on, "true")...)
	l.note("The first task sends %s. The launcher is a pipe on this machine, so no figure includes a network.", megabytes(sent()))

	var most int64
	l.stock(r)
	l.interleave(l.rounds, func() {
		l.record(measure, ours, l.run(r.dir, awaited(l.name(), on, "true")...))
		most = max(most, sent())
	}, l.timing(measure, local, r.dir, ours, "run", "--", "true"))
	l.adds(measure, local, 2*time.Second)
	sends := func(what string, bytes int64) {
		l.judge(what+": bytes sent", "under 100000", fmt.Sprint(bytes), bytes < 100_000)
	}
	sends("a later task", most)
	l.commitEdits(r.dir, r.spread(20)...)
	l.run(r.dir, awaited(l.name(), on, "true")...)
	sends("a task after an unpushed commit to 20 files", sent())

	// Go's heap takes a few megabytes to reach its steady size, so flat means within double.
	output := int64(l.sized(250e6))
	least := l.inspect(tiny.dir, awaited(l.name(), on, "true")...)
	l.note("A silent task in a repository of %d files peaks at %s of memory.", tiny.tracked, megabytes(least.peak))
	l.memory("the first task, against double that", first, 2*least.peak)
	l.memory("a task that prints "+megabytes(output)+", against double that", l.inspect(tiny.dir, awaited(l.name(), on, printing(output))...), 2*least.peak)
}
