package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/slug"
)

// identity returns the token that a store is known by, and makes one the first time.
func identity(ctx context.Context, s store.Store) (id string, err error) {
	const file = "identity"
	err = s.With(ctx, file, func() error {
		id = gitdir.Line(s.Dir, file)
		if id != "" {
			return nil
		}
		id = store.NewID() + store.NewID()
		return disk.WriteAtomic(s.Path(file), []byte(id+"\n"))
	})
	return id, err
}

// project names this clone's repository on the host. A shallow clone gets a new name when it is deepened, since the
// commits in the old repository lack the added history.
func project(ctx context.Context, w *workspace.Workspace) (string, error) {
	id, err := identity(ctx, w.Store)
	name := strings.TrimSuffix(filepath.Base(w.RepoDir()), ".git")
	if _, bad := slug.Parse(name); bad != nil || len(name) > 40 || strings.Contains(name, "+") {
		name = "project"
	}
	return name + "-" + disk.TextDigest(id + strings.Join(gitdir.Shallow(w.Repo.CommonDir), ""))[:12], err
}

// attach tells the host which task is meant, and learns whether the host knows it.
func (c *localSide) attach(ctx context.Context, conn *connection, log *os.File) (taskState, error) {
	info, err := log.Stat()
	if err != nil {
		return taskState{}, err
	}
	if c.Remote.Project == "" {
		if c.Remote.Project, err = project(ctx, c.w); err != nil {
			return taskState{}, err
		}
	}
	err = send(conn.link, kindAttach, attach{
		Project:      c.Remote.Project,
		ObjectFormat: cmp.Or(c.w.GitConfig.Get("extensions.objectformat"), "sha1"),
		Task:         c.ID,
		Attempt:      c.Number,
		LogOffset:    max(info.Size()-c.Remote.LogStart, 0),
		Received:     c.Remote.Received != nil,
		TakesExact:   true,
	})
	if err != nil {
		return taskState{}, err
	}
	return receive[taskState](conn.link, kindTaskState)
}

// dispatch sends the task and the state of its worktree.
func (c *localSide) dispatch(ctx context.Context, conn *connection, haves []string, committed func() bool) error {
	wt, err := c.FindWorktree(c.w.Location)
	if err == nil {
		err = wt.Usable()
	}
	if err != nil {
		return err
	}
	t, err := newTransfer(c.w)
	if err != nil {
		return err
	}
	defer t.temp.Close()
	if c.Number == 1 && c.Worktree.Disposable && c.Worktree.Baseline == "" { // as it was made a moment ago
		c.Remote.Sent = capture.Clean(c.Worktree.Start)
	} else if c.Remote.Sent, err = t.commits(ctx, wt); errors.Is(err, capture.ErrConflicted) {
		return fault.New(fault.Refused, "%s cannot be sent: %w", wt.Name, err).
			Try("resolve them, then 'git agent-wt resume %s'", c.Name)
	} else if err != nil {
		return err
	}
	job, globs := c.job(ctx, wt)
	if haves, err = c.common(ctx, haves); err != nil {
		return err
	}
	if err := send(conn.link, kindJob, job); err != nil {
		return err
	}
	if err := t.send(ctx, conn.link, c.Remote.Sent, haves); err != nil {
		return err
	}
	err = conn.sendStream(func(to io.Writer) error { return writeArchive(ctx, c.w, c.Host, globs, to) })
	if err != nil {
		return err
	}
	if c.Remote.Site == "" && !committed() {
		return context.Canceled
	}
	c.Remote.Site = conn.Site
	if err := c.Save(); err != nil {
		return err
	}
	return send(conn.link, kindGo, signal{})
}

// job returns what the host is told, and the globs of the ignored files that go along.
func (c *localSide) job(ctx context.Context, wt workspace.Worktree) (jobMessage, []string) {
	job := jobMessage{
		Plan: c.Plan, Name: wt.Name, Branch: wt.Branch, BaseRef: wt.BaseRef, Sparse: wt.Sparse,
		Parent: c.Parent, Notice: c.Notice, Snapshot: c.Remote.Sent, Shallow: gitdir.Shallow(c.w.Repo.CommonDir),
	}
	// If no author is set here, a commit fails on the host too.
	job.UserName, job.UserEmail = wt.Git().Author(ctx)
	host := c.w.Settings.Hosts[c.Host]
	job.Environment = task.Words(chosenEnviron(host.Env))
	if !c.wantsSetup(wt) {
		return job, nil
	}
	if len(c.w.Settings.Withheld.PostCreate)+len(c.w.Settings.Withheld.Prepare) > 0 {
		c.w.Warn("the prepare and post-create hooks are not approved, and did not run; see 'git agent-wt trust'")
	}
	job.Plan.PostCreate = slices.Concat(c.w.Settings.Hooks.Prepare, c.w.Settings.Hooks.PostCreate)
	if wt.PR == 0 {
		job.Prepare = &prepareSettings{
			Commands: c.w.Settings.Hooks.Prepare, Inputs: c.w.Settings.Setup.Inputs, Sent: host.Send,
		}
	}
	return job, host.Send
}

func (c *localSide) wantsSetup(wt workspace.Worktree) bool {
	return phrase.Or(c.Add.Setup, !wt.Untrusted)
}

// common returns the commits that both the host and this clone have.
func (c *localSide) common(ctx context.Context, haves []string) ([]string, error) {
	if slices.ContainsFunc(haves, func(id string) bool { return !gitdir.IsID(id) }) {
		return nil, violated("a list of commits that are none")
	}
	return c.w.Git().ExistingCommits(ctx, haves)
}
