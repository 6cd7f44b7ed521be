package task

import (
	"cmp"
	"context"
	"os"
	"reflect"
	"runtime"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Options are the flags of run. Add.Name names the task too.
type Options struct {
	Plan
	Add       worktree.AddOptions
	Isolation Isolation
	Mode      Mode
	Cwd       string
	Host      string
	Team      string
	// Stdout receives a foreground command's output.
	Stdout *os.File
	// HasTerminal is whether an agent in the foreground can talk to the user.
	HasTerminal bool
}

func usage(format string, args ...any) error {
	return fault.New(fault.Usage, format, args...).Try("see 'git agent-wt help run'")
}

// check validates the flags, and fills in the options that they imply.
func (o *Options) check(ctx context.Context, w *workspace.Workspace) (err error) {
	switch {
	case o.Isolation != "":
	case o.Host != "":
		o.Isolation = Remote
	case o.Cwd != "":
		o.Isolation = None
	default:
		o.Isolation = InWorktree
	}
	if o.Preset != nil {
		o.Preset.Session = agent.NewSession()
		o.Preset.IsInteractive = o.Mode == InTmux || o.Mode == Foreground && o.HasTerminal
		if o.Command, err = o.Preset.check(w, o.Isolation); err != nil {
			return err
		}
	}
	switch {
	case len(o.Command) == 0:
		return fault.New(fault.Usage, "there is no command to run, and no prompt for an agent").
			Try("put a command after --, as in 'git agent-wt run -- make test', or pass a --prompt that is not empty")
	case o.Isolation != InWorktree && o.Isolation != Remote && o.Isolation != None:
		return usage("--isolation is worktree, remote or none, not %q", o.Isolation)
	case o.Cwd != "" && o.Isolation != None:
		return usage("--cwd only redirects, so it cannot go with %s isolation", o.Isolation)
	case o.Confine && o.Isolation != InWorktree:
		return usage("--confine keeps a task in its worktree on this machine, so it cannot go with %s isolation", o.Isolation)
	case o.Host != "" && o.Isolation != Remote:
		return usage("--on cannot go with --isolation %s", o.Isolation)
	case o.Isolation == None && (o.Keep || !reflect.DeepEqual(o.Add, worktree.AddOptions{Name: o.Add.Name})):
		return usage("--keep and the flags of add are about a worktree, and this task has none")
	}
	for _, name := range []*string{&o.Team, &o.Add.Name} {
		if *name != "" && (name == &o.Team || o.Isolation == None) {
			if *name, err = slug.Parse(*name); err != nil {
				return err
			}
		}
	}
	if o.Cwd != "" {
		o.Cwd = disk.Canonical(disk.From(w.Cwd, o.Cwd))
		if !disk.IsDir(o.Cwd) {
			return fault.New(fault.Usage, "--cwd: %s is not a directory", o.Cwd).Try("name one that exists")
		}
	}
	if o.Isolation == InWorktree {
		if err := w.NeedProject(ctx); err != nil {
			return err
		}
	}
	if o.Isolation == Remote {
		if o.Host, _, err = FindHost(w, o.Host); err != nil {
			return err
		}
	}
	if o.Confine {
		if err := confine.Check(ctx); err != nil {
			return err
		}
	}
	o.Mode, err = modeFor(o.Isolation, o.Mode)
	return err
}

func modeFor(isolation Isolation, asked Mode) (Mode, error) {
	switch {
	case isolation == Remote && asked == InTmux:
		return "", usage("a remote task has no terminal, so it cannot go with --tmux")
	case isolation == Remote:
		return Detached, nil
	case asked == InTmux && (runtime.GOOS == "windows" || tmuxPath() == ""):
		return "", fault.New(fault.Failed, "tmux is not on PATH").Try("install it, or use --detach")
	}
	return cmp.Or(asked, Foreground), nil
}
