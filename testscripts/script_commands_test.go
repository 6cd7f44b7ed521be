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
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
)

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// scriptCommands returns the commands that the package's comment describes.
func scriptCommands() map[string]scriptCommand {
	commands := map[string]scriptCommand{"json": checkJSON}
	for name, run := range map[string]func(*testscript.TestScript, []string){
		"repo": makeRepo, "wt": runWT, "exits": exits, "sh": runShell, "clean": requireClean, "gone": requireGone,
		"keep": keep, "eventually": eventually, "need": needPrograms, "released": findReleased,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf(`"! %s" would accept any failure; name the exit code with "exits N"`, name)
			}
			run(ts, args)
		}
	}
	return commands
}

// scenario lets testenv's assertions fail a script.
type scenario struct{ *testscript.TestScript }

func (s scenario) Log(args ...any) { s.Logf("%s", fmt.Sprint(args...)) }
func (s scenario) Fail()           { s.FailNow() }
func (s scenario) FailNow()        { s.Fatalf("an assertion failed") }

func makeRepo(ts *testscript.TestScript, _ []string) {
	work := ts.Getenv("WORK")
	var files map[string]string
	if _, err := os.Stat(filepath.Join(work, "repo")); !errors.Is(err, fs.ErrNotExist) {
		files = map[string]string{}
	}
	ts.Check(ts.Chdir(testenv.NewWorld(scenario{ts}, work, files).Repo))
}

func needPrograms(ts *testscript.TestScript, programs []string) {
	testenv.Need(ts.Value(testKey{}).(testscript.T), programs...)
}

func findReleased(ts *testscript.TestScript, args []string) {
	ts.Setenv("RELEASED", testenv.Released(ts.Value(testKey{}).(testscript.T), args[0]))
}

func runWT(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("git", append([]string{"agent-wt"}, args...)...))
}

// strictShell runs a script with bash, because not every sh can see a failure inside a pipeline.
func strictShell(ts *testscript.TestScript, args []string) error {
	return ts.Exec("bash", append([]string{"--norc", "--posix", "-o", "pipefail", "-ec"}, args...)...)
}

func runShell(ts *testscript.TestScript, args []string) { ts.Check(strictShell(ts, args)) }

func exits(ts *testscript.TestScript, args []string) {
	want, command := args[0], args[1:]
	if command[0] == "wt" {
		command = append([]string{"git", "agent-wt"}, command[1:]...)
	}
	if code := exitCode(ts, command[0], command[1:]...); strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// exitCode runs a program and returns its code as a shell would. A program that cannot start fails the scenario.
func exitCode(ts *testscript.TestScript, program string, args ...string) int {
	err := ts.Exec(program, args...)
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		ts.Check(err)
		return 0
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

func requireClean(ts *testscript.TestScript, args []string) {
	if len(args) != 1 || args[0] == "" {
		ts.Fatalf("usage: clean DIR")
	}
	ts.Check(ts.Exec("git", "-C", args[0], "status", "--porcelain", "--untracked-files=normal"))
	if ts.ReadFile("stdout") != "" {
		ts.Fatalf("%s has changes", args[0])
	}
}

func requireGone(ts *testscript.TestScript, args []string) {
	wait := len(args) == 2 && args[0] == "-wait"
	if len(args) != 1 && !wait {
		ts.Fatalf("usage: gone [-wait] PIDFILE")
	}
	pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(args[len(args)-1])))
	ts.Check(err)
	if wait {
		await(ts, func() bool { return hasEnded(ts, pid) })
	} else if !hasEnded(ts, pid) {
		ts.Fatalf("process %d is still running", pid)
	}
}

// hasEnded asks ps about a process. A zombie has ended, although nobody has waited for it yet.
func hasEnded(ts *testscript.TestScript, pid int) bool {
	code := exitCode(ts, "ps", "-o", "stat=", "-p", strconv.Itoa(pid))
	if code > 1 || ts.ReadFile("stderr") != "" {
		ts.Fatalf("ps failed with exit code %d", code)
	}
	return code == 1 || strings.HasPrefix(strings.TrimSpace(ts.ReadFile("stdout")), "Z")
}

func eventually(ts *testscript.TestScript, args []string) {
	await(ts, func() bool { return strictShell(ts, args) == nil })
}

func await(ts *testscript.TestScript, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("still failing after a minute")
		}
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

func keep(ts *testscript.TestScript, args []string) {
	if len(args) == 2 {
		ts.Setenv(args[0], lookup(ts, args[1]))
	} else {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	}
}
