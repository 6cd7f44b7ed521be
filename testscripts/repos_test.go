//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// cloneWith makes another clone of the world's origin with some worktrees, and returns its directory.
func cloneWith(w *testenv.World, name string, worktrees ...string) string {
	w.Git(w.Dir, "clone", "-q", "origin.git", name)
	dir := filepath.Join(w.Dir, name)
	for _, worktree := range worktrees {
		w.Run(dir, "git-agent-wt", "add", worktree)
	}
	return dir
}

// hangOn makes each read of a file wait, as on a share that does not answer. The result puts the file back.
func hangOn(t *testing.T, w *testenv.World, file string) (release func()) {
	w.Run(w.Dir, "sh", "-ec", `mv "$0" "$0.real"; mkfifo "$0"`, file)
	release = func() {
		if _, err := os.Stat(file + ".real"); err != nil {
			return
		}
		pipe, err := os.OpenFile(file, os.O_RDWR, 0) // closing it ends the reads that wait
		assert.NilError(t, err)
		defer pipe.Close()
		assert.NilError(t, os.Rename(file+".real", file))
	}
	t.Cleanup(release)
	return release
}

func TestWatchAllReposActsInTheRightRepository(t *testing.T) {
	s := startScreen(t)
	s.hasListener()
	first, second := cloneWith(s.World, "a/shop", "login"), cloneWith(s.World, "b/shop", "login", "old")
	s.Run(first, "git-agent-wt", "add", "old")
	s.Sh(first+".worktrees/login", "echo from a > a.txt; git add .; git commit -qm A")
	s.Sh(second+".worktrees/login", "echo from b > b.txt; git add .; git commit -qm B")
	s.press("cd ~; GIT_DIR="+first+"/.git awt watch --all-repos", "Enter")
	s.shows(`(?s)all repositories · 4 worktrees.*REPO +NAME.*a/shop +login +✓.*b/shop +login +✓`)

	s.press("/", "b/shop", "Enter", "g")
	s.shows(`(?s)2 worktrees.*› b/shop +login.*\+from b`)
	s.press("m")
	s.shows(`merge login in b/shop\? y/n`)
	s.press("y")
	s.shows(`(?s)1 worktree .*done · merge login in b/shop`)
	assert.Equal(t, s.Sh(second, "ls *.txt"), "b.txt")
	assert.Equal(t, s.Git(first, "log", "-1", "--format=%s"), "First commit")
	s.Sh(first+".worktrees/login", "test -f a.txt")

	s.press("n")
	s.shows(`new agent in b/shop`)
	s.press("first job", "Enter")
	s.shows(`done · run in b/shop`)
	s.press("n", "Tab")
	s.shows(`new agent in a/shop`)
	s.press("second job", "Enter")
	s.shows(`done · run in a/shop`)
	for dir, prompt := range map[string]string{second: "first job", first: "second job"} {
		t.Cleanup(func() { s.Try(dir, "git-agent-wt", "stop", "--all") })
		assert.DeepEqual(t, regexp.MustCompile(`"prompt": "[^"]*"`).FindAllString(
			s.Run(dir, "git-agent-wt", "tasks", "--json"), -1), []string{`"prompt": "` + prompt + `"`})
	}

	s.press("/", "C-u", "b/shop old", "Enter")
	s.shows(`(?s)1 worktree .*› b/shop +old`)
	s.press("Enter")
	s.shows(`in old>`)
	s.press(`clear; echo "at ${PWD#`+s.Dir+`}"; awt exit`, "Enter")
	s.shows(`(?s)at /b/shop.worktrees/old\n.*in ~>`)
}

func TestWatchAllReposGoesOnWhileRepositoriesHangComeAndGo(t *testing.T) {
	s := startScreen(t)
	s.Sh(s.WT("add", "sound"), "echo readable > new.txt")
	share, doomed := cloneWith(s.World, "a-share", "far"), cloneWith(s.World, "doomed", "brief")
	s.press("awt watch --all-repos", "Enter")
	s.shows(`(?s)3 worktrees.*repo +sound +✓`)
	s.press("/", "far", "Enter")
	s.shows(`(?s)› a-share +far.*no changes`)
	s.press("Escape")
	s.shows(`3 worktrees`)

	release := hangOn(t, s.World, share+"/.git/agent-wt/worktrees/far.json")
	s.press("g", "j") // this starts a diff that hangs
	s.shows(`› a-share +far`)
	s.press("g")
	s.shows(`(?s)› repo +sound.*\+readable`)
	s.shows(`(?s)2 worktrees.*! a-share: it does not answer`)
	assert.NilError(t, os.Rename(doomed, doomed+"-moved"))
	cloneWith(s.World, "late", "fresh")
	s.shows(`(?s)late +fresh +· clean.*! a-share: it does not answer.*! doomed: it is gone`)

	release()
	s.shows(`(?s)3 worktrees.*a-share +far`)
	assert.Assert(t, !strings.Contains(s.capture(), "does not answer"))
	s.press("q")
	s.shows(`in repo> *\n*$`)
}

type allRepos struct {
	Worktrees []struct {
		Repo, Name string
		Changes    *struct{}
	}
	Problems []struct {
		Repo  string
		Error struct{ Code, Message string }
	}
}

func TestListAllReposLeavesARepositoryThatHangs(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.WT("add", "sound")
	share, slow := cloneWith(w, "a-share", "far"), cloneWith(w, "b-slow", "heavy")
	hangOn(t, w, share+"/.git/agent-wt/worktrees/far.json")
	hangOn(t, w, slow+"/.git/worktrees/heavy/index")

	result := w.Try(share, "git-agent-wt", "list", "--all-repos", "--json")
	assert.Equal(t, result.Code, 0, result.Stderr)
	listed := testenv.Decode[allRepos](t, result)
	assert.Assert(t, is.Len(listed.Worktrees, 2))
	assert.Check(t, listed.Worktrees[0].Repo == slow && listed.Worktrees[0].Changes == nil)
	assert.Check(t, listed.Worktrees[1].Repo == w.Repo && listed.Worktrees[1].Changes != nil)
	assert.Assert(t, is.Len(listed.Problems, 2))
	assert.Check(t, is.Contains(result.Stderr, share+": it does not answer"))
	assert.Check(t, is.Contains(result.Stderr, slow+": git is slow"))
	assert.Check(t, is.Len(testenv.Running(filepath.Join(w.Dir, "home")), 0), "a git was left behind")
}

// bothHalves stands in for Claude Code. It writes to its worktree, and to the directory that --add-dir names.
const bothHalves = `[agents.claude]
command = ["sh", "-ec", '''
while [ "$1" != --add-dir ]; do shift; done
cp .env form.txt
echo endpoint > "$2/endpoint.txt"
''', "claude"]
headless = ["{prompt}"]
`

func TestTheRecipeForAFrontEndAndItsAPI(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/repos.md")
	assert.NilError(t, err)
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	assert.Assert(t, is.Len(blocks, 4))
	settings, start, land := blocks[1][1], blocks[2][1], blocks[3][1]
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Dir, "home/.config/git-agent-wt/config.toml", bothHalves)
	api, web := cloneWith(w, "api", "other"), cloneWith(w, "web")
	w.Write(web, ".agent-wt.toml", settings)
	w.Sh(web, "git add .; git commit -qm Settings; git agent-wt trust --yes")

	w.Sh(web, start)
	port := w.Run(api, "git-agent-wt", "exec", "login", "--", "printenv", "AGENT_WT_PORT")
	assert.Check(t, is.Regexp(`(?s)/api\n.*login +ready to commit.*/web\n.*login +ready to commit`, w.Sh(web, land)))
	assert.Equal(t, w.Git(api, "show", "main:endpoint.txt"), "endpoint")
	assert.Equal(t, w.Git(web, "show", "main:form.txt"), "API_URL=http://localhost:"+port)
	w.Sh(web, `alone=$(git agent-wt add alone); test ! -e "$alone/.env"`)
}
