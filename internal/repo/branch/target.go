package branch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Target is the branch that a line of work is meant for.
type Target struct {
	Name string
	// Local is the tip of the local branch, or "".
	Local string
	// Upstream is its remote-tracking branch, such as origin/main, if there is one.
	Upstream string
	// Remote lists the target's tips on the remotes, as last fetched. The tip of Upstream comes first.
	Remote []string
}

// Tips are the target's distinct commits, the local one first.
func (t Target) Tips() []string {
	return lists.Distinct(append([]string{t.Local}, t.Remote...)...)
}

// TargetOf returns the line's target. If the line has none, or its target was deleted, it returns the default branch.
func (r Refs) TargetOf(remote string, line store.Line) Target {
	if target := r.Named(remote, line, line.Target); len(target.Tips()) > 0 {
		return target
	}
	return r.Named(remote, line, cmp.Or(r.Default(remote), line.Target))
}

// Named returns the branch name as a target for the line. It leaves out the local tip if that is the branch
// that we created for the line.
func (r Refs) Named(remote string, line store.Line, name string) Target {
	target := Target{Name: name}
	if name != line.Branch || !line.OwnsBranch {
		target.Local = r.Local(name)
	}
	upstreams := []string{remote + "/" + name}
	if strings.HasSuffix(line.BaseRef, "/"+name) {
		upstreams = slices.Insert(upstreams, 0, line.BaseRef)
	}
	for _, upstream := range upstreams {
		if tip := r["refs/remotes/"+upstream].ID; tip != "" {
			target.Upstream = cmp.Or(target.Upstream, upstream)
			target.Remote = append(target.Remote, tip)
		}
	}
	return target
}

// LandingTips are the commits in which the line's work counts as landed: its target's and the default branch's.
func (r Refs) LandingTips(remote string, line store.Line) []string {
	ofTarget := r.TargetOf(remote, line).Tips()
	ofDefault := r.Named(remote, line, r.Default(remote)).Tips()
	return lists.Distinct(slices.Concat(ofTarget, ofDefault)...)
}

// ComparedTips returns the tips to compare a checkout with. For a checkout of the target itself, these are
// only the remote tips.
func (t Target) ComparedTips(head gitdir.Head) []string {
	if head.Branch == t.Name {
		return lists.Distinct(t.Remote...)
	}
	return t.Tips()
}

// FindTarget reads the refs, and returns the line's target as TargetOf does.
func FindTarget(ctx context.Context, w *workspace.Workspace, line store.Line) (Target, error) {
	refs, err := LoadRefs(ctx, w.Git(), []string{line.Target})
	return refs.TargetOf(DefaultRemote(w), line), err
}

// Newest returns the target's tip that contains the others. If they have diverged, it prefers the local tip.
func (t Target) Newest(ctx context.Context, g gitcmd.Git) string {
	newest := ""
	for _, tip := range t.Tips() {
		if isBehind, _ := g.ContainsIfSet(ctx, newest, tip); newest == "" || isBehind {
			newest = tip
		}
	}
	return newest
}
