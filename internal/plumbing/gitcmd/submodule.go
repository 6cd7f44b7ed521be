package gitcmd

import (
	"context"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// Submodule is a section of .gitmodules.
type Submodule struct{ Name, Path string }

// Submodules reads the checkout's .gitmodules.
func (g Git) Submodules(ctx context.Context) (submodules []Submodule, err error) {
	fields, err := g.fields(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if git.Exited(err, 1) {
		return nil, nil
	}
	for _, field := range fields {
		key, path, _ := strings.Cut(field, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		submodules = append(submodules, Submodule{name, path})
	}
	return submodules, err
}

func (g Git) localOnly() Git { return g.config("protocol.allow=never", "protocol.file.allow=always") }

// CloneSubmodule checks a submodule out from a local git dir. It passes no --init, which would write the shared config.
func (g Git) CloneSubmodule(ctx context.Context, submodule Submodule, source string) error {
	section := "submodule." + submodule.Name
	return g.Unpinned().localOnly().config(section+".url="+source, section+".active=true").run(ctx,
		"submodule", "update", "--quiet", "--checkout", "--no-recommend-shallow", "--no-single-branch",
		"--", ":(literal)"+submodule.Path)
}

// CopyTrackingRefs replaces the branches of origin with those that a local git dir has for it.
func (g Git) CopyTrackingRefs(ctx context.Context, source string) error {
	return g.localOnly().run(ctx, "fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-auto-gc",
		"--no-write-fetch-head", "--", source, "+refs/remotes/origin/*:refs/remotes/origin/*", "^refs/remotes/origin/HEAD")
}

// DistrustsOwner reports whether git refused a repository that safe.directory does not name.
func DistrustsOwner(err error) bool { return said(err, "dubious ownership") }

// FollowSubmodule checks a commit out in a submodule, and fetches it from a local git dir if need be. It overwrites no change.
func (g Git) FollowSubmodule(ctx context.Context, commit, source string) error {
	if has, _ := g.ResolveCommit(ctx, commit); has == "" {
		if err := g.localOnly().run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--", source, commit); err != nil {
			return err
		}
	}
	return g.WithoutHooks().run(ctx, "checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit)
}
