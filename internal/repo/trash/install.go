package trash

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Install names the installed files that an entry leaves out, because a template has them too.
type Install struct {
	Template string `json:"template"`
	// Roots are the paths at and below which the files lay.
	Roots []string `json:"roots"`
	// Names are the names that were written into the template's files on their way to the worktree, in order.
	Names []string `json:"names"`
}

// Reinstall copies an install into an entry's tree. It returns false if the template can no longer give those files.
type Reinstall func(ctx context.Context, entry *Entry, install *Install) (bool, error)

// Holds reports whether path is one of the installed files, or lies among them.
func (i *Install) Holds(path string) bool {
	return i != nil && slices.ContainsFunc(i.Roots, func(root string) bool { return disk.Within(root, path) })
}

// overlaps reports whether dir holds some of the roots, or lies in one.
func overlaps(roots []string, dir string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return disk.Within(root, dir) || disk.Within(dir, root) })
}

// reinstall gives a rebuilt tree its installed files. If they are gone, it notes that the occupant's changes to
// them have to wait for prepare.
func (t Trash) reinstall(ctx context.Context, entry *Entry, planned *plan, reinstall Reinstall) error {
	install, gitDir := planned.Install, t.GitDir(entry.ID())
	isBack, err := reinstall(ctx, entry, install)
	if err != nil {
		return err
	}
	// Without the occupant's part of a dropped directory, the template's part would be half an install.
	incomplete := slices.DeleteFunc(slices.Clone(entry.Dropped), func(dir string) bool { return !overlaps(install.Roots, dir) })
	if !isBack {
		incomplete = install.Roots
	}
	for _, dir := range incomplete {
		if err := disk.RemoveTree(filepath.Join(entry.Tree(), dir)); err != nil {
			return err
		}
	}
	if isBack {
		return overlays(gitDir).Delete(overlayKey)
	}
	isOutside := func(path []byte) bool { return !install.Holds(string(path)) }
	return overlays(gitDir).Put(overlayKey, &Overlay{
		Roots:   install.Roots,
		Written: slices.DeleteFunc(slices.Clone(planned.Residue), isOutside),
		Deleted: slices.DeleteFunc(slices.Clone(planned.Deleted), isOutside),
	})
}

// The directories of an overlay, at the top of its worktree.
const (
	// WaitingDir holds the occupant's files until prepare has run.
	WaitingDir = ".agent-wt-restoring"
	// ReplacedDir receives what they replace, if someone may have worked on it.
	ReplacedDir = ".agent-wt-replaced"
)

const overlayKey = "agent-wt-overlay"

// Overlay is what the occupant of a restored worktree had done to an install that is gone. An installer might
// overwrite those files, so they wait in WaitingDir until prepare has run. Its record is in the worktree's git dir.
type Overlay struct {
	store.Format
	Roots   []string `json:"roots"`
	Written [][]byte `json:"written"`
	Deleted [][]byte `json:"deleted"`
}

func overlays(gitDir string) store.Table[Overlay, *Overlay] {
	return store.Open[Overlay](store.Store{Dir: gitDir}, "")
}

// HasOverlay reports whether an overlay waits in the worktree with that git dir.
func HasOverlay(gitDir string) bool {
	return gitDir != "" && disk.Exists(overlays(gitDir).File(overlayKey))
}

// LayOverlay puts the occupant's files on top of a new install. It can be repeated. With keepReplaced, the files that
// it replaces or deletes move to ReplacedDir. A file whose place is behind a link stays in WaitingDir.
func LayOverlay(top, gitDir string, keepReplaced bool) error {
	overlay, err := overlays(gitDir).Get(overlayKey)
	if overlay == nil {
		return err
	}
	replaced := filepath.Join(top, ReplacedDir, store.NewID())
	vacate := func(path string) error {
		if file := filepath.Join(top, path); keepReplaced && disk.Exists(file) {
			return disk.Move(file, filepath.Join(replaced, path))
		}
		return clearPath(top, path)
	}
	for _, path := range overlay.Deleted {
		if !disk.Obstructed(top, string(path)) {
			if err := vacate(string(path)); err != nil {
				return err
			}
		}
	}
	for _, written := range overlay.Written {
		path := string(written)
		waiting := filepath.Join(top, WaitingDir, path)
		if !disk.Exists(waiting) || disk.Obstructed(top, path) {
			continue
		}
		if err := vacate(path); err != nil {
			return err
		}
		if err := disk.Move(waiting, filepath.Join(top, path)); err != nil {
			return err
		}
		if err := disk.RemoveWithEmptyParents(top, WaitingDir+"/"+path); err != nil {
			return err
		}
	}
	return overlays(gitDir).Delete(overlayKey)
}

// clearPath deletes a path below top, even from a read-only directory.
func clearPath(top, path string) error {
	file := filepath.Join(top, path)
	err := disk.WhileWritable(filepath.Dir(file), func() error { return disk.RemoveTree(file) })
	if disk.Absent(err) {
		return nil
	}
	return err
}
