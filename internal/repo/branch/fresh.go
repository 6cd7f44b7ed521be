package branch

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// fetch serves --fetch.
func (p *Planner) fetch(ctx context.Context) error {
	asked := time.Now()
	if err := Fetch(ctx, p.Workspace, false, cmp.Or(p.request.Base, p.Settings.Base), p.branch); err != nil {
		return err
	}
	if LacksTrackingRefs(p.Workspace) {
		_ = fetchBranch(ctx, p.Workspace, p.remote, p.branch) // the remote has just answered, and need not have it
	}
	// Like a fetch, one look at the remote serves all who were waiting for it.
	stamp := p.Store.Path("last-default-check")
	return p.Store.With(ctx, store.ItemLock("fetch", "default"), func() error {
		if last := disk.ModTime(stamp); last.After(asked) && last.Before(time.Now()) {
			return nil
		}
		if err := p.followRenamedDefault(ctx); err != nil {
			return err
		}
		return disk.Touch(stamp)
	})
}

// followRenamedDefault leaves alone a default that the user has set, as long as the remote has that branch.
func (p *Planner) followRenamedDefault(ctx context.Context) error {
	known := p.refs.RemoteDefault(p.remote)
	if known == "" || !tracks(p.Workspace, p.remote) {
		return nil
	}
	refs, err := p.Git().RemoteRefs(ctx, p.remote, "HEAD", "refs/heads/"+known)
	name, named := strings.CutPrefix(refs["HEAD"].Symbolic, "refs/heads/")
	if _, exists := refs["refs/heads/"+known]; err != nil || exists || !named {
		return err
	}
	p.Note("%s no longer has %s; its default branch is now %s", p.remote, known, name)
	return fetchDefault(ctx, p.Workspace, p.remote)
}

// fetchIfStale does what Claude Code does for its own worktrees: it fetches the default branch once a day, and waits only briefly.
func (p *Planner) fetchIfStale(ctx context.Context) (fetched bool) {
	const day, patience = 24 * time.Hour, 5 * time.Second
	remote, name := splitRemote(p.GitConfig, cmp.Or(p.Settings.Base, p.remote+"/"+p.refs.RemoteDefault(p.remote)))
	tried := p.Store.Path("last-daily-fetch")
	isRecent := func(file string) bool { return time.Since(disk.ModTime(file)) < day }
	if name == "" || slices.ContainsFunc([]string{gitdir.FetchHead(p.Repo.CommonDir), tried}, isRecent) {
		return false
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := fetchBranch(limited, p.Workspace, remote, name); err != nil {
		p.Note("starting from %s/%s as it was last fetched, since it could not be fetched now", remote, name)
		return false
	}
	_ = os.WriteFile(tried, []byte(name+"\n"), 0o666) // without it, the next worktree fetches again
	return true
}

// upstreamBeyond returns a local branch's upstream, if that has commits which the commit lacks.
func (p *Planner) upstreamBeyond(ctx context.Context, local, commit string) (name, tip string) {
	remote := cmp.Or(p.GitConfig.Get("branch."+local+".remote"), p.remote)
	name = remote + "/" + strings.TrimPrefix(cmp.Or(p.GitConfig.Get("branch."+local+".merge"), local), "refs/heads/")
	tip, _ = p.Git().ResolveCommit(ctx, "refs/remotes/"+name)
	if tip == "" {
		return "", ""
	}
	if contained, _ := p.Git().Contains(ctx, tip, commit); contained {
		return "", ""
	}
	return name, tip
}

// freshen moves a base that is a local branch to what was just fetched, or says why not. No local branch moves.
func (p *Planner) freshen(ctx context.Context, line store.Line) store.Line {
	if line.PR != 0 || p.request.Line != nil {
		return line
	}
	upstream, tip := p.upstreamBeyond(ctx, line.BaseRef, line.BaseCommit)
	if upstream == "" {
		return line
	}
	isNamed := cmp.Or(p.request.Base, p.Settings.Base) == line.BaseRef && !p.request.Carry && (p.request.Base != "" || !p.request.FromHead)
	if behind, _ := p.Git().Contains(ctx, line.BaseCommit, tip); behind && isNamed {
		p.Note("%s is behind %s, so the worktree starts from there", line.BaseRef, upstream)
		line.BaseRef, line.BaseCommit = upstream, tip
		return line
	}
	p.Note("the worktree starts from your %s, which lacks commits of %s; --base %s starts from there", line.BaseRef, upstream, upstream)
	return line
}

// NoteIfBehind serves --fetch for a worktree that exists, and so stays where it is.
func NoteIfBehind(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	p := &Planner{Workspace: w, remote: DefaultRemote(w)}
	tip, err := w.Git().ResolveCommit(ctx, "refs/heads/"+record.Branch)
	if err != nil || tip == "" {
		return err
	}
	if record.PR == 0 {
		if err := Fetch(ctx, w, false, record.BaseRef, record.Branch); err != nil {
			return err
		}
		if upstream, _ := p.upstreamBeyond(ctx, record.Branch, tip); upstream != "" {
			w.Note("%s is behind %s; 'git pull' there brings it up to date", record.Name, upstream)
		} else {
			w.Note("%s already exists, so it stays on the commit that it has", record.Name)
		}
		return nil
	}
	head, err := fetchPullRequest(ctx, w, p.remote, record.PR)
	if err != nil {
		return err
	}
	if contained, _ := w.Git().Contains(ctx, head, tip); !contained {
		w.Note("pull request %d has been updated since; to get %.12s, remove %s and add it again", record.PR, head, record.Name)
	}
	return nil
}
