//go:build unix

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

const bashCompletion = "/usr/share/bash-completion/bash_completion"

// completingShell starts an interactive shell. Ctrl-T prints the line as [[number:line]], and clears it.
func completingShell(t *testing.T, w *testenv.World, shell, setup string) *terminal {
	home := filepath.Join(w.Dir, "home")
	args := []string{"-i"}
	switch shell {
	case "bash":
		if _, err := os.Stat(bashCompletion); err != nil {
			testenv.Lack(t, "bash-completion")
		}
		w.Write(home, ".bashrc", ". "+bashCompletion+"\n"+setup+`
			bind -x '"\C-t": echo "[[$((++n)):$READLINE_LINE]]"; READLINE_LINE='; PS1='ready> '`)
	case "zsh":
		args = []string{"-d", "-i"}
		w.Write(home, ".zshrc", "fpath=(~/functions $fpath); autoload -U compinit; compinit -u -D\n"+setup+`
			show() { print -r -- "[[$((++n)):$BUFFER]]"; BUFFER= }; zle -N show; bindkey -e '^T' show; PS1='ready> '`)
	case "fish":
		w.Write(home, ".local/share/fish/generated_completions/none", "") // or fish starts a scan of all man pages
		w.Write(home, ".config/fish/config.fish", setup+`
			function show; set -g n (math 0$n + 1); echo "[[$n:"(commandline)"]]"; commandline ''; end
			bind \ct show; set fish_autosuggestion_enabled 0; function fish_prompt; echo 'ready> '; end`)
	}
	cmd := w.Command(w.Repo, shell, args...)
	cmd.Env = append(cmd.Env, "TERM=xterm")
	term := startTerminal(t, cmd, 200)
	term.expect("ready>")
	return term
}

// completes types each start and a tab, and expects the rest to appear.
func completes(t *testing.T, term *terminal, cases [][2]string) {
	t.Helper()
	for i, c := range cases {
		term.send(c[0] + "\t\x14")
		shown := fmt.Sprintf(`\[\[%d:(.*)\]\]`, i+1)
		term.expect(shown)
		term.lock.Lock()
		line := regexp.MustCompile(shown).FindSubmatch(term.output)[1]
		term.lock.Unlock()
		assert.Check(t, regexp.MustCompile("^"+regexp.QuoteMeta(c[0]+c[1])+"[ /]?$").Match(line), "%q gave %q", c[0], line)
	}
}

func completionWorld(t *testing.T, shell string) *testenv.World {
	testenv.Need(t, shell)
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Sh(w.Repo, `git agent-wt add fix-login; git agent-wt add user/feature; git agent-wt add discarded; git agent-wt remove discarded
		git agent-wt run --name linter --team backend -- true
		printf '[hosts.buildbox]\ncommand = ["false"]\n' >.git/agent-wt/config.toml
		git tag release-1; git branch 'odd$(id)'; git init -q ../elsewhere
		git config --global alias.wt agent-wt; git config --global alias.wtrm 'agent-wt remove'; git config --global alias.bang '!git agent-wt'`)
	return w
}

func TestCompletion(t *testing.T) {
	for shell, setup := range map[string]string{
		"bash": `eval "$(git agent-wt shell-init bash)"`,
		"zsh":  `eval "$(git agent-wt shell-init zsh)"`,
		"fish": `git agent-wt shell-init fish | source`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			completes(t, completingShell(t, completionWorld(t, shell), shell, setup), [][2]string{
				{"git agent-w", "t"},
				{"git agent-wt rem", "ove"},
				{"git agent-wt remove --disc", "ard-changes"},
				{"git agent-wt add --no-s", "etup"},
				{"git agent-wt remove --force fi", "x-login"},
				{"git agent-wt remove fix-login ", "user/feature"},
				{"git agent-wt add --base rel", "ease-1"},
				{"git agent-wt add --base=origin/m", "ain"},
				{"git agent-wt add --base=HEAD us", "er/feature"},
				{"git agent-wt add --base od", `d\$\(id\)`},
				{"git agent-wt restore d", "iscarded"},
				{"git agent-wt logs -f ", "linter"},
				{"git agent-wt wait --team ", "backend"},
				{"git agent-wt run --on ", "buildbox"},
				{"git agent-wt run -- git-agent-w", "t"},
				{"git agent-wt run --prompt-file READ", "ME.md"},
				{"git agent-wt exec fi", "x-login"},
				{"git agent-wt exec fix-login -- git-agent-w", "t"},
				{"git agent-wt run -- cat READ", "ME.md"},
				{"git agent-wt shell-init z", "sh"},
				{"git agent-wt add --sparse=sr", "c"},
				{"git agent-wt diff fix-login -- READ", "ME.md"},
				{"git agent-wt trash e", "mpty"},
				{"git agent-wt help doc", "tor"},
				{"git agent-wt install cl", "aude-code"},
				{"git agent-wt adopt sr", "c"},
				{"git agent-wt status READ", ""},
				{"git -C ../elsewhere agent-wt path fi", ""},
				{"git -C src agent-wt path fi", "x-login"},
				{"awt sta", "tus"},
				{"awt status fi", "x-login"},
				{"git-agent-wt path us", "er/feature"},
				{"git wt path fi", "x-login"},
				{"git wtrm us", "er/feature"},
				{"git bang path fi", "x-login"},
			})
		})
	}
}

// A package installs the scripts as files, which each shell finds without shell-init.
func TestPackagedCompletion(t *testing.T) {
	for shell, path := range map[string]string{
		"bash": ".local/share/bash-completion/completions/git-agent-wt",
		"zsh":  "functions/_git-agent-wt",
		"fish": ".local/share/fish/vendor_conf.d/git-agent-wt.fish",
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			w := completionWorld(t, shell)
			script, err := os.ReadFile("../internal/ui/cli/completions/git-agent-wt." + shell)
			assert.NilError(t, err)
			w.Write(filepath.Join(w.Dir, "home"), path, string(script))
			completes(t, completingShell(t, w, shell, ""), [][2]string{
				{"git agent-wt status fi", "x-login"},
				{"git wt rem", "ove"},
			})
		})
	}
}
