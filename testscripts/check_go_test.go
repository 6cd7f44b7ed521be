//go:build unix

package testscripts

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// Go's cache of test results does not know of a script that a test runs.
func TestCheckRepeatsNoCachedGoTest(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{
		".agent-wt.toml": `hooks.check = "go test -vet=off ./..."`,
		"go.mod":         "module example.com/app\ngo 1.21\n",
		"script.sh":      "exit 0\n",
		"app_test.go": `package app

import (
	"os/exec"
	"testing"
)

func TestScript(t *testing.T) {
	if err := exec.Command("sh", "script.sh").Run(); err != nil {
		t.Fatal(err)
	}
}
`,
	})
	// Our own build cache spares the test a build of the standard library.
	cache, err := (&testenv.World{}).Command("", "go", "env", "GOCACHE").Output()
	assert.NilError(t, err)
	w.Env = append(w.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off")
	w.WT("trust", "--yes")
	tree := w.WT("add", "work")
	w.WT("check", "work")

	w.Write(tree, "script.sh", "exit 1\n")
	assert.Assert(t, cmp.Contains(w.Try(w.Repo, "git-agent-wt", "check", "work").Stderr, "FAIL: TestScript"))
}
