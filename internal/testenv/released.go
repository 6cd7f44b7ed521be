package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// releaseCommit is the release that stored format version 1.
const releaseCommit = "a5b58df"

// Released returns the binary of the first release, built from this repository's history.
func Released(t Skipper) string {
	if exec.Command("git", "cat-file", "-e", releaseCommit+"^{commit}").Run() != nil {
		Lack(t, "a clone that has the commit "+releaseCommit)
	}
	binary, err := buildReleased()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

var buildReleased = sync.OnceValues(func() (string, error) {
	top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(binDir, "released")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	const script = `git archive "$1" | tar -x -C "$2" && cd "$2" && go build -trimpath -o git-agent-wt .`
	build := exec.Command("sh", "-c", script, "sh", releaseCommit, dir)
	build.Dir = strings.TrimSpace(string(top))
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", releaseCommit, err, output)
	}
	return filepath.Join(dir, "git-agent-wt"), nil
})
