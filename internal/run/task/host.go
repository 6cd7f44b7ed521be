package task

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// FindHost returns the host of that name, or for "" the only one.
func FindHost(w *workspace.Workspace, name string) (string, config.Host, error) {
	if err := w.NeedGit(); err != nil {
		return "", config.Host{}, err
	}
	names := slices.Sorted(maps.Keys(w.Settings.Hosts))
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	host, known := w.Settings.Hosts[name]
	var err error
	switch {
	case len(w.Settings.Hooks.Create) > 0:
		err = usage("a remote task needs git, and hooks.create replaces it here")
	case known:
		if program := host.Command[0]; filepath.Base(program) != program {
			host.Command = append([]string{disk.From(w.RepoDir(), disk.ExpandHome(program))}, host.Command[1:]...)
		}
		if _, missing := safeexec.LookPath(host.Command[0]); missing != nil {
			err = fault.New(fault.BadConfig, "the launcher of %s cannot be run: %w", name, missing).Try("install it, or fix hosts.%s.command", name)
		}
	case w.Settings.Unapproved:
		err = fault.New(fault.Untrusted, "no such host is set, and the hosts of %s are not approved", config.CommittedFile).
			Try("read and approve them with 'git agent-wt trust'")
	case len(names) == 0:
		err = fault.New(fault.Usage, "no host is set").Try(`add [hosts.NAME] with command = ["ssh", "NAME"] to %s`, config.UserFile())
	case name == "":
		err = fault.New(fault.Usage, "several hosts are set").Try("choose with --on: %s", strings.Join(names, ", "))
	default:
		err = fault.New(fault.Usage, "no host is named %q", name).Try("choose one of %s", strings.Join(names, ", "))
	}
	return name, host, err
}
