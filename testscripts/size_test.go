//go:build unix

package testscripts

import (
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

type diskTotal struct {
	Size, Frees int64
	Command     string
}

type diskUse struct {
	Worktrees, Trash, Spares, Check, Checkpoints diskTotal
	Size, LinkedOutside                          int64
}

const (
	megabyte = 1 << 20
	// records is the room for the small files that no total counts, and for their directories.
	records = megabyte / 2
)

// installLikePnpm links 4 MB from a store, and writes 2 MB that have two names.
const installLikePnpm = `mkdir deps
ln "$HOME/store" deps/linked
head -c 2097152 /dev/urandom >deps/own
ln deps/own deps/again
`

func TestSizeAgreesWithDuAndItsCommandsFreeWhatTheySay(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Repo, "install.sh", installLikePnpm)
	w.Write(w.Repo, ".gitignore", "deps/\n*.out\n")
	w.Sh(w.Repo, `git add . && git commit -qm Install && git push -q; head -c 4194304 /dev/urandom >"$HOME/store"`)
	w.Write(w.Repo, ".git/agent-wt/config.toml", "hooks.prepare = 'sh install.sh'\nhooks.check = 'true'\n")
	w.Sh(w.Repo, `
		fill() { head -c 2097152 /dev/urandom >"$1"; }
		git agent-wt warm 1
		busy=$(git agent-wt add busy); idle=$(git agent-wt add idle); gone=$(git agent-wt add gone)
		for round in 1 2 3; do fill "$busy/draft"; git agent-wt checkpoint busy; done
		echo small >"$busy/draft"
		git agent-wt check busy
		fill "$idle/own.out"; fill "$idle/both.out"; ln "$idle/both.out" "$busy/both.out"
		ln -s "$HOME" "$idle/home.out"
		fill "$gone/log.out"; git agent-wt remove gone`)
	measure := func() diskUse {
		return testenv.Decode[struct{ Disk diskUse }](t, w.Try(w.Repo, "git-agent-wt", "list", "--size", "--json")).Disk
	}
	du := func(paths string) int64 {
		kilobytes, err := strconv.ParseInt(w.Sh(w.Dir, "du -skc "+paths+" | tail -n 1 | cut -f 1"), 10, 64)
		assert.NilError(t, err)
		return kilobytes << 10
	}
	assertNear := func(got, want int64, what string) {
		t.Helper()
		assert.Check(t, max(got-want, want-got) < records, "%s: %d, and not about %d", what, got, want)
	}
	const ours = "repo.worktrees repo/.git/agent-wt repo/.git/worktrees"

	first := measure()
	assert.Equal(t, first.Worktrees.Size, du("repo.worktrees/busy repo.worktrees/idle repo/.git/worktrees/*"))
	assert.Equal(t, first.Checkpoints.Size, du("repo/.git/agent-wt/checkpoints"))
	assertNear(first.Size, du(ours), "the sum")
	assert.Equal(t, first.LinkedOutside, du("home/store"))
	assert.Equal(t, first.Worktrees.Command, "git agent-wt remove idle")
	text := w.WT("list", "--size")
	assert.Check(t, is.Contains(text, "4.2 MB is also hard-linked elsewhere"))
	assert.Check(t, is.Contains(text, "The trash needs"))
	t.Log(text)

	// remove only moves files, so its total shrinks and the disk does not.
	w.Sh(w.Repo, first.Worktrees.Command)
	assertNear(first.Worktrees.Size-measure().Worktrees.Size, first.Worktrees.Frees, "remove")

	for _, step := range []struct {
		total func(diskUse) diskTotal
		flags string
	}{
		{func(d diskUse) diskTotal { return d.Check }, ""},
		{func(d diskUse) diskTotal { return d.Checkpoints }, " --yes"},
		{func(d diskUse) diskTotal { return d.Trash }, " --yes"},
		{func(d diskUse) diskTotal { return d.Spares }, ""},
	} {
		total, before := step.total(measure()), du(ours+" home/store")
		assert.Assert(t, total.Frees > megabyte, "%+v", total)
		assert.Check(t, strings.Contains(text, total.Command), total.Command)
		w.Sh(w.Repo, total.Command+step.flags)
		assertNear(before-du(ours+" home/store"), total.Frees, total.Command)
		assert.Check(t, is.Equal(step.total(measure()).Command, ""))
	}
	last := measure()
	assert.Equal(t, last.Trash.Size+last.Spares.Size+last.Check.Size, int64(0))
	assert.Equal(t, w.Sh(w.Dir, "cat repo.worktrees/busy/draft"), "small")
}
