//go:build unix

package durability

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// worker does one agent's work in a worktree of its own, and remembers what it was told is saved.
type worker struct {
	site
	t    *testing.T
	name string
	// excuse matches the failures that the test has brought about. Nil excuses none.
	excuse *regexp.Regexp

	written         map[string]string
	commits         []string
	removed         bool
	passed, excused int
	diary           []string
}

// try keeps what each command said, to explain a loss.
func (w *worker) try(args ...string) testenv.Result {
	result := w.site.try(args...)
	w.diary = append(w.diary, fmt.Sprintf("%s: exit %d: %s\n", args, result.Code, result.Stderr))
	return result
}

func (w *worker) succeeds(result testenv.Result) bool {
	switch {
	case result.Code == 0 && result.Stderr == "":
		w.passed++
	case w.excuse != nil && w.excuse.MatchString(result.Stderr+result.Stdout):
		w.excused++
	default:
		w.t.Errorf("%s: exit %d: %s%s", w.name, result.Code, result.Stdout, result.Stderr)
	}
	return result.Code == 0
}

// comeBack gets the worktree back after a removal, even one that failed half-way.
func (w *worker) comeBack() bool {
	if w.removed {
		// 4 means that the removal was undone, or that an earlier restore got through.
		if result := w.try("restore", w.name); (result.Code != 4 || w.excuse == nil) && !w.succeeds(result) {
			return false
		}
		w.removed = false
	}
	return w.succeeds(w.try("add", w.name))
}

func (w *worker) round(n int, random *rand.Rand) {
	if !w.comeBack() {
		return
	}
	top := w.path(w.name)
	for _, name := range []string{"README.md", ".env", fmt.Sprint("src/new", n)} {
		content := fmt.Sprintln(w.name, n, strings.Repeat("x", random.IntN(20000)))
		if delete(w.written, name); os.WriteFile(filepath.Join(top, name), []byte(content), 0o666) == nil {
			w.written[name] = content
		}
	}
	if random.IntN(3) > 0 {
		// On a full disk git has failures of its own.
		result := w.Try(top, "sh", "-ec", "git add -A; git commit -q -m Work; git rev-parse HEAD")
		if result.Code == 0 || w.excuse == nil && w.succeeds(result) {
			w.commits = append(w.commits, result.Stdout)
		}
	}
	w.removed = true
	w.succeeds(w.try("remove", "--discard-changes", w.name))
	if random.IntN(2) == 0 {
		w.succeeds(w.try("add"))
	} else {
		w.succeeds(w.try("gc", "--older-than", "0s"))
	}
}

// crowd has many workers add, edit, commit, remove, restore and collect together, with housekeeping in the background.
func (s site) crowd(t *testing.T, rounds int, excuse *regexp.Regexp) []*worker {
	s.Env = append(s.Env, "AGENT_WT_BACKGROUND=1")
	workers := make([]*worker, testenv.Size(8, 32, 32))
	var group sync.WaitGroup
	for i := range workers {
		w := &worker{site: s, t: t, name: "worker" + strconv.Itoa(i), excuse: excuse, written: map[string]string{}}
		workers[i] = w
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			for n := range rounds {
				w.round(n, random)
			}
		})
	}
	group.Wait()
	return workers
}

func (s site) assertNothingLost(t *testing.T, workers []*worker) (excused int) {
	s.WT("gc", "--older-than", "0s") // it waits for the housekeeping that is under way
	s.Git(s.Repo, "gc", "--quiet", "--prune=now")
	var names []string
	passed := 0
	for _, w := range workers {
		passed, excused = passed+w.passed, excused+w.excused
		if w.site = s; w.excuse != nil {
			w.excuse = regexp.MustCompile("^note: ")
		}
		assert.Assert(t, w.comeBack())
		files, log := s.files(s.path(w.name)), s.Git(s.path(w.name), "rev-list", "--objects", "HEAD")
		for name, content := range w.written {
			assert.Assert(t, files[name].Content == content, "%s has lost %s: %s", w.name, name, w.diary)
		}
		for _, commit := range w.commits {
			assert.Assert(t, strings.Contains(log, commit), "%s has lost %s: %s", w.name, commit, w.diary)
		}
		names = append(names, w.name)
	}
	t.Logf("%d commands passed, and %d met a full disk", passed, excused)
	s.WT(append([]string{"remove", "--discard-changes"}, names...)...)
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if store.Of(s.Repo + "/.git").Held(store.HousekeepingLock) {
			return poll.Continue("housekeeping is still running")
		}
		return poll.Success()
	})
	s.assertSound()
	return excused
}

func TestCrowdLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	s.assertNothingLost(t, s.crowd(t, testenv.Size(1, 1, 20), nil))
	s.assertNoDebris()
}
