package gitcmd

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// repo runs a script in a new repository, and returns git there.
func repo(t *testing.T, script string) (Git, func(string) string) {
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Sh(w.Repo, script)
	return Checkout(w.Repo, filepath.Join(w.Repo, ".git")).env(w.Env...), func(script string) string { return w.Sh(w.Repo, script) }
}

func TestChangedPathsOfManySteps(t *testing.T) {
	t.Parallel()
	g, sh := repo(t, `git config diff.renames true; git mv src lib; git commit -qm Move
		git commit -q --allow-empty -m Empty; printf x > ':100644 a
b'; git add .; git commit -qm Odd`)
	ids := strings.Fields(sh("git rev-list --reverse HEAD"))
	steps := []Step{{ids[0], ids[1]}, {ids[1], ids[2]}, {ids[2], ids[3]}, {ids[0], ids[1]}, {"", ids[0]}}
	changed, err := g.ChangedPaths(t.Context(), steps)
	assert.NilError(t, err)
	assert.DeepEqual(t, changed, map[Step]Changed{
		steps[0]: {Files: []string{"lib/app.txt", "src/app.txt"}, RemovedDirs: []string{"src"}},
		steps[1]: {},
		steps[2]: {Files: []string{":100644 a\nb"}},
	})
}

func TestStagedAndUnmerged(t *testing.T) {
	t.Parallel()
	g, _ := repo(t, `git switch -qc other; echo other > README.md; git commit -qam Other; git switch -q main; echo main > README.md
		git commit -qam Main; git merge other || :; git rm -q src/app.txt; touch new later; git add new; git add -N later`)
	staged, err := g.Staged(t.Context(), "HEAD")
	assert.NilError(t, err)
	assert.DeepEqual(t, Paths(staged), []string{"new", "src/app.txt"})
	assert.Assert(t, staged[0].Added() && staged[1].Deleted())
	unmerged, err := g.Unmerged(t.Context())
	assert.NilError(t, err)
	assert.DeepEqual(t, unmerged, []string{"README.md"})
	operation, err := g.PausedOperation(t.Context())
	assert.NilError(t, err)
	assert.Equal(t, operation, "merge")
}

func TestMergeTreesAgreesWithSingleMerges(t *testing.T) {
	t.Parallel()
	g, sh := repo(t, `for name in file dir clean; do git branch $name; done
		git switch -q file; echo a > x; echo a > README.md; git add .; git commit -qm File
		git switch -q dir; mkdir x; echo b > x/y; echo b > README.md; git add .; git commit -qm Dir
		git switch -q clean; echo c > c; git add .; git commit -qm Clean`)
	ids := strings.Fields(sh("git rev-parse file dir clean"))
	pairs := []MergePair{{ids[0], ids[1]}, {ids[0], ids[2]}}
	results := g.MergeTrees(t.Context(), pairs)
	assert.DeepEqual(t, results[0].Conflicts, []string{"README.md", "x"})
	assert.Assert(t, !results[0].Clean && results[1].Clean)
	for i, pair := range pairs {
		assert.DeepEqual(t, g.MergeTree(t.Context(), pair), results[i])
	}
	results = g.MergeTrees(t.Context(), []MergePair{{ids[0], strings.Repeat("1", 40)}, pairs[1]})
	assert.Assert(t, results[0].Err != nil && results[1].Clean, "one failure must not end the others")
}

func TestIndexEntriesHaveTheirMarks(t *testing.T) {
	t.Parallel()
	g, _ := repo(t, "git update-index --assume-unchanged README.md; git update-index --skip-worktree src/app.txt")
	entries, err := g.IndexEntries(t.Context())
	assert.NilError(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, fmt.Sprint(entry.Path, " ", entry.AssumeUnchanged, entry.SkipWorktree))
	}
	assert.DeepEqual(t, got, []string{".gitignore false false", "README.md true false", "src/app.txt false true"})
}

func TestCheckIgnoreLeavesOutNegatedPaths(t *testing.T) {
	t.Parallel()
	g, _ := repo(t, `printf '*.log\n!keep.log\n\\!bang\n' > .gitignore`)
	ignored, err := g.CheckIgnore(t.Context(), []string{"a.log", "keep.log", ":(top)b.log", "!bang", "other"})
	assert.NilError(t, err)
	assert.DeepEqual(t, ignored, []string{"a.log", ":(top)b.log", "!bang"})
}

func TestPatchIgnoresTheUsersDiffSettings(t *testing.T) {
	t.Parallel()
	g, _ := repo(t, `git config diff.external echo; git config diff.noprefix true; git config color.ui always
		git mv src/app.txt moved; echo more >> README.md; git add .`)
	patch, err := g.Patch(t.Context(), Diff{Since: "HEAD"})
	assert.NilError(t, err)
	assert.Assert(t, strings.Contains(patch, "\n+++ b/README.md\n@@ -1 +1,2 @@\n hello\n+more\n"), patch)
	files, err := g.DiffFiles(t.Context(), Diff{Since: "HEAD"})
	assert.NilError(t, err)
	assert.DeepEqual(t, files, []NameStatus{{Status: "M", Path: "README.md"}, {Status: "R", Path: "moved", From: "src/app.txt"}})
}

func TestRemoteRefsFollowHEAD(t *testing.T) {
	t.Parallel()
	g, sh := repo(t, "git push -q origin HEAD:refs/pull/7/head")
	refs, err := g.RemoteRefs(t.Context(), "origin", "HEAD", "refs/pull/7/head", "refs/pull/8/head")
	assert.NilError(t, err)
	head := sh("git rev-parse HEAD")
	assert.DeepEqual(t, refs, map[string]git.Ref{"HEAD": {ID: head, Symbolic: "refs/heads/main"}, "refs/pull/7/head": {ID: head}})
}

func TestGraph(t *testing.T) {
	t.Parallel()
	g, sh := repo(t, `git branch side; git commit -q --allow-empty -m Main; git switch -q side
		git commit -q --allow-empty -m One; git commit -q --allow-empty -m Two`)
	ids := strings.Fields(sh("git rev-parse main side side^ main^"))
	graph, err := g.LoadGraph(t.Context(), ids[:2], nil)
	assert.NilError(t, err)
	assert.DeepEqual(t, graph.Only(ids[1:2], ids[:1]), ids[1:3])
	assert.Equal(t, graph.MergeBase(ids[0], ids[1]), ids[3])
}

func TestParseWorktreeList(t *testing.T) {
	id := strings.Repeat("a", 40)
	heads := parseWorktreeList([]string{
		"worktree /no/such/a b", "HEAD " + id, "branch refs/heads/x/y", "",
		"worktree /no/such/unborn", "HEAD " + strings.Repeat("0", 40), "branch refs/heads/new", "locked why", "",
	})
	assert.DeepEqual(t, heads, map[string]gitdir.Head{
		filepath.FromSlash("/no/such/a b"): {Branch: "x/y", Commit: id}, filepath.FromSlash("/no/such/unborn"): {Branch: "new"},
	})
}
