package workspace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Workspace is a location with its settings.
type Workspace struct {
	*Location
	// Main is the top of the main checkout, and empty in a bare repository.
	Main      string
	GitConfig git.Config
	Settings  *config.Loaded
}

// Load checks git's version, and reads its configuration and our settings. Later calls return the same value.
func (l *Location) Load(ctx context.Context) (*Workspace, error) {
	if w := l.loaded.Load(); w != nil {
		return w, nil
	}
	return l.Reload(ctx)
}

// LoadGit is Load for a command that needs a git repository.
func (l *Location) LoadGit(ctx context.Context) (*Workspace, error) {
	if err := l.NeedGit(); err != nil {
		return nil, err
	}
	return l.Load(ctx)
}

// LoadProject is Load for a command that also works with a hook in place of git.
func (l *Location) LoadProject(ctx context.Context) (*Workspace, error) {
	if err := l.NeedProject(ctx); err != nil {
		return nil, err
	}
	return l.Load(ctx)
}

// Reload reads everything again, and returns a new value.
func (l *Location) Reload(ctx context.Context) (w *Workspace, err error) {
	w = &Workspace{Location: l, Main: l.projectTop}
	if l.InGit() {
		if w.GitConfig, err = l.readGitConfig(ctx); err != nil {
			return nil, err
		}
		w.Main = l.findMain(w.GitConfig)
	}
	sources := config.Sources{Main: w.Main, Trusted: func(gated string) bool { return hooks.Trusted(l.Store.Dir, gated) }}
	var userErr, committedErr, localErr error
	sources.User, userErr = config.ReadFile(config.UserFile())
	sources.Committed, committedErr = w.committedSettings(ctx)
	sources.Local, localErr = config.ReadFile(l.Store.Path("config.toml"))
	if err := errors.Join(userErr, committedErr, localErr); err != nil {
		return nil, err
	}
	if w.Settings, err = config.Load(sources); err != nil {
		return nil, err
	}
	for _, warning := range w.Settings.Warnings {
		l.Warn("%s", warning)
	}
	l.loaded.Store(w)
	return w, nil
}

func (l *Location) readGitConfig(ctx context.Context) (git.Config, error) {
	var version errgroup.Group
	if !l.knowsGit() {
		version.Go(git.CheckVersion)
	}
	gitConfig, err := l.Git().Config(ctx)
	if err != nil {
		err = fault.New(fault.BadConfig, "%w", err).Try("fix git's configuration")
	}
	return gitConfig, cmp.Or(version.Wait(), err)
}

// mainFile names the main checkout. It is needed when the git dir lies elsewhere, and has no pointer to the checkout.
const mainFile = "main-checkout"

// findMain returns the top of the main checkout, or "" when there is none.
func (l *Location) findMain(gitConfig git.Config) string {
	common := l.Repo.CommonDir
	switch configured := gitConfig.Get("core.worktree"); {
	case gitConfig.Bool("core.bare"):
		return ""
	case configured != "":
		return disk.Canonical(disk.From(common, configured))
	case l.Repo.GitDir == common && l.Repo.Top != "":
		return l.Repo.Top
	}
	for _, top := range []string{gitdir.Line(l.Store.Dir, mainFile), filepath.Dir(common)} {
		if named, err := gitdir.Of(top); top != "" && err == nil && named == common {
			return top
		}
	}
	return ""
}

// RememberMain lets later commands find the main checkout from a worktree.
func (w *Workspace) RememberMain() error {
	if w.Main == "" || filepath.Dir(w.Repo.CommonDir) == w.Main || gitdir.Line(w.Store.Dir, mainFile) == w.Main {
		return nil
	}
	return disk.WriteAtomic(w.Store.Path(mainFile), []byte(w.Main+"\n"))
}

// committedSettings reads the committed settings from the main checkout, or from HEAD in a bare repository.
// It never reads a worktree's copy, so that an agent cannot change which hooks run.
func (w *Workspace) committedSettings(ctx context.Context) (config.File, error) {
	if w.Main != "" {
		return config.ReadFile(filepath.Join(w.Main, config.CommittedFile))
	}
	name := "HEAD:" + config.CommittedFile
	text, err := w.Git().ReadText(ctx, name)
	return config.File{Name: name, Text: text}, err
}

// RepoDir is a directory that outlasts every worktree: the main checkout, or the bare repository.
func (w *Workspace) RepoDir() string { return cmp.Or(w.Main, w.Repo.CommonDir) }
