//go:build unix

package testscripts

import (
	"testing"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestExecGivesTheCommandTheTerminal(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.WT("add", "a")
	w.WT("add", "b")
	w.Write(w.Dir, "prompt.sh", `
trap 'echo interrupted' INT
test -t 0 && test -t 1 && echo "ready $$"
until read -r line; do :; done
exit "$line"`)
	term := startTerminal(t, w.Command(w.Repo, "bash", "--norc", "-i"), 80)
	term.send("git agent-wt exec a -- sh " + w.Dir + "/prompt.sh\n")
	term.expect(`ready \d`)
	term.send("\x03")
	term.expect("interrupted")
	term.send("\x1a")
	term.expect("Stopped")
	term.send("fg; echo code $?\n")
	term.expect("prompt.sh")
	term.send("7\n")
	term.expect("code 7")

	// One Ctrl-C ends the whole round.
	term.send(`git agent-wt exec --all -- sh -c 'echo ready $$; exec sleep 600'` + "\n")
	term.expect(`a: ready \d`)
	term.send("\x03")
	term.expect("error.*interrupted")
	term.send("echo code $?\n")
	term.expect("code 130")
}
