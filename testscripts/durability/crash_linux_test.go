//go:build amd64 || arm64

package durability

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// mishap answers every call from the chosen one on.
type mishap func(c call, first bool) syscall.Errno

func killEveryProcess(c call, _ bool) syscall.Errno {
	_ = syscall.Kill(c.thread, syscall.SIGKILL)
	return syscall.EIO
}

func killEveryProcessAtOnce(c call, first bool) syscall.Errno {
	if first {
		_ = syscall.Kill(c.command, syscall.SIGKILL)
	}
	return killEveryProcess(c, first)
}

func pressCtrlC(c call, first bool) syscall.Errno {
	if first {
		_ = syscall.Kill(-c.command, syscall.SIGINT)
	}
	return 0
}

func fillTheDisk(c call, _ bool) syscall.Errno {
	if c.needsSpace {
		return syscall.ENOSPC
	}
	return 0
}

// runStepped returns the calls that the command made up to the one of that number, where the mishap begins.
func (s site) runStepped(t *testing.T, args []string, at int, strike mishap) (calls []call) {
	s.stepped(t, args, func(int) {}, func(c call) syscall.Errno {
		if len(calls) > at {
			return strike(c, false)
		}
		// Between two calls that only concern scratch files or our locks, nothing that lasts has changed.
		if strings.HasPrefix(c.path, s.Dir+"/tmp/") || strings.Contains(c.path, "/agent-wt/locks") {
			return 0
		}
		if calls = append(calls, c); len(calls) > at {
			return strike(c, true)
		}
		return 0
	})
	return calls
}

func (s site) stepped(t *testing.T, args []string, started func(pid int), decide func(call) syscall.Errno) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	assert.NilError(t, err)
	defer null.Close()
	assert.NilError(t, os.MkdirAll(s.Dir+"/tmp", 0o777))
	cmd := s.Command(s.Repo, "git-agent-wt", args...)
	cmd.Env = append(cmd.Environ(), "TMPDIR="+s.Dir+"/tmp")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = null, null, null, &syscall.SysProcAttr{Setpgid: true}
	err = step(cmd, func() { started(cmd.Process.Pid) }, decide)
	if errors.Is(err, errNoStepper) {
		testenv.Lack(t, err.Error())
	}
	assert.NilError(t, err)
}

const never = 1 << 30

// stepCounts remembers the number of steps of each operation, by its name.
var stepCounts sync.Map

// countSteps runs an operation undisturbed, unless another test has done so.
func countSteps(t *testing.T, op operation) int {
	if steps, known := stepCounts.Load(op.name); known {
		return steps.(int)
	}
	s := newSite(t, t.TempDir())
	op.prepare(s)
	steps := len(s.runStepped(t, op.command, never, nil))
	stepCounts.Store(op.name, steps)
	return steps
}

// atEveryStep lets the mishap strike each operation at each of its steps in turn, or in a short run at a few of them.
func atEveryStep(t *testing.T, strike mishap, few int, check func(site)) {
	t.Parallel()
	for _, op := range operations {
		t.Run(op.name, func(t *testing.T) {
			steps := countSteps(t, op)
			assert.Assert(t, steps > 30, "the stepper saw only %d calls", steps)
			for _, at := range sampleSteps(t, steps, few) {
				t.Run(fmt.Sprintf("%03d", at), func(t *testing.T) {
					t.Parallel()
					s := newSite(t, t.TempDir())
					work := op.prepare(s)
					calls := s.runStepped(t, op.command, at, strike)
					t.Logf("struck before %s %s", calls[len(calls)-1].name, calls[len(calls)-1].path)
					check(s)
					s.assertRecovers(op, work, at)
				})
			}
		})
	}
}

// Git dies too, as when a container stops, and leaves its lock files.
func TestKillAtEveryStep(t *testing.T) {
	atEveryStep(t, killEveryProcessAtOnce, 3, func(site) {})
}

func TestFullDiskAtEveryStep(t *testing.T) {
	atEveryStep(t, fillTheDisk, 1, func(site) {})
}

func TestCtrlCAtEveryStep(t *testing.T) {
	atEveryStep(t, pressCtrlC, 1, func(s site) {
		report := s.try("doctor")
		assert.Assert(s.T, !strings.Contains(report.Stdout, "killed while"), "it was left to the next command: %s", report.Stdout)
	})
}

// Each round kills a command after a random time, and then the command that would have fixed it.
func TestKillAtRandomMoments(t *testing.T) {
	t.Parallel()
	for round := range testenv.Size(2, 6, 500) {
		t.Run(fmt.Sprintf("%03d", round), func(t *testing.T) {
			t.Parallel()
			random := seededRandom(t)
			op := operations[round%len(operations)]
			s := newSite(t, t.TempDir())
			if random.IntN(3) == 0 {
				s.preferReftable()
			}
			work := op.prepare(s)
			for range 1 + random.IntN(2) {
				s.killAtRandom(t, op.command, random)
			}
			s.assertRecovers(op, work, random.IntN(3))
		})
	}
}

// killAtRandom counts its delay from a random step, so that the moments cover the command on a machine of any speed.
func (s site) killAtRandom(t *testing.T, args []string, random *rand.Rand) {
	countdown, delay, withGit := random.IntN(150), time.Duration(random.Int64N(int64(3*time.Millisecond))), random.IntN(2) == 0
	var command *os.Process
	var struck atomic.Bool
	s.stepped(t, args, func(pid int) { command, _ = os.FindProcess(pid) }, func(c call) syscall.Errno {
		if countdown--; countdown == -1 {
			time.AfterFunc(delay, func() { struck.Store(command.Kill() == nil) })
		}
		if withGit && struck.Load() {
			return killEveryProcess(c, false)
		}
		return 0
	})
	t.Logf("killed: %t", struck.Load())
}

// Ctrl-C has the same effect, but only in the instant before git has registered its lock for cleanup.
func TestRestoreLeavesNoLockWhenGitDiesRefreshingTheIndex(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	work := s.addVictim(valuableWork)
	s.WT("remove", "--discard-changes", victim)
	s.Sh(s.Repo, `mkdir -p .git/info; echo '* filter=fatal' > .git/info/attributes`)
	s.Git(s.Repo, "config", "filter.fatal.clean", `if grep -qe --refresh /proc/$PPID/cmdline; then touch "$HOME/killed"; kill -KILL $PPID; fi; cat`)
	s.WT("restore", victim)
	s.Sh(s.Repo, `rm "$HOME/killed" .git/info/attributes`)
	s.assertState(s.path(victim), *work)
	s.Git(s.path(victim), "commit", "--quiet", "--allow-empty", "--message", "Git still works here")
}
