package disk

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Visit sees one open directory and its entries, and returns the names of the
// subdirectories to enter. rel uses slashes, and is "" for the top.
type Visit func(rel string, dir *os.File, entries []fs.DirEntry) (enter []string, err error)

// Walk visits directories in parallel. One that vanishes meanwhile is skipped.
func Walk(top string, visit Visit) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	var walk func(rel string) error
	walk = func(rel string) error {
		names, err := visitOne(top, rel, visit)
		for _, name := range names {
			child := path.Join(rel, name)
			if err == nil && !group.TryGo(func() error { return walk(child) }) {
				err = walk(child)
			}
		}
		return err
	}
	group.Go(func() error { return walk("") })
	return group.Wait()
}

func visitOne(top, rel string, visit Visit) ([]string, error) {
	dir, err := openDir(filepath.Join(top, rel))
	if Absent(err) && rel != "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	return visit(rel, dir, entries)
}

// Usage is the space that a tree takes, as far as it can be read.
func Usage(top string) int64 {
	var total atomic.Int64
	_ = Walk(top, func(_ string, _ *os.File, entries []fs.DirEntry) (enter []string, _ error) {
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				total.Add(allocated(info))
			}
			if entry.IsDir() {
				enter = append(enter, entry.Name())
			}
		}
		return enter, nil
	})
	return total.Load()
}
