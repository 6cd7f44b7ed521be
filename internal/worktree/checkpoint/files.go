package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/checkout"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// largestFile is the size limit in bytes. A checkpoint skips a larger file.
const largestFile = 50e6

// IsTooLarge reports whether a checkpoint would skip the file for its size.
func IsTooLarge(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Size() > largestFile
}

// seen caches a file's id. The id is valid while the file has the same stamp.
type seen struct{ Stamp, ID string }

// candidate is a path that may differ from HEAD.
type candidate struct {
	file
	stamp     string
	size      int64
	isSkipped bool
	// isUnsettled marks a copied database whose main file may lack committed rows.
	isUnsettled bool
}

// readFiles stores each of the paths that differs from HEAD, and adds it to the state.
func (s scanner) readFiles(ctx context.Context, state *State, paths []string) error {
	committed := map[string]gitcmd.Entry{}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		committed, err = s.TreeEntries(ctx, s.Head.Commit, paths)
		return err
	})
	candidates := s.identifyAll(ctx, paths)
	if err := cmp.Or(reading.Wait(), ctx.Err()); err != nil {
		return err
	}
	unchanged, err := s.unchanged(ctx, candidates, committed)
	if err != nil {
		return err
	}
	large, err := s.largeAsCommitted(ctx, state, candidates, committed)
	if err != nil {
		return err
	}
	maps.Copy(unchanged, lists.Set(large))
	candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return unchanged[string(c.Path)] })
	if err := s.storeAll(ctx, candidates); err != nil {
		return err
	}
	for _, c := range candidates {
		if c.isSkipped {
			state.Skipped = append(state.Skipped, c.Path)
		} else {
			state.Files = append(state.Files, c.file)
		}
	}
	return nil
}

func (s scanner) identifyAll(ctx context.Context, paths []string) []*candidate {
	cache := s.path("seen")
	known := map[string]seen{}
	if data, err := os.ReadFile(cache); err == nil && json.Unmarshal(data, &known) != nil {
		clear(known)
	}
	isUnsettled := lists.Set(unsettledDatabases(s.wt))
	candidates := make([]*candidate, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i := 0; i < len(paths) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			candidates[i] = s.identify(ctx, paths[i], known[paths[i]], isUnsettled[paths[i]])
			return nil
		})
	}
	_ = group.Wait() // what cannot be read is skipped
	now := map[string]seen{}
	for _, c := range candidates {
		if c != nil && c.stamp != "" && !c.isSkipped {
			now[string(c.Path)] = seen{c.stamp, c.ID}
		}
	}
	if !maps.Equal(known, now) {
		data, _ := json.Marshal(now)
		_ = os.WriteFile(cache, data, 0o600) // it only saves time
	}
	return candidates
}

func (s scanner) identify(ctx context.Context, name string, known seen, isUnsettled bool) *candidate {
	c := &candidate{file: file{Path: Path(name)}, isUnsettled: isUnsettled}
	full := filepath.Join(s.WorkTree, name)
	info, err := os.Lstat(full)
	switch {
	case disk.Absent(err) || disk.Obstructed(s.WorkTree, name):
	case err != nil:
		c.isSkipped = true
	case info.Mode().Type() == fs.ModeSymlink || info.Mode().IsRegular():
		c.Mode = info.Mode()
		c.size = info.Size()
		if !isUnsettled { // a commit to the log leaves the main file's stamp as it was
			c.stamp = disk.Stamp(full)
		}
		if !info.Mode().IsRegular() {
			c.Mode = fs.ModeSymlink
		}
		if c.stamp != "" && c.stamp == known.Stamp {
			c.ID = known.ID
		} else {
			s.load(ctx, c)
		}
	}
	return c
}

// load reads a file, and sets the candidate's id from those same bytes, since the file may have changed after it was
// last hashed.
func (s scanner) load(ctx context.Context, c *candidate) (data []byte) {
	full := filepath.Join(s.WorkTree, string(c.Path))
	var err error
	switch {
	case c.size > largestFile:
		c.isSkipped = true
		return nil
	case c.Mode == fs.ModeSymlink:
		var target string
		target, err = os.Readlink(full)
		data = []byte(target)
	case c.isUnsettled:
		data, err = readDatabase(ctx, full)
		c.size = int64(len(data))
	default:
		data, err = os.ReadFile(full)
	}
	if disk.Absent(err) {
		c.content = content{}
		return nil
	}
	c.isSkipped = err != nil
	c.ID, _ = objectID(len(s.Head.Commit), int64(len(data)), bytes.NewReader(data)) // memory can always be read
	return data
}

// unchanged returns the candidates that a checkout of HEAD would write just as they are.
func (s scanner) unchanged(ctx context.Context, candidates []*candidate, committed map[string]gitcmd.Entry) (map[string]bool, error) {
	var absent, equal []string
	for _, c := range candidates {
		switch name := string(c.Path); {
		case c.isSkipped || c.content != asCheckedOut(committed[name]):
		case c.ID == "":
			absent = append(absent, name)
		default:
			equal = append(equal, name)
		}
	}
	if len(equal) == 0 || !checkout.WritesBlobs(s.w.GitConfig) {
		return lists.Set(absent), nil
	}
	converted, err := s.Converted(ctx, equal)
	return lists.Set(append(absent, lists.Except(equal, converted)...)), err
}

// largeAsCommitted returns the files over the size limit that HEAD can give back. Git decides that, since such files
// often pass through a filter.
func (s scanner) largeAsCommitted(ctx context.Context, state *State, candidates []*candidate, committed map[string]gitcmd.Entry) ([]string, error) {
	var large []string
	for _, c := range candidates {
		if c.size > largestFile && committed[string(c.Path)].ID != "" {
			large = append(large, string(c.Path))
		}
	}
	if len(large) == 0 {
		return nil, nil
	}
	status, err := s.Status(ctx)
	unproved := slices.Concat(status.Modified, status.Untracked, asNames(state.AssumeUnchanged), asNames(state.SkipWorktree))
	for _, entry := range state.Index {
		unproved = append(unproved, string(entry.Path))
	}
	return lists.Except(large, unproved), err
}

// storeAll stores the candidates' content, smallest first. It skips the files for which there is no room.
func (s scanner) storeAll(ctx context.Context, candidates []*candidate) error {
	room := s.newRoom()
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, c := range slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int { return cmp.Compare(a.size, b.size) }) {
		if c.isSkipped || c.ID == "" || ctx.Err() != nil {
			continue
		}
		isStored := s.has(c.ID)
		c.isSkipped = !room.take(c.size, isStored)
		if c.isSkipped || isStored {
			continue
		}
		group.Go(func() error {
			data := s.load(ctx, c)
			if c.isSkipped || c.ID == "" {
				return nil
			}
			return s.write(c.ID, bytes.NewReader(data))
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
