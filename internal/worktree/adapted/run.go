package adapted

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// AsideDir, at the top of a worktree, gets the versions of files that could not be merged. It ignores itself.
const AsideDir = ".agent-wt-earlier"

// maxKept is the size above which a file that is no copy is not guarded against the hook.
const maxKept = 16 << 20

// Tree is a worktree in which post-create is about to run.
type Tree struct {
	*store.Record
	GitDir, Main string
	// IsRepeat is set if the hook has begun here before. Only then are the files guarded.
	IsRepeat bool
	// Modified, Untracked and Ignored are the files that git does not have as they are. Only a repeat needs them.
	Modified, Untracked, Ignored []string
}

// Run is one run of the hook.
type Run struct {
	Tree
	notes *notes
	// digests has the recorded digest of each copy. isModified and isIgnored are the tree's lists, as sets.
	digests               map[string]string
	isModified, isIgnored map[string]bool
	// before has the text of the copies that are neither kept nor reset, and atTop the names at the top of the tree.
	before map[string][]byte
	atTop  map[string]bool
	// changes are the next notes.
	changes []change
	aside   []string
}

// Begin keeps the user's files, and makes the tree ready for the hook. Call End after the hook, even if that fails.
func Begin(ctx context.Context, tree Tree) (*Run, error) {
	ctx = context.WithoutCancel(ctx)
	n, err := load(tree.GitDir)
	if store.IsNewer(err) { // if the notes are only damaged, edits are still salvaged
		return nil, err
	}
	r := &Run{
		Tree: tree, notes: n, digests: tree.CopyDigests(),
		isModified: lists.Set(tree.Modified), isIgnored: lists.Set(tree.Ignored),
	}
	if err := r.recover(ctx); err != nil {
		return nil, err
	}
	return r, r.begin(ctx)
}

// End gives the user's edits back. It updates the digests of the record's copies, which the caller saves.
// It returns the paths below AsideDir at which the run has put versions that could not be merged.
func (r *Run) End(ctx context.Context, succeeded bool) (aside []string, _ error) {
	err := r.end(context.WithoutCancel(ctx), succeeded)
	return r.aside, err
}

// recover puts the user's files back after a kill. What it finds in their place may have been edited since.
func (r *Run) recover(ctx context.Context) error {
	if len(r.notes.Kept) == 0 {
		return nil
	}
	for _, path := range r.notes.Kept {
		if !filepath.IsLocal(path) || r.isAsKept(path) {
			continue
		}
		c, _ := r.notes.find(path)
		found, isText := readText(r.file(path))
		isOurs := isText && (bytes.Equal(found, c.Before) || bytes.Equal(found, c.After))
		if !isOurs && isInside(r.Path, path) && isRegular(r.file(path), math.MaxInt64) {
			if err := r.setAside(ctx, r.file(path), path); err != nil {
				return err
			}
		}
		if err := r.putBack(ctx, path); err != nil {
			return err
		}
	}
	r.notes.Kept = nil
	return r.notes.save(r.GitDir)
}

// begin keeps the user's files, and then gives the hook the files that it found the last time.
func (r *Run) begin(ctx context.Context) error {
	r.notes.Changes = r.usableChanges()
	if err := r.keep(ctx); err != nil {
		return err
	}
	for _, c := range r.notes.Changes {
		var err error
		if c.IsNew {
			err = os.Remove(r.file(c.Path))
		} else {
			err = r.write(c.Path, c.Before)
		}
		if err != nil {
			return err
		}
	}
	r.before, r.atTop = map[string][]byte{}, lists.Set(r.namesAtTop())
	isKept := lists.Set(r.notes.Kept)
	for path := range r.digests {
		if content, isText := readText(r.file(path)); isText && !isKept[path] {
			r.before[path] = content
		}
	}
	return nil
}

// usableChanges leaves out the notes on files that have since been deleted, committed, or copied afresh.
func (r *Run) usableChanges() (usable []change) {
	isUntracked := lists.Set(r.Untracked)
	for _, c := range r.notes.Changes {
		_, isCopy := r.digests[c.Path]
		_, isText := readText(r.file(c.Path))
		isFresh := slices.Contains(r.AsCopied, c.Path) && r.isUneditedCopy(c.Path)
		if isText && !isFresh && isInside(r.Path, c.Path) && (isCopy || isUntracked[c.Path] || r.isIgnored[c.Path]) {
			usable = append(usable, c)
		}
	}
	if !r.Resources.Borrowed || r.Main == "" {
		return usable
	}
	// An earlier release took no notes. The original is the nearest thing to what its hook found.
	for _, path := range lists.Except(lists.Sorted(store.CopyPaths(r.Copies)), r.AsCopied) {
		_, isNoted := r.notes.find(path)
		original, hasOriginal := readText(filepath.Join(r.Main, path))
		own, isText := readText(r.file(path))
		if !isNoted && hasOriginal && isText && r.isUneditedCopy(path) {
			usable = append(usable, change{Path: path, Before: original, After: own})
		}
	}
	return usable
}

func (r *Run) isUneditedCopy(path string) bool {
	digest, err := disk.Digest(r.file(path))
	return err == nil && digest == r.digests[path]
}

// keep copies the files that may hold edits into the git dir.
func (r *Run) keep(ctx context.Context) error {
	if !r.IsRepeat {
		r.notes.Changes = nil
		return nil
	}
	var paths []string
	for _, c := range r.notes.Changes {
		paths = append(paths, c.Path)
	}
	for _, path := range slices.Concat(store.CopyPaths(r.Copies), r.Modified, r.Untracked, r.Ignored) {
		_, isCopy := r.digests[path]
		isEditedCopy := isCopy && isRegular(r.file(path), math.MaxInt64) && !r.isUneditedCopy(path)
		if isEditedCopy || !isCopy && isRegular(r.file(path), maxKept) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := disk.RemoveTree(r.kept("")); err != nil {
		return err
	}
	r.notes.Kept = lists.Sorted(paths)
	for _, path := range r.notes.Kept {
		if err := copyTo(ctx, r.file(path), r.kept(path), 0o700); err != nil {
			return err
		}
	}
	return r.notes.save(r.GitDir)
}
