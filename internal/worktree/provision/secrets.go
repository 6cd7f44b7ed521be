package provision

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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
	var paths []string
	for _, name := range lists.Sorted(names) {
		for _, top := range tops {
			files, err := settingsFiles(filepath.Join(top, name))
			if err != nil {
				return quote.Secrets{}, err
			}
			paths = append(paths, files...)
		}
	}
	return quote.SecretsIn(paths...)
}

// settingsFiles returns the file at path, or the files in the directory there. A directory with many files holds
// dependencies or build output, and gives only its dotenv files.
func settingsFiles(path string) (files []string, err error) {
	const most = 100
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case disk.Absent(err):
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return nil
		}
		files = append(files, filepath.Join(path, name))
		return nil
	})
	if len(files) > most {
		files = slices.DeleteFunc(files, func(file string) bool { return !quote.IsDotenv(file) })
	}
	return files, err
}
