// Package setup makes a fresh checkout ready to work in, from the main one.
//
// What it places is ignored by git at the destination, so it never counts as
// work or reaches a commit. It overwrites nothing, writes through no symbolic
// link, and places each entry whole or not at all.
package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Options say what to place where.
type Options struct {
	Repo   git.Repo
	Config git.Config
	// Main is the top of the main checkout.
	Main string
	// Path and GitDir are the new worktree's, and Commit is what it has checked out.
	Path, GitDir, Commit string
	// Scratch is an unused path on the worktree's filesystem, where copies are assembled.
	Scratch string
	// Copy and Symlink are globs, relative to the top.
	Copy, Symlink []string
	Submodules    bool
}

// Manifest is what was placed, relative to the top.
type Manifest struct {
	// Files are single copies, such as .env. A later edit to one is work.
	Files []string `json:"files"`
	// Directories are copies of whole trees, such as node_modules.
	Directories []string `json:"directories"`
	Symlinks    []string `json:"symlinks"`
	Submodules  []string `json:"submodules"`
	// Warnings say what was left out, and why.
	Warnings []string `json:"-"`
}

type run struct {
	Options
	main, target gitcmd.Git
	manifest     Manifest
	// gitlinks are the paths of all submodules, initialised or not.
	gitlinks []string
	// checkouts are the tops of all linked worktrees, once they have been read.
	checkouts []string
	// copiedOutput is whether a build tool might compare the time of a copy with that of a source.
	copiedOutput bool
}

// Apply sets a worktree up. It can be run again: what is there stays as it is.
// On failure the manifest has what was placed until then.
func Apply(ctx context.Context, options Options) (Manifest, error) {
	r := &run{
		Options:  options,
		main:     gitcmd.Checkout(options.Main, options.Repo.CommonDir).ReadOnly(),
		target:   gitcmd.Checkout(options.Path, options.GitDir),
		manifest: Manifest{Files: []string{}, Directories: []string{}, Symlinks: []string{}, Submodules: []string{}},
	}
	for _, step := range []func(context.Context) error{r.submodules, r.gitHooks, r.symlinks, r.copies, r.included, r.outdateCopies, r.warnOfBrokenLinks} {
		if err := step(ctx); err != nil {
			return r.manifest, err
		}
	}
	return r.manifest, nil
}

func (r *run) warn(format string, args ...any) {
	r.manifest.Warnings = append(r.manifest.Warnings, fmt.Sprintf(format, args...))
}

// Check returns an error if the main checkout's .worktreeinclude cannot be read. Call it before creating a worktree.
func Check(main string) error {
	_, err := disk.ReadText(filepath.Join(main, includeFile))
	return err
}

// warnOfBrokenLinks warns of copied links that lead nowhere from the worktree, such as .env -> ../secrets/env.
func (r *run) warnOfBrokenLinks(context.Context) error {
	var broken []string
	for _, file := range r.manifest.Files {
		if _, err := os.Stat(filepath.Join(r.Path, file)); err != nil {
			if _, err := os.Stat(filepath.Join(r.Main, file)); err == nil {
				broken = append(broken, file)
			}
		}
	}
	if len(broken) > 0 {
		r.warn("copied as a link that leads nowhere from the worktree: %s; name it in setup.symlink instead", phrase.Few(broken))
	}
	return nil
}
