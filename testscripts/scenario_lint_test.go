package testscripts

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"gotest.tools/v3/assert"
)

// weakAssertion is a way to write a check that also passes when something else has gone wrong.
type weakAssertion struct {
	pattern *regexp.Regexp
	example string
	advice  string
}

// weakCommands are refused among a scenario's commands.
var weakCommands = []weakAssertion{
	{
		// A background command needs its "!" if the scenario kills it.
		regexp.MustCompile(`^(\[\S+\] +)*! +(wt|sh|exec) .*[^&]$`),
		`! exec git merge side`,
		`this accepts any failure; name the exit code with "exits N"`,
	},
	{
		regexp.MustCompile(`([;&|({']|\bthen|\bdo) *! +\w`),
		`sh 'cd dir; ! git stash pop; true'`,
		`a shell's "!" accepts any failure, and never stops a script; use "exits N", "gone" or "test !"`,
	},
}

// weakScripts are refused in the files that a scenario brings along too.
var weakScripts = []weakAssertion{
	{
		regexp.MustCompile(`-z +"\$\(`),
		`sh 'test -z "$(git status --porcelain)"'`,
		`this passes when the inner command fails; use "clean", or assign the output to a variable first`,
	},
}

func TestScenariosAreDescribedAndStrict(t *testing.T) {
	files, err := filepath.Glob("scenarios/*/*.txtar")
	assert.NilError(t, err)
	assert.Assert(t, len(files) > 0)
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		assert.NilError(t, err)
		commands := string(archive.Comment)
		if !strings.HasPrefix(commands, "# ") {
			t.Errorf("%s:1: begin with a comment that says what the scenario shows", file)
		}
		refuse(t, file, commands, weakCommands)
		refuse(t, file, string(txtar.Format(archive)), weakScripts)
	}
}

func refuse(t *testing.T, file, text string, kinds []weakAssertion) {
	t.Helper()
	for _, weak := range kinds {
		assert.Assert(t, weak.pattern.MatchString(weak.example), "%s misses its own example", weak.pattern)
		for at, line := range strings.Split(text, "\n") {
			line = strings.TrimSpace(line)
			if !strings.HasPrefix(line, "#") && weak.pattern.MatchString(line) {
				t.Errorf("%s:%d: %s", file, at+1, weak.advice)
			}
		}
	}
}

// TestScenarios looks only one folder deep.
func TestEveryScenarioIsInATopicFolder(t *testing.T) {
	for _, pattern := range []string{"*.txtar", "scenarios/*.txtar", "scenarios/*/*/*.txtar"} {
		strays, err := filepath.Glob(pattern)
		assert.NilError(t, err)
		assert.Assert(t, len(strays) == 0, "these would never run: %q", strays)
	}
}
