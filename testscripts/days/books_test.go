//go:build unix

package days

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gotest.tools/v3/assert"
)

// change is a line that is written only once in a day.
type change string

const (
	secret    change = "change-secret"   // in .env, which setup copies
	strangers change = "change-stranger" // in the pull request
	submodule        = "lib"
)

var changePattern = regexp.MustCompile(`change-\w+`)

type changes map[change]bool

func (c changes) sorted() []change { return slices.Sorted(maps.Keys(c)) }

func (c changes) without(others ...changes) changes {
	rest := maps.Clone(c)
	for _, other := range others {
		maps.DeleteFunc(rest, func(line change, _ bool) bool { return other[line] })
	}
	return rest
}

func (c changes) sharedWith(other changes) changes { return c.without(c.without(other)) }

// files holds contents by path.
type files map[string]string

func (f files) paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) changes() changes {
	found := changes{}
	for _, content := range f {
		for _, line := range changePattern.FindAllString(content, -1) {
			found[change(line)] = true
		}
	}
	return found
}

// branch keeps its identity when it is renamed. One that takes a deleted branch's name is another.
type branch struct {
	name    string
	target  *branch
	deleted bool
}

type worktree struct {
	name, dir string
	headRef   string  // its HEAD, as the main checkout names it
	author    string  // its agent's address
	own       *branch // the one that it was made with
	current   *branch // nil when detached
	apart     bool    // never meant for main
	removals  changes // what its agent took back, and has not yet delivered
}

// books are what the reference knows from having played the day.
type books struct {
	main      *branch
	branches  map[string]*branch
	user      *worktree // the main checkout
	worktrees []*worktree
	inFocus   *worktree
	serial    int

	committed changes           // by a person, or by merge --commit
	authors   map[change]string // of what agents committed
	takenBack changes           // deleted, reverted or amended away on purpose, anywhere
}

func newBooks() books {
	main := &branch{name: "main"}
	return books{
		main:      main,
		branches:  map[string]*branch{"main": main},
		user:      &worktree{name: "the main checkout", dir: repo, headRef: "HEAD", author: "test@example.com", own: main, current: main, removals: changes{}},
		committed: changes{strangers: true},
		authors:   map[change]string{},
		takenBack: changes{},
	}
}

// unique returns a name that the day has not used.
func (b *books) unique(prefix string) string {
	b.serial++
	return fmt.Sprintf("%s-%d", prefix, b.serial)
}

func (b *books) newBranch(name string, target *branch) *branch {
	b.branches[name] = &branch{name: name, target: target}
	return b.branches[name]
}

func (b *books) named(name string) *worktree {
	for _, w := range b.worktrees {
		if w.name == name {
			return w
		}
	}
	return nil
}

// checkedOut returns the worktree that is on a branch, or nil.
func (b *books) checkedOut(on *branch) *worktree {
	for _, w := range b.worktrees {
		if w.current == on {
			return w
		}
	}
	return nil
}

// targets returns the branches that its work may be meant for, from the nearest down to main.
func (w *worktree) targets() (targets []*branch) {
	for b := w.own.target; b != nil; b = b.target {
		if !b.deleted {
			targets = append(targets, b)
		}
	}
	return targets
}

// focus mostly stays with one worktree, since faults need several steps in the same place.
func (d *day) focus() *worktree {
	candidates := slices.DeleteFunc(slices.Clone(d.worktrees), func(w *worktree) bool { return w.apart })
	if len(candidates) == 0 {
		return nil
	}
	if !slices.Contains(candidates, d.inFocus) || d.oneIn(3) {
		d.inFocus = pick(d, candidates...)
	}
	return d.inFocus
}

func (d *day) head(w *worktree) *commit { return d.objects.commit(w.headRef) }

// tip returns nil once a branch is gone both here and on the remote.
func (d *day) tip(b *branch) *commit {
	if local := d.objects.commit("refs/heads/" + b.name); local != nil {
		return local
	}
	return d.objects.commit("refs/remotes/origin/" + b.name)
}

func (d *day) remoteMain() *commit { return d.objects.commit("refs/remotes/origin/main") }

// targetTips returns the commits in which a worktree's work counts as delivered.
func (d *day) targetTips(w *worktree) []*commit {
	if w == d.user {
		return nil
	}
	tips := []*commit{d.remoteMain()}
	for _, target := range w.targets() {
		tips = append(tips, d.tip(target))
	}
	return tips
}

// onDisk reads a checkout's files, the ignored ones too.
func (d *day) onDisk(dir string) files {
	found := files{}
	top := os.DirFS(d.path(dir))
	err := fs.WalkDir(top, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (path == ".git" || path == submodule):
			return fs.SkipDir
		case entry.IsDir() || path == ".git":
			return nil
		}
		content, err := fs.ReadFile(top, path)
		found[path] = string(content)
		return err
	})
	assert.NilError(d.t, err)
	return found
}

// state is a worktree at one moment.
type state struct {
	head      *commit
	all       files
	listed    files // tracked or untracked, in git's view
	untracked files
}

func (d *day) look(w *worktree) state {
	s := state{head: d.head(w), all: d.onDisk(w.dir), listed: files{}, untracked: files{}}
	for _, entry := range d.ask(w.dir, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard") {
		tag, path, _ := strings.Cut(entry, " ")
		if content, exists := s.all[path]; exists {
			s.listed[path] = content
			if tag == "?" {
				s.untracked[path] = content
			}
		}
	}
	return s
}

func (d *day) gitDir(w *worktree) string {
	link, err := os.ReadFile(d.path(w.dir, ".git"))
	assert.NilError(d.t, err)
	return "worktrees/" + filepath.Base(strings.TrimSpace(string(link)))
}

// forgetUndoneRemovals strikes out the removals that an agent has undone itself, as by a reset.
func (d *day) forgetUndoneRemovals() {
	for _, w := range d.worktrees {
		if len(w.removals) > 0 {
			w.removals = w.removals.without(d.onDisk(w.dir).changes())
		}
	}
}

// forgetDeleted strikes out the branches and worktrees that a command has deleted.
func (d *day) forgetDeleted() {
	for name, b := range d.branches {
		if d.tip(b) == nil {
			b.deleted = true
			delete(d.branches, name)
		}
	}
	d.worktrees = slices.DeleteFunc(d.worktrees, func(w *worktree) bool { return !d.exists(w.dir) })
}
