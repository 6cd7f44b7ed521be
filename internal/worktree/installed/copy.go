package installed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// ErrChanged means that a file of the tree to copy from is no longer as it was listed.
var ErrChanged = errors.New("an installed file has changed since it was listed")

// Clone copies the installed files of one tree into another that has none of their roots, and lists the copies.
// The files still mention the name of from: see Relocate.
func Clone(ctx context.Context, from, to Tree) error {
	return (&copier{}).run(ctx, from, to)
}

// Recall is Clone for a tree that comes back from the trash without its installed files.
// It copies only the given roots.
// It accepts a shared file that was edited in its store, since the tree's own link would have that edit too.
func Recall(ctx context.Context, from, to Tree, roots []string) error {
	isLeftOut := func(root entry) bool { return !slices.Contains(roots, root.name) }
	return (&copier{isLeftOut: isLeftOut, acceptsEdits: true}).run(ctx, from, to)
}

// Refill makes the installed files of to what Clone would give, and writes only those that differ.
// It deletes whatever else lies at or below the roots of to's listing, so no tracked file and nobody's work may be
// there. It can be repeated after a failure. Without a listing in to, it is Clone.
func Refill(ctx context.Context, from, to Tree) error {
	own, err := openListing(to.GitDir)
	if errors.Is(err, ErrNoListing) {
		return Clone(ctx, from, to)
	}
	if err != nil {
		return err
	}
	defer own.close()
	return (&copier{own: own}).run(ctx, from, to)
}

type copier struct {
	workers
	prover
	// source lists the tree to copy from. own, which may be nil, lists what the other tree had.
	source, own  *listing
	writer       *writer
	withSums     bool
	acceptsEdits bool
	isLeftOut    func(root entry) bool
}

// dirs is a directory in the tree to copy from, and the same one in the tree to fill.
type dirs struct{ from, to dir }

func (c *copier) run(ctx context.Context, from, to Tree) (err error) {
	if c.source, err = openListing(from.GitDir); err != nil {
		return err
	}
	defer c.source.close()
	var tops dirs
	if tops.from, err = openTop(from.Top); err != nil {
		return sourceFailure(err)
	}
	defer tops.from.Close()
	if tops.to, err = openTop(to.Top); err != nil {
		return err
	}
	defer tops.to.Close()
	if c.prover, err = newProver(to.Top); err != nil {
		return err
	}
	c.workers, c.withSums = newWorkers(), disk.HidesMappedWrites(to.Top)
	wanted := c.source.roots
	if c.isLeftOut != nil {
		wanted = slices.DeleteFunc(wanted, c.isLeftOut)
	}
	var had []entry
	if c.own != nil {
		had = c.own.roots
	}
	present, err := makeRoom(to.Top, wanted, had)
	if err != nil {
		return err
	}
	return writeListing(to.GitDir, c.source.origin, func(w *writer) ([]entry, error) {
		c.writer = w
		return c.fill(ctx, tops, wanted, had, present)
	})
}

// makeRoom deletes the roots that are no longer wanted, and makes the parents of the wanted ones.
// It returns the wanted roots that exist. It fails if something that was not installed is in the way.
func makeRoom(top string, wanted, had []entry) (present map[string]bool, _ error) {
	for _, root := range had {
		if find(wanted, root.name) == nil && !disk.Obstructed(top, root.name) {
			if err := disk.RemoveTree(filepath.Join(top, root.name)); err != nil {
				return nil, err
			}
		}
	}
	present = map[string]bool{}
	for _, root := range wanted {
		path := filepath.Join(top, root.name)
		exists := disk.Exists(path)
		if disk.Obstructed(top, root.name) || exists && find(had, root.name) == nil {
			return nil, &fs.PathError{Op: "install", Path: path, Err: fs.ErrExist}
		}
		if exists {
			present[root.name] = true
		} else if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
	}
	return present, nil
}

// fill gives a directory the wanted entries and no others, and returns the entries for its new listing.
// had has the entries of its old listing, and present has the names that are in it now.
func (c *copier) fill(ctx context.Context, d dirs, wanted, had []entry, present map[string]bool) ([]entry, error) {
	for name := range present {
		if find(wanted, name) == nil {
			if err := disk.RemoveTree(d.to.fullPath(name)); err != nil {
				return nil, err
			}
		}
	}
	filled := make([]entry, len(wanted))
	err := c.each(wanted, func(i int) (err error) {
		want := wanted[i]
		if present[want.name] {
			filled[i], err = c.refresh(ctx, d, want, find(had, want.name))
		} else {
			filled[i], err = c.create(ctx, d, want)
		}
		return err
	})
	return slices.DeleteFunc(filled, func(e entry) bool { return e.name == "" }), err
}

// refresh keeps an existing entry if it is provably the wanted one, and replaces it otherwise. had may be nil.
func (c *copier) refresh(ctx context.Context, d dirs, want entry, had *entry) (entry, error) {
	now, _, err := d.to.stat(want.name)
	if err != nil {
		return entry{}, err
	}
	if had != nil && c.isCopyOf(had, want) && c.untouched(d.to, had, now) {
		if want.mode.IsDir() {
			return c.fillDir(ctx, d, want, had, now)
		}
		kept := *had
		kept.metadata = now
		return kept, nil
	}
	if err := disk.RemoveTree(d.to.fullPath(want.name)); err != nil {
		return entry{}, err
	}
	return c.create(ctx, d, want)
}

// isCopyOf reports whether two entries were the same when they were listed. They may come from different installs.
func (c *copier) isCopyOf(had *entry, want entry) bool {
	switch {
	case had.mode != want.mode:
		return false
	case !want.mode.IsRegular():
		return had.target == want.target
	case had.shared:
		return want.shared && want.matches(had.metadata)
	}
	return c.own.origin == c.source.origin
}

// create makes an entry that does not exist. For a socket or a pipe, which holds no data, it returns an empty entry.
func (c *copier) create(ctx context.Context, d dirs, want entry) (made entry, err error) {
	switch want.mode.Type() {
	case 0:
		return c.createFile(d, want)
	case fs.ModeDir:
		if err := d.to.mkdir(want.name, want.mode|0o700); err != nil {
			return entry{}, err
		}
		return c.fillDir(ctx, d, want, nil, metadata{})
	case fs.ModeSymlink:
		if err := d.to.symlink(want.name, want.target); err != nil {
			return entry{}, err
		}
		made = want
		made.metadata, _, err = d.to.stat(want.name)
	}
	return made, err
}

func (c *copier) createFile(d dirs, want entry) (entry, error) {
	now, _, err := d.from.stat(want.name)
	if err != nil {
		return entry{}, sourceFailure(err)
	}
	isEdited := !want.matches(now)
	isAccepted := c.acceptsEdits && want.shared && now.inode == want.inode
	if isEdited && !isAccepted {
		return entry{}, fmt.Errorf("%w: %s", ErrChanged, d.from.fullPath(want.name))
	}
	// A file can have only so many links, and only on one filesystem.
	if want.shared && d.to.link(want.name, d.from) == nil {
		return want, nil
	}
	if err := disk.CopyBetween(d.from.File, d.to.File, want.name); err != nil {
		return entry{}, err
	}
	made := entry{name: want.name, sum: want.sum}
	if c.withSums && made.sum == 0 {
		if made.sum, err = d.to.checksum(want.name); err != nil {
			return entry{}, err
		}
	}
	made.metadata, _, err = d.to.stat(want.name)
	return made, err
}

// fillDir fills a directory that exists. had is nil if it is new, and otherwise now is its metadata.
func (c *copier) fillDir(ctx context.Context, parents dirs, want entry, had *entry, now metadata) (_ entry, err error) {
	if err := ctx.Err(); err != nil {
		return entry{}, err
	}
	wanted, err := c.source.read(want.block)
	if err != nil {
		return entry{}, err
	}
	var d dirs
	if d.from, err = parents.from.openDir(want.name); err != nil {
		return entry{}, sourceFailure(err)
	}
	defer d.from.Close()
	if d.to, err = parents.to.openDir(want.name); err != nil {
		return entry{}, err
	}
	defer d.to.Close()
	var listed []entry
	var present map[string]bool
	if had != nil {
		if listed, present, err = c.reopen(d.to, had, now); err != nil {
			return entry{}, err
		}
	}
	filled, err := c.fill(ctx, d, wanted, listed, present)
	if err != nil {
		return entry{}, err
	}
	made := entry{name: want.name, block: c.writer.add(filled)}
	if made.metadata, _, err = parents.to.stat(want.name); err != nil || made.mode == want.mode {
		return made, err
	}
	// The mode comes last, because a read-only directory could not be filled.
	if err := d.to.Chmod(want.mode); err != nil {
		return entry{}, err
	}
	made.metadata, _, err = parents.to.stat(want.name)
	return made, err
}

// reopen readies an existing directory for filling: it makes the directory writable.
// It returns the listed entries, and the names that the directory has now.
func (c *copier) reopen(d dir, had *entry, now metadata) ([]entry, map[string]bool, error) {
	listed, err := c.own.read(had.block)
	if err != nil {
		return nil, nil, err
	}
	if now.mode&0o700 != 0o700 {
		if err := d.Chmod(now.mode | 0o700); err != nil {
			return nil, nil, err
		}
	}
	present, err := namesIn(d, now != had.metadata, listed)
	return listed, present, err
}

// sourceFailure turns the absence of a listed file into ErrChanged.
func sourceFailure(err error) error {
	if disk.Absent(err) {
		return fmt.Errorf("%w: %w", ErrChanged, err)
	}
	return err
}
