//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestAwtMovesTheShell(t *testing.T) {
	// Each step is valid in all three shells. Its output is the directory, and two variables.
	steps := []struct{ command, want string }{
		{"cd src", "repo/src||outer"},
		{"awt enter one", "repo.worktrees/one/src|one|1"},
		{"awt enter two", "repo.worktrees/two/src|two|2"},
		{"awt enter -", "repo.worktrees/one/src|one|1"},
		{"awt enter 'bad name' || echo failed", "failed\nrepo.worktrees/one/src|one|1"},
		{"git agent-wt exit || echo stays", "stays\nrepo.worktrees/one/src|one|1"},
		{"awt enter -h >/dev/null", "repo.worktrees/one/src|one|1"},
		{"touch work; awt exit --remove || echo refused", "refused\nrepo.worktrees/one/src|one|1"},
		{"awt enter two; awt exit --remove", "repo/src||outer"},
		{"awt exit || echo none", "none\nrepo/src||outer"},
		{"awt enter one; cd /; awt exit", "repo/src||outer"},
		{"awt enter -", "repo.worktrees/one/src|one|1"},
		{"awt enter -", "repo/src||outer"},
		{"awt list --quick | grep -c worktree-", "1\nrepo/src||outer"},
	}
	for shell, load := range map[string]string{
		"bash": `eval "$(git agent-wt shell-init bash)"`, "zsh": `eval "$(git agent-wt shell-init zsh)"`, "fish": "git agent-wt shell-init fish | source",
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, shell)
			dir := filepath.Join(t.TempDir(), `it's $(a) \ "dir"`)
			assert.NilError(t, os.Mkdir(dir, 0o777))
			w := testenv.NewWorld(t, dir, nil)
			w.Env = append(w.Env, "AGENT_WT_SLOT=outer")
			script, want := []string{load}, []string(nil)
			for _, step := range steps {
				script = append(script, step.command, `printf '%s|%s|%s\n' "$PWD" "$AGENT_WT_NAME" "$AGENT_WT_SLOT"`)
				want = append(want, step.want)
			}
			result := w.Try(w.Repo, shell, "-c", strings.Join(script, "\n"))
			assert.Equal(t, strings.ReplaceAll(result.Stdout, w.Dir+"/", ""), strings.Join(want, "\n"), result.Stderr)
		})
	}
}

func TestEnterOpensAShell(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Env = append(w.Env, "SHELL=bash")
	term := startTerminal(t, w.Command(filepath.Join(w.Repo, "src"), "git", "agent-wt", "enter", "fix"), 200)
	term.send(`cd /; echo "in $OLDPWD as $AGENT_WT_NAME."` + "\n")
	term.expect(regexp.QuoteMeta("in " + w.Repo + ".worktrees/fix/src as fix."))

	refused := w.Try(w.Repo, "git-agent-wt", "remove", "fix")
	assert.Equal(t, refused.Code, 3, "a live session holds its worktree, wherever the shell stands")
	term.send(`cd -; git agent-wt enter other; echo "code $?"; touch draft` + "\n")
	term.expect("code 2")
	term.send("exit\n")
	term.expect(`(?s)kept fix at .*1 untracked file: src/draft`)
	code, _ := term.finish()
	assert.Equal(t, code, 0)
	w.WT("remove", "--discard-changes", "fix")
}
