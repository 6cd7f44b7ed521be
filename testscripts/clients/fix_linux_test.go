package clients

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Of three agents, the second conflicts with the first, and the third breaks the tests together with it.
// Claude Code stays in its pane, and Codex is resumed. Each has only the permissions of its preset.
func TestThreeAgentsLandThroughFix(t *testing.T) {
	t.Parallel()
	t.Run("Codex has the conflict", func(t *testing.T) { landThreeAgents(t, codex, claude) })
	t.Run("Claude Code has the conflict", func(t *testing.T) { landThreeAgents(t, claude, codex) })
}

func landThreeAgents(t *testing.T, conflicting, breaking client) {
	s, codexModel := codex.start(t)
	models := map[string]*model{codex.name: codexModel, claude.name: startModel(t)}
	claude.configure(s, models[claude.name].url)
	const tests = `for file in *_test.sh; do sh -e $file || exit 1; done`
	s.Write(s.Repo, "shop.sh", "price() { echo 3; }\n")
	s.Write(s.Repo, "shop_test.sh", ". ./shop.sh; price\n")
	s.Sh(s.Repo, "git add . && git commit -qm Shop")
	s.Write(s.Repo, ".git/agent-wt/config.toml", "hooks.check = '"+tests+"'\n")

	// willCommit scripts a turn. The arguments after the name are files and their text, in turn.
	willCommit := func(c client, name string, files ...string) {
		var steps []step
		for ; len(files) > 0; files = files[2:] {
			path, text := s.worktree(name)+"/"+files[0], files[1]+"\n"
			if c.name == codex.name {
				text = "'" + text + "'" // it writes with the shell
			} else {
				steps = append(steps, call("Read", "file_path", path))
			}
			steps = append(steps, c.write(path, text))
		}
		commit := "git commit -m " + name
		if disk.Exists(s.worktree(name)) && name == "raise" { // the second turn concludes a merge, as the message says
			commit = "git commit --no-edit --cleanup=strip"
		}
		models[c.name].will(append(steps, c.shell("git add --all"), c.shell(commit), say("Committed."))...)
	}
	start := func(c client, name string, flags ...string) {
		run := []string{"run", "--team", "shop", "--name", name, "--agent", c.name, "--prompt", "begin"}
		s.WT(append(run, flags...)...)
		s.awaitActivity(name, "done: Committed.")
	}
	// The check of Claude Code's auto mode needs a real server.
	flags := map[string][]string{claude.name: {"--tmux", "--", "--permission-mode=acceptEdits"}}
	willCommit(claude, "rename", "shop.sh", "cost() { echo 3; }", "shop_test.sh", ". ./shop.sh; cost")
	start(claude, "rename")
	willCommit(conflicting, "raise", "shop.sh", "price() { echo 4; }")
	start(conflicting, "raise", flags[conflicting.name]...)
	willCommit(breaking, "receipt", "receipt_test.sh", ". ./shop.sh; price")
	start(breaking, "receipt", flags[breaking.name]...)

	first := s.Try(s.Repo, "git-agent-wt", "merge", "--team", "shop")
	assert.Equal(t, first.Code, 5, first.Stderr)
	assert.Assert(t, is.Contains(first.Stderr, "git agent-wt fix raise"))
	before := s.Git(s.Repo, "rev-parse", "main")

	willCommit(conflicting, "raise", "shop.sh", "cost() { echo 4; }")
	willCommit(breaking, "receipt", "receipt_test.sh", ". ./shop.sh; cost")
	fixed := s.Try(s.Repo, "git-agent-wt", "fix", "--team", "shop", "--wait", "--json")
	assert.Equal(t, fixed.Code, 0, "%s\n%s\n%s", fixed.Stdout, fixed.Stderr, s.screen())
	type fix struct {
		Name        string
		Problems    []string
		Sent, Ready bool
		Rounds      int
	}
	assert.DeepEqual(t, testenv.Decode[struct{ Fixes []fix }](t, fixed).Fixes, []fix{
		{Name: "raise", Problems: []string{"conflict"}, Sent: true, Ready: true, Rounds: 1},
		{Name: "receipt", Problems: []string{"check"}, Sent: true, Ready: true, Rounds: 1},
	})
	assert.Assert(t, strings.Contains(models[conflicting.name].conversation(), "stopped at a conflict"))
	assert.Assert(t, strings.Contains(models[breaking.name].conversation(), "not found"), "the log did not arrive")
	assert.Equal(t, s.Git(s.Repo, "rev-parse", "main"), before, "fix has landed something")

	s.WT("merge", "--team", "shop", "--stop")
	assert.Equal(t, len(strings.Split(s.Git(s.Repo, "worktree", "list"), "\n")), 1)
	s.Git(s.Dir, "clone", "-q", s.Repo, "fresh")
	assert.Equal(t, s.Sh(s.Dir+"/fresh", "cat shop.sh; "+tests), "cost() { echo 4; }\n4\n4")
}
