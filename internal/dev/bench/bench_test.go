//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The suites left out need a registry, a mount or a dozen real installs, or only repeat another at a larger size.
func TestSuitesRunAndLeaveNoTrace(t *testing.T) {
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{"api/a.txt": "a\n", "web/b.txt": "b\n", "docs/c.txt": "c\n"})
	const listing = `find . -printf '%p %n %s %T@ %C@\n' | sort`
	before := w.Sh(w.Dir, listing)
	o := options{
		source: w.Repo, binary: testenv.Binary(), scratch: t.TempDir(), rounds: 1, shrink: 1000,
		suites: []string{"core", "small", "scale", "setup", "tasks", "conflicts", "checkpoints", "merge", "watch", "queue"},
	}
	var out strings.Builder
	assert.NilError(t, benchmark(t.Context(), o, &out))

	for _, name := range o.suites {
		assert.Check(t, is.Contains(out.String(), "### "+name))
	}
	assert.Check(t, is.Regexp("`add`, spare at the base: faster than git \\| at least 200× \\| [0-9.]+× \\| \\*\\*no\\*\\*", out.String()))
	assert.Check(t, is.Regexp(`subdirectories read \| 0 \| 0 \(unanchored: [1-9]\) \| yes`, out.String()))
	assert.Check(t, !strings.Contains(out.String(), "NaN") && !strings.Contains(out.String(), "Inf"), out.String())
	assert.Equal(t, w.Sh(w.Dir, listing), before)
	left, err := os.ReadDir(o.scratch)
	assert.NilError(t, err)
	assert.Check(t, is.Len(left, 0))
}

func TestDetachedWorkIsCounted(t *testing.T) {
	assert.NilError(t, adoptOrphans())
	binary, err := filepath.EvalSymlinks(testenv.Binary())
	assert.NilError(t, err)
	l := newLab(t.Context(), options{binary: binary, scratch: t.TempDir()}, "lab")

	// The kernel ends the orphan after about a second of CPU. Its parent uses next to none.
	burnt := l.run(l.dir, "sh", "-c", "(ulimit -t 1; while :; do :; done) &")
	assert.Check(t, burnt.cpu > 200*time.Millisecond, burnt.cpu)

	used := l.inspect(l.dir, "sh", "-c", "(env true; git-agent-wt help) &")
	assert.NilError(t, l.err)
	assert.Equal(t, used.children, 3)
	assert.Equal(t, used.peakIn, "help")
	assert.Check(t, used.peak > 1e6, used.peak)
}
