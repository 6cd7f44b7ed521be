package main

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	copiedFiles, copiedSize = 50_000, 8000
	copySettings            = "[setup]\ncopy = ['node_modules']\n"
)

func setup(l *lab) {
	r := l.clone()
	sides := l.sides(r)
	noSetup(l, sides)
	sparse(l, sides)
	include(l)
	privateCopy(l)
}

// claiming is a step that records one add from a spare, and gives the spare back.
func (l *lab) claiming(measure, tool string, r repo, flags ...string) func() {
	return func() {
		made := l.add(r, "spare", flags...)
		l.record(measure, tool, made.sample)
		l.remove(r, made)
	}
}

func (l *lab) claimingEach(measure string, sides []repo) func() {
	return inTurn(sides, func(r repo) { l.claiming(measure, r.side(), r)() })
}

func noSetup(l *lab, sides []repo) {
	const measure = "`add` with nothing to set up"
	r := sides[0]
	l.stockEach(sides)
	l.interleave(l.rounds, l.claimingEach(measure, sides), l.claiming(measure, "with --no-setup", r, "--no-setup"))
	children := func(flags ...string) int {
		name := l.name()
		defer func() { l.run(r.dir, ours, "remove", name) }()
		return l.inspect(r.dir, append([]string{ours, "add", name}, flags...)...).children
	}
	extra := children() - children("--no-setup")
	l.judge(measure+": processes beyond `--no-setup`", "0", fmt.Sprint(extra), extra <= 0)
}

func sparse(l *lab, sides []repo) {
	const measure = "sparse `add` of two directories, no spare"
	r := sides[0]
	sizes := map[string]int{}
	for _, file := range r.files {
		if top, _, nested := strings.Cut(file, "/"); nested {
			sizes[top]++
		}
	}
	dirs := slices.Sorted(maps.Keys(sizes))
	if len(dirs) < 2 {
		l.note("Sparse checkout was not measured: the repository has fewer than two directories.")
		return
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return sizes[a] - sizes[b] })
	dirs = dirs[len(dirs)/2-1:][:2]
	l.note("The sparse directories are the two of median size: %s and %s, with %d files.", dirs[0], dirs[1], sizes[dirs[0]]+sizes[dirs[1]])
	git := l.git(r)
	l.interleave(l.rounds, inTurn(sides, func(r repo) {
		l.wt(r, "warm", "0")
		made := l.add(r, "checkout", "--sparse", dirs[0], "--sparse", dirs[1])
		l.record(measure, r.side(), made.sample)
		l.remove(r, made)
	}), func() {
		made := git.add(false)
		l.record(measure, "git's full checkout", made.sample)
		git.remove(made, true)
	})
	l.faster(measure, "git's full checkout", 15)
}

func include(l *lab) {
	const without = "without that directory"
	r, ignored := l.generate(l.path("include"), l.sized(smallFiles)), l.sized(200_000)
	measure := fmt.Sprintf("`add` with `.worktreeinclude`, beside %d ignored files", ignored)
	inside, outside := filepath.Join(r.dir, "node_modules"), l.path("node_modules")
	l.populate(inside, ignored, 10)
	l.write(filepath.Join(r.dir, ".env"), "KEY=value\n")
	l.write(filepath.Join(r.dir, ".worktreeinclude"), ".env\n")
	l.stock(r)
	l.interleave(8*l.rounds, l.claimingEach(measure, l.sharing(r)), func() {
		l.check(os.Rename(inside, outside))
		l.claiming(measure, without, r)()
		l.check(os.Rename(outside, inside))
	})
	l.within(measure, without, 1.1)

	dirs := []string{inside}
	for _, file := range r.files {
		dirs = append(dirs, filepath.Join(r.dir, path.Dir(file)))
	}
	listedFor := func(pattern string) int {
		l.write(filepath.Join(r.dir, ".worktreeinclude"), pattern+"\n")
		listed, err := listedDuring(dirs, func() {
			made := l.add(r, "")
			l.expect(l.read(filepath.Join(made.dir, ".env")) != "", "%s copied nothing", pattern)
		})
		l.check(err)
		return listed
	}
	anchored := listedFor("/.env")
	l.judge("an anchored pattern: subdirectories read", "0", fmt.Sprintf("%d (unanchored: %d)", anchored, listedFor(".env")), anchored == 0)
}

func privateCopy(l *lab) {
	r, files := l.generate(l.path("copy"), 2), l.sized(copiedFiles)
	measure := fmt.Sprintf("`add` with `setup.copy` of %d files", files)
	l.populate(filepath.Join(r.dir, "node_modules"), files, copiedSize)
	l.configure(r, copySettings)
	l.interleave(l.rounds, inTurn(l.sharing(r), func(r repo) {
		made := l.add(r, "")
		l.record(measure, r.side(), made.sample)
		l.run(r.dir, "diff", "-rq", "node_modules", filepath.Join(made.dir, "node_modules"))
		l.remove(r, made)
		l.wt(r, "trash", "empty", "--yes")
	}), func() {
		l.record(measure, "cp -a", l.run(r.dir, "cp", "-a", "node_modules", l.path("copied")))
		l.check(os.RemoveAll(l.path("copied")))
	})
	l.within(measure, "cp -a", 0.7)
	l.memory(measure, l.inspect(r.dir, ours, "add"), memoryLimit)
}
