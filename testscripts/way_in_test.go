package testscripts

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/gc"
	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

// reservedNames lists what could be used to go around app, and the packages or files that may use each.
var reservedNames = map[string][]string{
	// These skip the recovery. Completion does so on purpose, since it must change nothing.
	"workspace.Locate": {"recovery", "cli/predict.go"},
	"workspace.Around": {"app"},
	// These leave out Close. Importers of gc call Housekeep themselves. fix, which app has opened, recovers again
	// after each of an agent's turns.
	"recovery.Open":   {"app", "gc"},
	"recovery.Finish": {"app", "recovery", "fix/round.go"},
	// These start what is due. doctor --fix repeats a round of housekeeping that has failed.
	"task.StartPostStart":      {"app"},
	"workspace.TakePostStarts": {"app", "task/poststart.go"},
	"gc.Housekeep":             {"app", "doctor"},
	"app.HousekeepCommand":     {"app", "cli/housekeep.go"},
	// These would run a task before its post-start hook. A remote task has no such hook, and a message
	// resumes an agent only in a worktree that is set up already.
	"task.LaunchInBackground": {"app", "task/poststart.go", "remote/accept.go", "turn/resume.go"},
	"task.StartExecution":     {"app"},
}

// neverClosed lists the files that open a repository only to read it, or to record what an agent does.
var neverClosed = []string{
	"clienthook/activity.go", "clienthook/entered.go", "clienthook/event.go", "dashboard/dashboard.go", "repos/open.go",
}

func TestNothingGoesAroundApp(t *testing.T) {
	t.Parallel()
	all := typedPackages(t)
	isUsed := map[string]bool{}
	opens, closes := map[string]bool{}, map[string]bool{}
	for _, p := range all {
		user := shortName(p.PkgPath)
		if isTool(user) {
			continue
		}
		for identifier, object := range p.TypesInfo.Uses {
			name := nameInModule(identifier, object)
			position := p.Fset.Position(identifier.Pos())
			file := user + "/" + filepath.Base(position.Filename)
			switch name {
			case "app.Open", "app.OpenAround":
				opens[file] = true
			case "app.Close", "app.CloseQuery":
				closes[file] = true
			}
			allowed, isReserved := reservedNames[name]
			if !isReserved || user == "workspace" { // Around is built on Locate
				continue
			}
			isUsed[name] = true
			if !slices.Contains(allowed, user) && !slices.Contains(allowed, file) {
				t.Errorf("%s: %s goes around app; only %s may use it", position, name, strings.Join(allowed, ", "))
			}
		}
	}
	for file := range opens {
		mayStayOpen := slices.Contains(neverClosed, file)
		assert.Check(t, closes[file] || mayStayOpen, "%s opens a repository, and never closes it", file)
	}
	for name := range reservedNames {
		assert.Check(t, isUsed[name], "nothing uses %s; if it was renamed, rename it in reservedNames too", name)
	}
}

// nameInModule returns PACKAGE.NAME for something that this module declares, and otherwise "".
func nameInModule(identifier *ast.Ident, object types.Object) string {
	if object.Pkg() == nil || !strings.HasPrefix(object.Pkg().Path(), module) {
		return ""
	}
	return object.Pkg().Name() + "." + identifier.Name
}

// killMerge leaves the main checkout with a merge's files and index, but with its branch not yet moved.
const killMerge = `
cd "$(git agent-wt path work)" && echo work > work.txt && git add . && git commit -qm Work && cd "$OLDPWD"
cat > .git/hooks/reference-transaction <<'END'
#!/bin/sh
if [ "$1" = prepared ] && grep -q ' refs/heads/main$'; then kill -KILL "$(cat ../pid)"; exit 1; fi
END
chmod +x .git/hooks/reference-transaction
sh -c 'echo $$ > ../pid; exec git-agent-wt merge work' || true
while [ -e .git/refs/heads/main.lock ] || [ -e .git/HEAD.lock ]; do sleep 0.05; done
rm .git/hooks/reference-transaction
`

func TestEveryWayInRecoversAKilledMerge(t *testing.T) {
	shell := func(script string) func(*testing.T, *testenv.World) {
		return func(_ *testing.T, w *testenv.World) { w.Sh(w.Repo, script) }
	}
	ways := map[string]func(*testing.T, *testenv.World){
		"a query":                 shell(`git agent-wt list`),
		"background housekeeping": shell(`git agent-wt __housekeep`),
		"a client's event":        shell(`cd "$(cat ../work-path)" && echo '{"hook_event_name": "Stop"}' | git agent-wt event claude-code`),
		"a client's worktree hook": shell(
			`echo "{\"hook_event_name\": \"WorktreeCreate\", \"name\": \"next\", \"cwd\": \"$PWD\"}" | git agent-wt hook claude-code`),
		"gc.Run": func(t *testing.T, w *testenv.World) {
			_, err := gc.Run(t.Context(), gc.Options{Dir: w.Repo})
			assert.NilError(t, err)
		},
		"gc.Housekeep": func(t *testing.T, w *testenv.World) {
			assert.NilError(t, gc.Housekeep(t.Context(), gc.HousekeepOptions{Dir: w.Repo, Wait: true}))
		},
	}
	for name, enter := range ways {
		t.Run(name, func(t *testing.T) {
			w := testenv.NewWorld(t, t.TempDir(), nil)
			for _, pair := range w.Env { // gc runs git from this process
				variable, value, _ := strings.Cut(pair, "=")
				t.Setenv(variable, value)
			}
			w.Write(w.Repo, ".git/agent-wt/config.toml", "background = false\n") // so that nothing else recovers
			w.Write(w.Dir, "work-path", w.WT("add", "work"))
			w.Sh(w.Repo, killMerge)
			assert.Equal(t, w.Git(w.Repo, "status", "--porcelain"), "A  work.txt")

			enter(t, w)
			assert.Equal(t, w.Git(w.Repo, "status", "--porcelain"), "")
			assert.Equal(t, w.Git(w.Repo, "log", "-1", "--format=%s"), "Work")
		})
	}
}
