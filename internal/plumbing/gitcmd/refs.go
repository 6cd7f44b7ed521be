package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// Refs returns, by full name, the refs that match for-each-ref patterns.
func (g Git) Refs(ctx context.Context, patterns ...string) (map[string]git.Ref, error) {
	return g.client(ctx).Refs(patterns...)
}

// ShortRefNames lists all branches and tags as a user would type them.
func (g Git) ShortRefNames(ctx context.Context) ([]string, error) {
	return g.lines(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes", "refs/tags")
}

// NewestRefs lists the refs under a prefix, by the date of their commits.
func (g Git) NewestRefs(ctx context.Context, prefix string) ([]string, error) {
	return g.lines(ctx, "for-each-ref", "--format=%(refname)", "--sort=-committerdate", prefix)
}

// RefsMergedInto lists the refs under a prefix that a commit contains.
func (g Git) RefsMergedInto(ctx context.Context, commit, prefix string) ([]string, error) {
	return g.lines(ctx, "for-each-ref", "--format=%(refname)", "--merged="+commit, prefix)
}

// OnlyTagsContain reports whether a tag holds a commit, and no remote-tracking branch does.
func (g Git) OnlyTagsContain(ctx context.Context, commit string) (bool, error) {
	first, err := g.output(ctx, "for-each-ref", "--count=1", "--format=%(refname)", "--contains", commit,
		"refs/remotes", "refs/tags")
	return strings.HasPrefix(first, "refs/tags/"), err
}

// ErrBadRevision means that git cannot work out what a revision names, such as x@{upstream} without one.
var ErrBadRevision = errors.New("bad revision")

// ResolveCommit resolves a revision that a user typed. It returns "" when there is no such commit.
func (g Git) ResolveCommit(ctx context.Context, revision string) (string, error) {
	commit, err := g.client(ctx).Commit(revision)
	if git.Exited(err, 128) {
		return "", fmt.Errorf("%w: %w", ErrBadRevision, err)
	}
	return commit, err
}

// ResolveObject returns what a name stands for, even if that object is lost, or "".
func (g Git) ResolveObject(ctx context.Context, name string) (string, error) {
	return g.find(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
}

// FullRefName returns the ref that a revision names, or "" when it is none, or ambiguous.
func (g Git) FullRefName(ctx context.Context, revision string) string {
	full, _ := g.output(ctx, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	return full
}

// ValidBranch reports whether git would make a branch of that name.
func (g Git) ValidBranch(ctx context.Context, name string) bool {
	reserved := name == "" || name == "HEAD" || name == "@" || name[0] == '-'
	return !reserved && g.run(ctx, "check-ref-format", "refs/heads/"+name) == nil
}

// SymbolicRef returns the ref that another names, or "".
func (g Git) SymbolicRef(ctx context.Context, ref string) (string, error) {
	return g.find(ctx, "symbolic-ref", "--quiet", ref)
}

// SetSymbolicRef makes ref name another.
func (g Git) SetSymbolicRef(ctx context.Context, ref, to string) error {
	return g.run(ctx, "symbolic-ref", ref, to)
}

// RefUpdate sets Ref to To, or deletes it if To is empty. If From is set, the update fails unless Ref points at From.
type RefUpdate struct{ Ref, To, From string }

// UpdateRefs applies all updates or none. It does not follow symbolic refs.
func (g Git) UpdateRefs(ctx context.Context, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	commands := make([]string, len(updates))
	for i, update := range updates {
		command := "update " + update.Ref + " " + update.To
		if update.To == "" {
			command = "delete " + update.Ref
		}
		commands[i] = strings.TrimSpace(command + " " + update.From)
	}
	return g.input("\n", commands...).run(ctx, "update-ref", "--no-deref", "--stdin")
}

// MoveRef moves a ref, or the branch that HEAD names, if it is still at from. An empty from means that it is new.
func (g Git) MoveRef(ctx context.Context, ref, from, to, reason string) error {
	return g.run(ctx, "update-ref", "-m", reason, ref, to, from)
}

// DeleteBranch deletes a branch with its config, merged or not.
func (g Git) DeleteBranch(ctx context.Context, branch string) error {
	return g.run(ctx, "branch", "--quiet", "-D", "--", branch)
}

// SetRef points a ref at a commit, wherever it was, and logs why.
func (g Git) SetRef(ctx context.Context, ref, to, reason string) error {
	return g.run(ctx, "update-ref", "--no-deref", "-m", reason, ref, to)
}
