package provision

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/quote"
	"github.com/agent-wt/git-agent-wt/setup"
)

// Secrets returns the values to mask in text for a worktree's agent. They come from the files that setup copies or
// links, as the worktree has them and as the main checkout does, since a check runs with copies of the originals.
func Secrets(ctx context.Context, w *workspace.Workspace, record *store.Record) (quote.Secrets, error) {
	var names []string
	tops := []string{record.Path}
	if w.Main != "" {
		wanted := w.Settings.Setup
		options := setup.Options{Repo: w.Repo, Config: w.GitConfig, Main: w.Main, Copy: wanted.Copy, Symlink: wanted.Symlink}
		var err error
		if names, err = setup.Sources(ctx, options); err != nil {
			return quote.Secrets{}, err
		}
		tops = append(tops, w.Main)
	}
	for _, copied := range record.Copies {
		names = append(names, copied.Path)
	}
	var files []quote.File
	for _, top := range tops {
		found, err := copiedFiles(ctx, top, lists.Sorted(names))
		if err != nil {
			return quote.Secrets{}, err
		}
		files = append(files, found...)
	}
	return quote.SecretsIn(ctx, files, func(err error) {
		w.Warn("%s: text for its agent is withheld, since the copied files could not all be searched for secrets (%v); "+
			"copy or link fewer files, or tell the agent yourself", record.Name, err)
	})
}

// copiedFiles lists the regular files that some names stand for in a checkout.
func copiedFiles(ctx context.Context, top string, names []string) ([]quote.File, error) {
	// Files are counted by the directory that was named. Those that were named one by one, as a pattern does, are
	// counted by their directory at the top of the checkout.
	groups := map[string][]copiedFile{}
	for _, name := range names {
		found, err := filesAt(ctx, top, name)
		if err != nil {
			return nil, err
		}
		if len(found) == 1 {
			name, _, _ = strings.Cut(name, "/")
		}
		groups[name] = append(groups[name], found...)
	}
	const few = 100
	var files []quote.File
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		isMany := len(groups[name]) > few
		for _, file := range groups[name] {
			files = append(files, quote.File{
				Path: filepath.Join(top, file.name), Size: file.size,
				IsOneOfMany: isMany, IsBuilt: isMany && looksBuilt(file.name),
			})
		}
	}
	return files, nil
}

type copiedFile struct {
	// name is relative to the top of the checkout, with slashes.
	name string
	size int64
}

// filesAt returns the file with a name, or the files below the directory with that name. Inside a directory it follows
// links to files, but not links to other directories.
func filesAt(ctx context.Context, top, name string) (files []copiedFile, err error) {
	add := func(name string) error {
		info, err := os.Stat(filepath.Join(top, name))
		if disk.Absent(err) || errors.Is(err, syscall.ELOOP) {
			return nil
		}
		if err == nil && info.Mode().IsRegular() {
			files = append(files, copiedFile{name, info.Size()})
		}
		return err
	}
	dir := filepath.Join(top, name)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		err = add(name)
		return files, err
	}
	// The separator makes the walk enter a directory that setup has linked.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(found string, entry fs.DirEntry, err error) error {
		switch {
		case disk.Absent(err):
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return ctx.Err()
		}
		return add(path.Join(name, filepath.ToSlash(strings.TrimPrefix(found, dir))))
	})
	return files, err
}

// codeEndings mark code and documents. Among many files, they are dependencies or a build's output.
var codeEndings = []string{
	".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".map", ".css", ".html", ".svg", ".md", ".rst",
	".py", ".pyi", ".pyc", ".rb", ".php", ".go", ".rs", ".java", ".class", ".jar", ".c", ".h", ".cc", ".cpp", ".hpp",
	".d", ".o", ".a", ".so", ".dylib", ".dll", ".wasm",
}

func looksBuilt(name string) bool {
	dirs := strings.Split(path.Dir(name), "/")
	return slices.Contains(codeEndings, path.Ext(name)) || slices.ContainsFunc(dirs, trash.IsBuildDir)
}
