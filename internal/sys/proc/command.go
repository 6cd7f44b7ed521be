package proc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cli/safeexec"
)

// Command builds the command of a task, a hook or a shell. The program is looked up in our own PATH.
func Command(ctx context.Context, dir string, environ []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	if filepath.Base(args[0]) == args[0] {
		cmd.Path, cmd.Err = safeexec.LookPath(args[0])
	}
	cmd.Dir = dir
	cmd.Env = append(slices.Clip(environ), "PWD="+dir)
	return cmd
}

// Without returns an environment that lacks the named variables.
func Without(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
}

// Restart runs this program again, in the same process, with another environment.
func Restart(environ []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, environ)
}

// Launch starts a command, and does not wait for it.
func Launch(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // a long-lived server must not collect zombies
	return nil
}

// InTurn returns the arguments that run command lines one after another, until one fails.
func InTurn(name string, commands []string) []string {
	if len(commands) == 1 {
		return Shell(commands[0])
	}
	return slices.Concat(Shell(`for each; do sh -c "$each" || exit; done`), []string{name}, commands)
}
