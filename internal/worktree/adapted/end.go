package adapted

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// end lays the user's edits on what the hook has written, and takes the next notes.
func (r *Run) end(ctx context.Context, succeeded bool) error {
	for _, path := range r.notes.Kept {
		var err error
		if c, isNoted := r.notes.find(path); isNoted {
			err = r.mergeEdits(ctx, c, succeeded)
		} else if !r.isAsKept(path) {
			err = r.salvageEdits(ctx, path)
		}
		if err != nil {
			return err
		}
	}
	for _, path := range store.CopyPaths(r.Copies) {
		before, wasText := r.before[path]
		if after, isText := readText(r.file(path)); wasText && isText && !bytes.Equal(before, after) {
			r.changes = append(r.changes, change{Path: path, Before: before, After: after})
		}
	}
	for _, name := range r.namesAtTop() {
		if _, isNoted := r.notes.find(name); isNoted || r.atTop[name] {
			continue
		}
		if after, isText := readText(r.file(name)); isText {
			r.changes = append(r.changes, change{Path: name, IsNew: true, After: after})
		}
	}
	if len(r.changes) == 0 && !r.IsRepeat {
		return nil
	}
	if err := (&notes{Changes: r.changes}).save(r.GitDir); err != nil {
		return err
	}
	return disk.RemoveTree(r.kept(""))
}

// mergeEdits ends the run for a file that was reset. The result of a hook that failed is half a file, and is not used.
func (r *Run) mergeEdits(ctx context.Context, c change, succeeded bool) error {
	users, err := os.ReadFile(r.kept(c.Path))
	if err != nil {
		return err
	}
	now, isText := readText(r.file(c.Path))
	if !succeeded || !isText {
		r.changes = append(r.changes, c)
		return r.putBack(ctx, c.Path)
	}
	// What the hook has written is no work, and what the user has added still is.
	for i, copied := range r.Copies {
		if copied.Path == c.Path && copied.Digest == disk.TextDigest(string(c.After)) {
			r.Copies[i].Digest = disk.TextDigest(string(now))
		}
	}
	merged, isWhole := merge(users, c.After, now)
	c.After = now
	r.changes = append(r.changes, c)
	return r.writeMerged(ctx, c.Path, merged, isWhole)
}

// salvageEdits ends the run for a file without notes that the hook has changed.
func (r *Run) salvageEdits(ctx context.Context, path string) error {
	users, wasText := readText(r.kept(path))
	now, isText := readText(r.file(path))
	_, isCopy := r.digests[path]
	switch {
	case wasText && isText && !r.isModified[path]:
		var original []byte
		if isCopy && r.Main != "" {
			original, _ = readText(filepath.Join(r.Main, path))
		}
		merged, isWhole := salvage(users, original, now)
		return r.writeMerged(ctx, path, merged, isWhole)
	case r.isIgnored[path] && !isCopy && disk.Exists(r.file(path)): // the hook's own product, such as a database
		return r.setAside(ctx, r.kept(path), path)
	}
	return r.putBack(ctx, path)
}

func (r *Run) writeMerged(ctx context.Context, path string, merged []byte, isWhole bool) error {
	if !isWhole {
		if err := r.setAside(ctx, r.kept(path), path); err != nil {
			return err
		}
	}
	return r.write(path, merged)
}
