package checkout

import (
	"context"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// Write checks a commit out into an empty tree. Where the filesystem allows, files
// that one of the other checkouts has share their blocks with it. progress may be nil.
func Write(ctx context.Context, writer gitcmd.Git, commit string, recipe *Recipe, others []string, progress io.Writer) error {
	isPlain := recipe != nil && !recipe.IsSparse() && !slices.ContainsFunc(recipe.Conversions, converts)
	if isPlain && disk.CanClone(writer.WorkTree) {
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

// converts reports whether a key=value setting makes a checkout differ from the blobs.
func converts(setting string) bool {
	harmless := []string{"core.autocrlf=false", "core.autocrlf=input", "core.eol=lf", "core.eol=native"}
	return !slices.Contains(harmless, setting) && (strings.HasPrefix(setting, "core.autocrlf=") || strings.HasPrefix(setting, "core.eol="))
}

// WritesBlobs reports whether git writes each file as its blob, unless an attribute says otherwise.
func WritesBlobs(config git.Config) bool {
	return runtime.GOOS != "windows" && !slices.ContainsFunc(config, func(s git.Setting) bool { return converts(s.Key + "=" + s.Value) })
}
