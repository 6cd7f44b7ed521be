//go:build linux

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

func TestFiftyTasksEndInATrueState(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "flock")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	kinds := []struct {
		script string
		state  task.State
		works  bool
	}{
		{`echo "$0" > work`, task.Succeeded, true},
		{`true`, task.Succeeded, false},
		{`echo "$0" > work; git add work; git commit -qm Work; exit 3`, task.Failed, true},
		{`echo "$0" > work; kill -9 $PPID $$`, task.Lost, true},
		{`kill -9 $PPID; echo "$0" > work`, task.Lost, true},
	}
	count := testenv.Size(10, 50, 50)
	// All are alive at once: each waits for a lock that is let go after the last has started.
	gate := startTerminal(t, w.Command(w.Dir, "flock", "gate", "sh", "-c", "echo held; read line"), 80)
	gate.expect("held")
	var starting sync.WaitGroup
	started := make([]testenv.Result, count)
	for i := range count {
		starting.Go(func() {
			started[i] = w.Try(w.Repo, "git-agent-wt", "run", "--detach", "--ephemeral", "--name", fmt.Sprint("t", i), "--",
				"sh", "-c", `flock -s "$1" true; `+kinds[i%len(kinds)].script, strconv.Itoa(i), filepath.Join(w.Dir, "gate"))
		})
	}
	starting.Wait()
	for _, result := range started {
		assert.Equal(t, result.Code, 0, result.Stderr)
	}
	gate.send("\n")
	w.Try(w.Repo, "git-agent-wt", "wait")
	w.WT("gc", "--older-than", "0s")

	for i := range count {
		kind, ended := kinds[i%len(kinds)], oneTask(w, "wait", fmt.Sprint("t", i))
		assert.Equal(t, ended.State, kind.state, ended.Name)
		assert.Equal(t, *ended.WorktreeKept, kind.works, "%s: %v", ended.Name, ended.KeptBecause)
		if kind.works {
			poll.WaitOn(t, poll.FileExists(filepath.Join(*ended.WorktreePath, "work")), patiently)
		}
	}
	w.Git(w.Repo, "fsck", "--strict")
}

// peakMemory reads VmHWM out of a process's status, in megabytes.
func peakMemory(t *testing.T, status string) float64 {
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(status)
	assert.Assert(t, match != nil, status)
	kilobytes, err := strconv.ParseFloat(match[1], 64)
	assert.NilError(t, err)
	return kilobytes / 1000
}

func TestOutputDoesNotGrowTheSupervisor(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	size := testenv.Size[int64](100e6, 100e6, 1e9)
	started := startTask(w, "--detach", "--", "sh", "-c", `head -c "$0" /dev/zero; cat /proc/$PPID/status > status`, fmt.Sprint(size))
	ended := oneTask(w, "wait", started.ID)
	log, err := os.Stat(*ended.LogPath)
	assert.NilError(t, err)
	assert.Equal(t, log.Size(), size)
	peak := peakMemory(t, w.Run(*ended.WorktreePath, "cat", "status"))
	t.Logf("the supervisor peaked at %.1f MB", peak)
	assert.Assert(t, peak < 32)
}
