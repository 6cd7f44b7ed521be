package clients

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestReviewCommentReachesTheModel(t *testing.T) {
	s, m := claude.start(t)
	s.Sh(s.Repo, `seq -f 'kept %g' 30 > before.txt; seq -f 'row %g' 30 > cut.txt; printf 'a\r\nb\r\n' > dos.txt
		git add . && git commit -qm Files && git push -q`)
	s.WT("add", "job")
	m.will(say("Done."))
	s.WT("run", "--name", "job", "--tmux", "--agent", "claude", "--prompt", "work",
		"--", "--permission-mode=acceptEdits")
	s.awaitActivity("job", "done: Done.")
	s.Sh(s.worktree("job"), `git mv before.txt after.txt; sed -i 's/kept 20/renamed line/' after.txt
		git commit -qam Move
		sed -i '/^row 2$/d; /^row 25$/d' cut.txt; printf 'dos line\r\n' >> dos.txt
		mkdir 'my docs'; printf 'title\nspaced line\n' > 'my docs/read mé.txt'`)
	s.Write(s.Dir, "comments.sed", `/^+renamed line/a > about the rename
/^-row 25/a > about the deletion
/^+dos line/a > about CRLF
/^+spaced line/a > about the spaces
`)
	s.Env = append(s.Env, "GIT_EDITOR=sed -i -f "+s.Dir+"/comments.sed")
	review := func(answer string) {
		m.will(say(answer))
		s.WT("review", "job", "--all")
		s.awaitActivity("job", "done: "+answer)
	}
	assertHeard := func(times int) {
		for _, want := range []string{
			"on after.txt:20 (renamed from before.txt):\n> about the rename\nThe line:\n| +renamed line\n",
			"on cut.txt:25 (a line that you deleted, with the number that it had):\n> about the deletion\n",
			"on dos.txt:3:\n> about CRLF\nThe line:\n| +dos line\n",
			"on my docs/read mé.txt:2:\n> about the spaces\n",
			"| +title\n| +spaced line",
		} {
			want = strings.ReplaceAll(want, "\n", `\n`)
			assert.Check(t, strings.Count(m.conversation(), want) == times, "%s, in:\n%s", want, s.screen())
		}
	}

	review("Read in the pane.")
	assertHeard(1)

	s.WT("stop", "job")
	review("Read after a resume.")
	assertHeard(2)
}

func TestReviewReachesThePaneOfAnAgentStartedByHand(t *testing.T) {
	s, m := claude.start(t)
	s.WT("install", "claude-code", "--user")
	s.WT("add", "job")
	s.Write(s.worktree("job"), "notes.txt", "ask @README.md\n")
	m.will(say("First."))
	s.Run(s.Dir, "tmux", "new-session", "-d", "-c", s.worktree("job"), "-x", "150", "-y", "40", "bash", "--norc")
	s.Run(s.Dir, "tmux", "send-keys", "claude begin", "Enter")
	s.awaitActivity("job", "done: First.")
	s.eventually("turn-end", func() string { return s.WT("checkpoint", "job", "--list") })

	s.Write(s.Dir, "comments.sed", "/^+ask/a > about the note\n")
	s.Env = append(s.Env, "GIT_EDITOR=sed -i -f "+s.Dir+"/comments.sed")
	m.will(say("Second."))
	sent := testenv.Decode[struct{ Way string }](t, s.Try(s.Repo, "git-agent-wt", "review", "job", "--json"))
	assert.Equal(t, sent.Way, "pane")
	s.awaitActivity("job", "done: Second.")
	assertHas(t, m.conversation(), "about the note", "The hunk (-0,0 +1):", `+ask \\@README.md`)
}
