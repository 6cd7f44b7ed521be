//go:build unix

package installs

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/testscripts/seeded"
)

// history is one repository, and the steps that have happened to it.
type history struct {
	*testenv.World
	t         *testing.T
	seed      int
	random    *rand.Rand
	outcomes  *seeded.Tally
	installer installer
	// steps is printed when the history fails.
	steps []string
	names int
	live  []*worktree
	// references holds what a fresh clone gives, by the id of its tree.
	references map[string]reference
}

type worktree struct {
	Name, Path, Prepared string
	// fresh is what it held when it was made.
	fresh listing
}

func newHistory(t *testing.T, seed int, outcomes *seeded.Tally) *history {
	h := &history{t: t, seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 0)), outcomes: outcomes}
	h.references = map[string]reference{}
	h.installer = shellInstaller
	if seed%pnpmEvery == 0 {
		testenv.Need(t, "node", "pnpm")
		h.installer = pnpmInstaller
	}
	h.World = testenv.NewWorld(t, t.TempDir(), projectFiles)
	h.Env = append(h.Env, "npm_config_offline=true", "npm_config_update_notifier=false")
	t.Cleanup(func() {
		// Occupants leave directories that only root could empty.
		h.Try(h.Dir, "chmod", "-R", "u+rwX", ".")
		if t.Failed() {
			t.Logf("Repeat it with AGENT_WT_TEST_FIRST_HISTORY=%d AGENT_WT_TEST_HISTORIES=1. Its steps:\n%s", seed, strings.Join(h.steps, "\n"))
		}
	})
	return h
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

// name has not been used yet.
func (h *history) name(prefix string) string {
	h.names++
	return fmt.Sprint(prefix, h.names)
}

func (h *history) note(format string, args ...any) {
	h.steps = append(h.steps, fmt.Sprintf(format, args...))
}

// do runs a script that must succeed.
func (h *history) do(dir, script string) {
	h.note("in %s: %s", filepath.Base(dir), script)
	h.Sh(dir, script)
}

// ours runs the program under test in the main checkout, and requires an exit code.
func (h *history) ours(code int, args ...string) testenv.Result {
	result := h.Try(h.Repo, seeded.Binary(), slices.Concat(args, []string{"--json"})...)
	h.note("git agent-wt %s", strings.Join(args, " "))
	assert.Equal(h.t, result.Code, code, "the exit code of %s\n%s%s", args[0], result.Stderr, result.Stdout)
	return result
}

func (h *history) play() {
	h.outcomes.Add("histories")
	h.startProject()
	h.chooseSettings()
	for range 5 {
		h.add()
		for len(h.live) > h.random.IntN(2) {
			h.finish(pick(h, h.live...))
		}
		if h.oneIn(4) {
			h.commit(h.Repo, pick(h, changes...)(h).whole())
		}
	}
	// What the last occupant did is still put to the test.
	h.add()
}

func (h *history) chooseSettings() {
	settings := fmt.Sprintf("base = 'main'\npool.max = %d\n", pick(h, 1, 2))
	settings += fmt.Sprintf("hooks.prepare = %q\nhooks.check = %q\n", h.installer.command, checkHook)
	// The list leaves out what the generator reads, so the product must observe that.
	if !h.oneIn(4) && recordsReads(h.t, h.Dir) {
		settings += "setup.inputs = " + h.installer.inputs + "\n"
	}
	h.note("settings:\n%s", settings)
	h.Write(h.Repo, ".git/agent-wt/config.toml", settings)
	if h.oneIn(2) {
		h.ours(0, "warm", "1")
	}
}

// add makes a worktree, which must equal a fresh install.
func (h *history) add() {
	args := []string{"add", h.name("task")}
	if h.oneIn(5) {
		// The oldest commit has no project yet.
		commits := strings.Fields(h.Git(h.Repo, "rev-list", "--first-parent", "main"))
		args = append(args, "--base", pick(h, commits[:len(commits)-1]...))
	}
	w := testenv.Decode[worktree](h.t, h.ours(0, args...))
	h.outcomes.Add("prepared %s", w.Prepared)
	w.fresh = h.reference(h.Git(w.Path, "rev-parse", "HEAD")).files
	h.mustEqual("the new worktree, prepared "+w.Prepared, h.list(w.Path, w.Path), w.fresh)
	h.live = append(h.live, &w)
}

// finish has the occupant work, and then lands or discards the worktree.
func (h *history) finish(w *worktree) {
	h.live = slices.DeleteFunc(h.live, func(other *worktree) bool { return other == w })
	h.commit(w.Path, h.drawWork(w))
	if h.oneIn(2) {
		h.judge(w, "check")
		h.commit(w.Path, h.drawWork(w))
	}
	h.judge(w, pick(h, "check", "merge", "merge"))

	for range 1 + h.random.IntN(4) {
		h.do(w.Path, h.drawHarm(w.fresh))
	}
	left := h.list(w.Path, w.Path)
	h.ours(0, "remove", "--force", w.Name)
	if h.oneIn(4) {
		h.ours(0, "restore", w.Name)
		h.outcomes.Add("restored")
		h.mustEqual("the restored worktree", h.list(w.Path, w.Path), left)
		h.ours(0, "remove", "--force", w.Name)
	}
}

// drawWork returns a script that changes the project. Some changes break it, and some add a test that litters.
func (h *history) drawWork(w *worktree) string {
	change := pick(h, changes...)(h)
	script := change.whole()
	if h.oneIn(3) {
		script = change.source
	}
	if h.oneIn(2) {
		script += fmt.Sprintf("\ncat >litter/%s.sh <<'END'\n%s\nEND", h.name("litter"), h.drawHarm(w.fresh))
	}
	return script
}

// commit runs a script and commits the result. A file of its own keeps every commit from being empty.
func (h *history) commit(dir, script string) {
	name := h.name("change")
	h.do(dir, fmt.Sprintf("%s\n%s\necho >notes/%s; git add -A; git commit -qm %[3]s", script, h.installer.lock, name))
}

// judge runs check or merge, which must see the files of a fresh clone and agree with its tests.
func (h *history) judge(w *worktree, command string) {
	want := h.reference(h.Git(h.Repo, "rev-parse", "main"), h.Git(w.Path, "rev-parse", "HEAD"))
	h.outcomes.Add("verdict %d", want.code)
	h.Sh(h.Dir, "rm -rf home/seen home/seen-at")
	if command == "merge" {
		h.ours(want.code, "merge", "--keep", w.Name)
	} else {
		h.ours(want.code, "check", w.Name)
	}
	// The hook does not run after a conflict, a failed install or a remembered pass.
	if at := h.Try(h.Dir, "cat", "home/seen-at"); at.Code == 0 && want.files != nil {
		h.outcomes.Add("check's files compared")
		h.mustEqual("the check's checkout", h.list(filepath.Join(h.Dir, "home/seen"), at.Stdout), want.files)
	}
}

// checkHook copies the checkout as the first run of a command finds it. A second run may test the target alone.
const checkHook = `if [ ! -e ~/seen ]; then pwd -P >~/seen-at; cp -RPp . ~/seen; fi; sh test.sh`
