package detect

import (
	_ "embed"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

// A recipe is one table of a settings file. docs/recipes.md shows the same text, and testscripts/installs runs it.
var (
	//go:embed recipes/vite.toml
	viteRecipe string
	//go:embed recipes/postgresql.toml
	postgresqlRecipe string
	//go:embed recipes/sqlite.toml
	sqliteRecipe string
)

// offer writes a recipe as comments. It leaves out the table's heading, so call it within that table.
func (t *settingsText) offer(recipe string) {
	_, body, _ := strings.Cut(recipe, "\n")
	t.WriteString("\n# A recipe. To use it, take the first '# ' off each line below.\n")
	for line := range strings.Lines(body) {
		t.WriteString("# " + line)
	}
}

// sqliteRecipeFor puts a project's own files in place of the recipe's examples.
func sqliteRecipeFor(copies []string) string {
	return strings.Replace(sqliteRecipe, `[".env", "dev.db"]`, tomlList(copies), 1)
}

// usesVite looks only at the package at the top, where hooks run.
func (s *survey) usesVite() bool {
	p, _ := s.nodePackage(".") // node warns of a manifest that does not parse
	return p.Dependencies["vite"] != "" || p.DevDependencies["vite"] != ""
}

// usesPostgreSQL looks for a driver among the dependencies at the top, or for a database's URL.
func (s *survey) usesPostgreSQL() bool {
	signs := map[string][]string{
		nodeManifest:           {`"pg"`, `"postgres"`, `"pg-promise"`},
		"prisma/schema.prisma": {`"postgresql"`},
		"pyproject.toml":       {"psycopg", "asyncpg"},
		"requirements.txt":     {"psycopg", "asyncpg"},
		"Gemfile":              {`gem "pg"`, `gem 'pg'`},
		goManifest:             {"github.com/jackc/pgx", "github.com/lib/pq"},
		".env":                 {"postgres://", "postgresql://"},
		".env.example":         {"postgres://", "postgresql://"},
	}
	for file, words := range signs {
		text, _ := disk.ReadText(s.onDisk(".", file)) // a file that cannot be read gives no sign
		if containsAny(text, words...) {
			return true
		}
	}
	return false
}

// sqliteDatabases finds the databases among the ignored files, and directly inside the ignored directories.
// It passes over hidden directories and other names than the usual ones, since many tools keep a cache in SQLite.
func (s *survey) sqliteDatabases(ignored []string) []string {
	var files []string
	for _, entry := range ignored {
		dir, isDir := strings.CutSuffix(entry, "/")
		if !isDir {
			files = append(files, entry)
		} else if !isForeign(dir) && !isAside(dir) {
			inside, _ := os.ReadDir(s.onDisk(dir, ".")) // setup could not copy from it either
			for _, file := range inside {
				files = append(files, entry+file.Name())
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		hasUsualName := slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, path.Ext(file))
		return !hasUsualName || !isPlain(file) || !sqlite.IsDatabase(s.onDisk(".", file))
	})
}
