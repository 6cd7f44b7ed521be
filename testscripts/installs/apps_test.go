//go:build unix

package installs

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// shopFiles are an app whose page shows its database's name and headline. It finds the database only through .env.
var shopFiles = map[string]string{
	".gitignore":   "node_modules/\n.env\n",
	"package.json": `{"type": "module", "devDependencies": {"vite": "7"}}`,
	"index.html":   "<h1>HEADLINE</h1>\n",
	"ask.sh":       ". ./.env\nexec psql -X -Atq -d \"$DATABASE_URL\" -c \"$1\"\n",
	"vite.config.js": `import { execFileSync } from "node:child_process"
const headline = () => execFileSync("sh", ["ask.sh", "select current_database() || ' ' || text from headline"])
export default {
	plugins: [{ name: "shop", transformIndexHtml: page => page.replace("HEADLINE", String(headline()).trim()) }],
}
`,
}

// shopHooks stand in for npm, which would need the network. The check writes to its database, and notes its name.
const shopHooks = `prepare = 'mkdir -p node_modules/.bin && ln -s "$(command -v vite)" node_modules/.bin/vite'
check = '''sh ask.sh "update headline set text = 'checked' returning current_database()" >"$HOME/checked"'''`

// shop is a project that uses the recipes for Vite and PostgreSQL.
type shop struct {
	*testenv.World
	t *testing.T
}

func newShop(t *testing.T) shop {
	testenv.Need(t, "node", "vite")
	s := shop{testenv.NewWorld(t, t.TempDir(), shopFiles), t}
	startPostgreSQL(t, s.World)
	t.Cleanup(func() { s.Try(s.Repo, "git-agent-wt", "stop", "--all", "--servers") })
	query(s.World, "postgres", "create database app_dev")
	query(s.World, "app_dev", "create table headline as select 'seed' as text")
	s.Write(s.Repo, ".env", "DATABASE_URL=postgresql:///app_dev\nKEY=made-up") // the last line has no end
	s.stayConnected("app_dev")

	for line := range strings.Lines(recipe(t, "postgresql")) {
		if command, found := strings.CutPrefix(line, "#   "); found {
			s.Sh(s.Repo, command)
		}
	}
	settings := acceptRecipes(t, s.World, "vite", "postgresql")
	settings = regexp.MustCompile(`(?m)^prepare = .*$`).ReplaceAllLiteralString(settings, shopHooks)
	s.Write(s.Repo, ".agent-wt.toml", settings)
	s.Sh(s.Repo, "git add .agent-wt.toml && git commit -q -m Settings && git push -q")
	s.WT("trust", "--yes")
	return s
}

// stayConnected keeps a session open until the test ends, as a user's server or database browser does.
func (s shop) stayConnected(database string) {
	session := s.Command(s.Dir, "sh", "-c", `exec psql -X -Atq -d "$1"`, "sh", database)
	input, err := session.StdinPipe()
	assert.NilError(s.t, err)
	output, err := session.StdoutPipe()
	assert.NilError(s.t, err)
	assert.NilError(s.t, session.Start())
	s.t.Cleanup(func() {
		input.Close()
		_ = session.Wait() // a removal may have ended the session
	})
	fmt.Fprintln(input, "select 1;")
	_, err = bufio.NewReader(output).ReadString('\n')
	assert.NilError(s.t, err)
}

// page fetches the URL that status shows, and returns the database and the headline on it.
func (s shop) page(name string) (database, headline string) {
	var url string
	await(s.t, "the URL of "+name, func() bool {
		url = testenv.Decode[struct{ URL string }](s.t, s.Try(s.Repo, "git-agent-wt", "status", name, "--json")).URL
		return url != ""
	})
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	assert.NilError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	assert.NilError(s.t, err)
	assert.Assert(s.t, cmp.Contains(string(body), "/@vite/client"))
	found := regexp.MustCompile(`<h1>(\w+) (.*)</h1>`).FindStringSubmatch(string(body))
	assert.Assert(s.t, found != nil, string(body))
	return found[1], found[2]
}

// expect takes the headline of each worktree, and the databases that a report must name. Each page must come from a
// database of its own, and PostgreSQL must have no others. It returns the database of each worktree.
func (s shop) expect(headlines map[string]string, reported ...string) map[string]string {
	s.t.Helper()
	databases := map[string]string{}
	for name, wanted := range headlines {
		database, headline := s.page(name)
		assert.Equal(s.t, headline, wanted, "on the page of %s", name)
		databases[name] = database
	}
	lasting := []string{"app_dev", "app_template", "postgres"}
	wanted := slices.Concat(slices.Collect(maps.Values(databases)), reported, lasting)
	present := strings.Fields(query(s.World, "postgres", "select datname from pg_database where not datistemplate"))
	assert.DeepEqual(s.t, slices.Sorted(slices.Values(present)), slices.Sorted(slices.Values(wanted)))
	assert.Equal(s.t, query(s.World, "app_dev", "select text from headline"), "seed")
	return databases
}

// teardowns returns the IDs that gc reports.
func (s shop) teardowns() (ids []string) {
	result := s.Try(s.Repo, "git-agent-wt", "gc", "--json")
	for _, teardown := range testenv.Decode[struct{ Teardowns []struct{ ID string } }](s.t, result).Teardowns {
		ids = append(ids, teardown.ID)
	}
	return ids
}

func TestEachWorktreeHasItsOwnApp(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	headlines, paths := map[string]string{}, map[string]string{}
	add := func(name string) {
		paths[name], headlines[name] = s.WT("add", name), "news of "+name
		s.Run(paths[name], "sh", "ask.sh", "update headline set text = 'news of "+name+"'")
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		add(name)
	}
	databases := s.expect(headlines)

	// A removal drops the database, although someone is connected to it.
	s.Sh(paths["a"], "echo MINE=kept >>.env")
	s.stayConnected(databases["a"])
	s.WT("remove", "a", "--discard-changes")
	delete(headlines, "a")
	s.expect(headlines)
	assert.Check(t, cmp.Len(s.teardowns(), 0))

	// A deletion behind our back leaves the database, with a report.
	s.WT("stop", "b:post-start")
	assert.NilError(t, os.RemoveAll(paths["b"]))
	delete(headlines, "b")
	assert.DeepEqual(t, s.teardowns(), []string{databases["b"]})
	assert.Check(t, cmp.Contains(s.Try(s.Repo, "git-agent-wt", "doctor").Stdout, databases["b"]))

	// A new worktree takes the free slot and ports. The restored one gets its own name back, with the template's rows.
	add("e")
	s.WT("restore", "a")
	headlines["a"] = "seed"
	assert.Equal(t, s.expect(headlines, databases["b"])["a"], databases["a"])
	s.Sh(paths["a"], "grep -x MINE=kept .env && grep -x KEY=made-up .env")

	// A check writes to a database that nobody else has, and leaves none.
	s.Sh(paths["c"], "echo more >>index.html")
	s.WT("check", "c")
	assert.Check(t, cmp.Regexp(`^wt[0-9a-f]+$`, s.Sh(s.Dir, "cat home/checked")))
	s.expect(headlines, databases["b"])

	assert.DeepEqual(t, s.teardowns(), []string{databases["b"]})
	s.Sh(s.Dir, "dropdb "+databases["b"])
	s.WT("gc", "--dismiss", databases["b"])
	assert.Check(t, cmp.Len(s.teardowns(), 0))
}
