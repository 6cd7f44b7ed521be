//go:build unix

package testscripts

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// Each writer takes the worktree "work" from the old files to the new ones. A filter on z.slow, which
// git writes last, lets a case act in the middle of that.
const (
	oldFiles = `
echo old | tee a.txt lock other.txt; echo installed > .gitignore; git add .; git commit -qm Old; git push -q
mkdir -p .git/info .git/agent-wt ../far
echo '*.slow filter=slow' > .git/info/attributes
git config filter.slow.clean cat; git config filter.slow.required true
git config filter.slow.smudge 'if mv "$HOME/meanwhile" "$HOME/ran" 2>/dev/null; then . "$HOME/ran"; fi; cat'
cat > .git/agent-wt/config.toml <<END
background = false
setup.inputs = ["lock"]
hooks.prepare = "cp lock installed"
hosts.far.command = ["env", "HOME=$PWD/../far"]
END
git agent-wt add work`
	commitNewFiles = `echo new | tee a.txt lock z.slow; git add .; git -c user.name=T -c user.email=t@example.com commit -qm New`
	// The filter's parent is git, whose parent is the writer.
	killTheWriter = `echo $PPID > "$HOME/git"; kill -9 $(ps -o ppid= -p $PPID); exit 1`
)

var writers = map[string]struct{ prepare, run string }{
	"sync":  {commitNewFiles, `git agent-wt sync work`},
	"merge": {`cd "$(git agent-wt add child --base worktree-work)"; ` + commitNewFiles, `git agent-wt merge child`},
	"rewind": {
		// A checkpoint would hold a filtered file itself, and so put it back without the filter.
		`info=$PWD/.git/info; mv "$info/attributes" "$info/later"; cd "$(git agent-wt path work)"; ` + commitNewFiles + `
		git agent-wt checkpoint; git reset -q --hard HEAD~; mv "$info/later" "$info/attributes"`,
		`git agent-wt rewind work --to 1`,
	},
	"remote result": {`true`, `git agent-wt run --on far --name work -- sh -c '` + commitNewFiles + `'
		until test -e "$HOME/git" || test ! -e .git/agent-wt/locks/task-*; do sleep 0.05; done`},
}

// liveEdit is one writer, ready to run.
type liveEdit struct {
	*testenv.World
	t        *testing.T
	top, run string
}

// write runs the writer, and in the middle of its writing a script in the worktree.
func (e liveEdit) write(meanwhile string) testenv.Result {
	e.Sh(e.Repo, "cat > \"$HOME/meanwhile\" <<'END'\ncd '"+e.top+"'; unset GIT_OBJECT_DIRECTORY\n"+meanwhile+"\nEND")
	result := e.Try(e.Repo, "sh", "-ec", e.run)
	e.Sh(e.Repo, `if test -e "$HOME/git"; then while ps -o stat= -p "$(cat "$HOME/git")" | grep -qv Z; do sleep 0.05; done; rm "$HOME/git"; fi`)
	return result
}

func (e liveEdit) assertInterrupted() { e.Sh(e.Repo, `test -e "$HOME/ran"`) }

// version asserts that HEAD, the index and the files agree, but for the user's own edits, and says whether they are old or new.
func (e liveEdit) version(edited ...string) string {
	assert.Equal(e.t, e.Git(e.top, "diff", "--cached", "--name-only"), "")
	assert.Equal(e.t, e.Git(e.top, "ls-files", "--modified", "--others", "--exclude-standard"), strings.Join(edited, "\n"))
	e.Git(e.top, "update-index", "--force-write-index") // no lock is left
	return e.Git(e.top, "show", "HEAD:lock")
}

var mishaps = map[string]func(*testing.T, liveEdit){
	"an edit stays": func(t *testing.T, e liveEdit) {
		result := e.write(`echo mine >> a.txt`)
		e.assertInterrupted()
		assert.Equal(t, result.Code, 0, result.Stderr)
		assert.Equal(t, e.version("a.txt"), "new")
		assert.Equal(t, e.Sh(e.top, "tail -n 1 a.txt"), "mine")
	},
	"a commit stays": func(t *testing.T, e liveEdit) {
		e.write(`git update-ref HEAD "$(git commit-tree -p HEAD -m Meanwhile 'HEAD^{tree}')"`)
		e.assertInterrupted()
		assert.Assert(t, is.Contains(e.Git(e.top, "log", "--format=%s"), "Meanwhile"))
		e.version()
	},
	"a running task is left alone": func(t *testing.T, e liveEdit) {
		e.WT("run", "--detach", "--name", "work", "--", "sleep", "60")
		defer e.WT("stop", "work")
		result := e.write("true")
		assert.Assert(t, is.Contains(result.Stdout+result.Stderr, "still at work"))
		assert.Equal(t, e.version(), "old")
	},
	"a changed input is installed": func(t *testing.T, e liveEdit) {
		result := e.write("true")
		assert.Equal(t, result.Code, 0, result.Stderr)
		assert.Equal(t, e.version(), "new")
		if strings.Contains(e.run, "--on far") { // the host's code does not run here unasked
			assert.Equal(t, e.Sh(e.top, "cat installed"), "old")
			e.WT("add", "work", "--setup")
		}
		assert.Equal(t, e.Sh(e.top, "cat installed"), "new")
	},
	"a kill is recovered": func(t *testing.T, e liveEdit) {
		e.write(killTheWriter)
		e.assertInterrupted()
		assert.Assert(t, is.Contains(e.Try(e.Repo, "git-agent-wt", "path", "work").Stderr, "an interrupted"))
		assert.Equal(t, e.version(), "old")
	},
	"a damaged journal is reported": func(t *testing.T, e liveEdit) {
		e.write(killTheWriter)
		e.Sh(e.Repo, `journal=$(find .git/agent-wt -name fast-forward.json -o -path '*/edits/*.json'); : > "$journal"`)
		assert.Assert(t, is.Contains(e.Try(e.Repo, "git-agent-wt", "path", "work").Stderr, "doctor --fix"))
		e.WT("doctor", "--fix")
		e.Sh(e.Repo, `git agent-wt rewind work --to "$(ls .git/agent-wt/checkpoints/work | sed -n 's/\.json$//p' | sort -n | tail -n 1)"`)
		assert.Equal(t, e.version(), "old")
	},
}

func TestEveryWriterMeetsEveryMishap(t *testing.T) {
	t.Parallel()
	for name, writer := range writers {
		for mishap, check := range mishaps {
			t.Run(name+"/"+mishap, func(t *testing.T) {
				t.Parallel()
				w := testenv.NewWorld(t, t.TempDir(), nil)
				w.Sh(w.Repo, oldFiles)
				w.Sh(w.Repo, writer.prepare)
				check(t, liveEdit{World: w, t: t, top: w.WT("path", "work"), run: writer.run})
			})
		}
	}
}
