//go:build unix

package days

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/testscripts/seeded"
)

// templateScript makes what every day starts from: the remote "forge", which has a pull request, and its clone "repo".
const templateScript = `mkdir home
git config --global init.defaultBranch main
git config --global maintenance.auto false
git config --global protocol.file.allow always
git init -q --template= forge
cd forge
git config receive.denyCurrentBranch updateInstead
for slot in 1 2 3 4 5 6; do printf 'slot %s\n.\n.\n.\n.\n' $slot; done >shared.txt
echo .env >.gitignore
echo .env >.worktreeinclude
git add .
git commit -qm First
git tag v1
git branch release-1
git switch -q --detach
echo ` + string(strangers) + ` >stranger.txt
git add .
git commit -qm 'A pull request' --author 'Stranger <stranger@example.com>' --date 2020-01-01T00:00:00Z
git update-ref refs/pull/1/head HEAD
git switch -q main
cd ..
git clone -q --template= forge repo
echo ` + string(secret) + ` >repo/.env
`

// scriptHead lets a printed day run on its own, with the git-agent-wt on PATH.
const scriptHead = `cd "$(mktemp -d)"
export HOME=$PWD/home GIT_CONFIG_NOSYSTEM=1 GIT_EDITOR=true AGENT_WT_BACKGROUND=0
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.com GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.com
`

// The directories of a day, relative to its own.
const (
	forge = "forge"
	repo  = "repo"
)

func newWorld(t *testing.T) *testenv.World {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	return &testenv.World{T: t, Dir: dir, Env: testenv.Environ(filepath.Join(dir, "home"))}
}

func newTemplate(t *testing.T) string {
	world := newWorld(t)
	world.Sh(world.Dir, templateScript)
	return world.Dir
}

// day is one repository, the script of what has happened to it, and the books that the reference keeps.
type day struct {
	t        *testing.T
	seed     int
	random   *rand.Rand
	world    *testenv.World
	script   []string
	outcomes *seeded.Tally
	objects  *objects
	books
}

func newDay(t *testing.T, seed int, template string, outcomes *seeded.Tally) *day {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	d := &day{t: t, seed: seed, random: random, world: newWorld(t), outcomes: outcomes, books: newBooks()}
	assert.NilError(t, os.CopyFS(d.world.Dir, os.DirFS(template)))
	d.git(repo, "remote", "set-url", "origin", d.path(forge))
	d.git(repo, "update-index", "--refresh")
	d.git(forge, "update-index", "--refresh")
	d.objects = openObjects(t, d.world.Command(d.path(repo), "git", "cat-file", "--batch"))
	return d
}

func pick[T any](d *day, choices ...T) T { return choices[d.random.IntN(len(choices))] }

func (d *day) oneIn(n int) bool { return d.random.IntN(n) == 0 }

func (d *day) path(parts ...string) string {
	return filepath.Join(d.world.Dir, filepath.Join(parts...))
}

// fail ends the day, and prints the script that repeats it.
func (d *day) fail(kind, format string, args ...any) {
	d.t.Helper()
	d.t.Fatalf("seed %d: %s: %s\nRepeat it with AGENT_WT_TEST_FIRST_DAY=%d AGENT_WT_TEST_DAYS=1, or with this script:\n\n%s%s\n%s",
		d.seed, kind, fmt.Sprintf(format, args...), d.seed, scriptHead, templateScript, strings.Join(d.script, "\n"))
}

var plainWord = regexp.MustCompile(`^[\w./=:@~+-]+$`)

// shellWords writes arguments for the script, which runs in the day's directory.
func (d *day) shellWords(args ...string) string {
	var words []string
	for _, arg := range args {
		if rest, found := strings.CutPrefix(arg, d.world.Dir); found {
			arg = `"$PWD"` + rest
		} else if !plainWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// note adds a command to the script.
func (d *day) note(code int, args ...string) {
	line := d.shellWords(args...)
	if code != 0 {
		line += fmt.Sprintf(" # exits %d", code)
	}
	d.script = append(d.script, line)
}

// tryGit runs a step that may fail, as at a conflict.
func (d *day) tryGit(dir string, args ...string) bool {
	return d.runGit(dir, args).Code == 0
}

// git runs a step that must succeed.
func (d *day) git(dir string, args ...string) {
	if result := d.runGit(dir, args); result.Code != 0 {
		d.fail("git failed", "%s%s", result.Stdout, result.Stderr)
	}
}

func (d *day) runGit(dir string, args []string) testenv.Result {
	args = slices.Concat([]string{"-C", dir}, args)
	result := d.world.Try(d.world.Dir, "git", args...)
	d.note(result.Code, slices.Concat([]string{"git"}, args)...)
	return result
}

// ask runs a git command that changes nothing and ends its entries with NUL.
func (d *day) ask(dir string, args ...string) []string {
	result := d.world.Try(d.path(dir), "git", args...)
	if result.Code != 0 {
		d.fail("git failed", "git %s in %s: %s", args[0], dir, result.Stderr)
	}
	return strings.FieldsFunc(result.Stdout, func(r rune) bool { return r == 0 || r == '\n' })
}

// ours runs the program under test in the main checkout. It may refuse, but not crash.
func (d *day) ours(args ...string) testenv.Result {
	result := d.world.Try(d.path(repo), seeded.Binary(), slices.Concat(args[:1], []string{"--json"}, args[1:])...)
	d.note(result.Code, slices.Concat([]string{"git", "-C", repo, "agent-wt"}, args)...)
	d.outcomes.Add("%s exits %d", args[0], result.Code)
	if result.Code < 0 || strings.Contains(result.Stderr, "goroutine ") {
		d.fail("crash", "%s", result.Stderr)
	}
	if result.Code != 0 {
		message, _, _ := strings.Cut(result.Stderr, "\n")
		d.script = append(d.script, "# "+message)
	}
	return result
}

var printfEscapes = strings.NewReplacer(`\`, `\\`, "%", "%%", "\n", `\n`, "\r", `\r`)

func (d *day) write(dir, name, content string) {
	path := filepath.Join(dir, name)
	if !d.exists(filepath.Dir(path)) {
		d.note(0, "mkdir", "-p", filepath.Dir(path))
	}
	d.world.Write(d.world.Dir, path, content)
	d.script = append(d.script, d.shellWords("printf", "--", printfEscapes.Replace(content))+" >"+d.shellWords(path))
}

func (d *day) delete(dir, name string) {
	assert.NilError(d.t, os.Remove(d.path(dir, name)))
	d.note(0, "rm", filepath.Join(dir, name))
}

func (d *day) exists(parts ...string) bool {
	_, err := os.Lstat(d.path(parts...))
	return err == nil
}

var ignoreRules = []string{
	"",
	"*.log\nbuild/\n",
	"\n# Output\n\nbuild\n",
	"build/*\n!build/keep/\n",
	"*\n!*/\n!*.txt\n!.gitignore\n",
	"/*/\n!/src/\n",
	"src/**\n!src/**/\n!src/**/*.txt\n",
	"**/deep/*\n!*.txt\n",
	"*.log \n   \n!\n",
}

// drawIgnoreRules returns rules as people save them, which is not always cleanly.
func (d *day) drawIgnoreRules(first string) string {
	rules := first + pick(d, ignoreRules...)
	if d.oneIn(3) {
		rules = strings.ReplaceAll(rules+"\n", "\n", "\r\n")
	}
	if d.oneIn(8) {
		rules = "\ufeff" + rules
	}
	return rules
}

var commitHooks = []struct{ name, body string }{
	{"prepare-commit-msg", `grep -q '^\[T-1\]' "$1" || { text=$(cat "$1"); printf '[T-1] %s\n' "$text" >"$1"; }`},
	{"prepare-commit-msg", `text=$(sed 1d "$1"); printf 'chore: update\n%s\n' "$text" >"$1"`},
	{"commit-msg", `text=$(sed 1d "$1"); printf 'chore: update\n%s\n' "$text" >"$1"`},
	{"commit-msg", `printf '\nChange-Id: I1\n' >>"$1"`},
}

// chooseSettings gives the day its ignore rules, and perhaps a commit hook and a submodule.
func (d *day) chooseSettings() {
	if d.oneIn(12) {
		d.git(".", "clone", "-q", "--template=", forge, submodule)
		d.git(repo, "submodule", "-q", "add", d.path(submodule), submodule)
	}
	d.write(repo, ".gitignore", d.drawIgnoreRules(".env\n"))
	d.git(repo, "commit", "-qam", "Settings", "--allow-empty")
	d.git(repo, "push", "-q")
	if d.oneIn(2) {
		hook := pick(d, commitHooks...)
		path := filepath.Join(repo, ".git/hooks", hook.name)
		d.write(".", path, "#!/bin/sh\n"+hook.body+"\n")
		assert.NilError(d.t, os.Chmod(d.path(path), 0o755))
		d.note(0, "chmod", "+x", path)
	}
}
