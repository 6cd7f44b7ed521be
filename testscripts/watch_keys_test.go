//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
)

// listener is an agent that is done at once, and writes what it is told to ~/heard.
const listener = `agent = "listener"
[agents.listener]
command = ["sh", "-c", '''
tell() { echo "{\"hook_event_name\": \"$1\"}" | git-agent-wt event claude-code; }
printf '%s\n' "$1" | tee -a ~/heard > asked.txt
tell UserPromptSubmit
tell Stop
test "$0" = headless || exec sleep 600
''']
client = "claude-code"
interactive = ["interactive", "{prompt}"]
headless = ["headless", "{prompt}"]
resume-headless = ["headless", "{prompt}"]
`

func (s screen) hasListener() { s.Write(s.Dir, "home/.config/git-agent-wt/config.toml", listener) }

func TestWatchScrollsADiffAndOpensItsFiles(t *testing.T) {
	s := startScreen(t, `GIT_EDITOR=f() { echo "editing ${1#*.worktrees/}."; read -r _; }; f`)
	dir := s.WT("add", "big")
	s.Sh(dir, `seq -f 'first %g' 100 > a.txt; seq -f 'second %g' 50000 > 'b b.txt'; git mv README.md 'é moved.md'`)
	s.Write(dir, "c.txt", "hidden\rshown\x1b]2;taken\a\n"+strings.Repeat("-", 100)+"far right\n")
	s.press("awt watch", "Enter")
	s.shows(`(?s)› big.*4 files changed`)
	s.press("e")
	s.shows(`editing big\.`)
	s.press("Enter")
	s.shows(`› big`)
	s.press("]", "J", "J")
	s.shows(`(?s)› big.*big · diff · a\.txt[^\n]*\n[^\n]*\n│ index.*file 1 of 4`)
	s.press("+", "[", "NPage")
	s.shows(`^╭─ big · diff · a\.txt[^\n]*\n│ \+first 16 `)
	s.press("j", "j", "k")
	s.shows(`^[^\n]*\n│ \+first 17 `)
	s.press("G")
	s.shows(`(?s)\+second 50000 .*100%`)

	s.press("g", "]", "]", "C-d")
	s.shows(`^╭─ big · diff · b b\.txt[^\n]*\n│ \+second 5 `)
	s.Sh(dir, `seq 7 > 0.txt; git add 0.txt; git commit -qm Earlier 0.txt`)
	s.shows(`(?s)^[^\n]*\n│ \+second 5 .*file 3 of 5`) // the reader keeps their place
	s.press("e")
	s.shows(`editing big/b b\.txt\.`)
	s.press("Enter")
	s.shows(`file 3 of 5`)
	s.press("]")
	s.shows(`\+hidden\\rshown\\x1b\]2;taken\\a`)
	s.press("L")
	s.shows(`-far right`)
	s.press("H", "]", "e")
	s.shows(`editing big/é moved\.md\.`)
	s.press("Enter")
	s.shows(`file 5 of 5`)
	s.press("Escape")
	s.shows(`› big`)
}

func TestWatchScrollsAndFollowsALogOfAnySize(t *testing.T) {
	s := startScreen(t)
	s.Write(s.Repo, ".git/agent-wt/config.toml", `hooks.check = "seq -f 'test %g' 300; false"`)
	s.WT("run", "--name", "loud", "--detach", "--keep", "--", "sh", "-c", `seq -f 'line %g' 500; touch new`)
	s.WT("wait", "loud")
	logs, err := filepath.Glob(s.Repo + "/.git/agent-wt/tasks/*.log")
	assert.NilError(t, err)
	assert.Assert(t, is.Len(logs, 1))
	s.press("awt watch", "Enter")
	s.shows(`(?s)› loud.*line 500`)
	s.press("0", "g")
	s.shows(`(?s)› loud.*│ line 1 `)

	assert.NilError(t, os.Truncate(logs[0], 20<<30)) // one line of 20 GiB, which takes no room on the disk
	s.Sh(s.Dir, `printf '\nthe end\n' >> `+logs[0])
	s.shows(`(?s)│ line 1 .* 0% `)
	s.press("G")
	s.shows(`│ the end`)
	s.Sh(s.Dir, `echo and more >> `+logs[0])
	s.shows(`│ and more`)

	s.press("C")
	s.shows(`no log of a check`)
	s.press("c")
	s.shows(`failed · check loud`)
	s.press("+")
	s.shows(`(?s)^╭─ loud · check's log ─.*│ test 300 `)
	s.press("g")
	s.shows(`│ test 1 `)
}

func TestWatchActsOnTheRowThatTheUserSaw(t *testing.T) {
	s := startScreen(t)
	s.WT("add", "one")
	s.WT("add", "two")
	s.press("awt watch", "Enter")
	s.shows(`› one`)
	s.press("x")
	s.shows(`remove one\? y/n`)
	s.WT("remove", "one")
	s.shows(`(?s)› two.*remove one\?`)
	s.WT("add", "one")
	s.shows(`2 worktrees`)
	s.press("y")
	s.shows(`one is now another worktree`)
	s.Sh(s.Dir, "test -d repo.worktrees/one; test -d repo.worktrees/two")

	s.WT("run", "--name", "two", "--detach", "--", "sleep", "600")
	s.shows(`› two +◐ working`)
	s.press("S")
	s.shows(`stop two\? y/n`)
	s.WT("run", "--name", "one", "--tmux", "--", "sh", "-c", `printf 'Name?\007'; sleep 600`)
	s.shows(`(?s)one +● waiting.*› two`)
	s.press("y")
	s.shows(`done · stop two`)
	assert.Check(t, is.Regexp(`one +\w+ +running`, s.WT("tasks")))
	assert.Check(t, is.Regexp(`two +\w+ +stopped`, s.WT("tasks")))
}

func TestWatchPublishesOnlyAfterAYes(t *testing.T) {
	s := startScreen(t)
	dir := s.WT("add", "api")
	s.Sh(dir, "echo new > api.txt; git add .; git commit -qm Api")
	head := s.Git(dir, "rev-parse", "HEAD")
	s.press("awt watch", "Enter")
	s.shows(`› api`)
	s.press("P")
	s.shows(`publish api\? y/n`)
	s.press("Enter", "S")
	s.shows(`no task runs in api`)
	assert.Assert(t, !strings.Contains(s.capture(), "publish"), "it runs, or has run")
	assert.Assert(t, !strings.Contains(s.Git(s.Repo, "ls-remote", "origin"), head))
	s.press("P", "y")
	s.shows(`· publish api`)
	assert.Assert(t, is.Contains(s.Git(s.Repo, "ls-remote", "origin"), head))
}

func TestWatchStartsAnAgentAndShowsItsPromptBeforeThePort(t *testing.T) {
	s := startScreen(t)
	s.Write(s.Dir, "home/.config/git-agent-wt/config.toml", `agent = "missing"`)
	s.press("awt watch", "Enter")
	s.shows(`n starts an agent`)
	const prompt = `--tidy it's $HOME; and all that is near, in every file`
	s.press("n", " "+prompt, "Enter")
	s.shows(`failed · run`)
	s.hasListener()
	s.press("n", "Enter") // the prompt is still there
	s.shows(`done · run`)
	s.press("j")
	s.shows(`(?s)NAME +AGENT +STATE +FOR.*listener +✓ [a-z ]+ \d+s [^\n]*--tidy it's`)
	s.shows(`(?s)listener: --tidy it's \$HOME.*port \d`)
	assert.Assert(t, !strings.Contains(s.capture(), "PORT"))
	assert.Equal(t, s.Sh(s.Dir, "cat ~/heard"), strings.TrimSpace(prompt))
	s.Run(s.Dir, "tmux", "resize-window", "-t", "user:0", "-x", "160", "-y", "50")
	s.shows(`(?s)PORT.*all that is near.*· screen`)
}

func TestWatchMarksWorktreesThatConflictWithEachOther(t *testing.T) {
	s := startScreen(t)
	for _, name := range []string{"left", "right"} {
		s.Sh(s.WT("add", name), "echo "+name+" > README.md; git commit -qam Edit")
	}
	s.press("awt watch", "Enter")
	s.shows(`left +! ready to merge`)
	s.shows(`right +! ready to merge`)
}

func TestWatchReviewsAndFixes(t *testing.T) {
	s := startScreen(t, `GIT_EDITOR=f() { test -t 1 && echo reviewing; read -r line; echo "$line" >> "$1"; }; f`)
	s.hasListener()
	s.WT("run", "--name", "api", "--detach", "--agent", "listener", "--prompt", "begin")
	s.WT("wait", "api")
	s.press("awt watch", "Enter")
	s.shows(`› api`)
	s.press("v")
	s.shows(`reviewing`)
	s.press("> say it kindly", "Enter")
	s.shows(`(?s)done · review api.*sent 1 comment`)
	s.WT("wait", "api")
	assert.Assert(t, is.Contains(s.Sh(s.Dir, "cat ~/heard"), "say it kindly"))

	s.Sh(s.Dir, ": > ~/heard")
	s.press("f")
	s.shows(`fix api\? y/n`)
	s.press("y")
	s.shows(`done · fix api`)
	s.WT("wait", "api")
	assert.Assert(t, is.Contains(s.Sh(s.Dir, "cat ~/heard"), "asked.txt"))
}
