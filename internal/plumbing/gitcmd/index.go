package gitcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
)

// Status lists how a checkout differs from its HEAD. It takes no lock.
func (g Git) Status(ctx context.Context) (git.Status, error) { return g.client(ctx).Status() }

// IndexEntry is an entry of the index, with the flags that hide its changes from git status.
type IndexEntry struct {
	Entry
	AssumeUnchanged, SkipWorktree bool
}

// IndexEntries lists the whole index.
func (g Git) IndexEntries(ctx context.Context) ([]IndexEntry, error) {
	fields, err := g.fields(ctx, "ls-files", "-z", "-v", "--stage")
	return parseIndexEntries(fields), err
}

// parseIndexEntries reads "TAG MODE ID STAGE\tPATH". A tag in lower case means assume-unchanged.
func parseIndexEntries(fields []string) (entries []IndexEntry) {
	for _, field := range fields {
		about, path, _ := strings.Cut(field, "\t")
		if words := strings.Fields(about); len(words) == 4 {
			tag := words[0][0]
			entries = append(entries, IndexEntry{
				Entry:           Entry{words[1], words[2], path},
				AssumeUnchanged: 'a' <= tag && tag <= 'z',
				SkipWorktree:    tag == 'S' || tag == 's',
			})
		}
	}
	return entries
}

// SameBytesAsIndex keeps the files that equal their staged blob without any conversion.
func (g Git) SameBytesAsIndex(ctx context.Context, paths []string) (same []string, err error) {
	fields, err := g.fieldsByPath(ctx, paths, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	for entries := range slices.Chunk(parseIndexEntries(fields), pathsPerCall) {
		args := []string{"hash-object", "--no-filters", "--"}
		for _, entry := range entries {
			args = append(args, entry.Path)
		}
		hashes, err := g.lines(ctx, args...)
		if err != nil {
			return nil, err
		}
		for i, hash := range hashes {
			if hash == entries[i].ID {
				same = append(same, entries[i].Path)
			}
		}
	}
	return same, nil
}

// SetEntries replaces entries of the index, which clears their flags and stat data. An entry with mode 000000
// removes its path.
func (g Git) SetEntries(ctx context.Context, entries []Entry) error {
	lines := make([]string, len(entries))
	for i, entry := range entries {
		lines[i] = entry.Mode + " " + entry.ID + "\t" + entry.Path
	}
	return g.WithoutHooks().input("\x00", lines...).run(ctx, "update-index", "-z", "--index-info")
}

// KeepingSparseMarks stops git from clearing skip-worktree on the files that it finds.
func (g Git) KeepingSparseMarks() Git { return g.config("sparse.expectFilesOutsideOfPatterns=true") }

// RefreshIndex notes the times of the files that are unchanged, so that git need not read them again.
func (g Git) RefreshIndex(ctx context.Context) error {
	_, err := g.WithoutHooks().ask(ctx, "update-index", "-q", "--unmerged", "--refresh")
	return err
}

// ReadTree replaces the index, and writes no file.
func (g Git) ReadTree(ctx context.Context, tree string) error {
	return g.run(ctx, "read-tree", "--reset", "--no-sparse-checkout", tree)
}

// WriteTree writes the index as a tree.
func (g Git) WriteTree(ctx context.Context) (string, error) { return g.output(ctx, "write-tree") }

// IndexObjects lists the blobs that are staged, in conflict, or kept to undo a
// resolution. It returns what it can, since the index may be damaged.
func (g Git) IndexObjects(ctx context.Context, head string) (ids []string) {
	staged, err := g.rawDiff(ctx, "diff-index", "--cached", "--ignore-submodules", head, "--")
	for _, difference := range staged {
		ids = append(ids, difference.ID)
	}
	scope := "--unmerged"
	if err != nil {
		scope = "--stage"
	}
	listed, _ := g.output(ctx, "ls-files", scope, "--resolve-undo")
	return append(ids, gitdir.IDsIn(listed, 40)...)
}

// Tracked lists the tracked files at or below paths.
func (g Git) Tracked(ctx context.Context, paths []string) ([]string, error) {
	return g.fieldsByPath(ctx, paths, "ls-files", "-z", "--cached")
}

// AddTracked stages the changes to all tracked files except the excluded paths. It includes files outside a
// sparse cone.
func (g Git) AddTracked(ctx context.Context, excluded []string) error {
	pathspecs := []string{":/"}
	for _, path := range excluded {
		pathspecs = append(pathspecs, ":(top,literal,exclude)"+path)
	}
	return g.input("\x00", pathspecs...).run(ctx, "add", "--update", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// AddFiles stages new files. It skips a file that has vanished.
func (g Git) AddFiles(ctx context.Context, paths []string) error {
	return g.input("\x00", paths...).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}
