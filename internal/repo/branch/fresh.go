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

// fetch updates the refs that the plan depends on, for add --fetch. It also notices a renamed default branch.
func (p *Planner) fetch(ctx context.Context) error {
	asked := time.Now()
	if err := Fetch(ctx, p.Workspace, false, cmp.Or(p.request.Base, p.Settings.Base), p.branch); err != nil {
		return err
	}
	if LacksTrackingRefs(p.Workspace) {
		// The remote has just answered, so a failure most likely means that it lacks the branch.
		_ = fetchBranch(ctx, p.Workspace, p.remote, p.branch)
	}
	// Callers that wait for this lock share one query of the remote.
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

// followRenamedDefault updates the recorded default branch once the remote no longer has it. While the remote
// has that branch, the record stays, since the user may have set it.
func (p *Planner) followRenamedDefault(ctx context.Context) error {
	known := p.refs.RemoteDefault(p.remote)
	if known == "" || !tracks(p.Workspace, p.remote) {
		return nil
	}
	if p.refs["refs/remotes/"+p.remote+"/HEAD"].Symbolic == "" {
		// Git before 2.48 records the default branch only when it clones, and a usual name would be a guess.
		return fetchDefault(ctx, p.Workspace, p.remote)
	}
	refs, err := p.Git().RemoteRefs(ctx, p.remote, "HEAD", "refs/heads/"+known)
	name, named := strings.CutPrefix(refs["HEAD"].Symbolic, "refs/heads/")
	if _, exists := refs["refs/heads/"+known]; err != nil || exists || !named {
		return err
	}
	p.Note("%s no longer has %s; its default branch is now %s", p.remote, known, name)
	return fetchDefault(ctx, p.Workspace, p.remote)
}

// fetchIfStale fetches the default branch once a day, and waits only briefly.
// Claude Code does the same for its own worktrees.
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

// upstreamBeyond returns the name and tip of a local branch's upstream, if the upstream has commits that commit lacks.
func upstreamBeyond(ctx context.Context, w *workspace.Workspace, local, commit string) (name, tip string) {
	remote := cmp.Or(w.GitConfig.Get("branch."+local+".remote"), DefaultRemote(w))
	followed := cmp.Or(w.GitConfig.Get("branch."+local+".merge"), local)
	name = remote + "/" + strings.TrimPrefix(followed, "refs/heads/")
	tip, _ = w.Git().ResolveCommit(ctx, "refs/remotes/"+name)
	if tip == "" {
		return "", ""
	}
	if contained, _ := w.Git().Contains(ctx, tip, commit); contained {
		return "", ""
	}
	return name, tip
}

// freshen starts the line from the fetched upstream when the base is a named local branch that is simply
// behind. If it keeps a base that lacks upstream commits, it prints a note. No local branch moves.
func (p *Planner) freshen(ctx context.Context, line store.Line) store.Line {
	if line.PR != 0 || p.request.Line != nil {
		return line
	}
	upstream, tip := upstreamBeyond(ctx, p.Workspace, line.BaseRef, line.BaseCommit)
	if upstream == "" {
		return line
	}
	startsAtHead := p.request.Carry || p.request.FromHead && p.request.Base == ""
	isNamed := !startsAtHead && cmp.Or(p.request.Base, p.Settings.Base) == line.BaseRef
	if behind, _ := p.Git().Contains(ctx, line.BaseCommit, tip); behind && isNamed {
		p.Note("%s is behind %s, so the worktree starts from there", line.BaseRef, upstream)
		line.BaseRef, line.BaseCommit = upstream, tip
		return line
	}
	p.Note("the worktree starts from your %s, which lacks commits of %s; --base %s starts from there",
		line.BaseRef, upstream, upstream)
	return line
}

// NoteIfBehind handles add --fetch for a worktree that already exists. It fetches and says whether the
// worktree is behind, but does not move it.
func NoteIfBehind(ctx context.Context, w *workspace.Workspace, record *store.Record) error {
	tip, err := w.Git().ResolveCommit(ctx, "refs/heads/"+record.Branch)
	if err != nil || tip == "" {
		return err
	}
	if record.PR == 0 {
		if err := Fetch(ctx, w, false, record.BaseRef, record.Branch); err != nil {
			return err
		}
		if upstream, _ := upstreamBeyond(ctx, w, record.Branch, tip); upstream != "" {
			w.Note("%s is behind %s; 'git pull' there brings it up to date", record.Name, upstream)
		} else {
			w.Note("%s already exists, so it stays on the commit that it has", record.Name)
		}
		return nil
	}
	_, head, err := fetchPullRequest(ctx, w, record.PR, PullRequestRemote(w, record.Line))
	if err != nil {
		return err
	}
	if contained, _ := w.Git().Contains(ctx, head, tip); !contained {
		w.Note("pull request %d has been updated since; to get %.12s, remove %s and add it again",
			record.PR, head, record.Name)
	}
	return nil
}
