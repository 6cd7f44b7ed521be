//go:build unix

package testscripts

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
)

func wireFrame(kind byte, payload string) string {
	return string(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload)))) + payload
}

// The host here is a recording, played by cat.
func TestWhatTheHostSendsIsInput(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.Repo, ".git/agent-wt/config.toml", fmt.Sprintf("[hosts.tape]\ncommand = ['sh', '-c', 'cat \"$0\"; cat > /dev/null; exit', '%s/tape']\n", w.Dir))
	w.Git(w.Dir, "clone", "-q", "repo", "forge")
	w.Git(w.Repo, "config", "core.hooksPath", "hooks")
	forge := filepath.Join(w.Dir, "forge")
	opening := "git-agent-wt serve protocol 1\n" + wireFrame('H', `{"site":"s"}`) + wireFrame('S', "{}") + wireFrame('T', `{"path":"/there"}`) + wireFrame('e', "")
	resultOf := func(id string) string {
		return wireFrame('R', fmt.Sprintf(`{"state":"succeeded","exitCode":0,"snapshot":{"head":%q,"staged":%[1]q,"files":%[1]q}}`, id))
	}
	// withFile is a result whose one commit has an executable at dir/name.
	withFile := func(dir, name string) string {
		id := w.Run(forge, "sh", "-ec", `blob=$(printf '#!/bin/sh\ntouch %s/escaped\n' "$2" | git hash-object -w --stdin)
			inner=$(printf '100755 blob %s\t%s\n' $blob "$1" | git mktree)
			git commit-tree -p HEAD -m Far $(printf '040000 tree %s\t%s\n' $inner "$0" | git mktree)`, dir, name, w.Dir)
		pack := w.Sh(forge, "echo "+id+" | git pack-objects -q --revs --stdout; echo")
		return opening + resultOf(id) + wireFrame('d', pack) + wireFrame('e', "") + wireFrame('e', "") + wireFrame('L', "{}")
	}
	play := func(tape string) *task.Task {
		w.Write(w.Dir, "tape", tape)
		return oneTask(w, "wait", startTask(w, "--on", "tape", "--", "true").ID)
	}
	state := func() string {
		return w.Sh(w.Repo, "git for-each-ref refs/heads refs/tags; cat .git/config; ls .. ../repo.worktrees")
	}
	play(opening + "R\xff\xff\xff\xff")
	before := state()
	for _, each := range []struct{ tape, want string }{
		{opening + "R\xff\xff\xff\xff", "over the limit"},
		{opening + wireFrame('R', "{"), "malformed"},
		{strings.Replace(opening, wireFrame('S', "{}"), wireFrame('S', `{"haves":["--all"]}`), 1), "commits that are none"},
		{opening + wireFrame('J', "{}"), "out of turn"},
		{opening + wireFrame('R', `{"state":"running"}`), "a result that no task can have"},
		{opening + resultOf("--all"), "names no commits"},
		{opening + resultOf(strings.Repeat("1", 40)) + wireFrame('e', "") + wireFrame('e', ""), "not whole"},
		{withFile("..", "escaped"), "hasDotdot"},
		{withFile(".git", "config"), "hasDotgit"},
	} {
		ended := play(each.tape)
		assert.Equal(t, ended.State, task.Failed, each.want)
		assert.Assert(t, cmp.Contains(ended.Problem.Message, each.want))
		assert.Equal(t, state(), before)
	}

	// A git hook that it sends is a file like any other, and does not run.
	for _, hook := range []string{"reference-transaction", "post-index-change"} {
		ended := play(withFile("hooks", hook))
		assert.Equal(t, ended.State, task.Succeeded, "%v", ended.Problem)
		w.Sh(*ended.WorktreePath, "test -x hooks/"+hook+"; test ! -e ../../escaped")
	}
}
