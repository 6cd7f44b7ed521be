//go:build unix

package installs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// recipe returns the text that the program embeds.
func recipe(t *testing.T, name string) string {
	text, err := os.ReadFile("../../internal/worktree/detect/recipes/" + name + ".toml")
	assert.NilError(t, err)
	return string(text)
}

func TestDocsShowTheRecipes(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	assert.NilError(t, err)
	for _, name := range []string{"vite", "postgresql", "sqlite"} {
		block := "```toml\n" + recipe(t, name) + "```\n"
		assert.Check(t, strings.Contains(string(page), block), "the page lacks %s.toml", name)
	}
}

// acceptRecipes runs init, and uncomments the recipes as a user would. They must be exactly the named ones.
// It returns the settings, which are not written yet.
func acceptRecipes(t *testing.T, w *testenv.World, names ...string) string {
	file, err := os.ReadFile(w.WT("init"))
	assert.NilError(t, err)
	var settings strings.Builder
	offers, inRecipe := 0, false
	for line := range strings.Lines(string(file)) {
		switch {
		case strings.HasPrefix(line, "# A recipe."):
			offers++
			inRecipe = true
		case line == "\n":
			inRecipe = false
		case inRecipe:
			line = strings.TrimPrefix(line, "# ")
		}
		settings.WriteString(line)
	}
	assert.Equal(t, offers, len(names), string(file))
	for _, name := range names {
		_, body, _ := strings.Cut(recipe(t, name), "\n")
		assert.Assert(t, cmp.Contains(settings.String(), body))
	}
	return settings.String()
}

func TestInitOffersOnlyRecipesThatFit(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{
		"package.json": `{"devDependencies": {"vitest": "3", "pgp": "1"}}`,
		".gitignore":   "node_modules/\n*.db\n",
	})
	w.Write(w.Repo, "Thumbs.db", "no database")
	acceptRecipes(t, w)
}

func TestSQLiteRecipe(t *testing.T) {
	t.Parallel()
	w := newSQLiteWorld(t, "")
	w.Write(w.Repo, ".env", "KEY=made-up\n")
	app := openDatabase(t, w, filepath.Join(w.Repo, "dev.db"), "wal")
	app.commit(3)
	settings := acceptRecipes(t, w, "sqlite")
	w.Write(w.Repo, ".agent-wt.toml", strings.Replace(settings, "\ncopy = [\".env\"]\n", "\n", 1))

	first, second := w.WT("add", "first"), w.WT("add", "second")
	assert.Equal(t, rowsOfCopy(t, w, first, "dev.db"), 3)
	own := openDatabase(t, w, filepath.Join(first, "dev.db"), "wal")
	own.commit(1)
	own.kill()
	assert.Equal(t, rowsOfCopy(t, w, second, "dev.db"), 3)

	// The new row is only in the log, and is work all the same. Reading is no work.
	refusal := w.Try(w.Repo, "git-agent-wt", "remove", "first")
	assert.Equal(t, refusal.Code, 3, refusal.Stderr)
	assert.Check(t, cmp.Contains(refusal.Stderr, "dev.db"))
	w.WT("remove", "second")
}
