package gitcmd

import (
	"context"
	"io"

	"github.com/agent-wt/git-agent-wt/git"
)

// PushedMessage is what git writes to the log of a remote-tracking ref after a push.
const PushedMessage = "update by push"

// Push is one push of HEAD to a remote's branch.
type Push struct {
	Remote, Branch string
	SetUpstream    bool
	// Replace, if set, forces the branch to the commit With, provided that the branch is still at Replace.
	Replace, With string
}

// Push pushes, and shows what git and its hooks print.
func (g Git) Push(ctx context.Context, push Push, output io.Writer) error {
	args := []string{"push", "--quiet", "--no-follow-tags"}
	from, to := "HEAD", "refs/heads/"+push.Branch
	if push.Replace != "" {
		from = push.With
		args = append(args, "--force-with-lease="+to+":"+push.Replace)
	} else if push.SetUpstream {
		args = append(args, "--set-upstream")
	}
	streams := git.Streams{Stdout: output, Stderr: output}
	return g.Unpinned().stream(ctx, streams, append(args, "--", push.Remote, from+":"+to)...)
}

// RemoteURL returns the address that a remote fetches from or pushes to, after url.*.insteadOf.
func (g Git) RemoteURL(ctx context.Context, remote string, isPush bool) (string, error) {
	if isPush {
		return g.output(ctx, "remote", "get-url", "--push", "--", remote)
	}
	return g.output(ctx, "remote", "get-url", "--", remote)
}

// PushedTip asks the repository that a remote pushes to for the tip of a branch. It returns "" if there is none.
func (g Git) PushedTip(ctx context.Context, remote, branch string) (string, error) {
	// Both fail for a remote that is given as a URL, which needs no lookup.
	fetchURL, _ := g.RemoteURL(ctx, remote, false)
	pushURL, _ := g.RemoteURL(ctx, remote, true)
	if pushURL != fetchURL {
		remote = pushURL
	}
	refs, err := g.RemoteRefs(ctx, remote, "refs/heads/"+branch)
	return refs["refs/heads/"+branch].ID, err
}

// Uncopied lists the commits of tip that other lacks, and whose change no commit of other repeats.
func (g Git) Uncopied(ctx context.Context, tip, other string) ([]string, error) {
	return g.lines(ctx, "rev-list", "--cherry-pick", "--left-only", tip+"..."+other, "--")
}
