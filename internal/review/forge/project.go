package forge

import (
	"cmp"
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// project is a repository on a forge.
type project struct {
	server
	// path is such as team/shop.
	path string
}

func (p project) String() string { return p.host + "/" + p.path }

// is ignores case, as both forges do.
func (p project) is(other project) bool { return strings.EqualFold(p.String(), other.String()) }

func (p project) client(w *workspace.Workspace) client {
	if p.program == glab {
		return gitLab{p, w}
	}
	return gitHub{p, w}
}

// head is a pushed branch, as seen from the project that takes its request.
type head struct {
	project project
	// source is the project that has the branch.
	source project
	branch string
}

func (h head) isFork() bool { return !h.source.is(h.project) }

// has reports whether the request comes from this very branch. Another repository may have a branch of the same name.
func (h head) has(request listed) bool {
	if request.Branch != h.branch || request.IsFork != h.isFork() {
		return false
	}
	return !request.IsFork || strings.EqualFold(request.Fork, h.source.path)
}

// finder finds the projects and the requests of worktrees. It looks at each remote once.
type finder struct {
	w       *workspace.Workspace
	remotes map[remoteSide]foundProject
}

// remoteSide is where a remote fetches from, or where it pushes to.
type remoteSide struct {
	remote string
	isPush bool
}

type foundProject struct {
	project project
	err     error
}

func newFinder(w *workspace.Workspace) *finder {
	return &finder{w: w, remotes: map[remoteSide]foundProject{}}
}

// headOf returns the branch that a worktree is published as, and the project that takes its request.
func (f *finder) headOf(ctx context.Context, line store.Line, to store.Published) (head, error) {
	remote, path := branch.ProjectOf(f.w, line)
	target, err := f.projectAt(ctx, remoteSide{remote: remote})
	if err != nil {
		return head{}, err
	}
	source, err := f.projectAt(ctx, remoteSide{remote: to.Remote, isPush: true})
	if to.Remote == remote && strings.EqualFold(source.path, target.path) {
		// A forge may take pushes under another host name.
		source, err = target, nil
	}
	if err != nil {
		return head{}, err
	}
	if named := cmp.Or(to.Project, path); named != "" {
		target = target.sibling(named)
	}
	if source.host != target.host {
		const problem = "the branch is on %s, so no request for it can be opened in %s"
		return head{}, fault.New(fault.Usage, problem, source.host, target).Try("push it to a remote on %s", target.host)
	}
	return head{project: target, source: source, branch: to.Branch}, nil
}

// sibling returns the project that a user has named as a path, as a host with a path, or as a URL.
func (p project) sibling(name string) project {
	if at := parseAddress(name); at.host != "" {
		return project{server{cmp.Or(at.webHost, at.host), p.program}, at.path}
	}
	p.path = strings.TrimPrefix(projectPath(name), p.host+"/")
	if p.program == gh && strings.Count(p.path, "/") > 1 {
		p.host, p.path, _ = strings.Cut(p.path, "/")
	}
	return p
}

func (f *finder) projectAt(ctx context.Context, side remoteSide) (project, error) {
	found, isKnown := f.remotes[side]
	if !isKnown {
		found.project, found.err = f.readRemote(ctx, side)
		f.remotes[side] = found
	}
	return found.project, found.err
}

// readRemote returns the project behind a remote. The project has its path even if its host is no known forge.
func (f *finder) readRemote(ctx context.Context, side remoteSide) (project, error) {
	rewritten, err := f.w.Git().RemoteURL(ctx, side.remote, side.isPush)
	if err != nil {
		return project{}, err
	}
	addresses := []address{parseAddress(rewritten)}
	// url.*.insteadOf may spell out a short name, or lead from the forge to a mirror.
	configured := f.w.GitConfig.Get("remote." + side.remote + ".url")
	if side.isPush {
		configured = cmp.Or(f.w.GitConfig.Get("remote."+side.remote+".pushurl"), configured)
	}
	if configured != rewritten {
		addresses = append(addresses, parseAddress(configured))
	}
	var failure error = fault.New(fault.Failed, "the remote %s is on no forge", side.remote).
		Try("pull requests need a remote on GitHub or GitLab")
	for _, at := range addresses {
		if at.host == "" {
			continue
		}
		var forge server
		if forge, failure = findServer(ctx, f.w, at); failure == nil {
			return project{forge, at.path}, nil
		}
	}
	return project{path: addresses[0].path}, failure
}

func (p project) notFound() error {
	return fault.New(fault.Unreachable, "%s has no project %s, or %s may not see it", p.host, p.path, p.program).
		Try("check the remote's address, and '%s auth status'", p.program)
}
