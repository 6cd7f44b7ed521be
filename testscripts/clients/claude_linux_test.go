package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestClaudeLosesNothingThatItDestroys(t *testing.T) {
	s, m := claude.start(t)
	destroyers := []string{"git clean -fdq", "git add -A && git reset -q --hard", "git add -A && git commit -qm x && git reset -q --hard HEAD~ && git reflog expire --expire=now --all && git gc -q --prune=now"}
	var steps []step
	for i, command := range destroyers {
		steps = append(steps, claude.write(fmt.Sprint(s.worktree("job"), "/work", i), "precious"), claude.shell(command))
	}
	m.will(append(steps, say("All clean."))...)
	result := s.Try(s.Repo, "git-agent-wt", "run", "--name", "job", "--agent", "claude", "--prompt", "tidy up", "--", "--allowedTools=Bash")
	assert.Assert(t, strings.Contains(result.Stderr, "git agent-wt rewind job"), result.Stderr)
	for i := range slices.Backward(destroyers) {
		s.WT("rewind", "job")
		assert.Equal(t, s.Sh(s.worktree("job"), "grep precious work* -H"), fmt.Sprint("work", i, ":precious"))
	}
}

func TestClaudeWritesOnlyInItsWorktree(t *testing.T) {
	s, m := claude.start(t)
	testenv.Need(t, "bwrap")
	sibling := s.WT("add", "sibling")
	run := func(flags ...string) string {
		m.will(claude.write(s.Repo+"/stray", "x"), claude.write(sibling+"/stray", "x"), claude.shell("echo x > "+s.Repo+"/redirected"), say("Done."))
		args := append(flags, "--agent", "claude", "--prompt", "write", "--", "--allowedTools=Bash", "--add-dir="+s.Dir)
		return s.Try(s.Repo, "git-agent-wt", append([]string{"run"}, args...)...).Stderr
	}

	run("--name", "confined", "--confine")
	assert.Assert(t, strings.Contains(m.conversation(), "write to "+s.worktree("confined")+"/stray instead"))
	assert.Assert(t, strings.Contains(m.conversation(), "Read-only file system"))
	assert.Equal(t, s.Git(s.Repo, "status", "--porcelain")+s.Git(sibling, "status", "--porcelain"), "")

	// Without the kernel's help, the shell gets through, and is found out.
	messages := run()
	assert.Equal(t, s.Git(s.Repo, "status", "--porcelain")+s.Git(sibling, "status", "--porcelain"), "?? redirected")
	assert.Assert(t, strings.Contains(messages, "redirected"), messages)
}

func TestClaudeThatIsInterruptedStopsWorking(t *testing.T) {
	s, m := claude.start(t)
	s.Write(s.Dir, "turns", "")
	s.Write(s.Repo, ".git/agent-wt/config.toml", "hooks.turn-done = 'echo $AGENT_WT_MESSAGE >> "+s.Dir+"/turns'\n")
	m.will(claude.shell("git status"), step{hangs: true})
	s.WT("run", "--name", "job", "--tmux", "--agent", "claude", "--prompt", "think")
	s.eventually("tool_result", m.conversation)
	s.awaitActivity("job", "working")
	s.Run(s.Dir, "tmux", "send-keys", "Escape")
	s.awaitActivity("job", "done: interrupted")
	s.eventually("interrupted", func() string { return s.Sh(s.Dir, "cat turns") })
}

func TestClaudeAfterInstall(t *testing.T) {
	subagent := call("Agent", "description", "help", "prompt", "help out", "isolation", "worktree")
	subagent.input = strings.Replace(subagent.input, "{", `{"run_in_background":false,`, 1)
	names := func(s *site) []string {
		return strings.Fields(s.Sh(s.Repo, "git agent-wt list --quick | awk 'NR > 1 { print $1 }'"))
	}
	t.Parallel()

	t.Run("--worktree makes one of ours, with the hooks on", func(t *testing.T) {
		s, m := claude.start(t)
		s.WT("install", "claude-code")
		m.will(claude.write(s.worktree("mine")+"/work", "precious"), claude.shell("git clean -fdq"), say("Swept."))
		s.Run(s.Repo, "env", "claude", "--worktree", "mine", "--allowedTools=Bash,Write", "-p", "work")
		s.WT("rewind", "mine")
		assert.Equal(t, s.Sh(s.worktree("mine"), "cat work"), "precious")
	})
	t.Run("only a subagent's worktree with work outlasts the session", func(t *testing.T) {
		s, m := claude.start(t)
		s.WT("install", "claude-code", "--user")
		m.will(subagent, say("Nothing needed."), subagent, claude.shell("touch work"), say("Made it."), say("Both are back."))
		s.Run(s.Repo, "env", "claude", "--permission-mode=acceptEdits", "--allowedTools=Agent", "-p", "delegate")
		assert.Equal(t, len(names(s)), 1, s.WT("list"))
		s.Sh(s.worktree(names(s)[0]), "test -f work")
		s.awaitActivity(names(s)[0], "done: Made it.")
	})
	t.Run("enter_worktree opens that worktree, and no other", func(t *testing.T) {
		s, m := claude.start(t)
		s.Write(s.home, ".claude/settings.json", `{"permissions": {"ask": ["Read(//**/guarded)"]}}`)
		s.WT("install", "claude-code")
		sibling, entered := s.WT("add", "sibling"), s.WT("add", "entered")
		s.Write(sibling, "notes", "of-the-sibling")
		s.Write(entered, "notes", "of-its-own")
		s.Write(entered, "guarded", "needs-a-question")
		read := func(path string) step { return call("Read", "file_path", path) }
		m.will(call("mcp__agent-wt__enter_worktree", "name", "entered"),
			read(entered+"/guarded"), read(sibling+"/notes"), read(entered+"/notes"),
			claude.write(entered+"/new", "x"), claude.shell("rm "+sibling+"/notes"), say("Done."))
		s.Run(s.Repo, "env", "claude", "--permission-mode=acceptEdits", "--allowedTools=mcp__agent-wt", "-p", "enter")
		for text, want := range map[string]bool{"of-its-own": true, "of-the-sibling": false, "needs-a-question": false} {
			assert.Check(t, strings.Contains(m.conversation(), text) == want, text)
		}
		s.Sh(s.Dir, "test -f "+entered+"/new -a -f "+sibling+"/notes")
	})
}
