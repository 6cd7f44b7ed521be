// Package hooks runs a worktree's git hooks and lifecycle commands, and keeps
// track of which committed commands the user has approved.
//
// Commands get their facts from the environment, never by substitution.
package hooks

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Facts are what a hook or a task is told about its worktree.
type Facts struct {
	Name, Path, Branch, Base, Main string
	Slot, Port                     int
	// ID is a name for a database, a host or a compose project that no other worktree on the machine has.
	ID string
	// Untrusted is set for a pull request's code that the user has not approved.
	Untrusted bool
}

// VirtualEnv returns the main checkout's active virtualenv, and the worktree's own that takes its place. own is "" if
// there is none to use. An untrusted worktree's virtualenv is never used, since a pull request can commit one.
func (f Facts) VirtualEnv() (active, own string) {
	if f.Untrusted {
		return "", ""
	}
	return proc.MainVirtualEnv(f.Main, f.Path)
}

// Environ returns our environment with the facts as AGENT_WT_ variables, which replace any inherited values.
func (f Facts) Environ() []string {
	number := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	environ := git.Environ()
	if active, own := f.VirtualEnv(); own != "" {
		environ = proc.SwitchVirtualEnv(environ, active, own)
	}
	for _, fact := range [][2]string{
		{"NAME", f.Name}, {"PATH", f.Path}, {"BRANCH", f.Branch}, {"BASE", f.Base}, {"MAIN", f.Main},
		{"SLOT", number(f.Slot)}, {"PORT", number(f.Port)}, {"ID", f.ID},
	} {
		name := "AGENT_WT_" + fact[0]
		environ = proc.Without(environ, name)
		if fact[1] != "" {
			environ = append(environ, name+"="+fact[1])
		}
	}
	return environ
}

// RunOptions describe one run of a lifecycle hook.
type RunOptions struct {
	// Hook is its name, such as post-create.
	Hook     string
	Commands []string
	Dir      string
	Facts    Facts
	// Environ has NAME=VALUE pairs to add to the facts. A NAME alone removes that variable.
	Environ []string
	// Input is given to each command on stdin.
	Input          string
	Stdout, Stderr io.Writer
}

// Run runs the commands in turn, and stops at the first that fails.
func Run(ctx context.Context, options RunOptions) error {
	environ := append(options.Facts.Environ(), store.HeldLocks())
	for _, change := range options.Environ {
		if strings.Contains(change, "=") {
			environ = append(environ, change)
		} else {
			environ = proc.Without(environ, change)
		}
	}
	for _, command := range options.Commands {
		cmd := proc.Command(ctx, options.Dir, environ, proc.Shell(command)...)
		cmd.Stdout, cmd.Stderr = options.Stdout, options.Stderr
		if options.Input != "" {
			cmd.Stdin = strings.NewReader(options.Input)
		}
		err := proc.RunWhole(ctx, cmd)
		if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return fault.New(fault.HookFailed, "the %s hook failed (%w): %s", options.Hook, err, command).
				Try("fix the hook, then run the command again")
		}
	}
	return nil
}
