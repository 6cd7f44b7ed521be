//go:build unix

package days

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// The steps that run our commands.

const (
	mostWorktrees = 4
	mostConflicts = 20 // in one sync, before its agent gives up
)

// create makes a worktree with add or run. It returns nil if the day has enough, or if the command refuses.
func (d *day) create(name string, target *branch, args ...string) *worktree {
	if len(d.worktrees) >= mostWorktrees {
		return nil
	}
	before := d.lookAtAll()
	result := d.ours(args...)
	d.checkAll(before)
	if result.Code != 0 {
		return nil
	}
	dir := filepath.Join("repo.worktrees", name)
	branchName := d.ask(dir, "branch", "--show-current")[0]
	own := d.branches[branchName]
	if own == nil {
		own = d.newBranch(branchName, target)
	}
	w := &worktree{name: name, dir: dir, author: d.unique("agent") + "@example.com", own: own, current: own, removals: changes{}}
	w.headRef = d.gitDir(w) + "/HEAD"
	d.worktrees = append(d.worktrees, w)
	d.checkUntrusted(w)
	return w
}

// start makes a worktree for a target, and has its agent commit there.
func (d *day) start(name string, target *branch) {
	var base []string
	if target != d.main {
		base = []string{"--base", target.name}
	}
	args := slices.Concat([]string{"add", name}, base)
	if d.oneIn(4) {
		args = slices.Concat([]string{"run", "--keep", "--name", name}, base, []string{"--", "true"})
	}
	if w := d.create(name, target, args...); w != nil {
		d.commitWork(w)
		d.inFocus = w
	}
}

func (d *day) addWorktree(*worktree) { d.start(d.unique("w"), d.main) }

// stack starts a worktree on another, whose agent often goes on at once.
func (d *day) stack(parent *worktree) {
	if parent.current == nil {
		return
	}
	d.start(d.unique("w"), parent.current)
	if d.oneIn(2) {
		pick(d, (*day).reset, (*day).amend, (*day).takeBack, (*day).commitWork, (*day).renameBranch, (*day).squashOnRemote, (*day).reuseName)(d, parent)
	}
}

// addApart makes a worktree for an old release.
func (d *day) addApart(*worktree) {
	name := d.unique("old")
	var w *worktree
	if d.branches["release-1"] == nil && d.oneIn(2) {
		w = d.create(name, d.main, "add", name, "--branch", "release-1")
	} else {
		w = d.create(name, d.main, "add", name, "--base", "v1")
	}
	if w != nil {
		w.apart = true
		d.commitWork(w)
		d.syncAll(nil)
	}
}

// copyPullRequest checks out a stranger's commit, and rebases it or picks it into another worktree.
func (d *day) copyPullRequest(w *worktree) {
	if d.branches["pr-1"] != nil || d.head(w).changes[strangers] {
		return
	}
	request := d.create("pr-1", d.main, "add", "--pr", "1")
	if request == nil {
		return
	}
	if d.oneIn(2) {
		w = request
		d.git(w.dir, "rebase", "-q", "main")
	} else if !d.tryGit(w.dir, "cherry-pick", "pr-1") {
		d.tryGit(w.dir, "cherry-pick", "--quit")
	}
	pick(d, (*day).stack, (*day).merge)(d, w)
}

// reuseName discards a worktree, and gives its name to unrelated work.
func (d *day) reuseName(w *worktree) {
	before := d.lookAtAll()
	delete(before, w)
	d.ours("remove", w.name, "--discard-changes")
	d.checkAll(before)
	if !d.exists(w.dir) && d.objects.commit("refs/heads/worktree-"+w.name) == nil && w.name != "pr-1" {
		d.start(w.name, d.main)
	}
}

type syncReport struct {
	Syncs []struct{ Name, Target, Outcome string }
}

// runSync syncs and checks. At a conflict that --resolve stops at, the agent deals with it first.
func (d *day) runSync(args ...string) (outcome string) {
	before := d.lookAtAll()
	unstored := d.unstoredFiles(before)
	report := testenv.Decode[syncReport](d.t, d.ours(slices.Concat([]string{"sync"}, args)...))
	d.checkNotStored(unstored)
	for _, synced := range report.Syncs {
		outcome = synced.Outcome
		d.outcomes.Add("sync %s", outcome)
		if outcome == "paused" {
			d.finishPausedSync(d.named(synced.Name), unstored)
		}
	}
	d.checkAll(before)
	for _, synced := range report.Syncs {
		w := d.named(synced.Name)
		d.checkRemovalsStay(w)
		if w.apart && d.head(w) != before[w].head {
			d.fail("moved a worktree apart", "sync --all moved %s, which was never meant for main", w.name)
		}
		if slices.Contains([]string{"rebased", "merged", "fast-forward"}, synced.Outcome) {
			d.checkTarget(w, synced.Target, before)
			d.checkNoReplay(synced.Target, before[w].head, d.tip(d.main), d.head(w))
		}
		if d.head(w).changes[strangers] && !before[w].head.changes[strangers] {
			d.fail("trusted a stranger", "sync brought the pull request's commit into %s", w.name)
		}
	}
	return outcome
}

// finishPausedSync resolves or aborts, and runs sync again as the docs say.
func (d *day) finishPausedSync(w *worktree, unstored map[*worktree]files) {
	gitDir := filepath.Join(repo, ".git", d.gitDir(w))
	abort := d.oneIn(5)
	for round := 0; d.exists(gitDir, "rebase-merge") || d.exists(gitDir, "MERGE_HEAD"); round++ {
		command := "merge"
		if d.exists(gitDir, "rebase-merge") {
			command = "rebase"
		}
		if abort || round > mostConflicts {
			d.git(w.dir, command, "--abort")
			break
		}
		d.resolveConflicts(w)
		d.tryGit(w.dir, command, "--continue")
	}
	d.checkNotStored(unstored)
	if d.oneIn(4) {
		// Someone forgets the second sync.
		d.ours("merge", w.name, "--keep")
	}
	d.ours("sync", w.name)
}

// sync brings a worktree up to date, and sometimes undoes that.
func (d *day) sync(w *worktree) {
	if d.oneIn(2) {
		pick(d, (*day).userCommits, (*day).colleagueCommits, (*day).leaveUncommitted)(d, w)
	}
	before := d.look(w)
	flags := pick(d, nil, nil, nil, []string{"--merge"}, []string{"--resolve"}, []string{"--resolve"}, []string{"--fetch"})
	outcome := d.runSync(append(flags, w.name)...)
	if (outcome == "rebased" || outcome == "merged") && w.current == w.own && d.oneIn(6) {
		d.checkRewind(w, d.ours("checkpoint", w.name, "--list"), before)
	}
}

func (d *day) syncAll(*worktree) { d.runSync("--all") }

// syncIntoConflict has the agent and its target write to one place, while the agent has an untracked file.
func (d *day) syncIntoConflict(w *worktree) {
	other := d.checkedOut(w.targets()[0])
	if other == nil {
		other = d.user
	}
	slot := 1 + d.random.IntN(6)
	for _, writer := range []*worktree{other, w} {
		d.insert(writer.dir, slot, change(d.unique("change")))
		if writer == other || !d.oneIn(3) {
			d.commit(writer, []string{"shared.txt"})
		}
	}
	d.write(w.dir, d.unique("token")+".txt", d.unique("change")+"\n")
	d.runSync("--resolve", w.name)
}

type mergeReport struct{ Target string }

func (d *day) merge(w *worktree) {
	before := d.lookAtAll()
	tips := map[string]*commit{}
	for name, b := range d.branches {
		tips[name] = d.tip(b)
	}
	args := slices.Concat([]string{"merge", w.name}, pick(d, nil, []string{"--squash"}, []string{"--squash"}, []string{"--rebase"}))
	if d.oneIn(2) {
		args = append(args, "--keep")
	}
	commits := !maps.Equal(before[w].listed, before[w].head.files) && !d.oneIn(5)
	if commits {
		args = append(args, "--commit")
	}
	result := d.ours(args...)
	if result.Code != 0 {
		d.checkAll(before)
		return
	}
	if commits {
		maps.Copy(d.committed, before[w].listed.changes().without(changes{secret: true}))
	}
	target := testenv.Decode[mergeReport](d.t, result).Target
	d.checkTarget(w, target, before)
	d.checkAll(before)

	was, is := tips[target], d.tip(d.branches[target])
	d.checkNoReplay(target, before[w].head, was, is)
	d.checkLanding(was, is)
	if slices.Contains(args, "--squash") {
		d.checkCredit(was, is)
	}
	if d.exists(w.dir) {
		d.checkRemovalsStay(w)
		w.removals = w.removals.without(was.changes.without(is.changes))
		d.goOnAfterLanding(w)
	}
	if target == "main" && d.oneIn(3) {
		pick(d, (*day).reword, (*day).pull)(d, w)
	}
}

// checkpoint saves a worktree, deletes every file that git lists, and rewinds.
func (d *day) checkpoint(w *worktree) {
	d.leaveUncommitted(w)
	d.write(w.dir, pick(d, "", "src/", "build/")+d.unique("dir")+"/file.txt", d.unique("change")+"\n")
	all := d.lookAtAll()
	taken := d.ours("checkpoint", w.name)
	d.checkAll(all)
	for _, path := range all[w].listed.paths() {
		d.delete(w.dir, path)
	}
	d.checkRewind(w, taken, all[w])
	d.checkAll(all)
}

type listReport struct {
	Worktrees []struct{ Name, State, Next string }
}

// tidy asks what has landed, and has that removed.
func (d *day) tidy(*worktree) {
	before := d.lookAtAll()
	for _, row := range testenv.Decode[listReport](d.t, d.ours("list")).Worktrees {
		if w := d.named(row.Name); w != nil && (row.State == "landed" || row.Next == "landed") {
			d.outcomes.Add("list says landed")
			head := d.head(w).changes
			d.checkDelivered("called landed", w, head, w.removals.without(head))
		}
	}
	d.ours("gc", "--merged")
	d.checkAll(before)
}
