package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const ours = "git-agent-wt"

// lab is one suite's directory and results. It keeps the first error, after
// which its methods do nothing, so that a suite reads as a list of steps.
type lab struct {
	options
	report
	ctx   context.Context
	dir   string
	env   []string
	names int
	// input is the next command's stdin, or nil.
	input *os.File
	err   error
}

// Git's own maintenance is off, or it would land in whichever sample came next.
const gitConfig = `[user]
name = Bench
email = bench@example.com
[gc]
auto = 0
[maintenance]
auto = false
[safe]
directory = *
[wt]
basedir = ../git-wt
`

func newLab(ctx context.Context, o options, name string) *lab {
	l := &lab{options: o, ctx: ctx, dir: filepath.Join(o.scratch, name)}
	l.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		prefix, _, _ := strings.Cut(pair, "_")
		name, _, _ := strings.Cut(pair, "=")
		tunesMemory := name == "GOGC" || name == "GOMEMLIMIT"
		return tunesMemory || slices.Contains([]string{"GIT", "AGENT", "XDG", "TREEHOUSE"}, prefix)
	})
	l.env = append(l.env, "HOME="+l.path("home"), "TMPDIR="+l.dir, "GIT_CONFIG_NOSYSTEM=1", "TREEHOUSE_NO_UPDATE_CHECK=1",
		"PATH="+filepath.Dir(o.binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	l.write(l.path("home/.gitconfig"), gitConfig)
	return l
}

func (l *lab) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *lab) ok() bool {
	l.check(l.ctx.Err())
	return l.err == nil
}

// expect fails the suite when a step did not do what its row says.
func (l *lab) expect(holds bool, format string, args ...any) {
	if !holds {
		l.check(fmt.Errorf(format, args...))
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// name has not been used for a worktree yet.
func (l *lab) name() string {
	l.names++
	return fmt.Sprintf("w%d", l.names)
}

// sized applies -shrink to a fixture's size.
func (l *lab) sized(count int) int { return max(count/l.shrink, 2) }

func (l *lab) write(path, content string) {
	if l.ok() {
		l.check(os.MkdirAll(filepath.Dir(path), 0o777))
		l.check(os.WriteFile(path, []byte(content), 0o666))
	}
}

func (l *lab) read(path string) string {
	data, err := os.ReadFile(path)
	l.check(err)
	return string(data)
}

// launch runs a command by way of drive, and returns its stdout. The streams
// are files, since a pipe would stay open for as long as any descendant held it.
func (l *lab) launch(dir string, argv []string, drive func(*exec.Cmd) error) string {
	if !l.ok() {
		return ""
	}
	stdout, err := os.Create(l.path("stdout"))
	l.check(err)
	defer stdout.Close()
	stderr, err := os.Create(l.path("stderr"))
	l.check(err)
	defer stderr.Close()
	program := argv[0]
	if program == ours {
		program = l.binary
	}
	cmd := exec.Command(program, argv[1:]...)
	cmd.Dir = dir
	cmd.Env = l.env
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	if l.input != nil {
		cmd.Stdin = l.input
	}
	if err := drive(cmd); err != nil {
		l.check(fmt.Errorf("%.300s: %w\n%.2000s%.2000s", strings.Join(argv, " "), err, l.read(stderr.Name()), l.read(stdout.Name())))
	}
	return strings.TrimSpace(l.read(stdout.Name()))
}

// sample is the cost of a command.
type sample struct {
	// wall ends when the command returns, and settled when all that it started has ended.
	wall, settled time.Duration
	// cpu covers all those processes.
	cpu    time.Duration
	stdout string
}

func (s sample) plus(next sample) sample {
	return sample{wall: s.wall + next.wall, settled: s.settled + next.settled, cpu: s.cpu + next.cpu}
}

// run measures a command that must succeed, and waits for its background work.
func (l *lab) run(dir string, argv ...string) sample { return l.runExiting(0, dir, argv...) }

// wt runs a command of the repository's git-agent-wt in its main checkout.
func (l *lab) wt(r repo, args ...string) sample {
	return l.run(r.dir, append([]string{r.binary()}, args...)...)
}

func (l *lab) runExiting(code int, dir string, argv ...string) (s sample) {
	stdout := l.launch(dir, argv, func(cmd *exec.Cmd) error {
		before, began := awaitOrphans(), time.Now()
		err := cmd.Run()
		s.wall = time.Since(began)
		s.cpu = awaitOrphans() - before
		s.settled = time.Since(began)
		if cmd.ProcessState == nil {
			return err
		}
		if got := cmd.ProcessState.ExitCode(); got != code {
			return fmt.Errorf("exit code %d, not %d", got, code)
		}
		return nil
	})
	s.stdout = stdout
	return s
}

// footprint is what a traced command used, its background work included.
type footprint struct {
	// children counts the programs that it started.
	children int
	// peak is the most resident memory of any git-agent-wt process, and peakIn that one's subcommand.
	peak   int64
	peakIn string
	stdout string
}

// inspect runs a command under a tracer, which is exact but too slow to time.
func (l *lab) inspect(dir string, argv ...string) (f footprint) {
	stdout := l.launch(dir, argv, func(cmd *exec.Cmd) error { return trace(cmd, l.binary, &f) })
	f.stdout = stdout
	return f
}

// interleave runs the steps once a round, each round starting from the next step.
func (l *lab) interleave(rounds int, steps ...func()) {
	for round := 0; round < rounds && l.ok(); round++ {
		for i := range steps {
			steps[(round+i)%len(steps)]()
		}
	}
}

// timing is a step that records one command.
func (l *lab) timing(measure, tool, dir string, argv ...string) func() {
	return func() { l.record(measure, tool, l.run(dir, argv...)) }
}

// event gives one event of Claude Code to the hook.
func (l *lab) event(binary, dir, event string) sample {
	l.write(l.path("stdin"), event)
	input, err := os.Open(l.path("stdin"))
	l.check(err)
	defer input.Close()
	l.input = input
	defer func() { l.input = nil }()
	return l.run(dir, binary, "event", "claude-code")
}
