package provision

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// largestCopy is the most bytes that are copied in place of one link, on a filesystem that cannot share blocks.
const largestCopy = 1 << 30

// detachedLink is a link into the main checkout that is taken away while prepare runs.
type detachedLink struct {
	path, target string
	// standIn sums up the copy that took the link's place. It is empty if there is no copy.
	standIn string
}

type detachedLinks []detachedLink

// detachLinks replaces setup's links with copies, so that prepare can read what they lead to but cannot change it.
// Unless all is set, it only does so for the directories that installers write to.
func detachLinks(ctx context.Context, w *workspace.Workspace, top string, all bool, output io.Writer) (links detachedLinks, _ error) {
	for _, name := range linkedPaths(w, top) {
		link := detachedLink{path: filepath.Join(top, name), target: filepath.Join(w.Main, name)}
		original := disk.Canonical(link.target)
		isModules := filepath.Base(name) == "node_modules"
		// A copy of a virtualenv or of a build directory would go on naming the original.
		startsEmpty := isVirtualEnv(original) || disk.Exists(filepath.Join(original, "CACHEDIR.TAG")) || isModules && installsModules(w)
		if !all && !startsEmpty && !isModules {
			continue
		}
		if err := os.Remove(link.path); err != nil {
			return links, err
		}
		var err error
		switch {
		case startsEmpty || !disk.Exists(original):
		case !disk.CanClone(filepath.Dir(top)) && disk.Usage(original) > largestCopy:
			fmt.Fprintf(output, "note: prepare runs without the linked %s, which is too large to copy\n", name)
		default:
			err = link.copyFrom(ctx, original)
		}
		links = append(links, link)
		if err != nil {
			return links, err
		}
	}
	return links, nil
}

// copyFrom puts a copy in the link's place, whole or not at all.
func (l *detachedLink) copyFrom(ctx context.Context, original string) error {
	if err := disk.CopyLive(ctx, original, l.path); err != nil {
		return errors.Join(err, disk.RemoveTree(l.path))
	}
	l.standIn = contentOf(l.path)
	return nil
}

// reattach puts the links back. Where prepare has written something, the tree keeps that in place of the link.
func (links detachedLinks) reattach() error {
	var failures []error
	for _, link := range links {
		if link.standIn != "" && link.standIn == contentOf(link.path) {
			failures = append(failures, disk.RemoveTree(link.path))
		}
		if !disk.Exists(link.path) && disk.IsDir(filepath.Dir(link.path)) {
			failures = append(failures, os.Symlink(link.target, link.path))
		}
	}
	return errors.Join(failures...)
}

// contentOf sums up a file or a directory. It returns "" if that cannot be read.
func contentOf(path string) string {
	digest, err := disk.Sum(path)
	if err != nil {
		return ""
	}
	return digest
}

// linkedPaths lists the links into the main checkout that setup has made below top.
// It expands the globs in the main checkout, as setup does, and so lists no directory of the tree.
func linkedPaths(w *workspace.Workspace, top string) []string {
	if w.Main == "" {
		return nil
	}
	candidates := []string{hooks.InTree(w.GitConfig)}
	for _, glob := range w.Settings.Setup.Symlink {
		_ = doublestar.GlobWalk(os.DirFS(w.Main), glob, func(path string, _ fs.DirEntry) error { // setup has reported any error
			candidates = append(candidates, path)
			return nil
		}, doublestar.WithNoFollow())
	}
	return slices.DeleteFunc(lists.Distinct(candidates...), func(name string) bool {
		target, err := os.Readlink(filepath.Join(top, name))
		return name == "" || err != nil || target != filepath.Join(w.Main, name)
	})
}

// installsModules reports whether prepare plainly installs node_modules, so that it needs no copy to start from.
func installsModules(w *workspace.Workspace) bool {
	words := strings.Fields(strings.ReplaceAll(strings.Join(w.Settings.Hooks.Prepare, " "), ";", " "))
	for i, word := range words[:max(len(words)-1, 0)] {
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, word) && slices.Contains([]string{"install", "ci", "i"}, words[i+1]) {
			return true
		}
	}
	return false
}
