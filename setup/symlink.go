package setup

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

func (r *run) symlinks(ctx context.Context) error {
	paths, err := r.expand("setup.symlink", r.Symlink)
	if err != nil {
		return err
	}
	var wanted []entry
	for _, path := range paths {
		// A path that is also in setup.copy is copied. That is safer, and the link may only come from Claude
		// Code's settings.
		if slices.ContainsFunc(r.Copy, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }) {
			continue
		}
		if target, err := os.Readlink(filepath.Join(r.Path, path)); err == nil && target == filepath.Join(r.Main, path) {
			r.manifest.Symlinks = append(r.manifest.Symlinks, path) // from an earlier run
		} else if disk.Exists(filepath.Join(r.Path, path)) {
			r.warn("setup.symlink: %s is tracked, or already in the worktree", path)
		} else if r.holdsCheckout(path) {
			r.warn("setup.symlink: %s holds worktrees, so it is not linked", path)
		} else {
			wanted = append(wanted, entry{path: path})
		}
	}
	tracked, err := r.trackedAround(ctx, wanted)
	if err != nil {
		return err
	}
	for _, e := range r.reachable(wanted, tracked) {
		linked, err := r.link(ctx, e.path)
		if err != nil {
			return err
		}
		if !linked {
			r.warn("not linked, because git would not ignore it in the worktree: %s; add it to .gitignore, with no trailing slash", e.path)
		}
	}
	return nil
}

// link links a path of the worktree to the main checkout. If git would not ignore the link, it makes none and
// reports false.
func (r *run) link(ctx context.Context, path string) (bool, error) {
	if hidden, err := r.hideLink(ctx, path); err != nil || !hidden {
		return false, err
	}
	link := filepath.Join(r.Path, path)
	if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
		return false, err
	}
	if err := os.Symlink(filepath.Join(r.Main, path), link); err != nil {
		return false, err
	}
	r.manifest.Symlinks = append(r.manifest.Symlinks, path)
	return true, nil
}

// hideLink makes git ignore a link to a directory, which a rule such as
// node_modules/ does not match. info/exclude serves every checkout, so a second
// line lets real directories of that name through again.
func (r *run) hideLink(ctx context.Context, path string) (bool, error) {
	ignored, err := r.ignoredAtTarget(ctx, []string{path})
	if err != nil || ignored[path] {
		return ignored[path], err
	}
	if info, err := os.Lstat(filepath.Join(r.Main, path)); err != nil || !info.IsDir() {
		return false, err
	}
	lines := []string{gitdir.Pattern(path), "!" + gitdir.Pattern(path) + "/"}
	// The user's global rules are weaker than info/exclude, and the second line would undo them.
	rule, err := r.main.IgnoreRules(ctx, []string{path + "/"})
	if err != nil {
		return false, err
	}
	if len(rule) > 0 && filepath.IsAbs(rule[0].File) && !disk.Within(r.Repo.CommonDir, rule[0].File) {
		lines = slices.Delete(lines, 1, 2)
	}
	err = store.Of(r.Repo.CommonDir).With(ctx, store.RepositoryLock, func() error { return gitdir.Exclude(r.Repo.CommonDir, lines...) })
	if err != nil {
		return false, err
	}
	ignored, err = r.ignoredAtTarget(ctx, []string{path})
	return ignored[path], err
}
