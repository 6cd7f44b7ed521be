package branch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Fetch fetches the project's remote, the remotes of the bases, and origin. With prune, it deletes the
// tracking refs of branches that the remote no longer has.
func Fetch(ctx context.Context, w *workspace.Workspace, prune bool, bases ...string) error {
	project := DefaultRemote(w)
	if project == "" {
		w.Warn("nothing to fetch: the repository has no remote")
		return nil
	}
	remotes := []string{project}
	for _, base := range bases {
		remote, _ := splitRemote(w.GitConfig, strings.TrimPrefix(base, "refs/remotes/"))
		remotes = append(remotes, cmp.Or(remote, w.GitConfig.Get("branch."+base+".remote")))
	}
	needed := lists.Distinct(remotes...)
	// In a fork's clone, origin has the pushed branches. Only a needed remote's failure is an error.
	for _, remote := range lists.Distinct(append(remotes, "origin")...) {
		if w.GitConfig.Get("remote."+remote+".url") == "" {
			continue
		}
		err := fetchRemote(ctx, w, remote, prune)
		if err != nil && slices.Contains(needed, remote) {
			return err
		}
		if err != nil {
			w.Warn("%s was not fetched: %v", remote, err)
		}
	}
	return nil
}

// tracks reports whether fetching the remote writes only remote-tracking refs. In a bare clone it does not.
func tracks(w *workspace.Workspace, remote string) bool {
	key := "remote." + remote + ".fetch"
	return w.GitConfig.Get(key) != "" && !slices.ContainsFunc(w.GitConfig, func(s git.Setting) bool {
		return s.Key == key && !strings.HasPrefix(s.Value, "^") && !strings.Contains(s.Value, ":refs/remotes/")
	})
}

// fetch runs a fetch under the fetch lock. It is skipped if the same fetch began after this call did, so that
// waiting callers share one fetch.
func fetch(ctx context.Context, w *workspace.Workspace, request gitcmd.Fetch) error {
	asked := time.Now().UnixNano()
	what := disk.TextDigest(fmt.Sprintf("%#v", request))
	return w.Store.With(ctx, store.FetchLock, func() error {
		var last string
		var lastBegan int64
		_, _ = fmt.Sscan(gitdir.Line(w.Store.Dir, "last-fetch"), &last, &lastBegan) // there may have been none
		now := time.Now().UnixNano()
		if last == what && asked <= lastBegan && lastBegan <= now {
			return nil
		}
		if err := w.Git().Fetch(ctx, request); err != nil {
			return fault.New(fault.Unreachable, "%w", err).
				Try("check the remote and the network, or work from what was last fetched")
		}
		return os.WriteFile(w.Store.Path("last-fetch"), fmt.Appendln(nil, what, now), 0o666)
	})
}

func fetchBranch(ctx context.Context, w *workspace.Workspace, remote, name string) error {
	refspec := fmt.Sprintf("+refs/heads/%s:refs/remotes/%s/%s", name, remote, name)
	return fetch(ctx, w, gitcmd.Fetch{Remote: remote, Refspec: refspec})
}

// fetchDefault asks the remote for its default branch, fetches it, and records it as git clone does.
func fetchDefault(ctx context.Context, w *workspace.Workspace, remote string) error {
	refs, err := w.Git().RemoteRefs(ctx, remote, "HEAD")
	name, named := strings.CutPrefix(refs["HEAD"].Symbolic, "refs/heads/")
	if err != nil || !named {
		return err
	}
	if err := fetchBranch(ctx, w, remote, name); err != nil {
		return err
	}
	return w.ChangeShared(ctx, func(g gitcmd.Git) error {
		return g.SetSymbolicRef(ctx, "refs/remotes/"+remote+"/HEAD", "refs/remotes/"+remote+"/"+name)
	})
}

// fetchPullRequest fetches the head of a pull request from the first of the remotes that has it. It writes no ref.
func fetchPullRequest(
	ctx context.Context, w *workspace.Workspace, number int, remotes ...string,
) (remote, commit string, err error) {
	if cmp.Or(remotes...) == "" {
		return "", "", fault.New(fault.Usage, "--pr needs a remote").Try("add one with 'git remote add origin URL'")
	}
	names := []string{fmt.Sprintf("refs/pull/%d/head", number), fmt.Sprintf("refs/merge-requests/%d/head", number)}
	for _, remote := range remotes {
		refs, err := w.Git().RemoteRefs(ctx, remote, names...)
		if err != nil {
			return "", "", fault.New(fault.Unreachable, "%w", err).Try("check the remote and the network")
		}
		for _, name := range names {
			if ref, published := refs[name]; published {
				return remote, ref.ID, fetch(ctx, w, gitcmd.Fetch{Remote: remote, Refspec: name})
			}
		}
	}
	missing := fmt.Sprintf("%s publishes no pull request %d", remotes[0], number)
	for _, remote := range remotes[1:] {
		missing += ", nor does " + remote
	}
	return "", "", fault.New(fault.Usage, "%s", missing).
		Try("check the number; on Bitbucket Cloud, which publishes none, use --branch")
}

func fetchRemote(ctx context.Context, w *workspace.Workspace, remote string, prune bool) error {
	if !tracks(w, remote) {
		return fetchDefault(ctx, w, remote)
	}
	return fetch(ctx, w, gitcmd.Fetch{Remote: remote, Prune: prune})
}
