package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/sqlite"
)

// entry is something in the main checkout that the worktree should have too.
type entry struct {
	path string
	// partOf is the copied directory that it is reported under, if any.
	partOf string

	isDir bool
	// placed is set once the copy is whole.
	placed bool
}

func (e entry) spelled() string {
	if e.isDir {
		return e.path + "/"
	}
	return e.path
}

// place copies the wanted entries that git ignores in the worktree, and returns the files that git would not
// ignore. A directory that is partly tracked or partly ignored is handled entry by entry.
func (r *run) place(ctx context.Context, wanted []entry) (visible []string, err error) {
	tracked, err := r.trackedAround(ctx, wanted)
	for err == nil && len(wanted) > 0 {
		var level sorted
		if level, err = r.sort(ctx, r.reachable(wanted, tracked), tracked); err != nil {
			break
		}
		var showing []entry
		showing, err = r.copyAll(ctx, level.whole)
		if err == nil {
			visible = append(visible, level.visible...)
			wanted, err = r.contents(append(level.mixed, showing...))
		}
	}
	return visible, err
}

// reachable keeps the entries that can be read and written without following a
// link, and that a sparse checkout has not left out.
func (r *run) reachable(wanted []entry, tracked map[string]bool) (kept []entry) {
	leftOut := func(path string) bool { return tracked[path] && !disk.Exists(filepath.Join(r.Path, path)) }
	var blocked []string
	for _, e := range wanted {
		switch {
		case slices.ContainsFunc(r.manifest.Symlinks, func(link string) bool { return strings.HasPrefix(e.path, link+"/") }):
		case disk.Obstructed(r.Main, e.path) || disk.Obstructed(r.Path, e.path):
			blocked = append(blocked, e.path)
		case r.inOtherCheckout(e.path) || leftOut(e.path):
		// Claude Code's settings are needed even when a sparse checkout leaves out their directory.
		case e.path == claudeSettings || !slices.ContainsFunc(slices.Collect(parents(e.path)), leftOut):
			kept = append(kept, e)
		}
	}
	if len(blocked) > 0 {
		r.warn("left out, because a symbolic link or a file is in the way: %s", phrase.Few(blocked))
	}
	return kept
}

// sorted divides entries into those to copy whole, directories to handle entry by entry, and files that git
// would not ignore.
type sorted struct {
	whole, mixed []entry
	visible      []string
}

func (r *run) sort(ctx context.Context, wanted []entry, tracked map[string]bool) (level sorted, err error) {
	var open []entry
	var asked []string
	for _, e := range wanted {
		if _, isCompanion := sqlite.DatabaseOf(filepath.Join(r.Main, e.path)); isCompanion {
			continue // its commits go into the copy of the database
		}
		source, err := os.Lstat(filepath.Join(r.Main, e.path))
		if err != nil {
			return level, err
		}
		e.isDir = source.IsDir()
		holdsData := e.isDir || source.Mode().IsRegular() || source.Mode().Type() == fs.ModeSymlink
		if target, err := os.Lstat(filepath.Join(r.Path, e.path)); holdsData && (disk.Absent(err) || err == nil && e.isDir && target.IsDir()) {
			open = append(open, e)
			asked = append(asked, e.spelled())
		}
	}
	ignored, err := r.ignoredAtTarget(ctx, asked)
	for _, e := range open {
		switch present := disk.Exists(filepath.Join(r.Path, e.path)); {
		case present && ignored[e.spelled()] && !tracked[e.path]: // from an earlier run, or from pool.keep
		case present || e.isDir && r.holdsCheckout(e.path):
			level.mixed = append(level.mixed, e)
		case ignored[e.spelled()] || e.isDir && disk.Exists(filepath.Join(r.Main, e.path, ".gitignore")): // it may ignore itself
			level.whole = append(level.whole, e)
		case e.isDir:
			level.mixed = append(level.mixed, e)
		default:
			level.visible = append(level.visible, e.path)
		}
	}
	return level, err
}

func (r *run) contents(dirs []entry) (inside []entry, err error) {
	for _, dir := range dirs {
		children, err := os.ReadDir(filepath.Join(r.Main, dir.path))
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			if !isGitDir(child.Name()) {
				inside = append(inside, entry{path: dir.path + "/" + child.Name(), partOf: cmp.Or(dir.partOf, dir.path)})
			}
		}
	}
	return inside, nil
}

// copyAll copies entries in parallel. Git can tell whether it ignores all of a directory only once the copy
// is there. A directory that shows in git status is therefore deleted again, and returned.
func (r *run) copyAll(ctx context.Context, entries []entry) (showing []entry, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	if err := errors.Join(disk.RemoveTree(r.Scratch), os.MkdirAll(r.Scratch, 0o700)); err != nil {
		return nil, err
	}
	group, untilFailure := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for i := 0; i < len(entries) && untilFailure.Err() == nil; i++ {
		group.Go(func() error {
			return r.copyWhole(ctx, &entries[i], filepath.Join(r.Scratch, strconv.Itoa(i)))
		})
	}
	err = errors.Join(cmp.Or(group.Wait(), ctx.Err()), disk.RemoveTree(r.Scratch))

	var dirs []string
	for _, e := range entries {
		if e.placed && e.isDir {
			dirs = append(dirs, e.path)
		}
	}
	shows, checkErr := r.showingAtTarget(ctx, dirs)
	reported := lists.Set(r.manifest.Directories)
	for _, e := range entries {
		switch dir := cmp.Or(e.partOf, e.path); {
		case !e.placed:
		case e.isDir && (shows[e.path] || checkErr != nil):
			showing = append(showing, e)
			err = errors.Join(err, disk.RemoveTree(filepath.Join(r.Path, e.path)))
		case !e.isDir && e.partOf == "":
			r.manifest.Files = append(r.manifest.Files, e.path)
		case !reported[dir]:
			reported[dir] = true
			r.manifest.Directories = append(r.manifest.Directories, dir)
		}
	}
	return showing, cmp.Or(err, checkErr)
}

// copyWhole assembles a copy aside and renames it in, so that a kill leaves no part of it.
func (r *run) copyWhole(ctx context.Context, e *entry, aside string) error {
	target := filepath.Join(r.Path, e.path)
	err := disk.CopyLive(ctx, filepath.Join(r.Main, e.path), aside)
	if err == nil && sqlite.IsDatabase(aside) {
		err = removeCompanions(target)
	}
	if err == nil {
		err = disk.Move(aside, target)
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", e.path, err)
	}
	e.placed = true
	return nil
}

// removeCompanions deletes the log and the journal of a database that is gone. SQLite would apply them to a new one.
func removeCompanions(database string) error {
	for _, companion := range sqlite.Companions(database) {
		if err := disk.Remove(companion); err != nil {
			return err
		}
	}
	return nil
}
