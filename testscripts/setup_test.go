//go:build unix

package testscripts

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// A worktree gets git's reference set, and nothing else. The one exception is
// that a bare name need not reach into a directory that a rule ignores whole.
func TestWorktreeIncludeAgreesWithGit(t *testing.T) {
	t.Parallel()
	seeds := testenv.Size(3, 8, 300)
	copies := 0
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := treeMaker{rand.New(rand.NewPCG(uint64(seed), 0))}
			w := g.world(t)
			for round := range 4 {
				copies += checkInclude(t, w, fmt.Sprint("w", round), append(g.patterns(g.IntN(3)), g.aimedPatterns(w)...))
			}
		})
	}
	assert.Assert(t, copies > 4*seeds, "only %d files were selected", copies)
}

func TestWorktreeIncludeMatchesBytesWhileIgnoringCase(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{".gitignore": "*.pem\n"})
	w.Write(w.Repo, "é/k.pem", "local")
	w.Git(w.Repo, "config", "core.ignoreCase", "true")
	assert.Equal(t, checkInclude(t, w, "w", []string{"/?\xa9/k.pem"}), 1)
}

func checkInclude(t *testing.T, w *testenv.World, name string, patterns []string) int {
	w.Write(w.Repo, ".worktreeinclude", strings.Join(patterns, "\n")+"\n")
	list := func(script string) []string {
		return slices.DeleteFunc(strings.Split(w.Sh(w.Repo, script+" || test $? = 1"), "\x00"), func(s string) bool { return s == "" })
	}
	reference := func(patterns []string) []string {
		w.Write(w.Dir, "patterns", strings.Join(patterns, "\n")+"\n")
		return list(`git ls-files -z -oi --exclude-from=../patterns |
			xargs -0 sh -c 'for file; do printf "./%s\0" "$file"; done' sh | git check-ignore -z --stdin`)
	}
	ignoredDirs := list(`find . -name .git -prune -o -type d ! -name . -print0 | git check-ignore -z --stdin --no-index`)
	reaching := reference(slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return pattern[0] != '!' && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/")
	}))
	all := reference(patterns)

	top := w.WT("add", name)
	tracked := list(`git ls-files -z`)
	var copied []string
	assert.NilError(t, filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if rel := strings.TrimPrefix(file, top+"/"); err == nil && !entry.IsDir() && rel != ".git" && !slices.Contains(tracked, rel) {
			copied = append(copied, "./"+rel)
		}
		return err
	}))
	about := fmt.Sprintf("patterns %q\nignored by %q", patterns, w.Sh(w.Repo, "git grep '' -- '*.gitignore'"))
	for _, file := range copied {
		assert.Assert(t, cmp.Contains(all, file), about)
	}
	for _, file := range all {
		buried := slices.ContainsFunc(ignoredDirs, func(dir string) bool { return strings.HasPrefix(file, dir+"/") })
		if !buried || slices.Contains(reaching, file) {
			assert.Assert(t, cmp.Contains(copied, file), about)
		}
	}
	assert.Equal(t, w.Git(top, "status", "--porcelain"), "", about)
	return len(copied)
}

type treeMaker struct{ *rand.Rand }

var (
	dirNames  = []string{"a", "b", "Build", "x y", "é"}
	fileNames = []string{".env", "k.pem", "c.txt", "[x]", ":top", "#n"}
	globs     = []string{"*", "**", "*.pem", ".e?v", "[ab]", "??", `\[x\]`, `\#n`, "build", "a*", ".ENV", "[!a]*"}
)

func (g treeMaker) pick(from []string) string { return from[g.IntN(len(from))] }

func (g treeMaker) file() string {
	file := g.pick(fileNames)
	for range g.IntN(4) {
		file = path.Join(g.pick(dirNames), file)
	}
	return file
}

func (g treeMaker) patterns(count int) []string {
	patterns := make([]string, count)
	for i := range patterns {
		segments := make([]string, 1+g.IntN(5)/2)
		for at := range segments {
			kinds := [][]string{dirNames, globs, fileNames}
			if at < len(segments)-1 {
				kinds = kinds[:2]
			}
			segments[at] = g.pick(kinds[g.IntN(len(kinds))])
		}
		patterns[i] = g.pick([]string{"", "", "", "", "/", "**/", "!"}) + strings.Join(segments, "/") + g.pick([]string{"", "", "", "", "/"})
	}
	return patterns
}

// aimedPatterns blur the paths of ignored files, since few patterns made at random match a deep one.
func (g treeMaker) aimedPatterns(w *testenv.World) []string {
	ignored := strings.Split(w.Git(w.Repo, "ls-files", "-z", "-oi", "--exclude-standard"), "\x00")
	var patterns []string
	for range 4 {
		segments := strings.Split(g.pick(ignored), "/")
		for at, name := range segments {
			if name != "" {
				rest := strings.ReplaceAll(name[1:], "[", `\[`)
				segments[at] = g.pick([]string{name, name, "*", "**", "?" + rest, "[!z]" + rest, strings.Repeat("?", len(name)), strings.ToUpper(name)})
			}
		}
		patterns = append(patterns, "/"+strings.Join(segments[:1+g.IntN(len(segments))], "/"), "/"+strings.Join(segments, "/"))
	}
	g.Shuffle(len(patterns), func(i, j int) { patterns[i], patterns[j] = patterns[j], patterns[i] })
	return append(patterns[:3], g.patterns(g.IntN(2))...)
}

func (g treeMaker) world(t *testing.T) *testenv.World {
	tracked := map[string]string{
		".gitignore":                     strings.Join(append(g.patterns(5), ".env", g.pick(dirNames)+"/"), "\n") + "\n",
		g.pick(dirNames) + "/.gitignore": strings.Join(g.patterns(2), "\n") + "\n",
	}
	for range 6 {
		tracked[g.file()] = "tracked"
	}
	w := testenv.NewWorld(t, t.TempDir(), tracked)
	for range 80 {
		if file := g.file(); tracked[file] == "" {
			w.Write(w.Repo, file, "local")
		}
	}
	w.Git(w.Repo, "config", "core.ignoreCase", fmt.Sprint(g.IntN(4) == 0))
	return w
}

func TestGoModulePassesItsTestsInANewWorktree(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{
		".gitignore": ".env\n",
		"go.mod":     "module example.com/shop\n\ngo 1.22\n",
		"shop.go":    "package shop\n\nimport _ \"embed\"\n\n//go:embed .env\nvar Settings string\n",
		"shop_test.go": `package shop

import "testing"

func TestSettings(t *testing.T) {
	if Settings != "TOKEN=1" {
		t.Fatal(Settings)
	}
}
`,
	})
	// Our own build cache spares the test a build of the standard library.
	cache, err := (&testenv.World{}).Command("", "go", "env", "GOCACHE").Output()
	assert.NilError(t, err)
	w.Env = append(w.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off")
	w.Write(w.Repo, ".env", "TOKEN=1")

	assert.Assert(t, cmp.Contains(w.Try(w.WT("add", "before"), "go", "test").Stderr, ".env"))
	w.WT("init")
	assert.Assert(t, cmp.Contains(w.Run(w.WT("add", "after"), "go", "test"), "PASS"))
	w.WT("remove", "after")
}

func TestTrustAsksOnATerminal(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, t.TempDir(), map[string]string{".agent-wt.toml": `hooks.post-create = "echo \u001b[2K\rhidden"`})
	for _, answer := range []struct{ keys, setup string }{{"\n", "untrusted"}, {"y\n", "done"}} {
		term := startTerminal(t, w.Command(w.Repo, "git-agent-wt", "trust"), 80)
		term.expect(`echo \\u001b\[2K\\rhidden(?s:.*)Approve these settings\? \[y/N\]`)
		term.send(answer.keys)
		term.finish()
		added := testenv.Decode[struct{ Setup string }](t, w.Try(w.Repo, "git-agent-wt", "add", "one", "--json"))
		assert.Equal(t, added.Setup, answer.setup)
	}
}
