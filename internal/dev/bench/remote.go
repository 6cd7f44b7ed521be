package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"
)

// The host is this machine with another home. Its launcher keeps a copy of all that we send.
const hostSettings = `[hosts.%s]
command = ["sh", "-c", 'cd "$0"; bin=$1; shift; tee -a sent | env -i HOME="$0" PATH="$bin:$PATH" "$@"', %q, %q]
`

func remote(l *lab) {
	const measure, local, on = "a later task, `run --on` and `wait`", "a local run", "--on=far"
	r, tiny := l.clone(), l.generate(l.path("tiny"), 2)
	sides := l.sides(r)
	hostOf := func(r repo) string { return pick(r.side() == ours, "far", "other") }
	var hosts string
	for _, r := range sides { // each side's host runs that side's binary
		home := l.path(hostOf(r))
		l.write(filepath.Join(home, ".gitconfig"), gitConfig)
		hosts += fmt.Sprintf(hostSettings, hostOf(r), home, filepath.Dir(cmp.Or(r.program, l.binary)))
	}
	l.write(l.path("home/.config/git-agent-wt/config.toml"), hosts)
	runThere := func(r repo) sample { return l.run(r.dir, awaited(r, l.name(), "--on="+hostOf(r), "true")...) }
	sent := func() (bytes int64) {
		_, err := fmt.Sscan(l.run(l.path("far"), "sh", "-ec", "wc -c <sent; rm sent").stdout, &bytes)
		l.check(err)
		return bytes
	}
	first := l.inspect(r.dir, awaited(r, l.name(), on, "true")...)
	l.note("The first task sends %s. The launcher is a pipe on this machine, so no figure includes a network.", megabytes(sent()))

	for _, r := range sides[1:] {
		runThere(r)
	}

	var most int64
	l.stockEach(sides)
	later := inTurn(sides, func(r repo) { l.record(measure, r.side(), runThere(r)) })
	l.interleave(l.rounds, func() {
		later()
		most = max(most, sent())
	}, l.timing(measure, local, r.dir, ours, "run", "--", "true"))
	l.adds(measure, local, 2*time.Second)
	sends := func(what string, bytes int64) {
		l.judge(what+": bytes sent", "under 100000", fmt.Sprint(bytes), bytes < 100_000)
	}
	sends("a later task", most)
	l.commitEdits(r.dir, r.spread(20)...)
	runThere(r)
	sends("a task after an unpushed commit to 20 files", sent())

	// Go's heap takes a few megabytes to reach its steady size, so flat means within double.
	output := int64(l.sized(250e6))
	least := l.inspect(tiny.dir, awaited(tiny, l.name(), on, "true")...)
	l.note("A silent task in a repository of %d files peaks at %s of memory.", tiny.tracked, megabytes(least.peak))
	l.memory("the first task, against double that", first, 2*least.peak)
	loud := l.inspect(tiny.dir, awaited(tiny, l.name(), on, printing(output))...)
	l.memory("a task that prints "+megabytes(output)+", against double that", loud, 2*least.peak)
}
