package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/golden"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

const regenerate = "go test ./internal/ui/cli -run TestManual -update"

// reference is docs/commands.md.
func reference(all []page) string {
	var text strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	plain := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	table := func(heading string, items []item) {
		write("\n| %s | Meaning |\n| --- | --- |", heading)
		for _, each := range items {
			write("| `%s` | %s |", strings.ReplaceAll(each.spelling, "|", `\|`), plain(each.help))
		}
	}
	write("# Commands\n\n<!-- Generated from the commands in internal/ui/cli by: %s -->\n\n%s", regenerate, overviewText)
	write("\n| Command | Does |\n| --- | --- |")
	for _, p := range all {
		write("| [`%s`](#%s) | %s |", p.name, strings.ReplaceAll(p.name, " ", "-"), plain(p.summary))
	}
	for i, p := range all {
		if i == 0 || p.group != all[i-1].group {
			write("\n## %s", p.group)
		}
		write("\n### %s\n\n`%s`\n\n%s", p.name, p.usage, plain(p.description()))
		if len(p.items) > 0 {
			table("Argument or flag", p.items)
		}
		write("\n```sh\n%s\n```", strings.Join(p.examples, "\n"))
	}
	write("\n## Exit codes")
	table("Code", exitCodes())
	return text.String()
}

func TestManualIsUpToDate(t *testing.T) {
	all, err := pages()
	assert.NilError(t, err)
	man, err := manPage()
	assert.NilError(t, err)
	docs, err := filepath.Abs("../../../docs")
	assert.NilError(t, err)
	golden.Assert(t, reference(all), filepath.Join(docs, "commands.md"), "regenerate it: "+regenerate)
	golden.Assert(t, man, filepath.Join(docs, "git-agent-wt.1"), "regenerate it: "+regenerate)
}

func TestManPageHasNoWarnings(t *testing.T) {
	testenv.Need(t, "groff")
	man, err := manPage()
	assert.NilError(t, err)
	groff := exec.Command("groff", "-man", "-Tutf8", "-ww", "-z")
	groff.Stdin = strings.NewReader(man)
	warnings, err := groff.CombinedOutput()
	assert.NilError(t, err)
	assert.Equal(t, string(warnings), "")
}

func TestEveryFlagHasHelp(t *testing.T) {
	all, err := pages()
	assert.NilError(t, err)
	for _, p := range all {
		for _, each := range p.items {
			assert.Check(t, each.help != "", "%s %s", p.name, each.spelling)
		}
	}
}

// callsOf has a shell read an example, with a git that only records its arguments. No other program is on its PATH.
func callsOf(t *testing.T, example string) (calls [][]string) {
	dir := t.TempDir()
	shell := exec.Command("/bin/sh", "-c", `git() { printf '%s\037' "$@" >>"$HOME/calls"; echo >>"$HOME/calls"; }; `+example)
	shell.Dir, shell.Env = dir, []string{"HOME=" + dir, "PATH=" + dir}
	output, _ := shell.CombinedOutput()
	recorded, err := os.ReadFile(filepath.Join(dir, "calls"))
	assert.NilError(t, err, "%s: %s", example, output)
	for line := range strings.Lines(string(recorded)) {
		if words := strings.Split(strings.TrimSuffix(line, "\x1f\n"), "\x1f"); words[0] == "agent-wt" {
			calls = append(calls, words[1:])
		}
	}
	return calls
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	testenv.Need(t, "/bin/sh")
	for _, c := range documented() {
		var shown []string
		for _, example := range c.examples {
			for _, args := range callsOf(t, example) {
				chosen, rest, err := choose(args)
				assert.NilError(t, err, example)
				filled := chosen.make()
				if taker, ok := filled.(interface{ takeRest([]string) []string }); ok {
					rest = taker.takeRest(rest)
				}
				k, err := parser(filled)
				assert.NilError(t, err)
				_, err = k.Parse(rest)
				assert.Check(t, err, example)
				shown = append(shown, chosen.name)
			}
		}
		assert.Check(t, slices.Contains(shown, c.name), "%s has no example", c.name)
	}
}

func TestDocsNameOnlyFlagsThatExist(t *testing.T) {
	all, err := pages()
	assert.NilError(t, err)
	files, err := filepath.Glob("../../../docs/*.md")
	assert.NilError(t, err)
	for _, file := range append(files, "../../../README.md") {
		text, err := os.ReadFile(file)
		assert.NilError(t, err)
		for _, p := range all {
			if p.name == "diff" { // it takes git's flags
				continue
			}
			calls := regexp.MustCompile("(?:agent-wt |awt |`)"+p.name+" [^`\n&|;#']*").FindAllString(string(text), -1)
			for _, call := range calls {
				call, _, _ = strings.Cut(call, " -- ")
				if p.name == "trash" && strings.Contains(call, " empty") {
					continue
				}
				for _, flag := range regexp.MustCompile(`--[a-z][a-z-]*`).FindAllString(call, -1) {
					isKnown := slices.ContainsFunc(p.items, func(each item) bool {
						return strings.Contains(strings.Replace(each.spelling, "[no-]", "", 1)+" "+each.spelling, flag)
					})
					assert.Check(t, isKnown || flag == "--json", "%s in %s", call, file)
				}
			}
		}
	}
}
