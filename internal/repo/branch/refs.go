// Package branch answers where work starts and where it goes: the base, the branch,
// the target, and whether the work has landed. Only its fetches change a ref.
package branch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
)

// usualDefaults are tried where the remote's HEAD was never recorded.
var usualDefaults = []string{"main", "master", "trunk", "develop"}

// IsUsualDefault reports whether name is a common name for a default branch, such as main.
func IsUsualDefault(name string) bool { return slices.Contains(usualDefaults, name) }

// Refs holds the refs that LoadRefs read, by full name.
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
		if ref.Symbolic != "" { // this adds the remote's default branch, whatever its name
			refs[ref.Symbolic] = git.Ref{ID: ref.ID}
		}
	}
	return refs, err
}

// Local returns the tip of a local branch, or "".
func (r Refs) Local(branch string) string { return r["refs/heads/"+branch].ID }

// Tracking returns a remote's branch as last fetched, or "".
func (r Refs) Tracking(remote, branch string) string { return r["refs/remotes/"+remote+"/"+branch].ID }

// DefaultRemote picks the remote that the project lives on, or returns "".
func DefaultRemote(w *workspace.Workspace) string {
	config := w.GitConfig
	ofBase, _ := splitRemote(config, w.Settings.Base)
	preferred := []string{ofBase, config.Get("checkout.defaultremote")}
	var followed []string
	for _, branch := range usualDefaults {
		followed = append(followed, config.Get("branch."+branch+".remote"))
	}
	// In a fork's clone, main follows upstream. The remote that takes the user's pushes is the fork.
	if first := cmp.Or(followed...); first != config.Get("remote.pushdefault") {
		preferred = append(preferred, first)
	}
	remotes := config.Subsections("remote", "url")
	for _, name := range slices.Concat(preferred, []string{"origin"}, followed, remotes) {
		if slices.Contains(remotes, name) {
			return name
		}
	}
	return ""
}

// LacksTrackingRefs reports whether the default remote has branches that get no tracking ref,
// as in a bare or single-branch clone.
func LacksTrackingRefs(w *workspace.Workspace) bool {
	remote := DefaultRemote(w)
	return remote != "" && !slices.ContainsFunc(w.GitConfig, func(s git.Setting) bool {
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

// splitRemote splits a name such as origin/main, and returns "" for one that begins with no remote.
func splitRemote(config git.Config, text string) (remote, name string) {
	remotes := config.Subsections("remote", "url")
	slices.SortFunc(remotes, func(a, b string) int { return len(b) - len(a) })
	for _, remote := range remotes {
		if name, ok := strings.CutPrefix(text, remote+"/"); ok {
			return remote, name
		}
	}
	return "", ""
}
