package setup

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// expand returns the paths that the globs match in the main checkout. It leaves out a path inside another match.
func (r *run) expand(key string, globs []string) ([]string, error) {
	var paths, unused []string
	for _, glob := range globs {
		matched := false
		err := doublestar.GlobWalk(os.DirFS(r.Main), glob, func(path string, _ fs.DirEntry) error {
			if !slices.ContainsFunc(strings.Split(path, "/"), isGitDir) && path != "." && !r.inOtherCheckout(path) {
				matched = true
				paths = append(paths, path)
			}
			return nil
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
		if !matched {
			unused = append(unused, glob)
		}
	}
	if len(unused) > 0 {
		r.warn("%s: nothing in the main checkout matches %s", key, phrase.Few(unused))
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(a+"/", b+"/") })
	var outermost []string
	for _, path := range paths {
		if len(outermost) == 0 || !strings.HasPrefix(path+"/", outermost[len(outermost)-1]+"/") {
			outermost = append(outermost, path)
		}
	}
	return outermost, nil
}

func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

// inOtherCheckout reports whether a path of the main checkout belongs to a worktree nested in it. That covers
// our root directory and the worktrees of other tools.
func (r *run) inOtherCheckout(path string) bool {
	if root := filepath.Dir(r.Path); disk.Within(r.Main, root) && disk.Within(root, filepath.Join(r.Main, path)) {
		return true
	}
	for dir := range parents(path + "/") {
		if inMain := filepath.Join(r.Main, dir); gitdir.IsWorktreeOf(r.Repo.CommonDir, inMain) || store.RootID(inMain) != "" {
			return true
		}
	}
	return false
}

// holdsCheckout reports whether a directory of the main checkout has a worktree somewhere below it.
func (r *run) holdsCheckout(dir string) bool {
	if r.checkouts == nil {
		r.checkouts = gitdir.LinkedTops(r.Repo.CommonDir)
	}
	return slices.ContainsFunc(r.checkouts, func(top string) bool { return disk.Within(filepath.Join(r.Main, dir), top) })
}

func (r *run) copies(ctx context.Context) error {
	paths, err := r.expand("setup.copy", r.Copy)
	if err != nil {
		return err
	}
	wanted := make([]entry, len(paths))
	for i, path := range paths {
		wanted[i].path = path
	}
	return r.copyIn(ctx, wanted)
}

// copyIn copies the wanted entries into the worktree. It warns of entries that were left out, and of copies
// that still refer to the main checkout.
func (r *run) copyIn(ctx context.Context, wanted []entry) error {
	files := len(r.manifest.Files)
	dirs := len(r.manifest.Directories)
	visible, err := r.place(ctx, wanted)
	if len(visible) > 0 {
		r.warn("not copied, because git would not ignore it in the worktree: %s; add it to .gitignore", phrase.Few(visible))
	}
	for _, file := range r.manifest.Files[files:] {
		// Most copies are settings files. They are no build output, so they need not trigger outdateCopies.
		settings := strings.HasPrefix(filepath.Base(file), ".") || file == claudeSettings
		r.copiedOutput = r.copiedOutput || !settings
	}
	for _, dir := range r.manifest.Directories[dirs:] {
		r.copiedOutput = true
		if disk.Exists(filepath.Join(r.Path, dir, "pyvenv.cfg")) || disk.Exists(filepath.Join(r.Path, dir, ".pnpm")) {
			r.warn("the copy of %s still refers to the main checkout; install it with hooks.prepare instead", dir)
		}
	}
	return err
}

// outdateCopies keeps build tools from trusting stale output that was copied from the main checkout. It
// touches each source file that may differ from the file that the output was built from.
func (r *run) outdateCopies(ctx context.Context) error {
	if !r.copiedOutput {
		return nil
	}
	differing, err := r.main.MayDiffer(ctx, r.Commit)
	if err != nil {
		return err
	}
	rewritten, err := r.newerInMain()
	for _, path := range append(differing, rewritten...) {
		file := filepath.Join(r.Path, path)
		if info, statErr := os.Lstat(file); err == nil && statErr == nil && info.Mode().IsRegular() && !disk.Obstructed(r.Path, path) {
			err = disk.Touch(file)
		}
	}
	return err
}

// newerInMain lists the files that came from a spare, and that are newer in the main checkout. The main
// checkout may have changed them after its last build.
func (r *run) newerInMain() (paths []string, err error) {
	registered := gitdir.RegisteredAt(r.GitDir)
	_, err = gitdir.ReadIndex(gitdir.Index(r.GitDir), len(r.Commit), func(entry gitdir.IndexEntry) {
		written := time.Unix(int64(entry.Stat.MtimeSec), int64(entry.Stat.MtimeNsec))
		if !entry.SkipWorktree && written.Before(registered) && disk.ModTime(filepath.Join(r.Main, string(entry.Path))).After(written) {
			paths = append(paths, string(entry.Path))
		}
	})
	return paths, err
}
