// Package branch answers where work starts and where it goes: the base, the branch,
// the target, and whether the work has landed. Only its fetches change a ref.
package branch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
)

// usualDefaults are tried where the remote's HEAD was never recorded.
var usualDefaults = []string{"main", "master", "trunk", "develop"}

// Refs are the refs that matter to some branches.
type Refs map[string]git.Ref

// LoadRefs reads the candidates for the default branch, the named branches
// here and on every remote, and whatever else patterns match.
func LoadRefs(ctx context.Context, c gitcmd.Git, names []string, patterns ...string) (Refs, error) {
	patterns = append(patterns, "refs/remotes/**/HEAD")
	for _, name := range slices.Concat(usualDefaults, names) {
		if name != "" && !slices.Contains(patterns, "refs/heads/"+name) {
			patterns = append(patterns, "refs/heads/"+name, "refs/remotes/**/"+name)
		}
	}
	refs, err := c.Refs(ctx, patterns...)
	for _, ref := range slices.Collect(maps.Values(refs)) {
		if ref.Symbolic != "" { // a default branch of any name
			refs[ref.Symbolic] = git.Ref{ID: ref.ID}
		}
	}
	return refs, err
}

// Local returns the tip of a local branch, or "".
func (r Refs) Local(branch string) string { return r["refs/heads/"+branch].ID }

// Tracking returns a remote's branch as last fetched, or "".
func (r Refs) Tracking(remote, branch string) string { return r["refs/remotes/"+remote+"/"+branch].ID }

// DefaultRemote picks the remote that new work starts from, or returns "".
func DefaultRemote(config git.Config) string {
	remotes := config.Subsections("remote", "url")
	preferred := []string{config.Get("checkout.defaultremote"), "origin"}
	for _, branch := range usualDefaults {
		preferred = append(preferred, config.Get("branch."+branch+".remote"))
	}
	for _, name := range slices.Concat(preferred, remotes) {
		if slices.Contains(remotes, name) {
			return name
		}
	}
	return ""
}

// LacksTrackingRefs reports whether the default remote has branches that get no tracking ref, as in a bare or single-branch clone.
func LacksTrackingRefs(config git.Config) bool {
	remote := DefaultRemote(config)
	return remote != "" && !slices.ContainsFunc(config, func(s git.Setting) bool {
		return s.Key == "remote."+remote+".fetch" && strings.Contains(s.Value, "*:refs/remotes/")
	})
}

// RemoteDefault names the remote's default branch as last fetched, or returns "".
func (r Refs) RemoteDefault(remote string) string {
	prefix := "refs/remotes/" + remote + "/"
	if name, ok := strings.CutPrefix(r[prefix+"HEAD"].Symbolic, prefix); ok {
		return name
	}
	return firstOf(usualDefaults, func(name string) string { return r.Tracking(remote, name) })
}

// Default names the branch that work is meant for unless it says otherwise, or returns "".
func (r Refs) Default(remote string) string {
	if name := r.RemoteDefault(remote); name != "" {
		return name
	}
	return firstOf(usualDefaults, r.Local)
}

func firstOf(names []string, tip func(string) string) string {
	for _, name := range names {
		if tip(name) != "" {
			return name
		}
	}
	return ""
}
