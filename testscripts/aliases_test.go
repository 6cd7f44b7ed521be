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

// shellPageBlock returns the code block in that language from docs/shell.md.
func shellPageBlock(t *testing.T, language string) string {
	page, err := os.ReadFile("../docs/shell.md")
	assert.NilError(t, err)
	blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1)
	assert.Equal(t, len(blocks), 1)
	return string(blocks[0][1])
}

func TestDocumentedGitAliases(t *testing.T) {
	uses := map[string]string{
		"wt":  `test "$(git wt add one)" = "$root/one"`,
		"wts": `git worktree add -q ../theirs; git wts >../out; grep -q SIZE ../out; grep -q theirs ../out`,
		"pr": `git push -q origin "$(git commit-tree -p HEAD -m Proposed HEAD^{tree}):refs/pull/7/head"
			test "$(git -C "$(git pr 7)" log -1 --format=%s)" = Proposed`,
		"fork":     `echo draft >README.md; git fork try; grep -q draft "$root/try/README.md"; grep -q draft README.md`,
		"isolated": `git isolated sh -c 'pwd -P' >../out; grep -q "^$root/agent-" ../out; test ! -e "$(cat ../out)"`,
		"land": `git wt add fix; for n in 1 2; do echo $n >"$root/fix/README.md"; git -C "$root/fix" commit -qam "Step $n"; done
			git land fix; grep -q 2 README.md; test "$(git rev-list --count HEAD)" = 2`,
		"tidy":     mergeElsewhere + `git tidy; test ! -e "$root/merged"; test -e "$root/open"`,
		"unremove": `git wt add fix; echo draft >"$root/fix/notes"; git wt remove --force fix; git unremove fix; test -e "$root/fix/notes"`,
	}
	aliases := shellPageBlock(t, "gitconfig")
	documented := regexp.MustCompile(`(?m)^\t(\w+) =`).FindAllStringSubmatch(aliases, -1)
	assert.Equal(t, len(documented), len(uses))
	for _, match := range documented {
		t.Run(match[1], func(t *testing.T) {
			t.Parallel()
			assert.Assert(t, uses[match[1]] != "", "the alias has no test")
			w := testenv.NewWorld(t, t.TempDir(), nil)
			w.Write(w.Dir, "home/.config/git/config", aliases)
			w.Sh(w.Repo, `root=$PWD.worktrees; `+uses[match[1]])
		})
	}
}

// mergeElsewhere leaves two worktrees with commits. One has landed on the remote, as only a fetch will show.
const mergeElsewhere = `for name in merged open; do
		p=$(git agent-wt add $name); echo $name >"$p/$name"; git -C "$p" add .; git -C "$p" commit -qm $name
	done
	git -C ../origin.git fetch -q ../repo worktree-merged:main
`

func TestDocumentedShellFunctions(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, shell)
			w := testenv.NewWorld(t, t.TempDir(), nil)
			there := w.Repo + ".worktrees/fix"
			out := w.Run(w.Repo, shell, "-c", shellPageBlock(t, "bash")+`
				wcd 'bad name' || pwd; win missing echo ran || echo refused
				(wcd fix && pwd); win fix pwd; pwd`)
			assert.DeepEqual(t, strings.Split(out, "\n"), []string{w.Repo, "refused", there, there, w.Repo})
		})
	}
}

func TestDocumentedNightlyCollection(t *testing.T) {
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Sh(w.Repo, mergeElsewhere+shellPageBlock(t, "sh"))
	const scheduleFields = 5
	w.Sh(w.Dir, strings.SplitN(shellPageBlock(t, "crontab"), " ", scheduleFields+1)[scheduleFields])
	assert.Equal(t, w.Sh(w.Repo+".worktrees", "ls"), "open")
	log, err := os.ReadFile(filepath.Join(w.Dir, "home/.agent-wt-gc.log"))
	assert.NilError(t, err)
	assert.Assert(t, regexp.MustCompile(`removed +merged`).Match(log), string(log))
}
