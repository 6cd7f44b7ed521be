// Package forge pushes a worktree's branch, and opens and follows its pull request through gh or glab.
//
// Only Publish and Refresh use the network. The other functions read the cache that these two write.
package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cli/safeexec"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// Request is a pull request, or a merge request.
type Request struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// State is open, draft, merged or closed.
	State string `json:"state"`
	// Review is approved, changes-requested or required, and CI is passed, failed or pending. Each is nil where there is none.
	Review *string `json:"review"`
	CI     *string `json:"ci"`
}

// listed is a request together with its source branch and commit, by which it is matched to a worktree.
type listed struct {
	Request
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	IsFork bool   `json:"isFork"`
}

// Cache is the requests as the forge last listed them, newest first.
type Cache struct {
	store.Format
	Requests []listed `json:"requests"`
}

const cacheKey = "requests"

func caches(w *workspace.Workspace) store.Table[Cache, *Cache] { return store.Open[Cache](w.Store, "") }

// Load returns the cache, which may be empty.
func Load(w *workspace.Workspace) *Cache {
	cache, _ := caches(w).Get(cacheKey) // the next refresh replaces one that is damaged
	return cmp.Or(cache, &Cache{})
}

// Of returns a worktree's request, or nil. pushed is the commit that its branch was last pushed at.
func (c *Cache) Of(w *workspace.Workspace, record *store.Record, pushed string) *Request {
	for _, one := range c.Requests {
		if one.Number == cmp.Or(record.Published.Request, record.PR) {
			return &one.Request
		}
	}
	_, name := branch.PushedTo(w, record)
	return find(c.Requests, name, pushed)
}

// find returns the request for a branch that was pushed at a commit, or nil. It skips a fork's branch of the
// same name, and the closed request of an earlier branch of that name.
func find(requests []listed, name, pushed string) *Request {
	for _, one := range requests {
		if pushed != "" && one.Branch == name && (one.Commit == pushed || one.isOpen() && !one.IsFork) {
			return &one.Request
		}
	}
	return nil
}

func (r Request) isOpen() bool { return r.State == "open" || r.State == "draft" }

// program is the forge's command-line client, gh or glab.
type program struct {
	w    *workspace.Workspace
	name string
}

// findProgram chooses gh or glab by the remote's address. If the address names neither forge, it takes
// whichever program is installed.
func findProgram(w *workspace.Workspace) (program, error) {
	url := w.GitConfig.Get("remote." + branch.DefaultRemote(w) + ".url")
	names := []string{"gh", "glab"}
	if strings.Contains(url, "github") {
		names = names[:1]
	} else if strings.Contains(url, "gitlab") {
		names = names[1:]
	}
	for _, name := range names {
		if _, err := safeexec.LookPath(name); err == nil {
			return program{w, name}, nil
		}
	}
	return program{}, fault.New(fault.Failed, "pull requests need %s on PATH", strings.Join(names, " or ")).Try("install it, and log in")
}

func (p program) run(ctx context.Context, args ...string) (string, error) {
	cmd := proc.Command(ctx, p.w.RepoDir(), append(git.Environ(), "GH_PROMPT_DISABLED=1", "NO_COLOR=1"), append([]string{p.name}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fault.New(fault.Unreachable, "%s %s: %s", p.name, args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error())).
			Try("check the network, and '%s auth status'", p.name)
	}
	return string(output), nil
}

// list fetches the newest requests with one query. If name is set, it fetches only the requests of that branch.
func (p program) list(ctx context.Context, name string) ([]listed, error) {
	if p.name == "glab" {
		return p.listGitLab(ctx, name)
	}
	return p.listGitHub(ctx, name)
}

// Refresh fetches the requests from the forge with one query, and stores them in the cache.
func Refresh(ctx context.Context, w *workspace.Workspace) error {
	p, err := findProgram(w)
	if err != nil {
		return err
	}
	requests, err := p.list(ctx, "")
	if err != nil {
		return err
	}
	return remember(ctx, w, requests)
}

func remember(ctx context.Context, w *workspace.Workspace, requests []listed) error {
	const most = 1000
	return w.Store.With(ctx, store.ItemLock("fetch", cacheKey), func() error {
		all := slices.Concat(requests, Load(w).Requests)
		slices.SortStableFunc(all, func(a, b listed) int { return b.Number - a.Number })
		all = slices.CompactFunc(all, func(a, b listed) bool { return a.Number == b.Number })
		return caches(w).Put(cacheKey, &Cache{Requests: all[:min(len(all), most)]})
	})
}

// projectPath is what follows the host in a remote's address, such as team/shop.
func projectPath(w *workspace.Workspace, remote string) string {
	address := w.GitConfig.Get("remote." + remote + ".url")
	_, path, _ := strings.Cut(address, ":")
	if _, afterScheme, isURL := strings.Cut(address, "://"); isURL {
		_, path, _ = strings.Cut(afterScheme, "/")
	}
	return strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}
