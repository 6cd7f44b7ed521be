// Package checkout writes a commit's files, and later proves which of them are
// still exactly as written. Whatever it cannot prove counts as changed.
package checkout

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Recipe is everything outside a commit that decides what its checkout holds.
type Recipe struct {
	// Conversions are key=value settings for line ends and links.
	Conversions    []string    `json:"conversions"`
	Filters        git.Config  `json:"filters"`
	InfoAttributes []byte      `json:"infoAttributes"`
	UserAttributes []byte      `json:"userAttributes"`
	Sparse         []string    `json:"sparse"`
	Umask          fs.FileMode `json:"umask"`
	// Inherited are the patterns of a sparse main checkout. They apply when Sparse is empty.
	Inherited gitcmd.Patterns `json:"inherited,omitzero"`
}

// CurrentRecipe returns how a checkout would be written now. It returns nil
// when that cannot be known, and nothing may then be reused.
func CurrentRecipe(common string, config git.Config, sparse []string) *Recipe {
	if !provable {
		return nil
	}
	recipe := &Recipe{Sparse: sparse, Umask: disk.Umask()}
	for _, setting := range config {
		switch key := setting.Key; {
		case key == "core.autocrlf", key == "core.eol", key == "core.symlinks":
			recipe.Conversions = append(recipe.Conversions, key+"="+setting.Value)
		case strings.HasPrefix(key, "filter."):
			recipe.Filters = append(recipe.Filters, setting)
		case key == "attr.tree", variesByWorktree(common, key) && mayShapeFiles(setting.Value):
			return nil
		}
	}
	user := disk.ExpandHome(cmp.Or(config.Get("core.attributesfile"),
		filepath.Join(disk.XDG("XDG_CONFIG_HOME", ".config"), "git", "attributes")))
	if !filepath.IsAbs(user) || os.Getenv("GIT_ATTR_SOURCE") != "" {
		return nil
	}
	recipe.UserAttributes, _ = os.ReadFile(user) // git, too, passes over what it cannot read
	recipe.InfoAttributes, _ = os.ReadFile(gitdir.InfoAttributes(common))
	return recipe
}

// Equal reports whether both recipes write the same files.
func (r *Recipe) Equal(other *Recipe) bool {
	return r != nil && other != nil && r.Umask == other.Umask &&
		slices.Equal(r.Conversions, other.Conversions) && slices.Equal(r.Filters, other.Filters) &&
		bytes.Equal(r.InfoAttributes, other.InfoAttributes) && bytes.Equal(r.UserAttributes, other.UserAttributes) &&
		slices.Equal(r.Sparse, other.Sparse) && r.Inherited == other.Inherited
}

// IsSparse reports whether the checkout leaves files out.
func (r *Recipe) IsSparse() bool { return len(r.Sparse) > 0 || r.Inherited.Text != "" }

// variesByWorktree reports whether key is an includeIf whose condition can differ between the repository's checkouts.
func variesByWorktree(common, key string) bool {
	condition, conditional := strings.CutPrefix(strings.TrimSuffix(key, ".path"), "includeif.")
	if !conditional || strings.HasPrefix(condition, "hasconfig:") {
		return false
	}
	// A gitdir pattern that covers a whole directory above the repository matches all of its git dirs alike.
	dir, isPrefix := strings.CutSuffix(strings.TrimSuffix(condition, "**"), "/")
	isAbove := !strings.Contains(dir, "/worktrees") && !strings.HasSuffix(dir, filepath.Base(common)) && !strings.HasSuffix(dir, "*")
	return !strings.HasPrefix(condition, "gitdir") || !isPrefix || !isAbove
}

// mayShapeFiles reports whether an included config file may change how files are checked out. It returns
// false only if the file can be read and mentions no such setting, as when it only sets the user's name.
func mayShapeFiles(include string) bool {
	path := disk.ExpandHome(include)
	data, err := os.ReadFile(path)
	text := strings.ToLower(string(data))
	mentions := func(word string) bool { return strings.Contains(text, word) }
	return err != nil || !filepath.IsAbs(path) || slices.ContainsFunc([]string{"autocrlf", "eol", "symlinks", "filter", "attr", "include"}, mentions)
}
