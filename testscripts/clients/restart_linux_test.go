package clients

import (
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
)

func TestClaudeGoesOnAfterARestart(t *testing.T) {
	s, m := claude.start(t)
	restart := func() {
		s.Run(s.Dir, "tmux", "kill-server")
		s.Try(s.Repo, "git-agent-wt", "wait", "job")
		assert.Assert(t, is.Regexp(`job +cut off +claude: paginate the tags`, s.WT("list")))
		s.WT("resume", "--all")
	}
	m.will(claude.shell("git status"), step{hangs: true})
	s.WT("run", "--name", "job", "--tmux", "--agent", "claude", "--prompt", "paginate the tags")
	s.eventually("tool_result", m.conversation)

	m.will(say("Paginated."))
	restart()
	s.awaitActivity("job", "done: Paginated.")
	assert.Assert(t, is.Regexp(`(?s)paginate the tags.*You were cut off`, m.conversation()))

	// Now that it is done, it comes back with its conversation, and is asked nothing.
	m.will(say("Unasked."))
	restart()
	s.eventually("Paginated.", s.screen)
	s.awaitActivity("job", "done")
	assert.Equal(t, m.conversation(), "")
}
