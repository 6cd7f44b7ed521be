package gitcmd

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
)

// Config reads the whole configuration.
func (g Git) Config(ctx context.Context) (git.Config, error) { return g.client(ctx).Config() }

// ConfigValue returns the value that holds for a key, or "".
func (g Git) ConfigValue(ctx context.Context, key string) (string, error) {
	return g.find(ctx, "config", "--get", "--", key)
}

// ConfigFile is one file of git's configuration.
type ConfigFile struct {
	git   Git
	scope string
}

// LocalConfig is the file that all of the repository's worktrees share.
func (g Git) LocalConfig() ConfigFile { return ConfigFile{g, "--local"} }

// WorktreeConfig is the file of one worktree alone. It needs extensions.worktreeConfig.
func (g Git) WorktreeConfig() ConfigFile { return ConfigFile{g, "--worktree"} }

// ConfigAt is the file at that path.
func (g Git) ConfigAt(path string) ConfigFile { return ConfigFile{g, "--file=" + path} }

// Get returns a key's value, or "".
func (f ConfigFile) Get(ctx context.Context, key string) (string, error) {
	return f.git.find(ctx, "config", f.scope, "--get", "--", key)
}

// Set replaces a key's value.
func (f ConfigFile) Set(ctx context.Context, key, value string) error {
	return f.git.run(ctx, "config", f.scope, "--", key, value)
}

// Add gives a key one more value.
func (f ConfigFile) Add(ctx context.Context, key, value string) error {
	return f.git.run(ctx, "config", f.scope, "--add", "--", key, value)
}

// Unset removes a key where it has that value.
func (f ConfigFile) Unset(ctx context.Context, key, value string) error {
	const notSet = 5
	err := f.git.run(ctx, "config", f.scope, "--fixed-value", "--unset-all", "--", key, value)
	if git.Exited(err, notSet) {
		return nil
	}
	return err
}

// RemoveSection removes a section, if it is there.
func (f ConfigFile) RemoveSection(ctx context.Context, name string) error {
	err := f.git.run(ctx, "config", f.scope, "--remove-section", "--", name)
	if said(err, "no such section") {
		return nil
	}
	return err
}

// Author returns the name and email that git would give a new commit's author, or empty strings.
func (g Git) Author(ctx context.Context) (name, email string) {
	ident, _ := g.output(ctx, "var", "GIT_AUTHOR_IDENT")
	name, email, _ = splitIdent(ident)
	return name, email
}

// splitIdent reads "Name <email> seconds zone".
func splitIdent(ident string) (name, email, date string) {
	who, date, _ := strings.Cut(ident, "> ")
	name, email, _ = strings.Cut(who, " <")
	return name, email, date
}

// InitBare makes a bare repository without a template's hooks.
func InitBare(ctx context.Context, dir, objectFormat string) error {
	parent := Git{Dir: filepath.Dir(dir)}
	return parent.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat, "--", dir)
}

// IsRelativePath reports whether git resolves a path in its config against the working directory.
func IsRelativePath(path string) bool {
	return path != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "%(prefix)")
}
