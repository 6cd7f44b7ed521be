//go:build linux

package testscripts

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

func assertSucceeded(t *testing.T, w *testenv.World, ended *task.Task) {
	t.Helper()
	assert.Equal(t, ended.State, task.Succeeded, "%v\n%s", ended.Problem, w.Try(w.Repo, "git-agent-wt", "logs", ended.ID).Stdout)
}

func TestRemoteWorkComesBack(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, `
send = [".env", "node_modules/kept"]
env = ["TOKEN_*"]
[hooks]
post-create = "mkdir -p build && echo $HOME > build/made-by"
task-done = "cat >> ../notified"`)
	h.Env = append(h.Env, "TOKEN_A=sent", "SECRET=stays")
	h.Sh(h.Repo, `git commit -q --allow-empty -m Unpushed; echo staged >> README.md; git add README.md; echo unstaged >> README.md; echo carried > new.txt
		echo key > .env; chmod 600 .env; mkdir -p node_modules/kept node_modules/other; touch node_modules/kept/a node_modules/other/b; mv ../origin.git ../out-of-reach`)

	// Unchanged, nothing is left on either side.
	idle := h.run(`git log -1 --format=%s; git status --short; stat -c %a .env; find node_modules -type f; cat build/made-by; echo "$TOKEN_A-$SECRET"
		case $AGENT_WT_NOTICE in *"worktree, $PWD."*) echo told; esac`, "--carry")
	assertSucceeded(t, h.World, idle)
	assert.Equal(t, h.WT("logs", idle.ID), "Unpushed\nMM README.md\n?? new.txt\n600\nnode_modules/kept/a\n"+h.home+"\nsent-\ntold")
	assert.Assert(t, !*idle.WorktreeKept && idle.RemotePath == nil)
	assert.Equal(t, h.Git(h.Repo, "for-each-ref", "refs/heads/worktree-*")+h.farLeftovers(), "")

	// Commits come as commits, and the rest staged or unstaged as it was.
	busy := h.run(`git commit -qm Carried; git rm -q src/app.txt; echo private > 'a "b".txt'; ln -s README.md link; chmod +x new.txt; git status --short; exit 4`, "--carry", "--name", "busy")
	assert.Equal(t, *busy.ExitCode, 4)
	assert.Equal(t, h.Git(*busy.WorktreePath, "status", "--short"), h.WT("logs", "busy"))
	assert.Equal(t, h.Git(h.Repo, "log", "-2", "--format=%s by %ae", *busy.WorktreeBranch), "Carried by test@example.com\nUnpushed by test@example.com")
	assert.Equal(t, h.Sh(*busy.WorktreePath, "readlink link; test -x new.txt; cat build/made-by"), "README.md\n"+h.Dir+"/home")
	assert.Assert(t, h.Try(h.Repo, "git", "cat-file", "-e", h.Sh(h.Repo, "echo private | git hash-object --stdin")).Code != 0, "an uncommitted file became an object")
	assert.Equal(t, h.farLeftovers(), "")
	h.Git(h.Repo, "fsck", "--strict")
	h.await("both notifications", func() bool { return h.Try(h.Dir, "grep", "-c", `"isolation":"remote"`, "notified").Stdout == "2" })

	// resume sends the worktree as it stands, and merge lands it.
	h.Sh(*busy.WorktreePath, "echo local > local.txt")
	h.WT("resume", "busy", "--", "sh", "-ec", "test -L link; mv local.txt moved.txt")
	assertSucceeded(t, h.World, oneTask(h.World, "wait", "busy"))
	h.Sh(h.Repo, "git reset -q --hard; rm new.txt")
	h.WT("merge", "busy", "--commit", "-m", "From afar")
	assert.Equal(t, h.Sh(h.Repo, "cat moved.txt; test ! -e local.txt"), "local")

	assertWordsArrived(t, oneTask(h.World, "wait", startTask(h.World, append([]string{"--isolation", "remote"}, recordWords()...)...).ID))
}

func TestRemoteTasksAreControlledLikeLocalOnes(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, "")
	late := h.run("touch work; exec sleep 60", "--timeout", "2s")
	assert.Equal(t, late.State, task.TimedOut)
	assert.Assert(t, *late.WorktreeKept)

	startTask(h.World, "--on", "far", "--name", "long", "--", "sh", "-c", "touch work; echo begun; exec sleep 60")
	h.await("output", func() bool { return h.WT("logs", "long") == "begun" })
	assert.Equal(t, h.Try(h.Repo, "git-agent-wt", "remove", "long").Code, 3)
	// What the user does to the worktree meanwhile is not overwritten.
	h.Write(h.Repo+".worktrees/long", "work", "mine")
	stopped := oneTask(h.World, "stop", "long")
	assert.Equal(t, stopped.State, task.Stopped)
	assert.Assert(t, cmp.Contains(strings.Join(stopped.Warnings, ""), "long was changed while the task was away"))
	assert.Equal(t, h.Sh(*stopped.WorktreePath, "cat work ../long/work"), "mine")

	missing := oneTask(h.World, "wait", startTask(h.World, "--on", "far", "--", "no-such-program").ID)
	assert.Equal(t, *missing.ExitCode, 127)

	// A sparse task's edits outside its cone come back too.
	h.Sh(h.Repo, "mkdir docs; echo old > docs/a; echo same > docs/b; git add docs; git commit -qm Docs")
	sparse := h.run("test ! -e docs; mkdir docs; echo new > docs/a; echo added > docs/c", "--sparse", "src")
	assertSucceeded(t, h.World, sparse)
	assert.Equal(t, h.Sh(*sparse.WorktreePath, "cat docs/*; git status --short"), "new\nadded\n M docs/a\n?? docs/c")

	// What a snapshot cannot carry keeps the host's copy, and the result says where.
	assert.Equal(t, h.farLeftovers(), "")
	nested := h.run("git init -q inner; git -C inner -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m Inner; touch outer")
	_, path, _ := strings.Cut(*nested.RemotePath, ":")
	assert.Equal(t, h.Git(filepath.Join(path, "inner"), "log", "--format=%s"), "Inner")
	h.Sh(*nested.WorktreePath, "test -f outer")
}

func TestCuttingTheConnectionLosesNothing(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, "")
	h.Sh(h.Repo, "head -c 2000000 /dev/urandom > big; git add big; git commit -qm Big")

	// During the upload.
	h.up.Store(1e6)
	startTask(h.World, "--on", "far", "--name", "cut", "--", "sh", "-ec", `echo start >> ~/starts; seq 5000
		until test -e ~/go; do sleep 0.05; done
		seq 5001 10000; head -c 2000000 /dev/urandom > result; cp result ~; git add result; git commit -qm Result; echo draft > notes; touch ~/done`)
	h.await("output", func() bool { return strings.HasSuffix(h.WT("logs", "cut"), "\n5000") })
	assert.Equal(t, h.cuts.Load(), int32(1))

	// During the run, which goes on. The state says where the work is.
	h.refusing.Store(true)
	h.cut()
	away := h.awaitState(task.Unreachable)
	assert.Assert(t, cmp.Contains(away.Problem.Message, *away.RemotePath))
	h.Write(h.home, "go", "")
	h.await("the end", func() bool { _, err := os.Stat(filepath.Join(h.home, "done")); return err == nil })

	// The laptop restarts, and then the download is cut too.
	supervisor := h.Sh(h.Repo, `sed -E 's/.*"supervisor":\{"pid":([0-9]+).*/\1/' .git/agent-wt/tasks/`+away.ID+".json")
	h.Sh(h.Repo, "kill -9 "+supervisor)
	h.await("the supervisor's end", func() bool { return strings.Contains(h.WT("tasks", "--json"), "nothing is connected") })
	h.down.Store(1e6)
	h.refusing.Store(false)
	ended := oneTask(h.World, "wait", "cut")
	assertSucceeded(t, h.World, ended)
	assert.Equal(t, h.cuts.Load(), int32(2))
	assert.Equal(t, h.WT("logs", "cut"), h.Sh(h.Dir, "seq 10000"))
	assert.Equal(t, h.Sh(*ended.WorktreePath, "cmp result "+h.home+"/result; git status --short; cat "+h.home+"/starts"), "?? notes\nstart")
	assert.Equal(t, h.farLeftovers(), "")

	// A later task sends little.
	h.up.Store(math.MaxInt64)
	assertSucceeded(t, h.World, h.run("test -f big"))
	assert.Assert(t, math.MaxInt64-h.up.Load() < 100_000)
}

// Each round cuts a little later, until every message of the conversation has been hit.
func TestATaskNeverStartsTwice(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, "")
	const script = "echo $AGENT_WT_TASK >> ~/starts; echo output; echo work > work"
	assertSucceeded(t, h.World, h.run(script))
	h.up.Store(math.MaxInt64)
	h.down.Store(math.MaxInt64)
	assertSucceeded(t, h.World, h.run(script))
	up, down, step := math.MaxInt64-h.up.Load(), math.MaxInt64-h.down.Load(), int64(400)
	if os.Getenv("AGENT_WT_TEST_LONG") == "1" {
		step = 40
	}
	for back := int64(100); back < 1400; back += step {
		for _, cutAt := range []func(){func() { h.up.Store(up - back) }, func() { h.down.Store(down - back) }} {
			cutAt()
			ended := h.run(script)
			assertSucceeded(t, h.World, ended)
			assert.Equal(t, h.WT("logs", ended.ID)+" "+h.Sh(*ended.WorktreePath, "cat work"), "output work")
			assert.Equal(t, h.Run(h.home, "grep", "-c", ended.ID, "starts"), "1")
			h.up.Store(math.MaxInt64)
			h.down.Store(math.MaxInt64)
		}
	}
	assert.Assert(t, h.cuts.Load() > 2)
	assert.Equal(t, h.farLeftovers(), "")
}

func TestAHostThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, "")
	assert.Assert(t, cmp.Contains(h.WT("doctor", "--on", "far"), "no problems found"))

	// A banner is skipped, and named.
	h.Write(h.home, "noisy", "#!/bin/sh\nprintf 'Welcome\\033[2J'\nexec git-agent-wt \"$@\"\n")
	h.Sh(h.Repo, "chmod +x "+h.home+"/noisy; echo \"program = '"+h.home+"/noisy'\" >> .git/agent-wt/config.toml")
	assert.Assert(t, cmp.Contains(h.Try(h.Repo, "git-agent-wt", "doctor", "--on", "far").Stdout, `login banner on stdout, which was skipped: "Welcome\x1b[2J"`))
	greeted := h.run("true")
	assertSucceeded(t, h.World, greeted)
	assert.Assert(t, cmp.Contains(greeted.Warnings[0], "login banner"))

	for _, each := range []struct {
		spoil func()
		want  string
	}{
		{func() { h.Write(h.home, "noisy", "#!/bin/sh\necho git-agent-wt serve protocol 99\n") }, `speaks protocol "99"`},
		{func() { h.Sh(h.home, "rm noisy") }, "far seems not to have " + h.home + "/noisy"},
		{func() { h.refusing.Store(true) }, "no git-agent-wt answered on far: "},
	} {
		each.spoil()
		checked := h.Try(h.Repo, "git-agent-wt", "doctor", "--on", "far")
		assert.Equal(t, checked.Code, 1)
		assert.Assert(t, cmp.Contains(checked.Stderr, each.want))
		failed := h.run("true")
		assert.Equal(t, failed.State, task.Unreachable)
		assert.Assert(t, cmp.Contains(failed.Problem.Message, each.want))
		assert.Assert(t, !*failed.WorktreeKept)
		assert.Equal(t, h.Try(h.Repo, "git-agent-wt", "wait", failed.ID).Code, 125)
	}
}

func TestAStopGivesUpOnAHostThatIsGoneForGood(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, "")
	id := startTask(h.World, "--on", "far", "--", "sh", "-c", "until test -e ~/go; do sleep 0.05; done").ID
	h.awaitState(task.Running)
	h.refusing.Store(true)
	h.cut()
	h.awaitState(task.Unreachable)
	h.Write(h.home, "go", "")
	record := ".git/agent-wt/tasks/" + id + ".json"
	h.Sh(h.Repo, `kill -9 $(sed -E 's/.*"supervisor":\{"pid":([0-9]+).*/\1/' `+record+")")
	h.await("the supervisor's end", func() bool { return strings.Contains(h.WT("tasks", "--json"), "nothing is connected") })
	h.Sh(h.Repo, `sed -i -E 's/"silentSince":"[0-9]+/"silentSince":"2001/' `+record)
	ended := oneTask(h.World, "stop", id)
	assert.Assert(t, ended.State == task.Unreachable && ended.EndedAt != nil)
	assert.Assert(t, cmp.Contains(ended.Problem.Message, *ended.RemotePath))
}
