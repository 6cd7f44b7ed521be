package testscripts

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// A layout's script runs beside origin.git and its clone, repo. Paths are relative to there.
type layout struct {
	name, script string
	// from is where the user stands, and root where worktrees must appear.
	from, root string
	// forge is the repository in which work lands, and origin.git by default.
	forge string
	// after must succeed at the end, in from.
	after    string
	gitMinor int
}

var layouts = []layout{
	{name: "plain", from: "repo/src", root: "repo.worktrees"},
	{name: "bare", script: `git clone -q --bare origin.git app.git`, from: "app.git", root: "app.worktrees", after: `test $(git rev-parse --is-bare-repository) = true`},
	{name: "mirror", script: `git clone -q --mirror origin.git app.git`, from: "app.git", root: "app.worktrees"},
	{
		name: "dot bare", from: "app", root: "app.worktrees",
		script: `git clone -q --bare origin.git app/.bare; cd app; echo 'gitdir: ./.bare' > .git
			git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'; git fetch -q; git worktree add -q main`,
	},
	{
		name: "separate git dir", script: `git clone -q --separate-git-dir meta origin.git app`, from: "app", root: "app.worktrees",
		after: `changes=$(git status --porcelain); test -z "$changes"`,
	},
	{
		name: "submodule", from: "super/libs/app", root: "super/libs/app.worktrees",
		script: `git init -q super; cd super; git -c protocol.file.allow=always submodule -q add ../origin.git libs/app; git commit -qm Add`,
		after:  `changes=$(git status --porcelain); test -z "$changes"; cd ../..; changes=$(git status --porcelain); test -z "$changes"; test ! -e .git/worktrees`,
	},
	{
		name: "shallow", from: "app", root: "app.worktrees", after: `test $(git rev-parse --is-shallow-repository) = true`,
		script: `git -C repo commit -q --allow-empty -m Second; git -C repo push -q; git clone -q --depth 1 "file://$PWD/origin.git" app`,
	},
	{
		name: "blobless", from: "app", root: "app.worktrees",
		script: `git -C origin.git config uploadpack.allowFilter true; git clone -q --no-checkout --filter=blob:none "file://$PWD/origin.git" app`,
	},
	{
		name: "treeless", from: "app", root: "app.worktrees",
		script: `git -C origin.git config uploadpack.allowFilter true; git clone -q --filter=tree:0 "file://$PWD/origin.git" app`,
	},
	{
		name: "sha256", from: "app", root: "app.worktrees", forge: "long.git",
		script: `git init -q --bare --object-format=sha256 long.git; git -C repo fast-export main | git -C long.git fast-import --quiet; git clone -q long.git app`,
	},
	{name: "reftable", script: `git clone -q --ref-format=reftable origin.git app`, from: "app", root: "app.worktrees", gitMinor: 45},
	{name: "bare reftable", script: `git clone -q --bare --ref-format=reftable origin.git app.git`, from: "app.git", root: "app.worktrees", gitMinor: 45},
	{name: "relative pointers", script: `git -C repo config worktree.useRelativePaths true`, from: "repo", root: "repo.worktrees", gitMinor: 48},
	{name: "no remote", script: `cd repo; git remote remove origin; git config receive.denyCurrentBranch updateInstead`, from: "repo", root: "repo.worktrees", forge: "repo"},
	{
		name: "several remotes", from: "repo", root: "repo.worktrees",
		script: `git clone -q --bare origin.git fork.git; cd repo; git remote rename origin upstream; git remote add a-fork ../fork.git; git fetch -q a-fork`,
	},
	{name: "symbolic link", script: `mkdir links; ln -s ../repo links/app`, from: "links/app/src", root: "repo.worktrees"},
	{name: "linked root", script: `mkdir trees; ln -s trees repo.worktrees`, from: "repo", root: "trees"},
	{name: "spaces and scripts", script: `git clone -q origin.git "my проект/日本語 [it's] \$x"`, from: "my проект/日本語 [it's] $x", root: "my проект/日本語 [it's] $x.worktrees"},
	{
		name: "root inside", from: "repo", root: "repo/.claude/worktrees", after: `changes=$(git status --porcelain); test -z "$changes"`,
		script: `mkdir repo/.git/agent-wt; echo 'root = ".claude/worktrees"' > repo/.git/agent-wt/config.toml`,
	},
}

func TestLayouts(t *testing.T) {
	t.Parallel()
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			if !gitAtLeast(l.gitMinor) {
				t.Skipf("git 2.%d introduced it", l.gitMinor)
			}
			t.Parallel()
			l.exercise(t, testenv.NewWorld(t, t.TempDir(), nil))
		})
	}
}

func TestRootOnAnotherFilesystem(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	for _, parent := range []string{"/dev/shm", "/var/tmp"} {
		if !disk.IsDir(parent) || disk.SameDevice(parent, w.Dir) {
			continue
		}
		root, err := os.MkdirTemp(parent, "agent-wt-")
		assert.NilError(t, err)
		t.Cleanup(func() { assert.NilError(t, disk.RemoveTree(root)) })
		w.Write(w.Repo, ".git/agent-wt/config.toml", "root = '"+root+"'\n")
		layout{from: "repo", root: root}.exercise(t, w)
		return
	}
	testenv.Lack(t, "a second filesystem")
}

// exercise takes one worktree through its whole life.
func (l layout) exercise(t *testing.T, w *testenv.World) {
	w.Sh(w.Dir, l.script)
	from, root := filepath.Join(w.Dir, l.from), disk.From(w.Dir, l.root)
	wt := func(dir string, args ...string) string { return w.Git(dir, append([]string{"agent-wt"}, args...)...) }
	refusal := func() string {
		result := w.Try(from, "git", "agent-wt", "remove", "work")
		assert.Equal(t, result.Code, 3, result.Stderr)
		return result.Stderr
	}
	const state = `git status --porcelain --branch; git log --format=%s; git diff --cached; git diff`

	work := wt(from, "add", "work")
	assert.Equal(t, work, filepath.Join(root, "work"))
	assert.Equal(t, w.Sh(work, `git status --porcelain; cat README.md`), "hello")

	// From inside one, the next is its sibling. Untouched, that goes without a flag.
	assert.Equal(t, wt(filepath.Join(work, "src"), "add", "agent-0000001"), filepath.Join(root, "agent-0000001"))
	wt(from, "gc", "--older-than", "0s")
	assert.Equal(t, w.Git(from, "branch", "--list", "*agent-*"), "")

	w.Sh(work, `echo mine >> README.md; git commit -qam Mine`)
	assert.Assert(t, is.Contains(refusal(), "1 unpushed commit"))
	w.Sh(work, `echo staged >> src/app.txt; git add src; echo unstaged >> src/app.txt; touch new`)
	assert.Assert(t, is.Contains(refusal(), "1 modified file"))
	assert.Assert(t, is.Contains(wt(from, "list"), "1 modified, 1 new"))

	before := w.Sh(work, state)
	wt(from, "remove", "work", "--force")
	w.Git(from, "gc", "--quiet", "--prune=now")
	assert.Equal(t, w.Sh(wt(from, "add", "next"), `git status --porcelain; cat README.md`), "hello")
	assert.Equal(t, wt(from, "restore", "work"), work)
	assert.Equal(t, w.Sh(work, state), before)

	// Its commit lands by a squash elsewhere, and gc learns of that.
	w.Sh(work, `git reset -q --hard; rm new`)
	w.Git(w.Dir, "clone", "--quiet", cmp.Or(l.forge, "origin.git"), "forge")
	w.Sh(w.Dir, `cd forge; echo other > other; git add .; git commit -qm Other; echo mine >> README.md; git commit -qam Squashed; git push -q`)
	assert.Assert(t, is.Contains(wt(from, "gc", "--merged", "--fetch"), "its commits have landed"))
	assert.Equal(t, w.Git(from, "branch", "--list", "--format=%(refname:short)", "worktree-*"), "worktree-next")

	assert.Assert(t, is.Regexp(`\A(spare  at .*\n)*no problems found\z`, wt(from, "doctor")))
	w.Git(from, "fsck", "--no-dangling")
	w.Sh(from, l.after)
}
