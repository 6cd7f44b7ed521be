package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// object describes a git object. Its id is empty if the name that was looked up matches no object.
type object struct {
	id, kind string
	size     int64
}

// describeObjects answers for each name, in order.
func (g Git) describeObjects(ctx context.Context, names []string) ([]object, error) {
	lines, err := g.input("\n", names...).lines(ctx, "cat-file", "--batch-check")
	objects := make([]object, len(lines))
	for i, line := range lines {
		if words := strings.Fields(line); len(words) == 3 && gitdir.IsID(words[0]) {
			size, _ := strconv.ParseInt(words[2], 10, 64)
			objects[i] = object{words[0], words[1], size}
		}
	}
	return objects, err
}

// ExistingObjects returns the ids of the names that stand for an object.
func (g Git) ExistingObjects(ctx context.Context, names []string) (ids []string, err error) {
	objects, err := g.describeObjects(ctx, names)
	for _, object := range objects {
		if object.id != "" {
			ids = append(ids, object.id)
		}
	}
	return ids, err
}

// ReadText reads a committed file, such as HEAD:README, as disk.ReadText reads any other.
func (g Git) ReadText(ctx context.Context, name string) (string, error) {
	objects, err := g.describeObjects(ctx, []string{name})
	if err != nil || objects[0].id == "" {
		return "", err
	}
	if objects[0].size > disk.MaxText {
		return "", disk.TooLarge(name)
	}
	var data bytes.Buffer
	if err := g.ReadBlob(ctx, &data, objects[0].id); err != nil {
		return "", err
	}
	return disk.DecodeText(name, data.Bytes())
}

// FilesIn lists the paths of the files that a commit has directly in a directory, which is "" for the top.
func (g Git) FilesIn(ctx context.Context, commit, dir string) (files []string, err error) {
	args := []string{"ls-tree", "-z", "--full-tree", commit}
	if dir != "" {
		args = append(args, "--", dir+"/")
	}
	entries, err := g.fields(ctx, args...)
	for _, entry := range entries {
		if details, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(details, "100") {
			files = append(files, path)
		}
	}
	return files, err
}

// EmptyTree returns the id of the tree without files.
func (g Git) EmptyTree(ctx context.Context) (string, error) {
	return g.output(ctx, "hash-object", "-t", "tree", "--stdin")
}

// ReftableRoots lists the revisions in a worktree's own refs and HEAD reflog. It is for reftable, which
// gitdir.NamedObjects cannot read.
func (g Git) ReftableRoots(ctx context.Context) ([]string, error) {
	names := []string{
		"ORIG_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "AUTO_MERGE", "MERGE_AUTOSTASH",
		"BISECT_HEAD", "BISECT_EXPECTED_REV",
	}
	log, logErr := g.Reflog(ctx, "HEAD")
	own, refsErr := g.lines(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/bisect", "refs/rewritten")
	return slices.Concat(gitdir.IDsIn(log.String(), 40), own, names), errors.Join(logErr, refsErr)
}

// Range is the objects that Want reaches and Have does not.
type Range struct {
	Want, Have []string
	// Partial allows for objects that a partial clone has not fetched.
	Partial bool
}

func (g Git) over(objects Range, args ...string) (Git, []string) {
	revisions := slices.Clone(objects.Want)
	for _, have := range objects.Have {
		revisions = append(revisions, "^"+have)
	}
	if objects.Partial {
		args = append(args, "--missing=allow-promisor")
	}
	return g.input("\n", revisions...), args
}

// IsPartialClone reports whether the repository fetches objects only when it needs them.
func IsPartialClone(config git.Config) bool {
	return len(config.Subsections("remote", "promisor")) > 0 || config.Get("extensions.partialclone") != ""
}

// WritePack writes a pack. A thin one can be read only where objects.Have is present.
func (g Git) WritePack(ctx context.Context, to io.Writer, objects Range, thin bool) error {
	g, args := g.over(objects, "pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset")
	if thin {
		args = append(args, "--thin")
	}
	return g.stream(ctx, git.Streams{Stdout: to}, args...)
}

// ErrBadPack means that git will never take the pack, as opposed to a disk that is full for now.
var ErrBadPack = errors.New("git refuses the pack")

// ReadPack adds a pack to the repository. Pass a limit for a pack from another machine: git then enforces
// that size, and checks the objects strictly.
func (g Git) ReadPack(ctx context.Context, from io.Reader, limit int64) error {
	args := []string{"index-pack", "--stdin", "--fix-thin"}
	if limit > 0 {
		args = append(args, "--strict", fmt.Sprint("--max-input-size=", limit))
	}
	err := g.stream(ctx, git.Streams{Stdin: from}, args...)
	if Failed(err) && !said(err, "write") && !said(err, "create") {
		return fmt.Errorf("%w: %w", ErrBadPack, err)
	}
	return err
}

// LFSPointers returns the LFS ids that the blobs of a range point to.
func (g Git) LFSPointers(ctx context.Context, objects Range) (ids []string, err error) {
	const largestPointer = 1023
	lister, args := g.over(objects, "rev-list", "--objects", "--no-object-names", "--stdin")
	all, err := lister.lines(ctx, args...)
	if err != nil {
		return nil, err
	}
	described, err := g.describeObjects(ctx, all)
	if err != nil {
		return nil, err
	}
	var small []string
	for _, object := range described {
		if object.kind == "blob" && object.size <= largestPointer {
			small = append(small, object.id)
		}
	}
	lines, err := g.input("\n", small...).lines(ctx, "cat-file", "--batch")
	for _, line := range lines {
		if id, ok := strings.CutPrefix(line, "oid sha256:"); ok && gitdir.IsID(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// ReadBlob writes a blob's bytes.
func (g Git) ReadBlob(ctx context.Context, to io.Writer, id string) error {
	return g.stream(ctx, git.Streams{Stdout: to}, "cat-file", "blob", id)
}
