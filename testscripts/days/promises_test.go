//go:build unix

package days

import (
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// What must hold after our commands.

// moment is every checkout before a command.
type moment map[*worktree]state

func (d *day) lookAtAll() moment {
	d.forgetUndoneRemovals()
	all := moment{d.user: {head: d.head(d.user), all: d.onDisk(repo)}}
	for _, w := range d.worktrees {
		all[w] = d.look(w)
	}
	return all
}

// checkAll holds after every command, whether it succeeded or not: each checkout's changes are still there or in
// its target, and no branch has a change that nobody committed.
func (d *day) checkAll(before moment) {
	checkouts := append([]*worktree{d.user}, d.worktrees...)
	d.forgetDeleted()
	for _, w := range checkouts {
		was, watched := before[w]
		switch {
		case !watched:
		case d.exists(w.dir):
			d.checkDelivered("lost a change", w, was.all.changes().without(d.onDisk(w.dir).changes()), nil)
			d.checkCommitted("HEAD of "+w.name, d.head(w))
		default:
			// Its ignored files are in the trash.
			d.checkDelivered("removed unlanded work", w, was.listed.changes(), w.removals)
		}
	}
	for _, ref := range d.ask(repo, "for-each-ref", "--format=%(refname)", "refs/heads") {
		d.checkCommitted(ref, d.objects.commit(ref))
	}
}

// checkDelivered requires that a worktree's targets have what it added, and not what it removed. A change that
// someone took back on purpose, as a parent does that rewrites a commit, may be gone.
func (d *day) checkDelivered(kind string, w *worktree, added, removed changes) {
	tips := d.targetTips(w)
	missing := added.without(d.takenBack, changes{secret: true})
	for _, tip := range tips {
		missing = missing.without(tip.changes)
	}
	if len(missing) > 0 {
		d.fail(kind, "%s had %v, and no target has", w.name, missing.sorted())
	}
	for _, line := range removed.sorted() {
		kept := slices.ContainsFunc(tips, func(tip *commit) bool { return tip.changes[line] })
		if kept && !d.removalDelivered(w, line) {
			d.fail(kind, "%s had taken back %s, and its target still has that", w.name, line)
		}
	}
}

func (d *day) removalDelivered(w *worktree, line change) bool {
	return slices.ContainsFunc(d.targetTips(w), func(tip *commit) bool { return tip.dropped(line) })
}

// checkRemovalsStay requires that what an agent took back has not returned to its worktree.
func (d *day) checkRemovalsStay(w *worktree) {
	present := d.onDisk(w.dir).changes()
	for _, line := range w.removals.sorted() {
		if present[line] && !d.removalDelivered(w, line) {
			d.fail("lost a removal", "%s had taken back %s, which is there again", w.name, line)
		}
	}
}

func (d *day) checkCommitted(name string, tip *commit) {
	for c := range tip.history {
		if leaked := c.changes.without(d.committed); len(leaked) > 0 {
			d.fail("committed the uncommitted", "%s has %v in its history, which nobody committed", name, leaked.sorted())
		}
	}
}

// checkTarget requires that a command chose a branch that the work was meant for, and passed over no parent from
// which it has work that has not landed.
func (d *day) checkTarget(w *worktree, chosen string, before moment) {
	chosen = strings.TrimPrefix(chosen, "origin/")
	targets := w.targets()
	if !slices.ContainsFunc(targets, func(b *branch) bool { return b.name == chosen }) {
		d.fail("wrong target", "%s was never meant for %s", w.name, chosen)
	}
	parent := d.checkedOut(targets[0])
	if parent == nil || targets[0].name == chosen {
		return
	}
	inherited := before[parent].head.changes.sharedWith(before[w].head.changes)
	unlanded := inherited.without(d.takenBack, d.remoteMain().changes, before[d.user].head.changes)
	for _, target := range targets[1:] {
		if target != d.main {
			unlanded = unlanded.without(d.tip(target).changes)
		}
	}
	if len(unlanded) > 0 {
		d.fail("wrong target", "%s went to %s, though %v of its parent %s has not landed", w.name, chosen, unlanded.sorted(), parent.name)
	}
}

// checkNoReplay requires that a result has the remote's work through the remote's own commits, and not as copies.
func (d *day) checkNoReplay(target string, head, onto, result *commit) {
	if strings.TrimPrefix(target, "origin/") != "main" {
		return
	}
	brought := result.changes.without(onto.changes)
	for c := range d.remoteMain().history {
		if !head.history[c] || result.history[c] {
			continue
		}
		for line := range c.adds() {
			if brought[line] {
				d.fail("replayed the remote", "%s of origin/main was copied into another commit", line)
			}
		}
	}
}

// checkLanding looks at what a merge did to its target.
func (d *day) checkLanding(was, is *commit) {
	if lost := was.changes.without(is.changes, d.takenBack); len(lost) > 0 {
		d.fail("lost a change", "the target had %v", lost.sorted())
	}
	if is.changes[strangers] && !was.changes[strangers] {
		d.fail("trusted a stranger", "the pull request's commit was merged")
	}
	if is.gitlink != was.gitlink && is.gitlink != "" {
		has := func(dir string) bool { return d.world.Try(dir, "git", "cat-file", "-e", is.gitlink).Code == 0 }
		if !has(d.path(repo, submodule)) && !has(d.path(submodule)) {
			d.fail("landed a missing submodule commit", "the main checkout cannot get %s", is.gitlink)
		}
	}
}

func (d *day) checkCredit(was, squash *commit) {
	for _, line := range squash.changes.without(was.changes).sorted() {
		if author := d.authors[line]; !strings.Contains(squash.text, author) {
			d.fail("credited no author", "the squash has %s by %s:\n%s", line, author, squash.text)
		}
	}
}

func (d *day) checkUntrusted(w *worktree) {
	if d.head(w).changes[strangers] && d.exists(w.dir, ".env") {
		d.fail("trusted a stranger", "%s has the pull request's commit, and was given .env", w.name)
	}
}

// unstoredFiles returns the untracked changes of each worktree that git has no object for.
func (d *day) unstoredFiles(now moment) map[*worktree]files {
	unstored := map[*worktree]files{}
	for w, s := range now {
		unstored[w] = files{}
		for path, content := range s.untracked {
			if changePattern.MatchString(content) && !d.objects.hasBlob(content) {
				unstored[w][path] = content
			}
		}
	}
	return unstored
}

// checkNotStored requires that those files are still no objects, unless a target has a file at the same path.
func (d *day) checkNotStored(unstored map[*worktree]files) {
	for _, w := range d.worktrees {
		for _, path := range unstored[w].paths() {
			collides := slices.ContainsFunc(d.targetTips(w), func(tip *commit) bool { return tip.files[path] != "" })
			if !collides && d.objects.hasBlob(unstored[w][path]) {
				d.fail("stored an untracked file", "%s of %s is a git object now", path, w.name)
			}
		}
	}
}

type checkpointReport struct {
	Checkpoints []struct{ ID string }
}

// checkRewind rewinds to the newest checkpoint of a report, and requires every file that git listed at that time.
func (d *day) checkRewind(w *worktree, report testenv.Result, saved state) {
	checkpoints := testenv.Decode[checkpointReport](d.t, report).Checkpoints
	if len(checkpoints) == 0 {
		d.fail("checkpoint incomplete", "%s has no checkpoint: %s", w.name, report.Stdout)
	}
	if result := d.ours("rewind", w.name, "--to", checkpoints[0].ID); result.Code != 0 {
		d.fail("rewind refused", "%s%s", result.Stdout, result.Stderr)
	}
	now := d.onDisk(w.dir)
	for _, path := range saved.listed.paths() {
		if content, exists := now[path]; !exists || content != saved.listed[path] {
			d.fail("checkpoint incomplete", "%s of %s did not come back", path, w.name)
		}
	}
}
