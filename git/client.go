// Package git runs the system's git and gives its answers types.
//
// It is the only place that starts git. A command never inherits the variables
// that point git at a repository: a [Client] says where it runs.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Client says where and how git runs. Its methods return changed copies.
type Client struct {
	// Dir is git's working directory.
	Dir string
	// GitDir and WorkTree pin the repository, so that git cannot fall through
	// to an enclosing one. Left empty, git finds them from Dir.
	GitDir, WorkTree string

	ctx      context.Context
	env      []string
	flags    []string
	input    string
	shielded bool
}

// WithContext ends git when ctx ends.
func (c Client) WithContext(ctx context.Context) Client {
	c.ctx = ctx
	return c
}

// WithEnv adds NAME=VALUE pairs to git's environment.
func (c Client) WithEnv(pairs ...string) Client {
	c.env = slices.Concat(c.env, pairs)
	return c
}

// WithConfig adds key=value settings, as git -c does.
func (c Client) WithConfig(settings ...string) Client {
	c.flags = slices.Clone(c.flags)
	for _, setting := range settings {
		c.flags = append(c.flags, "-c", setting)
	}
	return c
}

// WithInput gives git items on stdin, each followed by end.
func (c Client) WithInput(items []string, end string) Client {
	c.input = ""
	if len(items) > 0 {
		c.input = strings.Join(items, end) + end
	}
	return c
}

// ReadOnly is for questions about a checkout that someone else may be using.
// Git takes no optional lock, and no setting can hide an edit from it.
func (c Client) ReadOnly() Client {
	return c.WithEnv("GIT_OPTIONAL_LOCKS=0", proc.ObserverEnv).WithConfig(
		"core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default",
		"core.ignoreStat=false", "core.untrackedCache=false", "core.splitIndex=false")
}

// Shielded lets a short change to shared state finish. Git ignores the context and signals to our process
// group, because a killed git would leave its lock files behind.
func (c Client) Shielded() Client {
	c.shielded = true
	c.ctx = nil
	return c
}

// Error is a git command that ran and failed.
type Error struct {
	Args     []string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit status %d", e.Args[0], e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], strings.TrimPrefix(e.Stderr, "fatal: "))
}

// Exited reports whether err is git exiting with code.
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run runs git for its effect.
func (c Client) Run(args ...string) error {
	_, err := c.Output(args...)
	return err
}

// contention matches the failures that another program's git causes for a moment.
var contention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`could not lock config file .*File exists|\.lock': File exists|failed to read .*commondir`)
})

// Output returns git's stdout without its last newline, on failure too. It
// retries for about two seconds while another program is in the way.
func (c Client) Output(args ...string) (string, error) {
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		var stdout strings.Builder
		err := c.Stream(Streams{Stdout: &stdout}, args...)
		failure, failed := errors.AsType[*Error](err)
		if !failed || pause > 2*time.Second || !contention().MatchString(failure.Stderr) {
			return strings.TrimSuffix(stdout.String(), "\n"), err
		}
		time.Sleep(pause)
	}
}

// List returns git's output cut at each end, which is "\n" or "\x00".
func (c Client) List(end string, args ...string) ([]string, error) {
	out, err := c.Output(args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, end), end), err
}

// Streams are a command's stdin, stdout and stderr. If Stderr is nil, git's message goes into the [Error].
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

var executable = sync.OnceValues(func() (string, error) { return safeexec.LookPath("git") })

// Stream runs git once, connected to streams.
func (c Client) Stream(streams Streams, args ...string) error {
	path, err := executable()
	if err != nil {
		return fault.New(fault.OldGit, "git is not on PATH").Try("install git %s or later", oldestVersion)
	}
	ctx := c.ctx
	if ctx == nil {
		ctx = context.Background()
	}
	dir, flags := c.Dir, slices.Clone(c.flags)
	// Let git enter the checkout itself, with -C. Before its exec, a child does not yet show ObserverEnv, and
	// would count as a process that uses the worktree.
	if slices.Contains(c.env, proc.ObserverEnv) && filepath.IsAbs(dir) {
		dir, flags = string(filepath.Separator), append(flags, "-C", dir)
	}
	if c.GitDir != "" {
		flags = append(flags, "--git-dir="+c.GitDir)
	}
	if c.WorkTree != "" {
		flags = append(flags, "--work-tree="+c.WorkTree)
	}
	cmd := exec.CommandContext(ctx, path, append(flags, args...)...)
	cmd.Dir = dir
	cmd.Env = append(Environ(), c.env...)
	cmd.Stdin = streams.Stdin
	cmd.Stdout = streams.Stdout
	cmd.Stderr = streams.Stderr
	if c.input != "" {
		cmd.Stdin = strings.NewReader(c.input)
	}
	var stderr bytes.Buffer
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
		cmd.Env = append(cmd.Env, "LANGUAGE=C")
	}
	proc.EndWithParent(cmd, c.shielded)

	err = cmd.Run()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if proc.EndedByInterrupt(err) {
		return context.Canceled // Ctrl-C can end git before it has ended ctx
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Args: args, ExitCode: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	if errors.Is(err, exec.ErrWaitDelay) && (cmd.Stdout == nil || c.shielded) {
		return nil // git is done, and a hook left a daemon holding its streams
	}
	return err
}

// repositoryVariables are what aliases and hooks export to point git at the
// caller's checkout, or to change how it reads paths.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_CONFIG", "GIT_REFLOG_ACTION",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// Environ is our environment without the variables that tie git to the
// caller's checkout. Settings given with git -c stay.
func Environ() []string {
	// A detached process does not pass its mark on to its children.
	return proc.Without(proc.Without(os.Environ(), repositoryVariables...), proc.DetachedVariable)
}
