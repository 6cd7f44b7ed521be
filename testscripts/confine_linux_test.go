package testscripts

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// confinedAgent leaves a draft in each turn, and commits it when fix asks. It says whether it could write outside.
const confinedAgent = `
tell() {
	echo "{\"hook_event_name\": \"$1\", \"last_assistant_message\": \"$2\"}" >"$0.event"
	git-agent-wt event claude-code <"$0.event"
}
show_input() { printf '\033[H\033[2J%s\n❯ %s\n%s\033[1A\r' ────────── "$1" ──────────; }
take_turn() {
	tell UserPromptSubmit
	case $prompt in
	*"not committed"*) git add . && git commit -qm Draft ;;
	*) touch draft ;;
	esac
	show_input
	if touch "$AGENT_WT_MAIN/stray" 2>/dev/null; then tell Stop "$mode, free"; else tell Stop "$mode, confined"; fi
}
mode=$1 prompt=$2
take_turn
[ "$mode" = pane ] || exit 0
stty -echo
while read -r prompt; do
	show_input "[Pasted text]"
	while read -r line; do
		prompt="$prompt $line"
		case $line in *"say why."*) break ;; esac
	done
	take_turn
done
`

// A confined agent gets the message of fix in its pane and by resume, and stays confined both ways.
func TestFixReachesAConfinedAgent(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "tmux", "bwrap")
	w := testenv.NewWorld(t, t.TempDir(), nil)
	ownTmux(t, w)
	w.Write(w.Dir, "agent.sh", confinedAgent)
	w.Write(w.Repo, ".git/agent-wt/config.toml", fmt.Sprintf(`[agents.scripted]
command = ["sh", %q]
client = "claude-code"
interactive = ["pane", "{prompt}"]
headless = ["headless", "{prompt}"]
resume-headless = ["resumed", "{prompt}"]
`, w.Dir+"/agent.sh"))

	for name, mode := range map[string]string{"pane": "--tmux", "resumed": "--detach"} {
		started := w.Try(w.Repo, "git-agent-wt", "run", mode, "--confine", "--name", name,
			"--agent", "scripted", "--prompt", "work")
		assert.Equal(t, started.Code, 0, started.Stderr)
		if mode == "--tmux" {
			assert.Equal(t, started.Stdout, "pane")
			assert.Assert(t, is.Contains(started.Stderr, "'git agent-wt attach pane'"))
		}
		w.WT("wait", "--turn", name, "--timeout", "1m")
		assert.Assert(t, is.Contains(w.WT("fix", name, "--wait", "--timeout", "1m"), name+", confined"))
		assert.Equal(t, w.Git(w.Repo, "log", "-1", "--format=%s", "worktree-"+name), "Draft")
	}
	assert.Equal(t, w.Git(w.Repo, "status", "--porcelain"), "")
}
