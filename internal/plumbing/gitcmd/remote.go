package gitcmd

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// Fetch is one fetch. Without Refspec it takes what the remote is configured to give.
type Fetch struct {
	Remote, Refspec string
	Prune           bool
}

// Fetch fetches from a remote. It writes no FETCH_HEAD, and never prunes tags.
func (g Git) Fetch(ctx context.Context, fetch Fetch) error {
	args := []string{"fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"}
	switch {
	case fetch.Refspec != "" && !strings.Contains(fetch.Refspec, ":"):
		args = append(args, "--no-prune", "--refmap=", "--no-tags", "--", fetch.Remote, fetch.Refspec)
	case fetch.Refspec != "":
		args = append(args, "--no-prune", "--refmap=", "--", fetch.Remote, fetch.Refspec)
	case fetch.Prune:
		args = append(args, "--prune", "--", fetch.Remote)
	default:
		args = append(args, "--", fetch.Remote)
	}
	return g.config("fetch.pruneTags=false").run(ctx, args...)
}

// RemoteRefs asks a remote for some refs, and returns those that it has by their full names.
func (g Git) RemoteRefs(ctx context.Context, remote string, names ...string) (map[string]git.Ref, error) {
	lines, err := g.lines(ctx, append([]string{"ls-remote", "--symref", "--", remote}, names...)...)
	refs := map[string]git.Ref{}
	for _, line := range lines {
		value, name, _ := strings.Cut(line, "\t")
		ref := refs[name]
		if target, symbolic := strings.CutPrefix(value, "ref: "); symbolic {
			ref.Symbolic = target
		} else {
			ref.ID = value
		}
		refs[name] = ref
	}
	return refs, err
}
