package testenv

import (
	"fmt"
	"path/filepath"

	"gotest.tools/v3/assert"
)

// NewShop makes the project of docs/day.md in ~/src/shop. Its agents are played by a script.
func NewShop(t assert.TestingT, dir, script string) *World {
	w := NewWorld(t, dir, map[string]string{
		"shop.sh":      "price() { echo 3; }\n",
		"shop_test.sh": ". ./shop.sh\nprice tea\n",
		"Makefile":     "test:\n\t@for file in *_test.sh; do bash -e $$file >/dev/null || exit 1; done\n",
		".gitignore":   ".env\n",
	})
	w.Git(w.Dir, "clone", "-q", "origin.git", "home/src/shop")
	w.Repo = filepath.Join(w.Dir, "home/src/shop")
	w.Write(w.Repo, ".env", "KEY=made-up\n")
	settings := ""
	for _, name := range []string{"claude", "codex", "gemini"} {
		settings += fmt.Sprintf(`[agents.%s]
command = ["sh", %q]
client = "claude-code"
interactive = ["interactive"]
headless = ["headless"]
resume-headless = ["headless"]
`, name, script)
	}
	w.Write(w.Dir, "home/.config/git-agent-wt/config.toml", settings)
	return w
}
