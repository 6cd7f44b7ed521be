package clients

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// walk takes one process of a client through the states in which send may find it.
type walk struct {
	*site
	client client
	model  *model
}

func TestSendInEveryStateOfAClient(t *testing.T) {
	states := []struct {
		name  string
		visit func(walk)
	}{
		{"a start-up question", walk.atStartUp},
		{"idle", walk.idle},
		{"a draft", walk.withDraft},
		{"a screen that we do not know", walk.inShellMode},
		{"one question", walk.withOneQuestion},
		{"two questions", walk.withTwoQuestions},
		{"working", walk.working},
		{"suspended", walk.suspended},
		{"exited", walk.exited},
	}
	forEachClient(t, func(t *testing.T, c client) {
		s, m := c.start(t)
		w := walk{s, c, m}
		w.startBelowShell()
		for _, state := range states {
			t.Log(state.name)
			state.visit(w)
		}
	})
}

// startBelowShell starts the client from a shell script, which reads the keyboard once the client has ended.
// The client starts without the setting that would spare it a question.
func (w walk) startBelowShell() {
	var program string
	for _, dir := range filepath.SplitList(os.Getenv(programsVariable)) {
		if found, err := exec.LookPath(filepath.Join(dir, w.client.name)); err == nil {
			program = found
		}
	}
	const shell = `#!/bin/bash
echo $$ > "$0.pid"
unset GEMINI_CLI_TRUST_WORKSPACE
for word; do shift; [ "$word" = --skip-trust ] || set -- "$@" "$word"; done
%q "$@"
echo the shell reads
while read -r -n 1 key; do echo "$key" >> %q; done
`
	w.Write(w.Dir, "shell/"+w.client.name, fmt.Sprintf(shell, program, w.Dir+"/typed"))
	w.Write(w.Dir, "typed", "")
	w.Sh(w.Dir, "chmod +x shell/*")
	w.Env = append(w.Env, "PATH="+w.Dir+"/shell:"+w.Sh(w.Dir, "echo $PATH"))
	distrust := map[string]string{
		"claude": `sed -i 's/"hasTrustDialogAccepted": true//' .claude.json`,
		"codex":  `sed -i /trust_level/d .codex/config.toml`,
	}
	w.Sh(w.home, distrust[w.client.name])
	// The check of Claude Code's auto mode needs a real server.
	w.Write(w.home, ".claude/settings.json", `{"permissions": {"defaultMode": "default"}}`)
	w.model.will(say("Started."), say("Started.")) // Gemini starts over once it is trusted
	w.WT("run", "--name", "job", "--tmux", "--agent", w.client.name, "--prompt", "begin")
}

func (w walk) send(words ...string) {
	w.t.Helper()
	result := w.Try(w.Repo, "git-agent-wt", append([]string{"send", "job"}, words...)...)
	assert.Equal(w.t, result.Code, 0, "%s\n%s", result.Stderr, w.screen())
}

func (w walk) refuses(reason string, words ...string) {
	w.t.Helper()
	result := w.Try(w.Repo, "git-agent-wt", append([]string{"send", "job"}, words...)...)
	assert.Equal(w.t, result.Code, 3, "%s\n%s", result.Stderr, w.screen())
	assert.Assert(w.t, is.Contains(result.Stderr, reason), w.screen())
	assert.Assert(w.t, is.Contains(result.Stderr, "git agent-wt attach job"))
}

func (w walk) press(keys ...string) { w.Run(w.Dir, "tmux", append([]string{"send-keys"}, keys...)...) }

// ask is a call of the command that the client will not run without the user.
func (w walk) ask(command string) step {
	asked := w.client.ask
	asked.input = strings.Replace(asked.input, quote("git tag allowed"), quote(command), 1)
	return asked
}

func (w walk) atStartUp() {
	if w.client.name != "opencode" { // it has no such question
		w.awaitActivity("job", "rust")
		w.refuses("needs the digit of a choice", "please go on")
		w.send("yes")
	}
	if w.client.name == "claude" {
		w.declineAutoMode()
	}
	w.awaitActivity("job", "done: Started.")
}

// declineAutoMode answers the offer that Claude Code makes after the first turn in another mode. It fires no hook.
func (w walk) declineAutoMode() {
	w.awaitActivity("job", "waiting: Make auto mode your default permission mode?")
	w.refuses("needs the digit of a choice", "yes")
	w.refuses("needs the digit of a choice", "please go on")
	w.send("no")
	assert.Assert(w.t, !strings.Contains(w.Sh(w.home, "cat .claude/settings.json"), `"auto"`))
}

func (w walk) idle() {
	w.model.will(say("Read it all."))
	var lines []string
	for n := range 200 {
		lines = append(lines, fmt.Sprintf("%d. remark on line %d; with $HOME", n+1, n))
	}
	text := strings.Join(lines, "\n") + "\nsee @README.md"
	w.Write(w.Dir, "review", "\ufeff"+strings.ReplaceAll(text+"\n", "\n", "\r\n"))
	w.Sh(w.Repo, "git agent-wt send job - < "+w.Dir+"/review")
	w.awaitActivity("job", "done: Read it all.")
	assert.Assert(w.t, strings.Contains(w.model.conversation(), strings.Trim(quote(text), `"`)), "the message did not arrive whole")
	w.refuses("as a shell command", "!git tag ran")
}

func (w walk) withDraft() {
	w.press("-l", "zq")
	w.eventually("zq", w.screen)
	w.refuses("has a draft", "tests are green")
	assert.Assert(w.t, !strings.Contains(w.screen(), "tests are green"))

	w.model.will(say("Joined."))
	w.send("--raw", "joined on request")
	w.awaitActivity("job", "done: Joined.")
	assert.Assert(w.t, strings.Contains(w.model.conversation(), "zqjoined on request"))
}

func (w walk) inShellMode() {
	w.press("!")
	w.eventually("shell", func() string {
		return strings.ToLower(regexp.MustCompile(`(?i)shell mode|┃ +Shell`).FindString(w.screen()))
	})
	w.refuses("a screen that we do not know", "git tag ran")
	if w.client.name == "gemini" {
		w.press("!")
	} else {
		w.press("BSpace")
	}
}

func (w walk) withOneQuestion() {
	w.model.will(w.ask("git tag declined"), say("Heard you."), say("Heard you."))
	w.send("tag it")
	w.awaitActivity("job", "git tag declined?")
	w.refuses("offers no choice 9", "9")
	w.refuses("waits for an answer", "--question=allow an earlier command?", "yes")
	w.send("1 thing first")
	w.eventually("1 thing first", w.model.conversation)
	w.awaitActivity("job", "done: Heard you.")

	w.model.will(w.ask("git tag refused"))
	w.send("tag it again")
	w.awaitActivity("job", "git tag refused?")
	w.send("no")
	w.awaitActivity("job", "done")
	assert.Equal(w.t, w.Git(w.Repo, "tag"), "")
}

func (w walk) withTwoQuestions() {
	w.model.will(together(w.ask("git tag twin"), w.ask("git tag twin-too")), say("Tagged both."))
	w.send("tag twice")
	w.awaitActivity("job", "git tag twin")
	for _, answer := range []string{"yes", "1"} {
		// The second request may come while we answer the first, so the answer is bound to the question that we saw.
		var question string
		w.eventually("answered", func() string {
			question = regexp.MustCompile(`allow [^"]*git tag twin[^"]*`).FindString(w.WT("list", "--quick", "--json"))
			if result := w.Try(w.Repo, "git-agent-wt", "send", "job", "--question="+question, answer); question == "" || result.Code != 0 {
				return result.Stderr
			}
			return "answered"
		})
		if answer == "yes" {
			other := "git tag twin-too?"
			if strings.HasSuffix(question, other) {
				other = "git tag twin?"
			}
			w.awaitActivity("job", other)
			assert.Equal(w.t, w.Git(w.Repo, "tag", "--list", strings.Trim(other[len("git tag"):], " ?")), "")
		}
	}
	w.awaitActivity("job", "done: Tagged both.")
	assert.Equal(w.t, w.Git(w.Repo, "tag"), "twin\ntwin-too")
}

func (w walk) working() {
	w.Write(w.worktree("job"), "slow.sh", "touch began; until [ -e may-end ]; do sleep 0.1; done\n")
	w.model.will(w.ask("sh slow.sh && git tag slow"), say("Went on."), say("Went on."))
	w.send("take your time")
	w.awaitActivity("job", "git tag slow?")
	if w.client.name == "opencode" {
		w.eventually("Allow always", w.screen)
		w.press("Right", "Right") // yes must not take the highlighted choice
	} else {
		w.eventually("2. ", w.screen)
		w.press("Up")
	}
	w.send("yes")
	w.eventually("began", func() string { return w.Sh(w.worktree("job"), "ls") })
	w.send("a note for later")
	w.Write(w.worktree("job"), "may-end", "")
	w.eventually("slow", func() string { return w.Git(w.Repo, "tag") })
	w.eventually("a note for later", w.model.conversation)
	w.awaitActivity("job", "done: Went on.")
}

// signal sends a signal to all of the client's processes.
func (w walk) signal(signal syscall.Signal) {
	shell, err := strconv.Atoi(w.Sh(w.Dir, "cat shell/*.pid"))
	assert.NilError(w.t, err)
	for _, process := range proc.Descendants(shell) {
		_ = syscall.Kill(process.PID, signal) // it may have ended
	}
}

func (w walk) suspended() {
	w.signal(syscall.SIGSTOP)
	w.refuses("foreground", "touch up the readme")
	w.refuses("foreground", "--raw", "touch up the readme")
}

func (w walk) exited() {
	w.signal(syscall.SIGKILL)
	w.eventually("the shell reads", func() string { return w.WT("logs", "job") })
	w.refuses("foreground", "touch up the readme")
	w.refuses("foreground", "--raw", "touch up the readme")
	assert.Assert(w.t, !strings.Contains(w.Sh(w.Dir, `tr -d '\n' < typed`), "readme"), "the shell got the message")
	w.WT("stop", "job")
	ended := w.Try(w.Repo, "git-agent-wt", "send", "job", "hello")
	assert.Equal(w.t, ended.Code, 1)
	assert.Assert(w.t, is.Contains(ended.Stderr, "git agent-wt resume job --prompt hello"))
}
