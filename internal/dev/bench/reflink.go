package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func reflink(l *lab) {
	l.onXFS("900M", func(used func() int64) {
		r, files := l.generate(l.path("xfs/repo"), 2), l.sized(copiedFiles)
		l.configure(r, copySettings)
		empty := used()
		l.populate(filepath.Join(r.dir, "node_modules"), files, copiedSize)
		filled := used()
		made := l.add(r, "")
		original, copied := filled-empty, used()-filled
		l.run(r.dir, "diff", "-rq", "node_modules", filepath.Join(made.dir, "node_modules"))
		l.note("On a 900 MiB XFS image, %d files take %s. A worktree with its own copy of them takes %s more.", files, megabytes(original), megabytes(copied))
		share := 100 * ratio(copied, original)
		l.judge("`setup.copy`: space against the original", "under 10%", fmt.Sprintf("%.1f%%", share), share < 10)
		l.remove(r, made)
		l.interleave(l.rounds, inTurn(l.sharing(r), func(r repo) {
			l.wt(r, "trash", "empty", "--yes")
			made := l.add(r, "")
			l.record("`add` with that `setup.copy`", r.side(), made.sample)
			l.remove(r, made)
		}))
	})
}

// onXFS mounts an image at xfs, and gives measure a way to read the space that is used on it.
func (l *lab) onXFS(size string, measure func(used func() int64)) {
	if _, err := exec.LookPath("mkfs.xfs"); err != nil || os.Geteuid() != 0 {
		l.note("Not measured: mounting an XFS image needs root and mkfs.xfs.")
		return
	}
	l.run(l.dir, "sh", "-ec", `truncate -s "$1" image; mkfs.xfs -q -m reflink=1 image; mkdir xfs; mount -o loop image xfs`, "sh", size)
	defer func() { l.check(exec.Command("umount", l.path("xfs")).Run()) }() // after a failure too
	measure(func() (bytes int64) {
		_, err := fmt.Sscan(l.run(l.dir, "sh", "-ec", "sync -f xfs; df -B1 --output=used xfs | tail -n 1").stdout, &bytes)
		l.check(err)
		return bytes
	})
}

// clone measures a checkout of the given repository that shares its blocks with the main one.
func clone(l *lab) {
	const measure = "`add` on XFS, no spare"
	l.onXFS("6G", func(used func() int64) {
		r := l.cloneTo(l.path("xfs/repo"))
		l.configure(r, "[pool]\nmax = 0\n")
		space := map[string]int64{}
		step := func(name, program, script string) {
			before := used()
			l.record(measure, name, l.run(r.dir, "sh", "-ec", script, program, l.name()))
			space[name] = used() - before
			// Trees that were just deleted would slow the next sample, so ours stay.
			l.run(r.dir, "sh", "-ec", "rm -rf ../plain; git worktree prune; sleep 3")
		}
		l.interleave(l.rounds,
			inTurn(l.sharing(r), func(r repo) { step(r.side(), r.binary(), `"$0" add "$1"`) }),
			func() { step("git", "git", `"$0" worktree add -q -b "$1" ../plain`) })
		l.within(measure, "git", 0.45)
		share := 100 * ratio(space[ours], space["git"])
		l.judge(measure+": space against git's", "at most 5%", fmt.Sprintf("%.1f%%, %s", share, megabytes(space[ours])), share <= 5)
		l.memory(measure, l.inspect(r.dir, ours, "add"), memoryLimit)
	})
}
