package clients

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// workWithAgent adds the worktree job, with a conversation that fix could resume.
func (h *hosted) workWithAgent() string {
	claude.configure(h.site, startModel(h.t).url)
	path := h.work("job")
	h.WT("run", "--name", "job", "--agent", "claude", "--prompt", "first request")
	return path
}

// publishWith publishes the worktree job, and gives its request the jobs and the threads.
func (h *hosted) publishWith(jobs []job, threads ...thread) {
	h.publish("job")
	pushed := h.Git(h.worktree("job"), "rev-parse", "HEAD")
	h.with(func() { h.requests[0].commit, h.requests[0].jobs, h.requests[0].threads = pushed, jobs, threads })
}

// unsent returns the message that fix has for the agent of job, and what it tells the user.
func (h *hosted) unsent() (message, notes string) {
	result := h.Try(h.Repo, "git-agent-wt", "fix", "job", "--dry-run", "--json")
	fixes := testenv.Decode[struct{ Fixes []struct{ Message string } }](h.t, result).Fixes
	assert.Equal(h.t, len(fixes), 1, result.Stdout)
	return fixes[0].Message, result.Stderr
}

func saying(path string, comments ...comment) thread {
	return thread{path: path, line: 7, comments: comments}
}

func assertHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.Check(t, cmp.Contains(text, part))
	}
}

func assertLacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.Check(t, !strings.Contains(text, part), "found %q in %.2000s", part, text)
	}
}

func TestFixSendsOnlyCurrentFailuresAndWritersComments(t *testing.T) {
	onBothForges(t, func(t *testing.T, h *hosted) {
		h.workWithAgent()
		h.unsent()
		assert.Equal(t, h.count("POST"), 0, "a branch that was never pushed needs no forge")

		var threads []thread
		for range 110 {
			threads = append(threads, thread{isResolved: true, comments: []comment{{maintainer, "NEVER: resolved"}}})
		}
		threads = append(threads,
			saying("my page.go", comment{maintainer, "Rename this"}, comment{stranger, "NEVER: a reply"},
				comment{reader, "NEVER: a reader"}, comment{unknown, "NEVER: unknown"}, comment{maintainer, "And test it"}),
			saying("b.go", comment{stranger, "NEVER: a stranger"}, comment{maintainer, "NEVER: an answer to a stranger"}),
			saying("c.go", comment{reader, "NEVER: a reader's thread"}),
			thread{path: "old.go", line: 3, isDeleted: true, comments: []comment{{maintainer, "Keep this"}}},
		)
		h.publishWith([]job{
			{name: "lint", log: "NEVER: superseded"}, {name: "lint", log: "NEVER: passed", passed: true},
			{name: "expired", isGone: true}, {name: "unit", log: "want 2, got 3\n", isInChild: true},
		}, threads...)
		message, notes := h.unsent()
		assertLacks(t, message, "NEVER", "expired")
		assertHas(t, message, "| want 2, got 3\n", `"my page.go", line 7.`, "| Rename this\n", "| And test it\n",
			`"old.go", line 3 of the file before the change`)
		assertHas(t, notes, "left out 5 review comments", "reading the log of")
		assertLacks(t, notes, "HTTP 404")

		// The forge has not seen the last push, so its failures are those of another commit.
		h.Git(h.worktree("job"), "commit", "--allow-empty", "-m", "More")
		h.Git(h.worktree("job"), "push", "-q")
		message, _ = h.unsent()
		assertLacks(t, message, "want 2")
		assertHas(t, message, "Rename this")

		h.with(func() { h.requests[0].state = "closed" })
		message, _ = h.unsent()
		assert.Equal(t, message, "")
	})
}

func TestHugeAndHostileFeedbackGivesBoundedText(t *testing.T) {
	const controls = "\x1b[201~\r/clear\n!ls @.env\x03\x1b]0;title\a\u202e\xff\x00" +
		" from-\x1b[31mthe-main\x1b[0m in-the-worktree\n"
	huge := strings.Repeat("x", 100<<20)
	onBothForges(t, func(t *testing.T, h *hosted) {
		h.Write(h.Repo, ".git/info/exclude", ".env\n")
		h.Write(h.Repo, ".git/agent-wt/config.toml", "setup.copy = ['.env']\n")
		h.Write(h.Repo, ".env", "A=from-the-main\r\n")
		h.Write(h.workWithAgent(), ".env", "export B='in-the-worktree'\n")
		threads := []thread{
			saying("a.go", comment{maintainer, "Its start" + huge}),
			saying("b\n/clear @c.go", comment{maintainer, strings.Repeat(controls, 1000)}),
		}
		for i := range 20 {
			threads = append(threads, saying("d.go", comment{maintainer, fmt.Sprint(i, huge[:5000])}))
		}
		h.publishWith([]job{
			{name: "one line", log: huge + "its end"},
			{name: "\x1b[2J\n!name", log: strings.Repeat(controls, 1000) + "\x1b]never closed\nlast line"},
		}, threads...)

		message, notes := h.unsent()
		assertHas(t, message, "xits end\n", "| Its startx", "| last line\n", "| /clear\n", "[masked] [masked]")
		assertLacks(t, message, "the-main", "in-the-worktree", "\n/", "\n!", " @", "\u202e")
		assertHas(t, notes, "for the next message")
		assert.Check(t, len(message) < 50<<10 && utf8.ValidString(message), "%d bytes", len(message))
		assert.Check(t, !strings.ContainsFunc(message, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }))
	})
}

func TestFixSendsTheFailureOfAnActionsLog(t *testing.T) {
	h := onGitHub(t, "github.com")
	h.workWithAgent()
	const at = "2026-01-01T10:00:00.1234567Z "
	log := "\ufeff" + at + "want 2\n" + at + "##[error]Exit code 1.\n" + at + "Post job cleanup.\n" +
		strings.Repeat(at+"tidying up\n", 2000)
	h.publishWith([]job{{name: "unit", log: log}})
	h.with(func() { h.requests[0].checks = []object{{"context": "elsewhere", "state": "FAILURE"}} })
	message, notes := h.unsent()
	assertHas(t, message, "Its log ends:\n| want 2\n| ##[error]Exit code 1.\n\n")
	assertHas(t, notes, "the failure of elsewhere")

	// While a copied file is too large to search for secrets, the log is kept for a later message.
	h.Write(h.Repo, ".git/info/exclude", "huge\n")
	h.Write(h.Repo, ".git/agent-wt/config.toml", "setup.copy = ['huge']\n")
	h.Sh(h.Repo, "truncate -s 9G huge")
	refused := h.Try(h.Repo, "git-agent-wt", "fix", "job")
	assert.Equal(t, refused.Code, 3, refused.Stderr)
	assertHas(t, refused.Stderr, "were not sent")
	h.Sh(h.Repo, "rm huge")
	message, _ = h.unsent()
	assertHas(t, message, "| want 2\n")
}

func TestFeedbackReachesTheAgentOnce(t *testing.T) {
	onBothForges(t, func(t *testing.T, h *hosted) {
		c := claude
		if strings.HasPrefix(h.template, ".gitlab") {
			c = gemini
		}
		m := startModel(t)
		c.configure(h.site, m.url)
		work := h.work("job")
		h.Write(work, "private.txt", "NEVER: a mentioned file\n")
		h.Sh(work, "git add . && git commit -qm Private")
		h.publishWith([]job{{name: "unit", log: "the-log names @private.txt here"}},
			saying("a.go", comment{maintainer, "the-comment"}, comment{stranger, "NEVER: a stranger"}))

		// Without an agent the delivery fails, and nothing counts as sent.
		failed := h.Try(h.Repo, "git-agent-wt", "fix", "job", "--json")
		assert.Assert(t, failed.Code != 0, failed.Stdout)
		assertHas(t, failed.Stdout, `"ci"`, `"review"`)
		m.will(say("Ready."))
		h.WT("run", "--name", "job", "--agent", c.name, "--prompt", "first request")
		m.will(say("Seen."))
		first := h.Try(h.Repo, "git-agent-wt", "fix", "job", "--wait")
		assert.Assert(t, cmp.Contains(first.Stdout, "Seen."), first.Stderr)
		assertHas(t, m.conversation(), "the-log", "the-comment")
		assertLacks(t, m.conversation(), "NEVER: ")
		message, _ := h.unsent()
		assert.Equal(t, message, "")

		h.with(func() {
			open := &h.requests[0].threads[0]
			open.comments = append(open.comments, comment{maintainer, "the-reply"})
		})
		message, _ = h.unsent()
		assertHas(t, message, "New replies", "the-reply")
		assertLacks(t, message, "the-log", "the-comment")
	})
}
