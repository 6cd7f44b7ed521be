package checkout

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/disk"
	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
)

// Write checks a commit out into an empty tree. Where the filesystem allows, files
// that one of the other checkouts has share their blocks with it. progress may be nil.
func Write(ctx context.Context, writer gitcmd.Git, commit string, recipe *Recipe, others []string, progress io.Writer) error {
	if recipe.writesBlobs() && disk.CanClone(writer.WorkTree) {
		sources := slices.DeleteFunc(slices.Clone(others), func(top string) bool {
			return top == writer.WorkTree || !disk.SameDevice(top, writer.WorkTree)
		})
		const mostSources = 3
		if err := cloneFiles(ctx, writer, commit, sources[:min(len(sources), mostSources)]); err != nil {
			return err
		}
	}
	return writer.CheckOut(ctx, commit, progress)
}

// writesBlobs reports whether a checkout has every file, and each is its blob unless an attribute says otherwise.
func (r *Recipe) writesBlobs() bool {
	converts := func(setting string) bool {
		harmless := []string{"core.autocrlf=false", "core.autocrlf=input", "core.eol=lf", "core.eol=native"}
		return !slices.Contains(harmless, setting) && !strings.HasPrefix(setting, "core.symlinks=")
	}
	return r != nil && len(r.Sparse) == 0 && !slices.ContainsFunc(r.Conversions, converts)
}
