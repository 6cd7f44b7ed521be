package testscripts

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
)

// Each round changes the target and some worktrees at random, leaving part of
// the work uncommitted. It then commits everything and has git merge each pair.
func TestConflictsAgreeWithRealMerges(t *testing.T) {
	t.Parallel()
	rounds := testenv.Size(4, 12, 300)
	files := map[string]string{"image.bin": "\x00\x01\x02"}
	for _, name := range []string{"top", "lib/a", "lib/b", "lib/deep/c", "doc/d", "doc/with space", "solo/e"} {
		for line := range 12 {
			files[name] += fmt.Sprintf("line %d of %s\n", line, name)
		}
	}
	w := testenv.NewWorld(t, t.TempDir(), files)
	first := w.Git(w.Repo, "rev-parse", "HEAD")
	dirs := map[string]string{"main": w.Repo}
	names := []string{"a", "b", "c", "late"}
	for _, name := range names {
		dirs[name] = w.WT("add", name)
	}
	judge := filepath.Join(w.Dir, "judge")
	w.Git(w.Repo, "worktree", "add", "--detach", judge)

	var conflicting, overlapping int
	for seed := range rounds {
		random := rand.New(rand.NewPCG(uint64(seed), 6))
		story := []string{fmt.Sprint("seed ", seed)}
		for _, name := range append([]string{"main"}, names...) {
			start := first
			if name == "late" {
				start = "main"
			}
			w.Sh(dirs[name], "git reset -q --hard "+start+" && git clean -qfd")
			// A worktree whose every change is also main's would count as landed, and conflict with nothing.
			w.Write(dirs[name], ".own-"+name, name)
			for range 1 + random.IntN(3) {
				story = append(story, name+": "+changeAtRandom(t, random, dirs[name]))
				if keep := random.IntN(4); keep == 0 || name == "main" {
					w.Sh(dirs[name], commitAll)
				} else if keep == 1 {
					w.Git(dirs[name], "add", "--all")
				}
			}
		}
		result := w.Try(w.Repo, "git-agent-wt", "conflicts", "--json")
		report := testenv.Decode[conflicts.Report](t, result)
		told := strings.Join(story, "\n") + "\n" + result.Stdout
		assert.Equal(t, len(report.Skipped), 0, told)
		foretold := func(a, b string) conflicts.Pair {
			at := slices.IndexFunc(report.Pairs, func(p conflicts.Pair) bool { return p.A == a && p.B == b })
			if at < 0 {
				return conflicts.Pair{}
			}
			return report.Pairs[at]
		}

		tips := map[string]string{"main": "main"}
		for _, name := range names {
			tips[name] = w.Sh(dirs[name], commitAll+" && git rev-parse HEAD")
		}
		wantCode := 0
		for i, a := range names {
			for _, b := range append([]string{"main"}, names[i+1:]...) {
				pair := foretold(a, b)
				conflicts, clean := reallyMerge(w, judge, tips[b], tips[a])
				if b == "late" { // what it only inherited from main is told once, for main
					inherited := func(file string) bool {
						return slices.Contains(foretold(a, "main").Conflicts, file) && !slices.Contains(pair.Conflicts, file) &&
							!slices.Contains(strings.Split(w.Git(judge, "diff", "--name-only", "--no-renames", "main", tips[b]), "\n"), file)
					}
					named := len(conflicts) > 0
					conflicts = slices.DeleteFunc(conflicts, inherited)
					clean = clean || named && len(conflicts) == 0 || !named && len(pair.Conflicts) == 0 && len(foretold(a, "main").Conflicts) > 0
				}
				assert.Equal(t, len(pair.Conflicts) == 0, clean, "%s and %s: %s", a, b, told)
				if len(conflicts) > 0 {
					assert.Equal(t, strings.Join(pair.Conflicts, ", "), strings.Join(conflicts, ", "), "%s and %s: %s", a, b, told)
				}
				if !clean {
					conflicting, wantCode = conflicting+1, 5
				} else if len(pair.Overlap) > 0 {
					overlapping++
				}
			}
		}
		assert.Equal(t, result.Code, wantCode, told)
	}
	t.Logf("of %d pairs, %d conflicted and %d overlapped cleanly", 10*rounds, conflicting, overlapping)
	assert.Assert(t, conflicting >= rounds && overlapping >= rounds/2, "the changes are too tame to show anything")
}

const commitAll = "git add --all && git commit -q --allow-empty -m Change"

// setAside is the suffix that git gives a file that is in the way of another kind of entry.
var setAside = regexp.MustCompile(`~(HEAD|[0-9a-f]{40})$`)

func reallyMerge(w *testenv.World, dir, ours, theirs string) (conflicts []string, clean bool) {
	out := w.Sh(dir, fmt.Sprintf(`git reset -q --hard %s && git clean -qfd
		git merge -q --no-edit %s >/dev/null || { echo conflict; git diff --name-only --diff-filter=U; }`, ours, theirs))
	for _, file := range strings.Split(out, "\n")[1:] {
		conflicts = append(conflicts, setAside.ReplaceAllString(file, ""))
	}
	return slices.Compact(slices.Sorted(slices.Values(conflicts))), out == ""
}

// changeAtRandom makes one change to a checkout, and says which.
func changeAtRandom(t *testing.T, random *rand.Rand, top string) string {
	root, err := os.OpenRoot(top)
	assert.NilError(t, err)
	defer root.Close()
	var files []string
	assert.NilError(t, fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if path[0] != '.' && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	}))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	write := func(path, content string) error {
		if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return root.WriteFile(path, []byte(content), 0o666)
	}
	file, fresh := pick(files...), pick("", "lib/", "lib/deep/", "doc/", "solo/", "new/")+pick("new", "other")
	text := fmt.Sprintf("changed to %d\n", random.IntN(4))
	kind := pick("edit", "edit", "edit", "add", "add", "rename", "delete", "chmod", "binary", "link", "move directory", "file to directory")
	switch kind {
	case "edit":
		content, _ := root.ReadFile(file)
		lines := strings.SplitAfter(string(content), "\n")
		lines[random.IntN(len(lines))] = text
		err = write(file, strings.Join(lines, ""))
	case "add":
		file, err = fresh, write(fresh, text)
	case "rename":
		file, err = file+" to "+fresh, root.Rename(file, fresh)
	case "delete":
		err = root.Remove(file)
	case "chmod":
		err = root.Chmod(file, 0o755)
	case "binary":
		file, err = "image.bin", write("image.bin", "\x00"+text)
	case "link":
		_ = root.Remove(file)
		err = root.Symlink("elsewhere", file)
	case "move directory":
		from, to := pick("lib", "lib/deep", "solo"), pick("moved", "doc/moved")
		file, err = from+" to "+to, root.Rename(from, to)
	case "file to directory":
		_ = root.Remove(file)
		err = write(file+"/inner", text)
	}
	if err != nil { // an earlier change was in the way
		return changeAtRandom(t, random, top)
	}
	return kind + " " + file
}
