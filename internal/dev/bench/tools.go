package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// tree is a worktree that a tool made, and what making it cost.
type tree struct {
	sample
	name, dir string
}

// tool is a way to get and drop worktrees, with its default settings.
type tool struct {
	name string
	// add is told whether a pooled tree should be waiting.
	add    func(pooled bool) tree
	remove func(t tree, dirty bool) sample
	// drain empties the pool. It is nil for a tool without one.
	drain func()
}

func (l *lab) tools(r repo) []tool {
	var all []tool
	for _, side := range l.sides(r) {
		all = append(all, l.agentWT(side))
	}
	all = append(all, l.git(r))
	for _, peer := range []tool{l.treehouse(r), l.gitWT(r)} {
		if _, err := exec.LookPath(peer.name); l.peers && err == nil {
			version := l.run(r.dir, peer.name, "--version").stdout
			l.note("Peer: %s %s.", peer.name, version[strings.LastIndexByte(version, ' ')+1:])
			all = append(all, peer)
		}
	}
	return all
}

// add fails unless the files came from the given source. Any source will do for "".
func (l *lab) add(r repo, source string, flags ...string) tree {
	name := l.name()
	s := l.wt(r, slices.Concat([]string{"add", "--json", name}, flags)...)
	var added struct{ Path, Source string }
	l.check(json.Unmarshal([]byte(s.stdout), &added))
	l.expect(source == "" || added.Source == source, "the source of %s was %q, not %q", name, added.Source, source)
	return tree{s, name, added.Path}
}

func (l *lab) remove(r repo, t tree) sample {
	return l.wt(r, "remove", t.name)
}

// stock leaves one recycled spare.
func (l *lab) stock(r repo) { l.remove(r, l.add(r, "")) }

func (l *lab) stockEach(sides []repo) {
	for _, r := range sides {
		l.stock(r)
	}
}

// worktreeSide is a worktree in one side's repository.
type worktreeSide struct {
	repo
	made tree
}

// addToEach gives every side a worktree.
func (l *lab) addToEach(sides []repo, source string) (all []worktreeSide) {
	for _, r := range sides {
		all = append(all, worktreeSide{r, l.add(r, source)})
	}
	return all
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (l *lab) agentWT(r repo) tool {
	return tool{
		name: r.side(),
		add:  func(pooled bool) tree { return l.add(r, pick(pooled, "spare", "checkout")) },
		remove: func(t tree, dirty bool) sample {
			if dirty {
				return l.wt(r, "remove", "--discard-changes", t.name)
			}
			return l.remove(r, t)
		},
		drain: func() { l.wt(r, "warm", "0") },
	}
}

func (l *lab) git(r repo, flags ...string) tool {
	return tool{
		name: "git",
		add: func(bool) tree {
			name := l.name()
			dir := filepath.Join(r.dir+".plain", name)
			return tree{l.run(r.dir, slices.Concat([]string{"git", "worktree", "add", "-q", "-b", name}, flags, []string{dir})...), name, dir}
		},
		remove: func(t tree, dirty bool) sample {
			return l.run(r.dir, "git", "worktree", "remove", pick(dirty, "--force", "--no-force"), t.dir)
		},
	}
}

// treehouse fetches by default. No other tool here does, so it is told not to.
func (l *lab) treehouse(r repo) tool {
	var last string
	return tool{
		name: "treehouse",
		add: func(pooled bool) tree {
			s := l.run(r.dir, "treehouse", "get", "--lease", "--no-fetch")
			l.expect(!pooled || s.stdout == last, "treehouse did not reuse %s", last)
			last = s.stdout
			return tree{sample: s, dir: last}
		},
		remove: func(t tree, dirty bool) sample {
			return l.run(r.dir, "treehouse", "return", pick(dirty, "--force", "--force=false"), t.dir)
		},
		drain: func() {
			if last != "" {
				l.run(r.dir, "treehouse", "destroy", "--yes", last)
			}
		},
	}
}

func (l *lab) gitWT(r repo) tool {
	return tool{
		name: "git-wt",
		add: func(bool) tree {
			name := l.name()
			s := l.run(r.dir, "git-wt", name)
			return tree{s, name, s.stdout[strings.LastIndexByte(s.stdout, '\n')+1:]}
		},
		remove: func(t tree, dirty bool) sample { return l.run(r.dir, "git-wt", pick(dirty, "-D", "-d"), t.name) },
	}
}
