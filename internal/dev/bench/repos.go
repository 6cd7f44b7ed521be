package main

import (
	"fmt"
	"time"
)

// allRepos measures one dashboard on many repositories.
func allRepos(l *lab) {
	l.env = append(l.env, "XDG_STATE_HOME="+l.path("state")) // a list without the repositories of earlier steps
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
	idleDashboards(l, []dashboard{d}, measure, dirs[len(dirs)-1])
}
