package installed

import (
	"context"
	"slices"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Difference is how the files at and below a listing's roots differ from it.
// No path in Added, Changed or Deleted lies below another.
type Difference struct {
	Added []string
	// Changed lists the changed paths. A directory in which nothing is untouched is listed once, as a whole.
	Changed []string
	Deleted []string
	// Edited are shared files that were changed in place, which has changed the store and every other copy too.
	// Each is at or below a path of Changed. Only the first hundred are named.
	Edited []StoreFile
}

// StoreFile identifies a shared file as it is after an edit.
type StoreFile struct {
	Path     string `json:"path"`
	Inode    uint64 `json:"inode"`
	Modified int64  `json:"modified"`
}

const mostEdited = 100

// Empty reports whether the installed files are exactly as they were listed.
func (d Difference) Empty() bool { return len(d.Added)+len(d.Changed)+len(d.Deleted) == 0 }

// IsIn reports whether the tree at top has this very file, as it was when the edit was noticed.
func (f StoreFile) IsIn(top string) bool {
	d, err := openTop(top)
	if err != nil {
		return false
	}
	defer d.Close()
	now, _, err := d.stat(f.Path)
	return err == nil && now.inode == f.Inode && now.modified == f.Modified
}

// Compare finds how a tree's installed files differ from its listing. It looks at nothing outside the roots.
func Compare(ctx context.Context, tree Tree) (Difference, error) {
	return (&comparer{}).run(ctx, tree)
}

// EditedInStore returns what Compare would list as Edited. It is quicker, since it looks at the shared files alone.
func EditedInStore(ctx context.Context, tree Tree) ([]StoreFile, error) {
	difference, err := (&comparer{onlyShared: true}).run(ctx, tree)
	return difference.Edited, err
}

func (c *comparer) run(ctx context.Context, tree Tree) (Difference, error) {
	listed, err := openListing(tree.GitDir)
	if err != nil {
		return Difference{}, err
	}
	defer listed.close()
	top, err := openTop(tree.Top)
	if err != nil {
		return Difference{}, err
	}
	defer top.Close()
	c.workers, c.listing = newWorkers(), listed
	c.rewritten = loadRelocation(tree.GitDir).entries()
	if c.prover, err = newProver(tree.Top); err != nil {
		return Difference{}, err
	}
	present := map[string]bool{}
	for _, root := range listed.roots {
		present[root.name] = !disk.Obstructed(tree.Top, root.name)
	}
	found, err := c.compareEntries(ctx, top, listed.roots, present)
	found.Edited = c.edited
	return found.Difference, err
}

type comparer struct {
	workers
	prover
	listing    *listing
	onlyShared bool
	// rewritten has the entries that Relocate has replaced, sorted by path.
	rewritten []entry
	lock      sync.Mutex
	edited    []StoreFile
}

// finding is the difference of a part of the tree.
type finding struct {
	Difference
	anyUntouched bool
}

func (c *comparer) compareEntries(
	ctx context.Context, d dir, listed []entry, present map[string]bool,
) (finding, error) {
	var all finding
	var lock sync.Mutex
	err := c.each(listed, func(i int) error {
		one, err := c.compareEntry(ctx, d, &listed[i], present[listed[i].name])
		lock.Lock()
		defer lock.Unlock()
		all.Added = append(all.Added, one.Added...)
		all.Changed = append(all.Changed, one.Changed...)
		all.Deleted = append(all.Deleted, one.Deleted...)
		all.anyUntouched = all.anyUntouched || one.anyUntouched
		return err
	})
	return all, err
}

func (c *comparer) compareEntry(ctx context.Context, d dir, listed *entry, isPresent bool) (found finding, _ error) {
	if c.onlyShared && !listed.shared && !listed.mode.IsDir() {
		return finding{}, nil
	}
	now, links, err := d.stat(listed.name)
	switch {
	case !isPresent || disk.Absent(err):
		if path := d.relPath(listed.name); !isBytecodeOf(c.rewritten, path) {
			found.Deleted = []string{path}
		}
	case err != nil:
		return found, err
	case !c.untouched(d, listed, now) && !c.asRewritten(d, listed.name, now):
		found.Changed = []string{d.relPath(listed.name)}
		if listed.editedInStore(now, links) {
			c.noteEdited(StoreFile{Path: found.Changed[0], Inode: now.inode, Modified: now.modified})
		}
	case listed.mode.IsDir():
		return c.compareDir(ctx, d, listed, now)
	default:
		found.anyUntouched = true
	}
	return found, nil
}

// asRewritten reports whether a file is as Relocate left it.
func (c *comparer) asRewritten(d dir, name string, now metadata) bool {
	found := find(c.rewritten, d.relPath(name))
	if found == nil {
		return false
	}
	rewritten := *found
	rewritten.name = name
	return c.untouched(d, &rewritten, now)
}

func (c *comparer) noteEdited(file StoreFile) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if len(c.edited) < mostEdited {
		c.edited = append(c.edited, file)
	}
}

func (c *comparer) compareDir(ctx context.Context, parent dir, listed *entry, now metadata) (finding, error) {
	if err := ctx.Err(); err != nil {
		return finding{}, err
	}
	entries, err := c.listing.read(listed.block)
	if err != nil {
		return finding{}, err
	}
	d, err := parent.openDir(listed.name)
	if err != nil {
		return finding{}, err
	}
	defer d.Close()
	present, err := namesIn(d, now != listed.metadata, entries)
	if err != nil {
		return finding{}, err
	}
	found, err := c.compareEntries(ctx, d, entries, present)
	for name := range present {
		if find(entries, name) == nil {
			found.Added = append(found.Added, d.relPath(name))
		}
	}
	slices.Sort(found.Added)
	if found.Empty() {
		found.anyUntouched = true
	} else if !found.anyUntouched {
		found.Difference = Difference{Changed: []string{d.rel}}
	}
	return found, err
}
