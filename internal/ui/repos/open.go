package repos

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

// ErrForgotten means that a repository has been taken off the list, and that there is nothing to report.
var ErrForgotten = errors.New("the repository is no longer listed")

// reportedFor is how long a deleted repository stays on the list.
const reportedFor = 24 * time.Hour

// Caller is the place from which the user asks.
type Caller struct {
	Cwd string
	// Loc is nil if the caller's repository cannot be opened. Entry is also nil if it has never had a worktree.
	Loc   *workspace.Location
	Entry *store.Repository
}

// FindCaller opens the caller's repository, so that it joins the list. One that is broken or hangs is left out here,
// and is reported when its entry is opened.
func FindCaller(ctx context.Context) Caller {
	found := make(chan Caller, 1)
	go func() {
		loc, err := app.Open(ctx, "", workspace.Console{})
		switch {
		case err != nil:
			found <- Caller{Cwd: disk.StartDir()}
		case loc.HasBeenUsed():
			found <- Caller{Cwd: loc.Cwd, Loc: loc, Entry: loc.Entry()}
		default:
			found <- Caller{Cwd: loc.Cwd, Loc: loc}
		}
	}()
	select {
	case caller := <-found:
		return caller
	case <-time.After(2 * time.Second):
		return Caller{Cwd: disk.StartDir()}
	}
}

// Open opens the repository of an entry, whatever GIT_DIR says. It may hang. Its Cwd is cwd, the caller's directory.
func Open(ctx context.Context, entry store.Repository, cwd string) (*Repository, error) {
	identity, err := os.Stat(entry.Store)
	isWithoutGit := filepath.Dir(entry.Store) == store.Home()
	if disk.Absent(err) || isWithoutGit && !disk.Exists(entry.Dir) {
		return nil, missing(entry)
	}
	if err != nil {
		return nil, err
	}
	if !entry.GoneSince.IsZero() {
		entry.GoneSince = time.Time{}
		_ = entry.Save() // at worst it is forgotten early, when it is gone again
	}
	repo := &Repository{identity: identity}
	if err := repo.openAt(ctx, entry.Dir); err != nil {
		// The git dir may lie apart from a checkout that has no pointer to it, or that is gone.
		if isWithoutGit || repo.openAt(ctx, filepath.Dir(entry.Store)) != nil {
			return nil, err
		}
	}
	// Worktrees are usable only under the spelling of the path with which they were made.
	if records, _, _ := repo.Store.Worktrees().All(); len(records) > 0 && repo.InGit() {
		if made := records[0].CommonDir; made != repo.Repo.CommonDir && disk.SameFile(made, repo.Repo.CommonDir) {
			_ = repo.openAt(ctx, made) // the spelling that is open will do
		}
	}
	if main, err := repo.QuickRepoDir(ctx); err == nil && main != repo.Dir {
		_ = repo.openAt(ctx, main) // commands also run in the git dir
	}
	repo.Cwd = cwd
	return repo, nil
}

// openAt opens the repository through dir. It changes nothing if dir leads elsewhere, such as to a repository around
// a damaged one.
func (r *Repository) openAt(ctx context.Context, dir string) error {
	loc, err := app.Open(ctx, dir, workspace.Console{})
	if err != nil {
		return err
	}
	if found, err := os.Stat(loc.Store.Dir); err != nil || !os.SameFile(found, r.identity) {
		return fault.New(fault.Damaged, "it is no longer a git repository").Try("see what 'git status' says there")
	}
	r.Location, r.Dir = loc, loc.Cwd
	return nil
}

// missing explains an entry whose records are not there. It takes a deleted repository off the list after a day, and
// keeps one whose disk may come back.
func missing(entry store.Repository) error {
	switch {
	case !entry.IsMounted():
		return fault.New(fault.NotFound, "it is out of sight, since nothing is mounted at %s", entry.Mount).
			Try("mount it, or delete %s to forget it", entry.File())
	case entry.GoneSince.IsZero() && !gitdir.Is(filepath.Dir(entry.Store)):
		entry.GoneSince = store.Now()
		_ = entry.Save() // it is then reported for longer
	case time.Since(entry.GoneSince) > reportedFor: // also at once for a new clone in its place
		_ = entry.Forget() // the next look tries again
		return ErrForgotten
	}
	return fault.New(fault.NotFound, "it is gone").
		Try("if it has moved, run 'git agent-wt doctor --fix' in its new place; otherwise it is forgotten in a day")
}
