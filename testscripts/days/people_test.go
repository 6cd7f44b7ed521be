//go:build unix

package days

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// What agents, the user and colleagues do, all with plain git.

// edit makes one change, and returns its path. Some places are popular, so that people collide.
func (d *day) edit(dir string) (path string, line change) {
	line = change(d.unique("change"))
	switch d.random.IntN(10) {
	case 0, 1, 2, 3:
		d.insert(dir, 1+d.random.IntN(6), line)
		return "shared.txt", line
	case 4:
		path = "notes.txt"
	default:
		path = pick(d, "", "", "src/", "src/deep/", "new dir/", "build/", "build/keep/") + d.unique("file") + pick(d, ".txt", ".txt", ".log")
	}
	d.write(dir, path, d.onDisk(dir)[path]+string(line)+"\n")
	return path, line
}

func (d *day) insert(dir string, slot int, line change) {
	anchor := fmt.Sprintf("slot %d\n", slot)
	d.write(dir, "shared.txt", strings.Replace(d.onDisk(dir)["shared.txt"], anchor, anchor+string(line)+"\n", 1))
}

// commit commits the paths and whatever is staged.
func (d *day) commit(w *worktree, paths []string, flags ...string) {
	if len(paths) > 0 {
		d.git(w.dir, slices.Concat([]string{"add", "-f", "--"}, paths)...)
	}
	d.git(w.dir, slices.Concat([]string{"commit", "-q", "--allow-empty", "-m", d.unique("Work"), "--author", "Someone <" + w.author + ">"}, flags)...)
	for line := range d.head(w).changes.without(d.committed) {
		d.committed[line] = true
		d.authors[line] = w.author
	}
}

func (d *day) commitWork(w *worktree) {
	var paths []string
	for range 1 + d.random.IntN(2) {
		path, _ := d.edit(w.dir)
		paths = append(paths, path)
	}
	d.commit(w, paths)
}

func (d *day) leaveUncommitted(w *worktree) {
	path, _ := d.edit(w.dir)
	switch d.random.IntN(6) {
	case 0:
		d.git(w.dir, "add", "-f", path)
	case 1:
		d.git(w.dir, "add", "-f", "--intent-to-add", path)
	}
}

// erase deletes one of the newest committed changes from the files, and returns its path.
func (d *day) erase(w *worktree, among changes) (path string, line change, done bool) {
	disk, head := d.onDisk(w.dir), d.head(w)
	lines := among.without(changes{strangers: true}).sorted()
	if len(lines) == 0 {
		return "", "", false
	}
	slices.SortStableFunc(lines, func(a, b change) int { return len(a) - len(b) })
	line = pick(d, lines[max(0, len(lines)-3):]...)
	for _, path := range head.files.paths() {
		before, after, found := strings.Cut(disk[path], string(line)+"\n")
		if !found {
			continue
		}
		if before+after == "" {
			d.git(w.dir, "rm", "-qf", "--ignore-unmatch", path)
		}
		if before+after != "" || d.exists(w.dir, path) {
			d.write(w.dir, path, before+after)
		}
		d.takenBack[line] = true
		return path, line, true
	}
	return "", "", false
}

// remaining returns the path, unless its file is gone.
func (d *day) remaining(w *worktree, path string) []string {
	if d.exists(w.dir, path) {
		return []string{path}
	}
	return nil
}

// takeBack reverts the last commit, or removes one change, and mostly commits that.
func (d *day) takeBack(w *worktree) {
	if d.oneIn(4) {
		d.revert(w)
		return
	}
	path, line, done := d.erase(w, d.head(w).changes)
	if !done {
		return
	}
	w.removals[line] = true
	if !d.oneIn(5) {
		d.commit(w, d.remaining(w, path))
	}
}

func (d *day) revert(w *worktree) {
	head := d.head(w)
	// To revert a removal would write a change for the second time.
	if head.author != w.author || len(head.parents) != 1 || len(head.parents[0].changes.without(head.changes)) > 0 {
		return
	}
	if d.tryGit(w.dir, "revert", "--no-edit", "HEAD") {
		maps.Copy(w.removals, head.adds())
		maps.Copy(d.takenBack, head.adds())
	}
}

// mayRewrite is whether HEAD is the agent's own commit, which no target has.
func (d *day) mayRewrite(w *worktree) bool {
	head := d.head(w)
	inTarget := slices.ContainsFunc(d.targetTips(w), func(tip *commit) bool { return tip.history[head] })
	return head.author == w.author && len(head.parents) == 1 && !inTarget
}

// amend rewords the last commit, adds to it, or takes a change out of it.
func (d *day) amend(w *worktree) {
	if !d.mayRewrite(w) {
		return
	}
	var paths []string
	switch d.random.IntN(3) {
	case 0:
		path, _ := d.edit(w.dir)
		paths = []string{path}
	case 1:
		if path, line, done := d.erase(w, d.head(w).adds()); done {
			paths = d.remaining(w, path)
			// Only where a target has the change is its absence something to deliver.
			if slices.ContainsFunc(d.targetTips(w), func(tip *commit) bool { return tip.changes[line] }) {
				w.removals[line] = true
			}
		}
	}
	d.commit(w, paths, "--amend")
}

// reset drops the last commit. If a stacked worktree has that commit, this splits the branch.
func (d *day) reset(w *worktree) {
	if !d.mayRewrite(w) {
		return
	}
	dropped := d.head(w).adds()
	mode := pick(d, "--hard", "--hard", "--soft", "--mixed")
	d.git(w.dir, "reset", "-q", mode, "HEAD~1")
	// Without the commit that made a change, the worktree has nothing that takes it back.
	w.removals = w.removals.without(dropped)
	if mode != "--hard" {
		// Whoever commits them next is their author.
		maps.DeleteFunc(d.authors, func(line change, _ string) bool { return dropped[line] })
	}
}

func (d *day) switchBranch(w *worktree) {
	switch {
	case w.current != w.own && !w.own.deleted:
		if d.tryGit(w.dir, "switch", "-q", w.own.name) {
			w.current = w.own
			clear(w.removals)
		}
	case d.oneIn(3):
		d.git(w.dir, "switch", "-q", "--detach")
		w.current = nil
	default:
		w.current = d.newBranch(d.unique("topic"), w.own.target)
		d.git(w.dir, "switch", "-qc", w.current.name)
	}
}

func (d *day) renameBranch(w *worktree) {
	if w.current == nil {
		return
	}
	delete(d.branches, w.current.name)
	w.current.name = d.unique("renamed")
	d.branches[w.current.name] = w.current
	d.git(w.dir, "branch", "-m", w.current.name)
}

func (d *day) moveFile(w *worktree) {
	paths := slices.DeleteFunc(d.head(w).files.paths(), func(path string) bool { return !strings.Contains(path, "file-") })
	if len(paths) > 0 && d.tryGit(w.dir, "mv", pick(d, paths...), d.unique("file")+".txt") && d.oneIn(2) {
		d.commit(w, nil)
	}
}

// changeIgnoreRules may leave the copied .env unignored.
func (d *day) changeIgnoreRules(w *worktree) {
	d.write(w.dir, pick(d, ".gitignore", ".gitignore", "src/.gitignore"), d.drawIgnoreRules(""))
}

func (d *day) commitInSubmodule(w *worktree) {
	if d.exists(w.dir, submodule, ".git") {
		d.git(filepath.Join(w.dir, submodule), "commit", "-q", "--allow-empty", "-m", d.unique("Library"))
		d.commit(w, []string{submodule})
	}
}

func (d *day) userCommits(*worktree) {
	switch d.random.IntN(8) {
	case 0:
		d.write(repo, d.unique("draft")+".txt", d.unique("change")+"\n")
	case 1:
		if path, _, done := d.erase(d.user, d.head(d.user).changes); done {
			d.commit(d.user, d.remaining(d.user, path))
		}
	default:
		d.commitWork(d.user)
	}
}

func (d *day) colleagueCommits(*worktree) {
	path, line := d.edit(forge)
	d.committed[line] = true
	d.git(forge, "add", "-f", path)
	d.git(forge, "commit", "-qm", d.unique("Colleague"))
	if !d.oneIn(4) {
		d.git(repo, "fetch", "-q")
	}
}

// pull gives up at a conflict.
func (d *day) pull(*worktree) {
	flag, command := "--rebase", "rebase"
	if d.oneIn(3) {
		flag, command = "--no-rebase", "merge"
	}
	if !d.tryGit(repo, "pull", "-q", flag) {
		d.tryGit(repo, command, "--abort")
	} else if d.oneIn(2) {
		d.git(repo, "push", "-q")
	}
}

// reword changes the message of main's last commit, such as a squash, unless it is pushed.
func (d *day) reword(*worktree) {
	if !d.remoteMain().history[d.tip(d.main)] {
		d.git(repo, "commit", "-q", "--amend", "--allow-empty", "-m", d.unique("Reworded"))
	}
}

// squashOnRemote lands a worktree as a forge does. Often its agent goes on working.
func (d *day) squashOnRemote(w *worktree) {
	head := d.head(w)
	if w.targets()[0] != d.main || head.changes[strangers] || head.gitlink != d.remoteMain().gitlink {
		return
	}
	if w.current != nil && d.oneIn(3) {
		d.git(w.dir, "push", "-qfu", "origin", w.current.name)
	}
	d.git(forge, "fetch", "-q", d.path(w.dir), "HEAD")
	if !d.tryGit(forge, "merge", "-q", "--squash", "FETCH_HEAD") || !d.tryGit(forge, "commit", "-qm", d.unique("Squash")) {
		d.git(forge, "reset", "-q", "--hard")
		return
	}
	if d.oneIn(2) {
		d.pull(w)
	} else {
		d.git(repo, "fetch", "-q")
	}
	d.goOnAfterLanding(w)
}

func (d *day) goOnAfterLanding(w *worktree) {
	if !d.oneIn(3) {
		pick(d, (*day).takeBack, (*day).takeBack, (*day).amend, (*day).commitWork)(d, w)
	}
}

// resolveConflicts keeps both sides and stages everything, as an agent does.
func (d *day) resolveConflicts(w *worktree) {
	disk := d.onDisk(w.dir)
	for _, path := range d.ask(w.dir, "diff", "-z", "--name-only", "--diff-filter=U") {
		content, exists := disk[path]
		if !exists {
			continue
		}
		kept := slices.DeleteFunc(strings.SplitAfter(content, "\n"), func(line string) bool {
			return strings.HasPrefix(line, "<<<<<<<") || strings.HasPrefix(line, "=======") || strings.HasPrefix(line, ">>>>>>>")
		})
		d.write(w.dir, path, strings.Join(kept, ""))
		w.removals = w.removals.without(files{path: content}.changes())
		// A change that its author took back, and that a resolution brings back, is no longer that author's.
		for line := range d.takenBack.sharedWith(files{path: content}.changes()) {
			delete(d.authors, line)
		}
	}
	d.git(w.dir, "add", "-A")
}
