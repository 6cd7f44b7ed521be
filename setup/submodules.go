package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func (r *run) submodules(ctx context.Context) error { return r.submodulesOf(ctx, r.target, "") }

// submodulesOf checks out the submodules that the main checkout has, cloning them from there. It never passes
// --init, which would write the shared config.
func (r *run) submodulesOf(ctx context.Context, parent gitcmd.Git, prefix string) error {
	if !disk.Exists(filepath.Join(parent.Dir, ".gitmodules")) {
		return nil
	}
	submodules, err := parent.Submodules(ctx)
	if err != nil {
		return err
	}
	for _, submodule := range submodules {
		rel := path.Join(prefix, submodule.Path)
		if !filepath.IsLocal(submodule.Path) || disk.Obstructed(r.Path, rel+"/") || !holdsSubmodule(filepath.Join(r.Path, rel)) {
			continue
		}
		r.gitlinks = append(r.gitlinks, rel)
		source, err := gitdir.Of(filepath.Join(r.Main, rel))
		if !r.Submodules || err != nil || !gitdir.Is(source) {
			continue
		}
		top := filepath.Join(r.Path, rel)
		child := gitcmd.Checkout(top, filepath.Join(top, ".git"))
		if own, err := gitdir.Of(top); err != nil || !disk.Exists(gitdir.Index(own)) {
			placed, err := clone(ctx, parent, child, submodule, source)
			if gitcmd.DistrustsOwner(err) {
				r.warn("submodule %s is left empty: another user owns it; add %s to safe.directory", rel, source)
				continue
			}
			if err != nil {
				return fmt.Errorf("submodule %s: %w", rel, err)
			}
			if !placed {
				r.warn("submodule %s is left empty: the main checkout lacks its commit; run 'git submodule update --init' in the worktree", rel)
				continue
			}
		}
		r.manifest.Submodules = append(r.manifest.Submodules, rel)
		if err := r.submodulesOf(ctx, child, rel); err != nil {
			return err
		}
	}
	return nil
}

// holdsSubmodule tells a gitlink's directory from a plain one that .gitmodules still names.
func holdsSubmodule(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && (len(entries) == 0 || disk.Exists(filepath.Join(dir, ".git")))
}

// adoptRemote points a new clone at the remote of its original. Git set the clone up with the original as its
// remote, and with the original's own branches as remote-tracking branches.
func adoptRemote(ctx context.Context, clone, original gitcmd.Git) error {
	const remoteHead = "refs/remotes/origin/HEAD"
	branches, err := clone.Refs(ctx, "refs/heads/")
	for ref := range branches { // A branch's unpushed commits would count as the worktree's work.
		err = errors.Join(err, clone.DeleteBranch(ctx, strings.TrimPrefix(ref, "refs/heads/")))
	}
	err = errors.Join(err, clone.UpdateRefs(ctx, gitcmd.RefUpdate{Ref: remoteHead}), clone.CopyTrackingRefs(ctx, original.GitDir))
	if target, _ := original.SymbolicRef(ctx, remoteHead); target != "" {
		err = errors.Join(err, clone.SetSymbolicRef(ctx, remoteHead, target))
	}
	if url, _ := original.ConfigValue(ctx, "remote.origin.url"); url != "" {
		err = errors.Join(err, clone.LocalConfig().Set(ctx, "remote.origin.url", url))
	}
	return err
}

// clone checks a submodule out from the git dir source. It reports false if source lacks the pinned commit.
func clone(ctx context.Context, parent, child gitcmd.Git, submodule gitcmd.Submodule, source string) (bool, error) {
	original := gitcmd.Checkout(source, source).Offline()
	pinned, err := parent.ResolveObject(ctx, ":0:"+submodule.Path)
	if err == nil {
		pinned, err = original.ResolveCommit(ctx, pinned)
	}
	if pinned == "" || err != nil {
		return false, err
	}
	if err := parent.CloneSubmodule(ctx, submodule, source); err != nil {
		return false, err
	}
	return true, adoptRemote(ctx, child, original)
}
