// Package testenv gives tests the real binary, real git and a home of their own.
package testenv

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
)

var binDir string

// Main builds the binary, runs a package's tests, and exits.
func Main(m *testing.M) {
	// Under nohup, every command would inherit an ignored signal. A caught one is reset by exec.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	// Many tests mostly wait, so one test for each core would leave cores idle. In CI, other packages fill them.
	// This is a default: the command line is parsed later.
	_ = flag.Set("test.parallel", strconv.Itoa(Size(3, 1, 1)*runtime.GOMAXPROCS(0)))
	dir, err := os.MkdirTemp("", "agent-wt-bin-")
	if err == nil {
		err = Build(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, "building the binary:", err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// Build makes the program under test in a directory.
func Build(dir string) error {
	binDir = dir
	// Without debugging information, it links faster.
	build := exec.Command("go", "build", "-ldflags=-w", "-o", Binary(), "github.com/agent-wt/git-agent-wt")
	build.Stderr = os.Stderr
	// Some tests run it as another user.
	return errors.Join(os.Chmod(dir, 0o755), build.Run())
}

// Binary is the path of the program under test.
func Binary() string { return filepath.Join(binDir, "git-agent-wt") }

// Environ is all that a test's commands inherit. Housekeeping runs before each
// command returns, unless a test sets AGENT_WT_BACKGROUND=1.
func Environ(home string) []string {
	return []string{
		"PATH=" + strings.TrimPrefix(binDir+string(os.PathListSeparator), string(os.PathListSeparator)) + os.Getenv("PATH"),
		"HOME=" + home, "LANG=C.UTF-8", "SHELL=/bin/sh", "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		"AGENT_WT_BACKGROUND=0",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")), // where cargo finds its toolchain
	}
}

// Skipper is the part of a test that Lack needs.
type Skipper interface {
	Skip(args ...any)
	Fatal(args ...any)
}

// Lack skips a test whose prerequisite is missing. Under CI=true it fails instead.
func Lack(t Skipper, what string) {
	if os.Getenv("CI") == "true" {
		t.Fatal("missing prerequisite: " + what)
	}
	t.Skip("needs " + what)
}

// Need calls Lack for the first program that is not on PATH.
func Need(t Skipper, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lack(t, program)
		}
	}
}

// World is a directory with a home, a bare origin and its clone.
type World struct {
	T   assert.TestingT
	Dir string
	// Repo is the clone's main checkout.
	Repo string
	Env  []string
}

// NewWorld fills dir. The first commit has the files, or a few default ones.
func NewWorld(t assert.TestingT, dir string, files map[string]string) *World {
	dir, err := filepath.EvalSymlinks(dir)
	assert.NilError(t, err)
	w := &World{T: t, Dir: dir, Repo: filepath.Join(dir, "repo"), Env: Environ(filepath.Join(dir, "home"))}
	if test, ok := t.(testing.TB); ok {
		// A test's remote host has another home in the same directory.
		test.Cleanup(EndHangs(test, dir))
		test.Cleanup(func() { AwaitBackground(dir) })
	}
	if files == nil {
		files = map[string]string{"README.md": "hello\n", "src/app.txt": "one\ntwo\nthree\n", ".gitignore": ".env\nnode_modules/\nbuild/\n"}
	}
	w.Write(dir, "home/.gitconfig", "[init]\n\tdefaultBranch = main\n[maintenance]\n\tauto = false\n")
	for path, content := range files {
		w.Write(w.Repo, path, content)
	}
	w.Sh(w.Repo, `git init -q --bare ../origin.git && git init -q && git add -f . && git commit -q -m 'First commit' &&
		git remote add origin "$(cd ../origin.git && pwd)" && git push -q -u origin main && git remote set-head origin main`)
	return w
}

// Write writes a file below dir, and makes its directory.
func (w *World) Write(dir, path, content string) {
	assert.NilError(w.T, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o777))
	assert.NilError(w.T, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o666))
}

// Command prepares a program to run in the world. "git-agent-wt" is the binary under test.
func (w *World) Command(dir, program string, args ...string) *exec.Cmd {
	if program == "git-agent-wt" {
		program = Binary()
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, w.Env
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Decode reads stdout as JSON.
func Decode[T any](t assert.TestingT, r Result) T {
	var value T
	assert.NilError(t, json.Unmarshal([]byte(r.Stdout), &value), "stdout: %s\nstderr: %s", r.Stdout, r.Stderr)
	return value
}

// Try runs a program that may fail. It is safe in any goroutine.
func (w *World) Try(dir, program string, args ...string) Result {
	var stdout, stderr bytes.Buffer
	cmd := w.Command(dir, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{Stdout: strings.TrimSuffix(stdout.String(), "\n"), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Run returns the stdout of a program that must succeed.
func (w *World) Run(dir, program string, args ...string) string {
	result := w.Try(dir, program, args...)
	assert.Equal(w.T, result.Code, 0, "%s %q: %s%s", program, args, result.Stdout, result.Stderr)
	return result.Stdout
}

// WT runs the binary in the main checkout.
func (w *World) WT(args ...string) string { return w.Run(w.Repo, "git-agent-wt", args...) }

// Git runs git.
func (w *World) Git(dir string, args ...string) string { return w.Run(dir, "git", args...) }

// Sh runs a shell script.
func (w *World) Sh(dir, script string) string { return w.Run(dir, "sh", "-ec", script) }

// InProcess runs the tests of a package that starts git itself, away from the user's settings, and exits.
func InProcess(m *testing.M) {
	home, err := os.MkdirTemp("", "agent-wt-home-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	environ := append(Environ(home), "TMPDIR="+os.TempDir())
	os.Clearenv()
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value)
	}
	code := m.Run()
	_ = os.RemoveAll(home)
	os.Exit(code)
}
