//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// uninstallSteps returns the commands of the section on uninstalling in docs/footprint.md, as one script.
func uninstallSteps(t *testing.T) string {
	page, err := os.ReadFile("../docs/footprint.md")
	assert.NilError(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Uninstalling\n")
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		script.WriteString(block[1])
	}
	return script.String()
}

// After the manual's steps, plain git and find show all of the work, and only the remains that the page names.
func TestUninstallLeavesOnlyTheWork(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), nil)
	home := filepath.Join(w.Dir, "home")
	w.Git(w.Dir, "clone", "-q", "origin.git", "home/src/shop")
	w.Repo = filepath.Join(home, "src/shop")
	t.Cleanup(func() { // ends the server if the steps have failed to
		w.Try(w.Repo, "git-agent-wt", "stop", "--all", "--servers")
	})
	w.Write(w.Repo, ".env", "KEY=1\n")
	w.Write(home, ".config/git-agent-wt/config.toml", `
[setup]
copy = [".env"]
[hooks]
prepare = "mkdir -p node_modules && echo installed >node_modules/dep"
post-start = "sleep 60"
check = "true"
`)
	w.Sh(w.Repo, `
		git agent-wt install claude-code
		git agent-wt install claude-code --user
		git agent-wt warm 2
		cd "$(git agent-wt add kept)"
		echo committed >>README.md; git commit -qam Work
		echo staged >>README.md; git add README.md
		echo unstaged >>README.md; echo new >notes; echo KEY=2 >.env
		git agent-wt checkpoint
		git agent-wt check
		cd ../../shop
		git agent-wt add dropped
		git agent-wt remove --stop dropped`)

	kept := filepath.Join(home, "src/shop.worktrees/kept")
	const work = `git log --format=%s; git status --short --branch; git diff; git diff --cached
		cat notes .env node_modules/dep`
	ourFiles := func() string {
		return w.Sh(home, `find . -name '*agent-wt*' -o -name .store -o -name '.spare-*' ! -type l`)
	}
	ourRefs := func() string { return w.Git(w.Repo, "for-each-ref", "refs/agent-wt") }
	before := w.Sh(kept, work)
	assert.Assert(t, cmp.Contains(ourFiles(), "agent-wt-check"))
	assert.Assert(t, cmp.Contains(ourRefs(), "refs/agent-wt/trash/"))
	assert.Assert(t, cmp.Contains(w.WT("tasks", "--servers"), "running"))

	w.Sh(w.Repo, uninstallSteps(t))

	assert.Equal(t, w.Sh(kept, work), before)
	assert.Equal(t, w.Git(w.Repo, "branch", "--format=%(refname:short)"), "main\nworktree-kept")
	assert.Equal(t, w.Git(w.Repo, "status", "--short", "--ignored"), "!! .env")
	assert.Equal(t, w.Git(w.Repo, "worktree", "prune", "--dry-run", "--verbose"), "")
	w.Git(w.Repo, "fsck", "--full")
	assert.Equal(t, ourFiles(), "")
	assert.Equal(t, ourRefs(), "")
	// The path of the test's own directory may contain our name, and git writes that path down. So
	// may the path of git's installation, which its sample hooks name.
	const mentions = `grep -ra --exclude='*.sample' agent-wt . | grep -avF "$(dirname "$HOME")" | cut -d: -f1 | sort -u`
	assert.Equal(t, w.Sh(home, mentions), "./src/shop/.git/info/exclude")
	testenv.AwaitBackground(home)
	assert.Check(t, cmp.Len(testenv.Running(home), 0))
	w.Git(kept, "commit", "-qam", "Work goes on")
}
