package installed

import (
	"io/fs"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// prover decides whether the entries of one tree are as they were listed.
type prover struct {
	// attributes are those of the tree's top, which a new directory inherits.
	attributes string
}

func newProver(top string) (prover, error) {
	attributes, err := disk.DirAttributes(top)
	return prover{attributes}, err
}

// untouched reports whether an entry of d, whose metadata is now, is provably as it was listed.
// For a directory, it says nothing about what is in it.
func (p prover) untouched(d dir, listed *entry, now metadata) bool {
	switch {
	case now.mode != listed.mode || now.owner != listed.owner:
		return false
	case listed.mode.IsDir():
		return now == listed.metadata || p.onlyEntriesChanged(d, listed.name, now)
	case listed.mode.Type() == fs.ModeSymlink && now != listed.metadata:
		target, err := os.Readlink(d.fullPath(listed.name))
		return err == nil && target == listed.target
	case !listed.matches(now):
		return false
	case listed.sum != 0:
		sum, err := d.checksum(listed.name)
		return err == nil && sum == listed.sum
	}
	return true
}

// matches compares a file's metadata. The proof is its change time, which no program can set.
// A shared file has to do without that proof, because each new link to it changes that time.
func (e *entry) matches(now metadata) bool {
	if e.shared {
		now.changed = e.changed
	}
	return now == e.metadata
}

// editedInStore reports whether a shared file is still the store's file, but no longer as it was listed.
func (e *entry) editedInStore(now metadata, links uint64) bool {
	return e.shared && now.inode == e.inode && links > 1 && now.mode.IsRegular() && !e.matches(now)
}

// onlyEntriesChanged reports whether a directory that has changed has no new attribute. Adding an entry sets both
// times alike. If they differ, the last change was to metadata, perhaps to some that cannot be read here.
func (p prover) onlyEntriesChanged(d dir, name string, now metadata) bool {
	if now.changed != now.modified {
		return false
	}
	attributes, err := disk.DirAttributes(d.fullPath(name))
	return err == nil && attributes == p.attributes
}

// namesIn returns the names that a directory has now. It reads the directory only if that has changed.
func namesIn(d dir, hasChanged bool, listed []entry) (map[string]bool, error) {
	present := make(map[string]bool, len(listed))
	if !hasChanged {
		for _, e := range listed {
			present[e.name] = true
		}
		return present, nil
	}
	names, err := d.Readdirnames(-1)
	for _, name := range names {
		present[name] = true
	}
	return present, err
}
