// Package testscripts tests the real binary. Each .txtar file under scenarios/
// is a scenario in the language of testscript, with these commands added:
//
//	repo                    make origin.git and its clone, repo, and go there. The
//	                        scenario's files under repo/, if any, are the first commit
//	wt ARG...               run git agent-wt
//	exits N PROGRAM ARG...  run a program, or wt, that must exit with N
//	sh SCRIPT               run a shell script that stops at its first failure
//	json PATH VALUE         compare a part of stdout, such as kept.0.name; a quoted # is a length
//	keep VAR [PATH]         put stdout, or a part of its JSON, in a variable
//	eventually SCRIPT       repeat a shell script until it succeeds
//	need PROGRAM...         skip without the programs, or fail under CI=true
//	released COMMIT         put the path of that release's binary in $RELEASED
//
// $ROOT is the clone's root of worktrees, and [git:2.45] asks for a version.
package testscripts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type testKey struct{}

func TestScenarios(t *testing.T) { scenarios{}.run(t, "scenarios/*/*") }

// Housekeeping normally runs beside the next command, and must not change what that command does.
func TestScenariosWithBackgroundHousekeeping(t *testing.T) {
	scenarios{background: true}.run(t, "scenarios/add/add_*", "scenarios/remove/remove_*", "scenarios/trash/restore_*")
}

// scenarios says how to run them. root is the directory that they work in, if not a temporary one.
type scenarios struct {
	background bool
	root       string
}

func (s scenarios) run(t *testing.T, patterns ...string) {
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern + ".txtar")
		assert.NilError(t, err)
		assert.Assert(t, len(matches) > 0, "no scenario matches %s", pattern)
		files = append(files, matches...)
	}
	testscript.Run(t, testscript.Params{
		Files:               files,
		RequireExplicitExec: true,
		WorkdirRoot:         s.root,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(append(env.Vars, testenv.Environ(home)...), "ROOT="+filepath.Join(env.WorkDir, "repo.worktrees"))
			env.Values[testKey{}] = env.T()
			if s.background {
				env.Setenv("AGENT_WT_BACKGROUND", "1")
				env.Defer(func() { testenv.AwaitBackground(home) })
			}
			return errors.Join(os.MkdirAll(home, 0o777),
				os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[init]\n\tdefaultBranch = main\n[maintenance]\n\tauto = false\n"), 0o666))
		},
		Condition: func(condition string) (bool, error) {
			var minor int
			if _, err := fmt.Sscanf(condition, "git:2.%d", &minor); err != nil {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return gitAtLeast(minor), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": makeRepo, "wt": running("git", "agent-wt"), "sh": running("sh", "-ec"), "exits": exits,
			"json": checkJSON, "keep": keep, "eventually": eventually,
			"released": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv("RELEASED", testenv.Released(ts.Value(testKey{}).(testscript.T), args[0]))
			},
			"need": func(ts *testscript.TestScript, _ bool, programs []string) {
				testenv.Need(ts.Value(testKey{}).(testscript.T), programs...)
			},
		},
	})
}

func gitAtLeast(minor int) bool {
	out, _ := exec.Command("git", "version").Output()
	var haveMajor, haveMinor int
	_, err := fmt.Sscanf(string(out), "git version %d.%d", &haveMajor, &haveMinor)
	return err == nil && (haveMajor > 2 || haveMinor >= minor)
}

// scenario lets testenv's assertions fail a script.
type scenario struct{ *testscript.TestScript }

func (s scenario) Log(args ...any) { s.Logf("%s", fmt.Sprint(args...)) }
func (s scenario) Fail()           { s.FailNow() }
func (s scenario) FailNow()        { s.Fatalf("an assertion failed") }

func makeRepo(ts *testscript.TestScript, _ bool, _ []string) {
	work := ts.Getenv("WORK")
	var files map[string]string
	if _, err := os.Stat(filepath.Join(work, "repo")); !errors.Is(err, fs.ErrNotExist) {
		files = map[string]string{}
	}
	ts.Check(ts.Chdir(testenv.NewWorld(scenario{ts}, work, files).Repo))
}

func running(program string, first ...string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if err := ts.Exec(program, append(first[:len(first):len(first)], args...)...); (err != nil) != negated {
			ts.Fatalf("unexpected outcome: %v", err)
		}
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, command := args[0], args[1:]
	if command[0] == "wt" {
		command = append([]string{"git", "agent-wt"}, command[1:]...)
	}
	code := 0
	err := ts.Exec(command[0], command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// lookup returns a string as it is, and anything else as compact JSON.
func lookup(ts *testscript.TestScript, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(path, ".") {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[key]
		case []any:
			if at, err := strconv.Atoi(key); err == nil && at < len(parent) {
				value, found = parent[at], true
			} else if key == "#" {
				value, found = len(parent), true
			}
		}
		if !found {
			ts.Fatalf("the JSON has no %s", path)
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	encoded, err := json.Marshal(value)
	ts.Check(err)
	return string(encoded)
}

func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	if got := lookup(ts, args[0]); (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func keep(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 2 {
		ts.Setenv(args[0], lookup(ts, args[1]))
	} else {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	}
}

func eventually(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); ts.Exec("sh", "-ec", args[0]) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("still failing after a minute")
		}
	}
}
