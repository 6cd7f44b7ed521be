//go:build unix

package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// cloneFiles fills a new checkout with files that share their blocks with one of the sources. It clones only
// a file that hashes to its blob, and notes it in the index so that git writes only the rest.
func cloneFiles(ctx context.Context, writer gitcmd.Git, commit string, sources []string) error {
	if len(sources) == 0 {
		return nil
	}
	if err := writer.ReadTree(ctx, commit); err != nil {
		return err
	}
	index, err := gitdir.LoadStatIndex(writer.GitDir, len(commit))
	if err != nil {
		return err
	}
	paths := make([]string, len(index.Files))
	for i, file := range index.Files {
		paths[i] = file.Path
	}
	converted, err := writer.Converted(ctx, paths)
	if err != nil {
		return err
	}
	isConverted := lists.Set(converted)
	files := slices.DeleteFunc(index.Files, func(file gitdir.IndexFile) bool { return isConverted[file.Path] })
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	const batchSize = 1000
	for batch := range slices.Chunk(files, batchSize) {
		group.Go(func() error {
			c := cloner{top: writer.WorkTree, sources: sources}
			c.cloneAll(ctx, batch)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return index.Save()
}

type cloner struct {
	top     string
	sources []string
	// made is the directory that the cloner created last.
	made string
}

func (c *cloner) cloneAll(ctx context.Context, files []gitdir.IndexFile) {
	for _, file := range files {
		for _, source := range c.sources {
			err := c.clone(source, file)
			if errors.Is(err, errors.ErrUnsupported) || ctx.Err() != nil {
				return
			}
			if err == nil {
				break
			}
		}
	}
}

var errNotTheBlob = errors.New("the file is not the blob")

func (c *cloner) clone(from string, file gitdir.IndexFile) error {
	// Without O_NONBLOCK, opening a named pipe would wait.
	fd, err := unix.Open(filepath.Join(from, file.Path), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	source := os.NewFile(uintptr(fd), file.Path)
	defer source.Close()
	var before, after, cloned unix.Stat_t
	// A file that changed within the clock's last tick could change again unseen.
	settled := time.Now().Add(-20 * time.Millisecond).UnixNano()
	if unix.Fstat(fd, &before) != nil || before.Mode&unix.S_IFMT != unix.S_IFREG || before.Ctim.Nano() > settled || !hashesTo(source, before.Size, file.ID) {
		return errNotTheBlob
	}
	target := filepath.Join(c.top, file.Path)
	if dir := filepath.Dir(target); dir != c.made {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		c.made = dir
	}
	mode := fs.FileMode(0o666)
	if file.IsExecutable {
		mode = 0o777
	}
	if err := disk.Clone(source, target, mode); err != nil {
		return err
	}
	if unix.Fstat(fd, &after) != nil || after.Ctim != before.Ctim || unix.Lstat(target, &cloned) != nil {
		return errors.Join(errNotTheBlob, os.Remove(target))
	}
	file.Note(indexStat(&cloned), uint32(cloned.Dev), cloned.Uid, cloned.Gid)
	return nil
}
