package confine

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
// Bubblewrap would die of a signal that the command survives, so it ignores signals and only the command gets them.
func line(mounts, command []string) []string {
	return slices.Concat(
		proc.Shell(`trap '' INT QUIT TERM; exec "$@"`), []string{"sh", "bwrap", "--dev-bind", "/", "/"}, mounts,
		[]string{"--", "env", "--default-signal=INT,QUIT,TERM", "--"}, command)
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
		return fault.New(fault.Failed, "bubblewrap cannot confine a command here: %s", reason).
			Try("allow unprivileged user namespaces, or leave out --confine")
	}
	return nil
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
		matches, _ := doublestar.Glob(os.DirFS(w.RepoDir()), glob, doublestar.WithNoFollow()) // the settings have been checked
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
	cmd.Args = line(append(mounts, "--chdir", cmd.Dir), append([]string{cmd.Path}, cmd.Args[1:]...))
	cmd.Path = cmd.Args[0]
	return nil
}
