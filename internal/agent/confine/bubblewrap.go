package confine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// line returns the arguments that run a command under bubblewrap.
// Bubblewrap would die of a signal that the command survives, so it is started with signals ignored.
func line(mounts, command []string) []string {
	return slices.Concat(
		proc.Shell(`trap '' INT QUIT TERM; exec "$@"`), []string{"sh", "bwrap", "--dev-bind", "/", "/"}, mounts,
		[]string{"--"}, command)
}

// ExecCommand is the internal command that calls Exec with its arguments.
const ExecCommand = "__confined"

// Exec replaces this process with a command, which gets the signals that bubblewrap ignores. A shell cannot
// restore an ignored signal, and not every env can. It returns only if the command cannot be started.
func Exec(command []string) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM) // exec resets a caught signal
	return fmt.Errorf("cannot run %q: %w", command[0], syscall.Exec(command[0], command, os.Environ()))
}

// Check fails where the kernel will not confine a command.
func Check(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return fault.New(fault.Failed, "--confine needs bubblewrap, which only Linux has").
			Try("leave it out, and turn on the agent's own sandbox")
	}
	if _, err := safeexec.LookPath("bwrap"); err != nil {
		return fault.New(fault.Failed, "--confine needs bubblewrap, and bwrap is not on PATH").
			Try("install the package bubblewrap")
	}
	output, err := proc.Command(ctx, "/", os.Environ(), line(nil, []string{"true"})...).CombinedOutput()
	if err != nil {
		reason := cmp.Or(strings.TrimSpace(string(output)), err.Error())
		return fault.New(fault.Failed, "bubblewrap cannot confine a command here: %s", reason).Try("%s", cure("/proc/sys"))
	}
	return nil
}

// cure says how to let bubblewrap work under the kernel's settings, which are in the directory sysctl.
func cure(sysctl string) string {
	restricts, _ := os.ReadFile(filepath.Join(sysctl, "kernel/apparmor_restrict_unprivileged_userns"))
	if strings.TrimSpace(string(restricts)) == "1" { // as Ubuntu does since 24.04
		return "AppArmor denies it a user namespace: add a profile for bwrap with the rule 'userns,' " +
			"to /etc/apparmor.d, and load it with apparmor_parser; or leave out --confine"
	}
	return "allow unprivileged user namespaces, or leave out --confine"
}

// Wrap changes a command so that the other checkouts, the spares, the trash and git's hooks are read-only to it.
func Wrap(w *workspace.Workspace, wt workspace.Worktree, cmd *exec.Cmd) error {
	hooks := gitcmd.HooksDir(w.Repo, w.GitConfig, w.RepoDir())
	// Only a directory that exists can be mounted read-only. The command could create a missing one.
	stored := []string{gitdir.Hooks(w.Repo.CommonDir), w.Store.Path("trash"), w.Store.Path("spares")}
	for _, dir := range stored {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	isWritable := map[string]bool{}
	for _, dir := range slices.Concat(stored, []string{w.Root(), hooks}) {
		isWritable[disk.Canonical(dir)] = false
	}
	for _, top := range checkouts(w) {
		if !disk.Within(w.Root(), top) { // a mount would keep a sibling from being recycled
			isWritable[top] = false
		}
	}
	isWritable[w.Repo.CommonDir] = true
	isWritable[wt.Path] = true
	for _, glob := range w.Settings.Setup.Symlink {
		// The glob was checked when the settings were loaded.
		matches, _ := doublestar.Glob(os.DirFS(w.RepoDir()), glob, doublestar.WithNoFollow())
		for _, match := range matches {
			isWritable[disk.Canonical(filepath.Join(w.RepoDir(), match))] = true
		}
	}
	var mounts []string
	for _, path := range slices.Sorted(maps.Keys(isWritable)) { // a directory comes before what it holds
		if isWritable[path] {
			mounts = append(mounts, "--bind-try", path, path)
		} else if path != os.DevNull {
			mounts = append(mounts, "--ro-bind-try", path, path)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd.Args = line(append(mounts, "--chdir", cmd.Dir), append([]string{self, ExecCommand, cmd.Path}, cmd.Args[1:]...))
	cmd.Path = cmd.Args[0]
	return nil
}
