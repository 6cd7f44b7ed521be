//go:build unix

// Package durability holds the real binary to its promise that nothing is lost:
// under random work, many callers at once, kills and a full disk.
//
// CI=true tries larger samples, and AGENT_WT_TEST_LONG=1 runs every test at its full size.
// AGENT_WT_TEST_SEED repeats the sample of steps that another run has printed.
package durability

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", strconv.Itoa(testenv.Size(1, 4, 100)))
	_ = flag.Set("rapid.steps", strconv.Itoa(testenv.Size(15, 15, 30)))
	_ = flag.Set("rapid.nofailfile", "true")
	testenv.Main(m)
}

// site is a repository under test.
type site struct {
	*testenv.World
	root string
}

var firstCommit = map[string]string{
	".gitignore": ".env\nbuild/\n", "README.md": "hello\n", "src/app.txt": "one\ntwo\nthree\n", "src/lib/util.txt": "util\n", "docs/a b.txt": "docs\n",
}

func newSite(t assert.TestingT, dir string) site {
	w := testenv.NewWorld(t, dir, firstCommit)
	return site{World: w, root: w.Repo + ".worktrees"}
}

func drawSite(t *rapid.T) site {
	dir, err := os.MkdirTemp("", "durability-")
	assert.NilError(t, err)
	t.Cleanup(func() { _ = disk.RemoveTree(dir) })
	s := newSite(t, dir)
	if rapid.Bool().Draw(t, "reftable") {
		s.preferReftable()
	}
	return s
}

// preferReftable changes nothing with a git that lacks the format.
func (s site) preferReftable() { s.Try(s.Repo, "git", "refs", "migrate", "--ref-format=reftable") }

func (s site) path(name string) string { return filepath.Join(s.root, name) }

func (s site) try(args ...string) testenv.Result { return s.Try(s.Repo, "git-agent-wt", args...) }

type added struct {
	Path, Source, Branch string
	Slot, Port           int
}

func (s site) add(args ...string) added {
	return testenv.Decode[added](s.T, testenv.Result{Stdout: s.WT(append([]string{"add", "--json"}, args...)...)})
}

type trashEntry struct {
	ID, Name string
	HalfMade bool
}

func (s site) trash() []trashEntry {
	return testenv.Decode[struct{ Entries []trashEntry }](s.T, s.try("trash", "--json")).Entries
}

func (s site) assertSound() {
	fsck := s.Try(s.Repo, "git", "fsck", "--no-dangling", "--no-progress")
	assert.Equal(s.T, fsck, testenv.Result{}, "git fsck")
	report := s.try("doctor")
	assert.Assert(s.T, report.Code == 0 && report.Stderr == "", report.Stdout+report.Stderr)
}

// assertNoDebris is for a site whose worktrees are all removed. It empties the trash and the pool.
func (s site) assertNoDebris() {
	s.WT("trash", "empty", "--yes")
	s.WT("warm", "0")
	var debris []string
	for _, top := range []string{s.root, filepath.Join(s.Repo, ".git")} {
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
			if rel, _ := filepath.Rel(s.Dir, path); isDebris(rel) {
				debris = append(debris, rel)
			}
			return nil
		})
	}
	assert.Assert(s.T, len(debris) == 0, "left behind: %q", debris)
	assert.Equal(s.T, s.Git(s.Repo, "for-each-ref", "refs/agent-wt", "refs/heads/worktree-*", "refs/heads/agent-wt*"), "")
}

func isDebris(path string) bool {
	parent, name := filepath.Split(path)
	if parent == "repo.worktrees/" {
		return name != ".store"
	}
	return strings.HasSuffix(name, ".lock") || slices.Contains([]string{
		"repo.worktrees/.store/trash/", "repo.worktrees/.store/spares/", "repo.worktrees/.store/junk/", "repo.worktrees/.store/scratch/",
		"repo/.git/worktrees/", "repo/.git/agent-wt/worktrees/", "repo/.git/agent-wt/trash/", "repo/.git/agent-wt/spares/",
	}, parent) && !strings.HasPrefix(name, ".") // an atomic write that was killed leaves a small dot file
}
