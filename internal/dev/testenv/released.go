package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// The releases whose stored state every later release must open.
const (
	// FirstRelease stored format version 1.
	FirstRelease = "a5b58df"
	// SecondRelease added kinds of record to format version 1.
	SecondRelease = "3ec4cdd"
)

var releases = map[string]func() (string, error){
	FirstRelease:  sync.OnceValues(func() (string, error) { return buildRelease(FirstRelease) }),
	SecondRelease: sync.OnceValues(func() (string, error) { return buildRelease(SecondRelease) }),
}

// Released returns the binary of a release, built from this repository's history.
func Released(t Skipper, commit string) string {
	build, known := releases[commit]
	if !known {
		t.Fatal(commit + " is not a release")
	}
	if exec.Command("git", "cat-file", "-e", commit+"^{commit}").Run() != nil {
		Lack(t, "a clone that has the commit "+commit)
	}
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func buildRelease(commit string) (string, error) {
	top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(binDir, "released-"+commit)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	const script = `git archive "$1" | tar -x -C "$2" && cd "$2" && go build -trimpath -o git-agent-wt .`
	build := exec.Command("sh", "-c", script, "sh", commit, dir)
	build.Dir = strings.TrimSpace(string(top))
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", commit, err, output)
	}
	return filepath.Join(dir, "git-agent-wt"), nil
}
