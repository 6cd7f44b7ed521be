//go:build linux

package main

import (
	"fmt"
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
	// Outside CI, it runs only the suites whose figures are checked below.
	every := []string{"core", "small", "scale", "setup", "checkpoints", "merge", "watch", "queue", "repos"}
	o := options{
		source: w.Repo, binary: testenv.Binary(), scratch: t.TempDir(), rounds: 1, shrink: 1000,
		suites: testenv.Size([]string{"core", "setup"}, every, every),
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

func TestAgainstEndsTheRunWithOneTable(t *testing.T) {
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{"a.txt": "a\n"})
	logged := filepath.Join(t.TempDir(), "logged")
	script := fmt.Sprintf("#!/bin/sh\necho \"$1\" >>'%s.log'\nexec '%s' \"$@\"\n", logged, testenv.Binary())
	assert.NilError(t, os.WriteFile(logged, []byte(script), 0o777))
	o := options{
		source: w.Repo, binary: testenv.Binary(), against: logged, scratch: t.TempDir(), rounds: 1, shrink: 1000,
		suites: []string{"tasks", "conflicts"},
	}
	var out strings.Builder
	assert.NilError(t, benchmark(t.Context(), o, &out))

	_, table, _ := strings.Cut(out.String(), "### Against")
	assert.Check(t, is.Contains(table, "| tasks | `run -- true`, with a spare |"))
	assert.Check(t, is.Contains(table, "| conflicts | `conflicts` |"))
	called, err := os.ReadFile(logged + ".log")
	assert.NilError(t, err)
	assert.Check(t, is.Contains(string(called), "run\n"))
	assert.Check(t, is.Contains(string(called), "conflicts\n"))
}

func TestRowsOverATenthSlowerAreMarked(t *testing.T) {
	var r report
	for measure, took := range map[string]sample{
		"level": {wall: 110, cpu: 110}, "waits": {wall: 111, cpu: 90},
		"works": {wall: 90, cpu: 111}, "both": {wall: 200, cpu: 200},
	} {
		r.record(measure, ours, took)
		r.record(measure, other, sample{wall: 100, cpu: 100})
	}
	r.record("new", ours, sample{wall: 100})
	var out strings.Builder
	printComparisons(&out, r.comparisons("suite"))

	for _, row := range []string{`level .*× \|  \|`, `waits .*\*time\*`, `works .*\*CPU\*`, `both .*\*time and CPU\*`} {
		assert.Check(t, is.Regexp(row, out.String()))
	}
	assert.Check(t, !strings.Contains(out.String(), "new"))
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
