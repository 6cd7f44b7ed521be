// Package gitcmd builds every argument list that git is given, and parses every answer.
//
// Each command spells out the options that a user's config could change, and
// separates names from options, so that text never becomes a flag.
package gitcmd

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// Git says where and how git runs. Its modifiers return changed copies.
type Git struct {
	// Dir is git's working directory. GitDir and WorkTree, if set, keep git from looking further.
	Dir, GitDir, WorkTree string

	options  git.Client
	shielded bool
}

// Shared runs git on the repository as a whole.
func Shared(repo git.Repo) Git {
	c := repo.Shared()
	return Git{Dir: c.Dir, GitDir: c.GitDir}
}

// Checkout runs git in the working tree at top.
func Checkout(top, gitDir string) Git { return Git{Dir: top, GitDir: gitDir, WorkTree: top} }

// InGitDir runs git in a git dir, without its working tree.
func InGitDir(gitDir string) Git { return Git{Dir: gitDir, GitDir: gitDir} }

// ReadOnly takes no optional lock, and lets no setting hide an edit.
func (g Git) ReadOnly() Git {
	g.options = g.options.ReadOnly()
	return g
}

// Unreplaced makes git ignore replace refs, and see history as it is stored. A push or a clone would not
// carry a commit that only a replacement makes reachable.
func (g Git) Unreplaced() Git { return g.env("GIT_NO_REPLACE_OBJECTS=1") }

// Shielded lets a short change to shared state finish after Ctrl-C, so that git leaves no lock file.
func (g Git) Shielded() Git {
	g.shielded = true
	return g
}

// Offline keeps a partial clone from fetching the objects that it lacks.
func (g Git) Offline() Git { return g.env("GIT_NO_LAZY_FETCH=1") }

// WithIndex uses another index file.
func (g Git) WithIndex(path string) Git { return g.env("GIT_INDEX_FILE=" + path) }

// WithHooksIn takes hooks from that directory.
func (g Git) WithHooksIn(dir string) Git { return g.config("core.hooksPath=" + dir) }

// WithoutHooks runs no hook.
func (g Git) WithoutHooks() Git { return g.WithHooksIn(os.DevNull) }

// Unpinned lets git find the repository from Dir. Use it for commands that run hooks or enter submodules,
// which would otherwise inherit GIT_DIR.
func (g Git) Unpinned() Git {
	g.GitDir, g.WorkTree = "", ""
	return g
}

func (g Git) env(pairs ...string) Git {
	g.options = g.options.WithEnv(pairs...)
	return g
}

func (g Git) config(settings ...string) Git {
	g.options = g.options.WithConfig(settings...)
	return g
}

// input gives git items on stdin, each followed by end.
func (g Git) input(end string, items ...string) Git {
	g.options = g.options.WithInput(items, end)
	return g
}

func (g Git) client(ctx context.Context) git.Client {
	c := g.options.WithEnv(store.HeldLocks()) // one of git's hooks may call us
	c.Dir = g.Dir
	c.GitDir = g.GitDir
	c.WorkTree = g.WorkTree
	if g.shielded {
		return c.Shielded()
	}
	return c.WithContext(ctx)
}

func (g Git) run(ctx context.Context, args ...string) error { return g.client(ctx).Run(args...) }

func (g Git) output(ctx context.Context, args ...string) (string, error) {
	return g.client(ctx).Output(args...)
}

func (g Git) lines(ctx context.Context, args ...string) ([]string, error) {
	return g.client(ctx).List("\n", args...)
}

func (g Git) fields(ctx context.Context, args ...string) ([]string, error) {
	return g.client(ctx).List("\x00", args...)
}

func (g Git) stream(ctx context.Context, streams git.Streams, args ...string) error {
	return g.client(ctx).Stream(streams, args...)
}

// find runs a command that exits with 1 when it finds nothing, and returns "" in that case.
func (g Git) find(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, args...)
	if git.Exited(err, 1) {
		return "", nil
	}
	return out, err
}

// ask runs a command that answers yes by exiting with 0, and no by exiting with 1.
func (g Git) ask(ctx context.Context, args ...string) (bool, error) {
	err := g.run(ctx, args...)
	if git.Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// fieldsByPath gives git literal paths, in calls that stay well within the limit of a command line.
func (g Git) fieldsByPath(ctx context.Context, paths []string, args ...string) (all []string, err error) {
	for some := range slices.Chunk(paths, pathsPerCall) {
		found, err := g.env("GIT_LITERAL_PATHSPECS=1").fields(ctx, slices.Concat(args, []string{"--"}, some)...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

const pathsPerCall = 500

// Failed reports whether git ran and exited with an error.
func Failed(err error) bool {
	_, failed := errors.AsType[*git.Error](err)
	return failed
}

// said reports whether git failed with the text in its message, which is never translated.
func said(err error, text string) bool {
	failure, failed := errors.AsType[*git.Error](err)
	return failed && strings.Contains(failure.Stderr, text)
}
