package remote

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/slug"
)

// site is where the host keeps a bare repository for each project.
func site() store.Store {
	return store.Store{Dir: filepath.Join(disk.XDG("XDG_DATA_HOME", ".local/share"), "git-agent-wt", "projects")}
}

// hostSettings turn off the hooks of the account's own settings: a task's hooks are those of the machine that sent it.
const hostSettings = `[hooks]
post-create = ""
post-start = ""
pre-remove = ""
task-done = ""
turn-done = ""
create = ""
remove = ""
`

// hostGitConfig turns LFS off: it has no server here, and what it stored would never come back.
var hostGitConfig = [][2]string{
	{"core.logAllRefUpdates", "true"},
	{"filter.lfs.process", ""}, {"filter.lfs.smudge", ""}, {"filter.lfs.clean", ""}, {"filter.lfs.required", "false"},
}

// enterProject changes to the project's repository, which it creates on first use, and returns its directory.
func enterProject(ctx context.Context, request attach) (string, error) {
	_, badProject := slug.Parse(request.Project)
	_, badTask := slug.Parse(request.Task)
	if badProject != nil || badTask != nil || strings.Contains(request.Project+request.Task, "/") {
		return "", violated("a malformed name")
	}
	dir := site().Path(request.Project + ".git")
	settings := store.Of(dir).Path("config.toml")
	err := site().With(ctx, store.LockName(request.Project), func() error {
		if disk.Exists(settings) {
			return nil
		}
		if err := gitcmd.InitBare(ctx, dir, request.ObjectFormat); err != nil {
			return err
		}
		for _, setting := range hostGitConfig {
			if err := gitcmd.InGitDir(dir).LocalConfig().Set(ctx, setting[0], setting[1]); err != nil {
				return err
			}
		}
		return disk.WriteAtomic(settings, []byte(hostSettings))
	})
	if err != nil {
		return "", err
	}
	return dir, os.Chdir(dir)
}

// The host keeps each commit that it has received under a ref. Only the newest lines of history stay.
const (
	receivedRefs = "refs/remotes/home/"
	keptLines    = 32
)

// haves lists recent commits that were received. The sender may have dropped the tips, so their parents count too.
func haves(ctx context.Context, w *workspace.Workspace) ([]string, error) {
	recent, err := w.Git().RecentCommits(ctx, receivedRefs, 200)
	refs, refsErr := w.Git().Refs(ctx, receivedRefs)
	for _, ref := range refs {
		recent = append(recent, ref.ID)
	}
	return recent, errors.Join(err, refsErr)
}

// remember keeps a commit for later tasks to build on. It drops the refs of its ancestors, and the oldest refs.
func remember(ctx context.Context, w *workspace.Workspace, head string) error {
	return w.ChangeShared(ctx, func(g gitcmd.Git) error {
		contained, containedErr := g.RefsMergedInto(ctx, head, receivedRefs)
		all, allErr := g.NewestRefs(ctx, receivedRefs)
		if err := errors.Join(containedErr, allErr); err != nil {
			return err
		}
		updates := []gitcmd.RefUpdate{{Ref: receivedRefs + head, To: head}}
		for i, ref := range all {
			if ref != receivedRefs+head && (i >= keptLines || slices.Contains(contained, ref)) {
				updates = append(updates, gitcmd.RefUpdate{Ref: ref})
			}
		}
		return g.UpdateRefs(ctx, updates...)
	})
}

// adapt gives the repository the sender's author, and the ends of its history.
func adapt(ctx context.Context, w *workspace.Workspace, job jobMessage) error {
	return w.ChangeShared(ctx, func(g gitcmd.Git) (err error) {
		author := git.Config{{Key: "user.name", Value: job.UserName}, {Key: "user.email", Value: job.UserEmail}}
		for _, setting := range author {
			if setting.Value != "" && w.GitConfig.Get(setting.Key) != setting.Value {
				err = errors.Join(err, g.LocalConfig().Set(ctx, setting.Key, setting.Value))
			}
		}
		if len(job.Shallow) > 0 {
			err = errors.Join(err, gitdir.WriteShallow(w.Repo.CommonDir, job.Shallow))
		}
		return err
	})
}
