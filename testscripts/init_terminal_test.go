//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// answerInit runs init on a terminal, and types keys at every question. It returns the exit code and the screen.
func answerInit(t *testing.T, w *testenv.World, keys string) (int, string) {
	term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "init"), 120)
	for isOver := false; !isOver; {
		term.expect(`\[y/N\] |Next, start|error:`)
		term.lock.Lock()
		isOver = !strings.HasSuffix(string(term.output[:term.read]), "[y/N] ")
		term.lock.Unlock()
		if !isOver {
			term.send(keys)
		}
	}
	return term.finish()
}

func TestInitOffersWhatIsLeft(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "make", "bash")
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{"Makefile": "test:\n\ttest -f Makefile\n", ".mcp.json": "{}\n"})
	w.Sh(w.Dir, "mkdir bin && echo 'exit 1' > bin/claude && chmod +x bin/claude")
	w.Env = append(w.Env, "SHELL=bash", "PATH="+w.Dir+"/bin:"+w.Sh(w.Dir, `echo "$PATH"`))
	for keys, wantCode := range map[string]int{"n\n": 0, "\x04": 0, "\x03": 130} {
		code, shown := answerInit(t, w, keys)
		assert.Equal(t, code, wantCode, shown)
		assert.Assert(t, is.Regexp(`tests +make test`, shown))
		assert.Equal(t, strings.Contains(shown, "Connect bash?"), keys == "n\n", shown)
		assert.Equal(t, w.Git(w.Repo, "status", "--porcelain"), "?? .agent-wt.toml")
		assert.Equal(t, w.Sh(w.Dir, "find home -name '.bash*'"), "")
	}
	code, shown := answerInit(t, w, "y\n")
	assert.Equal(t, code, 0, shown)
	assert.Assert(t, is.Regexp(`(?s)Approve.*Try the check.*passed.*would update.*Connect claude-code.*Connect bash`, shown))
	assert.Assert(t, strings.Count(shown, "\n") < 50, "the offers scroll away:\n%s", shown)
	_, shown = answerInit(t, w, "n\n")
	assert.Assert(t, !strings.Contains(shown, "[y/N]"), shown)

	w.WT("run", "--name", "one", "--", "sh", "-c", "echo work > work && git add -A && git commit -qm Work")
	w.WT("merge", "one")
	assert.Equal(t, w.Git(w.Repo, "diff", "--name-only", "origin/main", "main"), "work")
}

func TestInitConnectsTheShell(t *testing.T) {
	t.Parallel()
	for shell, file := range map[string]string{"bash": ".bashrc", "zsh": "zdot/.zshrc", "fish": ".config/fish/config.fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, shell)
			w := testenv.NewWorld(t, t.TempDir(), nil)
			w.Env = append(w.Env, "SHELL="+shell)
			const own = "# caf\xe9\r\n# git agent-wt shell-init\nalias mine=true"
			w.Write(w.Dir, "dotfile", own)
			w.Write(w.Dir, "home/.zshenv", "ZDOTDIR=$HOME/zdot\n")
			w.Write(w.Dir, "home/.bash_profile", ". ~/.bashrc\n")
			rc := filepath.Join(w.Dir, "home", file)
			w.Sh(w.Dir, "chmod 640 dotfile && mkdir -p home/zdot home/.config/fish")
			assert.NilError(t, os.Symlink(filepath.Join(w.Dir, "dotfile"), rc))
			for range 2 {
				code, shown := answerInit(t, w, "y\n")
				assert.Equal(t, code, 0, shown)
			}
			text := w.Sh(w.Dir, "cat dotfile")
			assert.Assert(t, strings.HasPrefix(text, own+"\n"))
			assert.Equal(t, strings.Count(text, "shell-init "+shell), 1)
			assert.Assert(t, is.Regexp(`^-rw-r-----`, w.Sh(w.Dir, "ls -l dotfile")))
			term := startTerminal(t, w.Command(w.Repo, shell, "-i", "-c", "awt help init"), 120)
			term.expect(`agent-wt init`)
			term.finish()
		})
	}
}

func TestFirstWorktreeMentionsInitOnce(t *testing.T) {
	t.Parallel()
	for file, first := range map[string][]string{".env": {"add", "one"}, "yarn.lock": {"run", "--name", "one", "--", "true"}} {
		w := testenv.NewWorld(t, t.TempDir(), nil)
		assert.Equal(t, w.Try(w.Repo, "git-agent-wt", "add", "plain").Stderr, "")
		w.Write(w.Repo, file, "")
		assert.Assert(t, is.Contains(w.Try(w.Repo, "git-agent-wt", first...).Stderr, "'git agent-wt init'"))
		assert.Equal(t, w.Try(w.Repo, "git-agent-wt", "add", "two").Stderr, "")
	}
}
