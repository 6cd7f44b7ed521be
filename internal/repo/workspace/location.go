// Package workspace says where a command runs: the repository, its settings and its worktrees.
//
// Locate starts no process, and gives all that a lookup needs. Load adds the
// settings, and what it returns never changes.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
)

// Console is where a command's messages go. Each field may be left out.
type Console struct {
	// Output receives what hooks print.
	Output io.Writer
	// Progress is the terminal that shows a long checkout.
	Progress io.Writer
	// Notify prints notes and warnings as they arise.
	Notify func(warning bool, text string)
	// ListsTeardowns is set by a command whose result lists the teardowns, so that a new one needs no warning.
	ListsTeardowns bool
}

// Location is a repository, seen from the caller's directory. Outside git it
// is a project whose hooks make worktrees, and Repo is then zero.
type Location struct {
	Console
	Cwd   string
	Repo  git.Repo
	Store store.Store

	// projectTop is the top of a project without git.
	projectTop string
	messages   *messages
	postStarts *postStarts
	loaded     *atomic.Pointer[Workspace]
}

// Locate finds the repository of dir, or for "" the caller's, which GIT_DIR may name.
func Locate(dir string, console Console) (*Location, error) {
	discover := git.Containing
	if dir == "" {
		dir, discover = callerDir(), git.Discover
	}
	l := &Location{
		Console: console, Cwd: disk.Canonical(disk.From(disk.StartDir(), dir)),
		messages: &messages{}, postStarts: &postStarts{}, loaded: &atomic.Pointer[Workspace]{},
	}
	var err error
	l.Repo, err = discover(cmp.Or(trash.RepositoryAround(l.Cwd), l.Cwd))
	switch {
	case errors.Is(err, git.ErrNoRepository):
		l.projectTop, l.Store = projectWithoutGit(l.Cwd)
	case err != nil:
		return nil, err
	default:
		l.Store = store.Of(l.Repo.CommonDir)
	}
	return l, nil
}

// InGit reports whether there is a git repository.
func (l *Location) InGit() bool { return l.Repo.CommonDir != "" }

// NeedGit fails outside a git repository.
func (l *Location) NeedGit() error {
	if l.InGit() {
		return nil
	}
	return fault.New(fault.NoRepository, "%s is not inside a git repository", l.Cwd).
		Try("go to one, or name it: git -C DIR agent-wt ...")
}

// NeedProject fails where there is neither git nor a hook that replaces it.
func (l *Location) NeedProject(ctx context.Context) error {
	if l.InGit() || disk.Exists(l.Store.Worktrees().Dir()) {
		return nil
	}
	w, err := l.Load(ctx)
	if err != nil || w.Settings.HasCreate() {
		return err
	}
	return l.NeedGit()
}

// Git runs git on the repository as a whole.
func (l *Location) Git() gitcmd.Git { return gitcmd.Shared(l.Repo) }

// ChangeShared changes git's shared state under the repository lock.
func (l *Location) ChangeShared(ctx context.Context, change func(gitcmd.Git) error) error {
	return l.Store.With(ctx, store.RepositoryLock, func() error { return change(l.Git().Shielded()) })
}

// Trash returns the repository's trash.
func (l *Location) Trash() trash.Trash { return trash.Trash{Repo: l.Repo, Store: l.Store} }

type messages struct {
	sync.Mutex
	texts []string
}

// Warn tells the user of something that did not go as they would expect.
func (l *Location) Warn(format string, args ...any) {
	l.tell(true, fmt.Sprintf(format, args...))
}

// Note tells the user of a choice that was made for them.
func (l *Location) Note(format string, args ...any) {
	l.tell(false, fmt.Sprintf(format, args...))
}

func (l *Location) tell(warning bool, text string) {
	l.messages.Lock()
	defer l.messages.Unlock()
	if slices.Contains(l.messages.texts, text) {
		return
	}
	l.messages.texts = append(l.messages.texts, text)
	if l.Notify != nil {
		l.Notify(warning, text)
	}
}

// Warnings returns the notes and warnings so far.
func (l *Location) Warnings() []string {
	l.messages.Lock()
	defer l.messages.Unlock()
	return append([]string{}, l.messages.texts...)
}

// WarnOnce is Warn for advice that this clone needs to hear only once. topic tells one piece of advice from another.
func (l *Location) WarnOnce(topic, format string, args ...any) {
	if marker := l.Store.Path("warned", disk.TextDigest(topic)[:16]); !disk.Exists(marker) {
		l.Warn(format, args...)
		_ = disk.Touch(marker) // without it, the warning comes again
	}
}
