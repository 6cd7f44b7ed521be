package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Move is the result of enter and exit.
type Move struct {
	worktree.Info
	Session string `json:"session"`
	// Cwd is the directory to move to.
	Cwd         string `json:"cwd"`
	OriginalCwd string `json:"originalCwd"`
	Notice      string `json:"notice"`
	// Environment is what to set there.
	Environment []Setting `json:"environment"`
	// Created is whether this session made the worktree, and so may remove it.
	Created  bool     `json:"created"`
	Removed  bool     `json:"removed"`
	TrashID  *string  `json:"trashId"`
	Warnings []string `json:"warnings"`

	// Added is nil on the way out.
	Added *worktree.Added `json:"-"`
	Kind  Kind            `json:"-"`
}

// Setting is an environment variable to set. If Value is nil, the variable is to be unset.
type Setting struct {
	Name  string  `json:"name"`
	Value *string `json:"value"`
}

func settings(environ []string) []Setting {
	var all []Setting
	for _, fact := range []string{"SESSION", "NAME", "PATH", "BRANCH", "BASE", "MAIN", "SLOT", "PORT", "ID"} {
		setting := Setting{Name: "AGENT_WT_" + fact}
		for _, pair := range environ {
			if value, ok := strings.CutPrefix(pair, setting.Name+"="); ok {
				setting.Value = &value
			}
		}
		all = append(all, setting)
	}
	return all
}

// Back is the name that takes a shell to its previous worktree, as in 'awt enter -'.
const Back = "-"

const staleness = "What you have cached about files, the branch and project instructions is stale: read them again before you edit."

// Enter creates or resumes a worktree, and moves the session there.
func Enter(ctx context.Context, loc *workspace.Location, caller Caller, options worktree.AddOptions) (*Move, error) {
	return under(ctx, loc, caller, func(owner *workspace.Location, before *record) (*Move, error) {
		if before.inside() && caller.Kind != Integrated {
			return nil, fault.New(fault.Usage, "this session is already in %s, and sessions do not nest", before.Current.Name).
				Try("leave it first with 'git agent-wt exit'; in a shell, 'awt enter' switches")
		}
		if options.Name != Back {
			return enter(ctx, loc, owner, before, caller, options)
		}
		switch {
		case before != nil && before.Previous != nil:
			previous, err := owner.ByID(before.Previous.Name, before.Previous.ID)
			if previous == nil {
				return nil, cmp.Or(err, workspace.Gone(before.Previous.Name))
			}
			options.Name = previous.Name
			return enter(ctx, owner, owner, before, caller, options)
		case before.inside():
			return leave(ctx, owner, before, ExitOptions{})
		}
		return nil, fault.New(fault.NotFound, "this session has been in no other worktree").Try("name one; 'awt enter -' then goes back and forth")
	})
}

// enter moves the session into a worktree of loc. owner is the repository that has stored the session's record so far.
func enter(ctx context.Context, loc, owner *workspace.Location, before *record, caller Caller, options worktree.AddOptions) (*Move, error) {
	r := &record{ID: caller.ID, Kind: caller.Kind, Process: caller.Process, OriginalCwd: loc.Cwd, Outer: settings(os.Environ())}
	if before.inside() {
		r.Kind = before.Kind
		r.OriginalCwd = before.OriginalCwd
		r.Outer = before.Outer
		r.Created = before.Created
		r.Previous = before.Previous
	}
	options.ReadableName = true
	options.Holder = &store.Holder{Role: store.Session, ID: caller.ID}
	if caller.Process != nil {
		options.Holder.Processes = []proc.ID{*caller.Process}
	}
	added, err := worktree.Add(ctx, loc, options)
	if added == nil {
		return nil, err
	}
	wt := added.Worktree
	w, loadErr := loc.Load(ctx)
	err = cmp.Or(err, loadErr)
	r.Current = &worktreeRef{ID: wt.ID, Name: wt.Name, Path: wt.Path}
	if added.Source != worktree.FromExisting {
		r.Created = append(r.Created, wt.ID)
	}
	switched := before.inside() && before.Current.ID != wt.ID
	if switched {
		r.Previous = before.Current
	}
	if owner != loc {
		r.Previous = nil
	}
	if err == nil {
		err = errors.Join(expire(loc), table(loc.Store).Put(key(r.ID), r))
	}
	if err != nil {
		return nil, errors.Join(err, r.release(ctx, loc))
	}
	if switched {
		err = before.release(ctx, owner)
	}
	if owner != loc {
		err = errors.Join(err, table(owner.Store).Delete(key(r.ID)))
	}
	if err != nil {
		loc.Warn("%v", err)
	}
	cwd := workspace.SameSubdir(wt.Path, loc.CallerSubdir())
	return &Move{
		Info: added.Info, Session: r.ID, Cwd: cwd, OriginalCwd: r.OriginalCwd, Created: slices.Contains(r.Created, wt.ID),
		Notice:      fmt.Sprintf("Work in %s from now on, and no longer in %s. %s", cwd, loc.Cwd, staleness),
		Environment: settings(append(workspace.HookFacts(wt.Record, w.RepoDir()).Environ(), Variable+"="+r.ID)),
		Warnings:    loc.Warnings(), Added: added, Kind: r.Kind,
	}, nil
}

// ExitOptions are the flags of exit.
type ExitOptions struct {
	Remove, DiscardChanges bool
	// ByAwt is whether the caller will move its shell.
	ByAwt bool
}

// Exit moves the session back to its original directory. After an error, the session is still in its worktree.
func Exit(ctx context.Context, loc *workspace.Location, caller Caller, options ExitOptions) (*Move, error) {
	if options.DiscardChanges && !options.Remove {
		return nil, fault.New(fault.Usage, "--discard-changes goes with --remove").Try("add --remove, or leave it out to keep the worktree")
	}
	return under(ctx, loc, caller, func(owner *workspace.Location, r *record) (*Move, error) {
		if !r.inside() {
			return nil, fault.New(fault.NotFound, "there is no session to exit").Try("'git agent-wt enter' starts one; a program names its own with --session")
		}
		if r.Kind == Integrated && !options.ByAwt { // the shell would stay behind, with no way back
			return nil, fault.New(fault.Usage, "this session is that of a shell, which only awt can move").Try("run 'awt exit' in it")
		}
		return leave(ctx, owner, r, options)
	})
}

func leave(ctx context.Context, loc *workspace.Location, r *record, options ExitOptions) (*Move, error) {
	moved := &Move{
		Info:    worktree.Info{Name: r.Current.Name, Path: r.Current.Path, Managed: true},
		Session: r.ID, OriginalCwd: r.OriginalCwd, Environment: r.Outer, Created: slices.Contains(r.Created, r.Current.ID), Kind: r.Kind,
	}
	current, err := loc.ByID(r.Current.Name, r.Current.ID)
	if current != nil {
		moved.Info = worktree.QuickInfo(ctx, loc, loc.Check(current))
	}
	switch {
	case err != nil && options.Remove:
	case current == nil:
		moved.Removed, err = err == nil, nil
	case options.Remove:
		moved.TrashID, err = remove(ctx, loc, r, loc.Check(current), options)
		moved.Removed = true
	default:
		err = r.release(ctx, loc)
	}
	if err != nil {
		return nil, err
	}
	if r.Kind == Integrated {
		err = table(loc.Store).Put(key(r.ID), &record{ID: r.ID, Kind: r.Kind, Process: r.Process, Previous: r.Current})
	} else {
		err = table(loc.Store).Delete(key(r.ID))
	}
	moved.Cwd = r.OriginalCwd
	if !disk.IsDir(moved.Cwd) {
		w, loadErr := loc.Load(ctx)
		if loadErr != nil {
			return nil, loadErr
		}
		moved.Cwd = w.RepoDir()
		loc.Warn("%s is gone, so the way back leads to %s", r.OriginalCwd, moved.Cwd)
	}
	moved.Notice = fmt.Sprintf("Work in %s from now on, and no longer in %s. %s", moved.Cwd, moved.Path, staleness)
	moved.Warnings = loc.Warnings()
	return moved, err
}

func remove(ctx context.Context, loc *workspace.Location, r *record, wt workspace.Worktree, options ExitOptions) (*string, error) {
	if !slices.Contains(r.Created, wt.ID) {
		return nil, fault.New(fault.Refused, "this session did not create %s, so it does not remove it", wt.Name).
			Try("exit without --remove; 'git agent-wt remove %s' removes it", wt.Name)
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	removals, err := worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{
		Policy:      verdict.Policy{Allow: verdict.Allow{DiscardChanges: options.DiscardChanges}, Asker: r.ID},
		CallerMoves: r.Kind != Subshell,
	})
	if err == nil {
		return removals.Removed[0].TrashID, nil
	}
	if !fault.Is(err, fault.Refused) {
		return nil, err
	}
	way := "you are still inside; exit without --remove to keep it"
	if removals.Kept[0].OnlyForWork() {
		way += ", or add --discard-changes"
	}
	return nil, fault.From(err).Try("%s", way)
}
