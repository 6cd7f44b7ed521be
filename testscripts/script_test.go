// Package testscripts tests the real binary. Each .txtar file under scenarios/
// is a scenario in the language of testscript, with these commands added:
//
//	repo                    make origin.git and its clone, repo, and go there. The
//	                        scenario's files under repo/, if any, are the first commit
//	wt ARG...               run git agent-wt
//	exits N PROGRAM ARG...  run a program, or wt, that must exit with N; a signal counts as 128 plus its number
//	sh SCRIPT               run a shell script that stops at its first failure, also within a pipeline
//	clean DIR               require that git status succeeds in DIR and shows nothing
//	gone [-wait] PIDFILE    require that the process has ended, now or with -wait within a minute
//	json PATH VALUE         compare a part of stdout, such as kept.0.name; a quoted # is a length
//	keep VAR [PATH]         put stdout, or a part of its JSON, in a variable
//	eventually SCRIPT       repeat a shell script until it succeeds
//	need PROGRAM...         skip without the programs, or fail under CI=true
//	released COMMIT         put the path of that release's binary in $RELEASED
//
// Of these, only json takes a leading "!", because a command can fail for many reasons.
// $ROOT is the clone's root of worktrees, and [git:2.45] asks for a version.
package testscripts

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type testKey struct{}

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios{}.run(t, "scenarios/*/*")
}

// Housekeeping normally runs beside the next command, and must not change what that command does.
func TestScenariosWithBackgroundHousekeeping(t *testing.T) {
	t.Parallel()
	scenarios{background: true, isRerun: true}.run(t,
		"scenarios/add/add_*", "scenarios/remove/remove_*", "scenarios/trash/restore_*")
}

// scenarios says how to run them.
type scenarios struct {
	background bool
	// isRerun is for scenarios that TestScenarios runs too. Outside CI, every fifth of them runs again.
	isRerun bool
	// root is the directory that they work in, if not a temporary one.
	root string
}

func (s scenarios) run(t *testing.T, patterns ...string) {
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern + ".txtar")
		assert.NilError(t, err)
		assert.Assert(t, len(matches) > 0, "no scenario matches %s", pattern)
		for at, match := range matches {
			if !s.isRerun || at%testenv.Size(5, 1, 1) == 0 {
				files = append(files, match)
			}
		}
	}
	testscript.Run(t, testscript.Params{
		Files:               files,
		RequireExplicitExec: true,
		WorkdirRoot:         s.root,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(append(env.Vars, testenv.Environ(home)...), "ROOT="+filepath.Join(env.WorkDir, "repo.worktrees"))
			env.Values[testKey{}] = env.T()
			env.Defer(testenv.EndHangs(env.T(), home))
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
		Cmds: scriptCommands(),
	})
}

func gitAtLeast(minor int) bool {
	out, _ := exec.Command("git", "version").Output()
	var haveMajor, haveMinor int
	_, err := fmt.Sscanf(string(out), "git version %d.%d", &haveMajor, &haveMinor)
	return err == nil && (haveMajor > 2 || haveMinor >= minor)
}
