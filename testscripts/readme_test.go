//go:build unix

package testscripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// The README's install line runs with no binary on PATH, and its tour must print what it shows.
func TestReadme(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	readme, err := os.ReadFile("../README.md")
	assert.NilError(t, err)
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)\n```").FindStringSubmatch(string(readme))[1]
	}
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{"login.go": "package shop\n"})
	home := filepath.Join(w.Dir, "home")
	w.Git(w.Dir, "clone", "-q", "origin.git", "home/src/shop")
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	assert.NilError(t, err)
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	w.Env = append(w.Env, "PATH="+os.Getenv("PATH"), "GOCACHE="+build, "GOMODCACHE="+modules, "GOPROXY=off", "GOFLAGS=-buildvcs=false", "COLUMNS=100")

	script := []string{"exec 2>&1", block("sh"), `tell() { printf '$ %s\n' "$1"; eval "$1"; }`}
	for line := range strings.Lines(block("console")) {
		if command, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "$ "); ok {
			script = append(script, "tell '"+strings.ReplaceAll(command, "'", `'\''`)+"'")
		}
	}
	printed := strings.ReplaceAll(w.Run("..", "bash", "-c", strings.Join(script, "\n")), home, "/home/me")
	assert.Equal(t, printed, "/home/me/src/shop.worktrees/fix-login\n"+block("console"))
}

func TestDocsLinkToWhatExists(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	assert.NilError(t, err)
	readme, err := os.ReadFile("../README.md")
	assert.NilError(t, err)
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md") {
		assert.Check(t, filepath.Dir(page) == ".." || strings.Contains(string(readme), "(docs/"+filepath.Base(page)+")"), "the README does not list %s", page)
		text, err := os.ReadFile(page)
		assert.NilError(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^)#:]+)[)#]`).FindAllStringSubmatch(string(text), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
			assert.Check(t, err, "in %s", page)
		}
	}
}
