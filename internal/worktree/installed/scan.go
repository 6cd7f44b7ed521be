package installed

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Scan lists the files that have just been installed at and below roots, which are paths in the tree.
// origin is an id that no other install has. Scan reads every directory of the tree, and so changes access times.
func Scan(ctx context.Context, tree Tree, origin string, roots []string) error {
	top, err := openTop(tree.Top)
	if err != nil {
		return err
	}
	defer top.Close()
	s := scanner{workers: newWorkers(), withSums: disk.HidesMappedWrites(tree.Top)}
	if s.linksInside, err = countLinks(ctx, tree.Top); err != nil {
		return err
	}
	return writeListing(tree.GitDir, origin, func(w *writer) ([]entry, error) {
		s.writer = w
		return s.list(ctx, top, outermost(roots))
	})
}

// outermost returns the paths that lie below no other, once each and without a slash at the end.
func outermost(paths []string) (kept []string) {
	sorted := make([]string, len(paths))
	for i, path := range paths {
		sorted[i] = strings.TrimSuffix(path, "/") + "/"
	}
	slices.Sort(sorted)
	for _, path := range sorted {
		if len(kept) == 0 || !strings.HasPrefix(path, kept[len(kept)-1]+"/") {
			kept = append(kept, strings.TrimSuffix(path, "/"))
		}
	}
	return kept
}

// countLinks counts the names that each file with several hard links has inside the tree.
// A file that has more links than that is shared with a store.
func countLinks(ctx context.Context, top string) (map[uint64]uint32, error) {
	counts := map[uint64]uint32{}
	var lock sync.Mutex
	err := disk.Walk(top, func(rel string, file *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		for _, e := range entries {
			if e.IsDir() {
				enter = append(enter, e.Name())
				continue
			}
			found, links, err := dir{file, rel}.stat(e.Name())
			if err != nil {
				return nil, err
			}
			if links > 1 {
				lock.Lock()
				counts[found.inode]++
				lock.Unlock()
			}
		}
		return enter, ctx.Err()
	})
	return counts, err
}

type scanner struct {
	workers
	writer      *writer
	linksInside map[uint64]uint32
	withSums    bool
}

// list returns the entries with those names, after it has written the blocks of the directories among them.
func (s scanner) list(ctx context.Context, d dir, names []string) ([]entry, error) {
	slices.Sort(names)
	entries := make([]entry, len(names))
	for i, name := range names {
		found, links, err := d.stat(name)
		if err != nil {
			return nil, err
		}
		isShared := found.mode.IsRegular() && links > 1 && links > uint64(s.linksInside[found.inode])
		entries[i] = entry{name: name, metadata: found, shared: isShared}
	}
	return entries, s.each(entries, func(i int) (err error) {
		switch e := &entries[i]; {
		case e.mode.IsDir():
			e.block, err = s.listDir(ctx, d, e.name)
		case e.mode.Type() == fs.ModeSymlink:
			e.target, err = os.Readlink(d.fullPath(e.name))
		case e.mode.IsRegular() && !e.shared && s.withSums:
			e.sum, err = d.checksum(e.name)
		}
		return err
	})
}

func (s scanner) listDir(ctx context.Context, parent dir, name string) (block, error) {
	if err := ctx.Err(); err != nil {
		return block{}, err
	}
	d, err := parent.openDir(name)
	if err != nil {
		return block{}, err
	}
	defer d.Close()
	names, err := d.Readdirnames(-1)
	if err != nil {
		return block{}, err
	}
	entries, err := s.list(ctx, d, names)
	if err != nil {
		return block{}, err
	}
	return s.writer.add(entries), nil
}
