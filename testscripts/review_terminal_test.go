//go:build unix

package testscripts

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// onScreen runs the binary on a terminal, and returns what it shows without the colours.
func onScreen(t *testing.T, w *testenv.World, columns uint16, args ...string) string {
	t.Helper()
	cmd := w.Command(w.Repo, "git-agent-wt", args...)
	cmd.Env = append([]string{"TERM=xterm", "GIT_PAGER=cat"}, cmd.Env...)
	_, output := startTerminal(t, cmd, columns).finish()
	return strings.ReplaceAll(colours.ReplaceAllString(output, ""), "\r\n", "\n")
}

func TestNamesAndSubjectsCannotDisturbTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "evil\x1b[2J\x1b]0;title\a\r\b\nfile"
	w := testenv.NewWorld(t, t.TempDir(), nil)
	for _, name := range []string{"first", "second"} {
		dir := w.WT("add", name)
		w.Write(dir, hostile, name+"\n")
		w.Git(dir, "commit", "--allow-empty", "-m", name+hostile)
	}
	w.WT("run", "--isolation", "none", "--", "true", hostile)
	for _, args := range [][]string{
		{"tasks"}, {"run", "--cwd", hostile, "--", "true"},
		{"conflicts"}, {"status", "first"}, {"diff", "first"}, {"diff", "first", "--stat"}, {"merge", "first"},
		{"merge", "first", "--commit", "--squash"}, {"merge", "second", "--commit"}, {"list"},
	} {
		shown := onScreen(t, w, 160, args...)
		assert.Assert(t, !strings.ContainsAny(shown, "\x1b\a\r\b") && !strings.Contains(shown, "\nfile"), "%v: %q", args, shown)
		assert.Assert(t, is.Regexp(`evil|title|squashed first|conflicts with main`, shown), args)
	}
}

func TestListFitsTheTerminal(t *testing.T) {
	t.Parallel()
	const long = "feature/a-name-that-goes-on-and-on"
	w := testenv.NewWorld(t, t.TempDir(), nil)
	for _, name := range []string{"api", long} {
		w.Sh(w.WT("add", name), "git commit -q --allow-empty -m Start && pwd > README.md && touch new")
	}
	for columns, want := range map[uint16]string{
		80:  `(?m)^api +ready to commit +1 modified, 1 new +↑1 .*conflicts with \S+…$`,
		160: `(?m)^api +ready to commit +1 modified, 1 new +↑1 +(now|\d+m ago) +conflicts with ` + long + `$`,
	} {
		shown := onScreen(t, w, columns, "list")
		assert.Assert(t, is.Regexp(want, shown))
		for line := range strings.Lines(shown) {
			assert.Assert(t, runewidth.StringWidth(line) <= int(columns), "at %d columns:\n%s", columns, shown)
		}
	}
}

func TestDiffUsesThePagerAndOutlastsCtrlC(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	w.Write(w.WT("add", "work"), "new.txt", "fresh\n")
	w.Git(w.Repo, "config", "core.pager", `trap "echo interrupted" INT; sed "s/^/paged: /"; echo ready; until read key </dev/tty; do :; done; echo closed`)
	temporary := t.TempDir()
	cmd := w.Command(w.Repo, "git-agent-wt", "diff", "work")
	cmd.Env = append([]string{"TERM=xterm", "TMPDIR=" + temporary}, cmd.Env...)
	term := startTerminal(t, cmd, 80)
	term.expect("(?s)paged: \x1b\\[32m.*fresh.*ready")
	term.send("\x03")
	term.expect("interrupted")
	term.send("q\n")
	term.expect("closed")
	code, _ := term.finish()
	assert.Equal(t, code, 0)
	left, err := os.ReadDir(temporary)
	assert.NilError(t, err)
	assert.Equal(t, len(left), 0)
}
