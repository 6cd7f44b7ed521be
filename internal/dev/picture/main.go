// Command picture draws the dashboard for the README, from the real program in a real tmux.
// Run it at the top of the checkout: go run ./internal/dev/picture > docs/watch.svg
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

const columns, rows = 104, 22

// failing lets testenv's assertions end the program.
type failing struct{}

func (failing) Log(args ...any) { log.Println(args...) }
func (failing) Fail()           { panic("a step failed") }
func (failing) FailNow()        { panic("a step failed") }

func main() {
	dir, err := os.MkdirTemp("", "wt")
	assert.NilError(failing{}, err)
	defer os.RemoveAll(dir)
	assert.NilError(failing{}, testenv.Build(dir))
	script, err := filepath.Abs("testscripts/testdata/agent.sh")
	assert.NilError(failing{}, err)
	w := testenv.NewShop(failing{}, dir, script)
	w.Env = append(w.Env, "TMUX_TMPDIR="+dir)
	defer w.Try(dir, "tmux", "kill-server")
	defer w.Try(w.Repo, "git-agent-wt", "stop", "--all")
	w.Sh(w.Repo, `
git agent-wt init && git agent-wt trust --yes
start() { git agent-wt run --tmux --name "$1" --agent "$2" --prompt "$3"; sleep 1; }
start rename claude "rename price to cost"
start receipt codex "test the receipt"
start manual gemini "write a manual"
start discounts claude "add discounts for regulars"
git agent-wt check rename receipt`)
	w.Run(w.Repo, "tmux", "new-session", "-d", "-s", "picture", "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows), "git-agent-wt", "watch")
	time.Sleep(3 * time.Second)
	fmt.Print(svg(w.Run(dir, "tmux", "capture-pane", "-p", "-e", "-N", "-t", "picture")))
}
