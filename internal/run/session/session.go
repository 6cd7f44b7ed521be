// Package session moves a shell or a program into a worktree, and back.
//
// A session is in one worktree at most. This package changes no process's directory: each result tells the caller
// where to go.
package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// Variable is the environment variable that holds the session's id.
const Variable = "AGENT_WT_SESSION"

// Kind is what a session belongs to.
type Kind string

// The kinds of session.
const (
	// Program is a program that changes its own directory.
	Program Kind = "program"
	// Subshell is a shell that enter opened.
	Subshell Kind = "subshell"
	// Integrated is a shell that awt moves. It may switch from one worktree to another.
	Integrated Kind = "awt"
)

// Caller is who a session belongs to.
type Caller struct {
	ID   string
	Kind Kind
	// Process keeps the worktree in use while it lives. A session without a process only counts as recent activity.
	Process *proc.ID
	// Home is the repository that the caller's environment names, if the caller now stands in another. It may be nil.
	Home *workspace.Location
}

// Shell returns the Caller for the awt function of the shell with that pid. home becomes its Home.
func Shell(loc, home *workspace.Location, pid int) (Caller, error) {
	shell, err := proc.Identify(pid)
	caller := Caller{ID: fmt.Sprintf("shell-%d-%d", pid, shell.Start), Kind: Integrated, Process: &shell, Home: home}
	// A subshell that enter opened continues its session. Any other inherited session belongs to an outer shell.
	if _, opened, _ := locate(loc, home, os.Getenv(Variable)); opened != nil && opened.Kind == Subshell && opened.Current != nil {
		caller.ID = opened.ID
	}
	return caller, err
}

type record struct {
	store.Format
	ID      string   `json:"id"`
	Kind    Kind     `json:"kind"`
	Process *proc.ID `json:"process,omitempty"`
	// Current is nil once a shell has left its worktree. The record then stays only for 'awt enter -'.
	Current *worktreeRef `json:"current,omitempty"`
	// Previous is nil when the session came from its original directory.
	Previous    *worktreeRef `json:"previous,omitempty"`
	OriginalCwd string       `json:"originalCwd"`
	// Outer are the variables as they were before the session.
	Outer []Setting `json:"outer"`
	// Created has the ids of the worktrees that this session made.
	Created []string `json:"created,omitempty"`
}

type worktreeRef struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

func table(s store.Store) store.Table[record, *record] {
	return store.Open[record](s, "sessions")
}

// key turns a session's id, which may be any text, into a file name.
func key(id string) string { return disk.TextDigest(id)[:32] }

// locate returns a session's record, and the repository that stores it. It looks in loc first, and then in home, since
// a shell may have changed to another repository.
func locate(loc, home *workspace.Location, id string) (*workspace.Location, *record, error) {
	found, err := table(loc.Store).Get(key(id))
	if err != nil || found != nil && found.Current != nil || home == nil || id != os.Getenv(Variable) {
		return loc, found, err
	}
	if there, err := table(home.Store).Get(key(id)); err != nil || there != nil {
		return home, there, err
	}
	return loc, found, nil
}

// under runs step while it holds the session's lock, so that a session makes one move at a time.
func under(ctx context.Context, loc *workspace.Location, caller Caller, step func(owner *workspace.Location, r *record) (*Move, error)) (moved *Move, err error) {
	id := caller.ID
	owner, r, err := locate(loc, caller.Home, id)
	if err != nil {
		return nil, err
	}
	if r == nil && !disk.Exists(loc.Store.Dir) { // even a lock leaves a directory
		return step(owner, nil)
	}
	err = owner.Store.With(ctx, store.ItemLock("session", key(id)), func() error {
		r, err = table(owner.Store).Get(key(id))
		if err == nil {
			moved, err = step(owner, r)
		}
		return err
	})
	return moved, err
}

// expire deletes the records of sessions whose process has ended. A session without a process is deleted after two
// idle weeks, if its worktree is gone.
func expire(loc *workspace.Location) error {
	const grace = 14 * 24 * time.Hour
	records, _, err := table(loc.Store).All()
	for _, r := range records {
		stale := r.ended()
		if r.Process == nil && time.Since(disk.ModTime(table(loc.Store).File(key(r.ID)))) > grace {
			stale = r.Current == nil || !disk.Exists(r.Current.Path)
		}
		if stale {
			err = errors.Join(err, table(loc.Store).Delete(key(r.ID)))
		}
	}
	return err
}

func (r *record) ended() bool {
	return r.Process != nil && r.Process.Life() == proc.Dead
}

func (r *record) inside() bool {
	return r != nil && r.Current != nil && !r.ended()
}

func (r *record) release(ctx context.Context, loc *workspace.Location) error {
	return worktree.Release(ctx, loc, &store.Record{ID: r.Current.ID, Name: r.Current.Name}, store.Session, r.ID)
}
