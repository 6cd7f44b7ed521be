package clients

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
)

// Each client gets a long message in its pane, and then one by resume. Each turn ends the wait and runs the hook once.
func TestMessagesReachAnAgentBothWays(t *testing.T) {
	t.Parallel()
	all := []client{claude, codex}
	if os.Getenv("AGENT_WT_TEST_LONG") != "" {
		all = append(all, gemini, opencode)
	}
	for _, c := range all {
		t.Run(c.name, func(t *testing.T) {
			s, m := c.start(t)
			s.Write(s.Dir, "turns", "")
			hook := fmt.Sprintf("hooks.turn-done = 'echo $AGENT_WT_MESSAGE >> %s/turns'\n", s.Dir)
			s.Write(s.Repo, ".git/agent-wt/config.toml", hook)
			awaitAnswer := func(words string) {
				t.Helper()
				result := s.Try(s.Repo, "git-agent-wt", "wait", "--turn", "job", "--timeout", "90s")
				assert.Assert(t, is.Contains(result.Stdout, "job: done: "+words), "%s\n%s", result.Stderr, s.screen())
			}
			comment := func(mark, answer string) {
				t.Helper()
				var lines strings.Builder
				for n := range 400 {
					fmt.Fprintf(&lines, "> %s-%d %s\n", mark, n, strings.Repeat("word ", 13))
				}
				s.Write(s.Dir, "comment", lines.String())
				m.will(say(answer))
				s.Sh(s.Repo, "GIT_EDITOR='cat "+s.Dir+"/comment >>' git agent-wt review job --all")
				awaitAnswer(answer)
				for _, text := range []string{"the first prompt", mark + "-0 ", mark + "-399 "} {
					assert.Assert(t, strings.Contains(m.conversation(), text), "the model has not heard %q", text)
				}
			}

			m.will(say("One."))
			s.WT("run", "--name", "job", "--tmux", "--agent", c.name, "--prompt", "the first prompt")
			awaitAnswer("One.")
			s.Write(s.worktree("job"), "work.txt", "work\n")
			comment("typed", "Two.")
			s.WT("stop", "job")
			comment("resumed", "Three.")
			tasks := s.WT("tasks", "--json")
			assert.Assert(t, is.Contains(tasks, `"state": "succeeded"`))
			assert.Assert(t, !strings.Contains(tasks, "acceptEdits"), "the agent gained the mode of a headless run")
			turns := func() string { return s.Sh(s.Dir, "cat turns") }
			s.eventually("Three.", turns)
			assert.DeepEqual(t, strings.Fields(turns()), []string{"One.", "Two.", "Three."})
		})
	}
}

// A real client picks up a message too quickly to show that the wait lasts until then.
func TestWaitLastsUntilAMessageIsPickedUp(t *testing.T) {
	s := newSite(t)
	s.Write(s.Dir, "slow.sh", `fire() {
	echo "{\"hook_event_name\": \"$1\", \"last_assistant_message\": \"$2\"}" | git-agent-wt event claude-code
}
fire Stop ready
while read -r message; do
	until test -e "$0.go"; do sleep 0.05; done
	fire UserPromptSubmit
	fire Stop "got $message"
done
`)
	s.WT("run", "--name", "job", "--tmux", "--", "sh", s.Dir+"/slow.sh")
	assert.Assert(t, is.Contains(s.WT("wait", "--turn", "job", "--timeout", "1m"), "done: ready"))
	s.WT("send", "job", "--raw", "hello")
	assert.Equal(t, s.Try(s.Repo, "git-agent-wt", "wait", "--turn", "job", "--timeout", "300ms").Code, 124)
	s.Write(s.Dir, "slow.sh.go", "")
	assert.Assert(t, is.Contains(s.WT("wait", "--turn", "job", "--timeout", "1m"), "done: got hello"))
}
