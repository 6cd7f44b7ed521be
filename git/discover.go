package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// ErrNoRepository means that no repository contains the directory.
var ErrNoRepository = errors.New("not inside a git repository")

// Repo is a repository, seen from one directory. Its paths are absolute and
// free of symbolic links.
type Repo struct {
	// CommonDir is the git dir that all worktrees share.
	CommonDir string
	// GitDir is the git dir of the checkout that was found.
	GitDir string
	// Top is the top of that checkout, and empty inside a git dir.
	Top string
}

// Discover finds the repository that contains dir, or that GIT_DIR names.
// It reads files, and starts git only when git must apply safe.directory or safe.bareRepository.
func Discover(dir string) (Repo, error) {
	if named := os.Getenv("GIT_DIR"); named != "" {
		return fromEnvironment(disk.Canonical(dir), named)
	}
	return Containing(dir)
}

// Containing finds the repository that contains dir. Unlike Discover, it ignores GIT_DIR.
func Containing(dir string) (Repo, error) {
	dir = disk.Canonical(dir)
	for at := dir; ; at = filepath.Dir(at) {
		if gitdir.HasBrokenPointer(at) {
			return Repo{}, fault.New(fault.NoRepository, "the .git file of %s names no git dir", at).Try("run 'git agent-wt doctor --fix' in the main checkout, or delete that file")
		}
		own, err := gitdir.Of(at)
		if err == nil && gitdir.Is(own) {
			return checkOwner(Repo{CommonDir: gitdir.Common(own), GitDir: own, Top: at}, at)
		}
		if err == nil && own != filepath.Join(at, ".git") {
			return Repo{}, gitdir.Dangling(at, own)
		}
		if gitdir.Is(at) {
			repo := Repo{CommonDir: gitdir.Common(at), GitDir: at}
			if embedded(repo.CommonDir) { // it may have come with a clone, so git must apply safe.bareRepository
				return repo, Client{Dir: at}.Run("rev-parse", "--git-dir")
			}
			return checkOwner(repo, at)
		}
		if parent := filepath.Dir(at); parent == at || stopsBelow(parent, at) {
			return Repo{}, ErrNoRepository
		}
	}
}

func fromEnvironment(dir, named string) (Repo, error) {
	own, err := gitdir.Follow(disk.From(disk.StartDir(), named))
	if err != nil || !gitdir.Is(own) {
		return Repo{}, ErrNoRepository
	}
	repo := Repo{CommonDir: gitdir.Common(own), GitDir: own}
	if top := os.Getenv("GIT_WORK_TREE"); top != "" {
		repo.Top = disk.Canonical(disk.From(disk.StartDir(), top))
		return repo, nil
	}
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if found, err := gitdir.Of(at); err == nil && found == own {
			repo.Top = at
			break
		}
	}
	return repo, nil
}

// embedded reports whether a git dir lies among the files of another repository's checkout.
func embedded(dir string) bool {
	for at := filepath.Dir(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
		if own, err := gitdir.Of(at); err == nil {
			return !disk.Within(own, dir)
		}
	}
	return false
}

// checkOwner asks git whether a repository that another user owns is allowed by safe.directory. Later
// commands pass --git-dir, which skips that check.
func checkOwner(repo Repo, at string) (Repo, error) {
	if disk.OwnedByUs(at) && disk.OwnedByUs(repo.CommonDir) {
		return repo, nil
	}
	return repo, Client{Dir: at}.Run("rev-parse", "--git-dir")
}

// Shared runs git on the repository as a whole, as from its main checkout.
func (r Repo) Shared() Client {
	if top := filepath.Dir(r.CommonDir); filepath.Base(r.CommonDir) == ".git" {
		return Client{Dir: top, GitDir: r.CommonDir}
	}
	return Client{Dir: r.CommonDir, GitDir: r.CommonDir}
}

// Checkout returns a client pinned to the working tree at top.
func Checkout(top, gitDir string) Client {
	return Client{Dir: top, GitDir: gitDir, WorkTree: top}
}

// Commit resolves a revision that a user typed. It returns "" when there is no such commit.
func (c Client) Commit(revision string) (string, error) {
	if revision == "" || strings.HasPrefix(revision, "-") {
		return "", nil
	}
	id, err := c.Output("rev-parse", "--quiet", "--verify", revision+"^{commit}")
	if Exited(err, 1) {
		return "", nil
	}
	return id, err
}

// stopsBelow reports whether git's search would not go up from dir to parent.
func stopsBelow(parent, dir string) bool {
	for _, ceiling := range filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")) {
		if filepath.IsAbs(ceiling) && disk.Canonical(filepath.Clean(ceiling)) == parent {
			return true
		}
	}
	mayCross := Config{{Key: "across", Value: os.Getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM")}}.Bool("across")
	return !mayCross && disk.IsDir(dir) && !disk.SameDevice(parent, dir)
}
