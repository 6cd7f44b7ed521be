package main

import (
	"encoding/json"
	"path/filepath"
)

const exitConflicts = 5

func conflicts(l *lab) {
	const measure, list, calm = "`conflicts`", "`list` with conflicts", "with no paths in common"
	count := max(l.sized(30), 4)
	collisions := max(count/10, 1)
	meeting, apart := team(l, "meeting", count), team(l, "apart", count)
	l.note("%d worktrees of a generated repository of %d files, each with three files committed and two uncommitted. "+
		"%d pairs conflict, and %d more share a file but merge.", count, meeting.tracked, collisions, collisions)
	for i := 0; i < collisions && l.ok(); i++ {
		dirs, shared := meeting.dirs[4*i:], meeting.files[5*count+2*i:]
		l.commitEdits(dirs[0], shared[0])
		l.edit(dirs[1], shared[0])
		l.edit(dirs[2], shared[1])
		file := filepath.Join(dirs[3], shared[1])
		l.write(file, "a new first line\n"+l.read(file))
	}
	l.settleIndexes(append(meeting.dirs, apart.dirs...))

	var found struct {
		Pairs []struct{ Conflicts []string }
	}
	l.check(json.Unmarshal([]byte(l.runExiting(exitConflicts, meeting.dir, ours, "conflicts", "--json").stdout), &found))
	conflicting := 0
	for _, pair := range found.Pairs {
		conflicting += min(len(pair.Conflicts), 1)
	}
	l.expect(conflicting == collisions, "%d pairs conflict, not %d", conflicting, collisions)

	sides := l.sharing(meeting.repo)
	l.interleave(2*l.rounds,
		inTurn(sides, func(r repo) {
			l.record(measure, r.side(), l.runExiting(exitConflicts, r.dir, r.binary(), "conflicts"))
		}),
		l.timing(measure, statusLoop, meeting.dir, loopOver(meeting.dirs)...),
		l.timingEach(list, sides, "list"),
		l.timing(list, calm, apart.dir, ours, "list"),
		l.timing(list, statusLoop, meeting.dir, loopOver(meeting.dirs)...))
	l.within(measure, statusLoop, 3)
	l.within(list, calm, 2)
}

type teamRepo struct {
	repo
	dirs []string
}

// team gives each worktree five files of its own to change.
func team(l *lab, name string, count int) teamRepo {
	t := teamRepo{repo: l.generate(l.path(name), max(l.sized(smallFiles), 6*count))}
	for i := 0; i < count && l.ok(); i++ {
		dir, own := l.add(t.repo, "").dir, t.files[5*i:]
		l.commitEdits(dir, own[:3]...)
		l.edit(dir, own[3:5]...)
		t.dirs = append(t.dirs, dir)
	}
	return t
}
