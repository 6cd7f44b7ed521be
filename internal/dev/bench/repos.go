package main

import (
	"fmt"
	"time"
)

// allRepos measures one dashboard on many repositories.
func allRepos(l *lab) {
	count, each := l.sized(10), l.sized(10)
	var dirs []string
	for n := range count {
		r := l.generate(l.path(fmt.Sprint("repo", n)), l.sized(smallFiles))
		for range each {
			dirs = append(dirs, l.add(r, "").dir)
		}
	}
	l.settleIndexes(dirs)
	if !l.ok() {
		return
	}
	measure := fmt.Sprintf("`watch --all-repos`, %d repositories of %d worktrees", count, each)
	began := time.Now()
	d := l.startDashboard(repo{dir: l.dir}, "--all-repos")
	defer d.end()
	l.record(measure, ours, sample{wall: d.await("REPO").Sub(began)})
	l.record(measure+", until git has read them all", ours, d.awaitFirstReads(began))
	idleDashboards(l, []dashboard{d}, measure, dirs[len(dirs)-1])
}

// awaitFirstReads waits until git has read each repository once, which the dashboard does in one go after its first
// screen. It returns all that the dashboard has cost since it began.
func (d dashboard) awaitFirstReads(began time.Time) sample {
	const quiet, longest = 2 * time.Second, time.Minute
	var gits time.Duration
	lastGit := time.Now()
	for ; d.l.ok() && time.Since(lastGit) < quiet; time.Sleep(50 * time.Millisecond) {
		if _, now := d.cpuByPart(); now != gits {
			gits, lastGit = now, time.Now()
		}
		d.l.expect(time.Since(began) < longest, "watch never stopped running git")
	}
	took := lastGit.Sub(began)
	return sample{wall: took, settled: took, cpu: d.cpu()}
}
