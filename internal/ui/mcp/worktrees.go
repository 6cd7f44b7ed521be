package mcp

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/report/overview"
	"github.com/agent-wt/git-agent-wt/internal/review/conflicts"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func (c *connection) addWorktreeTools() {
	offer(c, "create_worktree", adds, "Create a worktree, or resume the one of that name, without entering it: for a subagent, or for work on the side. "+
		"Whoever works in it must use the absolute path in the result.", c.create)
	offer(c, "list_worktrees", reads, "List the worktrees: the path and state of each, and which would conflict.", list)
	offer(c, "worktree_status", reads, "Show the uncommitted files, unpushed commits and processes of one worktree, and whether it can be removed.", status)
	offer(c, "remove_worktree", removes, "Move a worktree that this connection created to the trash. "+
		"It is refused while the worktree holds work or is in use. restore_worktree undoes it.", c.remove)
	offer(c, "restore_worktree", adds, "Undo a removal. Files, index and branch come back at the path in the result.", c.restore)
	offer(c, "check_conflicts", reads, "Find the worktrees that touch the same files as each other or as their target branch, uncommitted work included. "+
		"A pair's conflicts are the files that git could not merge.", checkConflicts)
}

// Start says what a worktree is made of.
type Start struct {
	Name   string `json:"name,omitempty" jsonschema:"Such as fix-login or user/feature: letters, digits, dot, dash, underscore and slash, at most 64. Left out, one is generated."`
	Base   string `json:"base,omitempty" jsonschema:"The branch, tag or commit to start from. The default is the remote's default branch."`
	Branch string `json:"branch,omitempty" jsonschema:"Work on this branch, existing or new, and not on one named after the worktree."`
	Carry  bool   `json:"carry,omitempty" jsonschema:"Start from the HEAD of repo, with a copy of its uncommitted changes."`
}

func (s Start) options() worktree.AddOptions {
	return worktree.AddOptions{Name: s.Name, Base: s.Base, Branch: s.Branch, Carry: s.Carry}
}

type createInput struct {
	Start
	InRepo
}

func (c *connection) create(ctx context.Context, loc *workspace.Location, in createInput) (*created, error) {
	added, err := worktree.Add(ctx, loc, in.options())
	if added != nil && added.Source != worktree.FromExisting {
		c.created[identity{loc.Store.Dir, added.Worktree.ID}] = true
	}
	if added == nil {
		return nil, err
	}
	notice := fmt.Sprintf("Work only in %s, with absolute paths, and change nothing in %s. "+
		"Files there may differ from what you saw: read each one again before you edit it. Do not use git stash.", added.Path, cmp.Or(loc.CallerTop(), loc.Cwd))
	return &created{Added: *added, Notice: notice}, err
}

// created is the result of add, and what to tell whoever will work there.
type created struct {
	worktree.Added
	Notice string `json:"notice"`
}

type listInput struct {
	All bool `json:"all,omitempty" jsonschema:"Add the worktrees that other tools made."`
	InRepo
}

func list(ctx context.Context, loc *workspace.Location, in listInput) (*overview.Listing, error) {
	return overview.List(ctx, loc, overview.ListOptions{All: in.All})
}

// Named is an existing worktree.
type Named struct {
	Name string `json:"name" jsonschema:"The worktree's name, or its absolute path."`
	InRepo
}

func (n Named) find(ctx context.Context, loc *workspace.Location) (workspace.Worktree, error) {
	if n.Name == "" { // to Find, that is wherever the server happens to stand
		return workspace.Worktree{}, fault.New(fault.Usage, "name is empty")
	}
	return loc.Find(ctx, n.Name)
}

func status(ctx context.Context, loc *workspace.Location, in Named) (*overview.Status, error) {
	wt, err := in.find(ctx, loc)
	if err != nil {
		return nil, err
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	return overview.StatusOf(ctx, w, wt)
}

type removeInput struct {
	Named
	KeepBranch     bool `json:"keep_branch,omitempty" jsonschema:"Leave the branch, and with it any unpushed commits."`
	DiscardChanges bool `json:"discard_changes,omitempty" jsonschema:"Remove it despite uncommitted files and unpushed commits. Pass it only when the user wants that work dropped."`
}

func (c *connection) remove(ctx context.Context, loc *workspace.Location, in removeInput) (*worktree.Removals, error) {
	wt, err := in.find(ctx, loc)
	if err != nil {
		return nil, err
	}
	if c.inside != nil && c.inside.identity == (identity{loc.Store.Dir, wt.ID}) {
		return nil, advise(fault.New(fault.Refused, "you are in %s", wt.Name), "call exit_worktree with the action remove")
	}
	allow := verdict.Allow{KeepBranch: in.KeepBranch, DiscardChanges: in.DiscardChanges}
	return c.removeOwn(ctx, loc, wt, allow, "leave it")
}

// removeOwn is the only removal of a connection. Its refusals never point to what only the user should do.
func (c *connection) removeOwn(ctx context.Context, loc *workspace.Location, wt workspace.Worktree, allow verdict.Allow, toKeep string) (*worktree.Removals, error) {
	if !c.created[identity{loc.Store.Dir, wt.ID}] {
		return nil, advise(fault.New(fault.Refused, "%s was not created by this connection, so it may be someone else's", wt.Name),
			toKeep+", and ask the user if it should go")
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return nil, err
	}
	result, err := worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{Policy: verdict.Policy{Allow: allow}})
	switch {
	case !fault.Is(err, fault.Refused) || len(result.Kept) == 0:
		return result, err
	case !result.Kept[0].OnlyForWork():
		return result, advise(err, toKeep+" and tell the user, or end the processes that you started in it and try again")
	}
	return result, advise(err, toKeep+" so that the work stays; only if the user wants it dropped, pass discard_changes true")
}

type restoreInput struct {
	Name string `json:"name" jsonschema:"A name, for its newest removal, or the trashId of a removal."`
	As   string `json:"as,omitempty" jsonschema:"Another name, for when the old one is taken."`
	InRepo
}

func (c *connection) restore(ctx context.Context, loc *workspace.Location, in restoreInput) (*worktree.Added, error) {
	wanted, createdHere := in.Name, false
	if entry, _ := loc.Trash().Find(loc.Absolute(in.Name)); entry != nil { // Restore reports what is wrong otherwise
		wanted, createdHere = entry.ID(), c.created[identity{loc.Store.Dir, entry.Worktree.ID}]
	}
	w, err := loc.LoadGit(ctx)
	if err != nil {
		return nil, err
	}
	added, err := worktree.Restore(ctx, w, wanted, in.As, nil)
	switch {
	case added != nil && createdHere:
		c.created[identity{loc.Store.Dir, added.Worktree.ID}] = true
	case fault.Is(err, fault.Exists):
		err = advise(err, "call again with another name in as")
	case fault.Is(err, fault.NotFound):
		err = advise(err, "check the name; the user can see the trash with 'git agent-wt trash'")
	}
	return added, err
}

func checkConflicts(ctx context.Context, loc *workspace.Location, _ InRepo) (*conflicts.Report, error) {
	w, err := loc.LoadGit(ctx)
	if err != nil {
		return nil, err
	}
	return conflicts.Find(ctx, w)
}

// load also returns the workspace when only the worktree is not found.
func (n Named) load(ctx context.Context, loc *workspace.Location) (*workspace.Workspace, workspace.Worktree, error) {
	w, err := loc.LoadGit(ctx)
	if err != nil {
		return nil, workspace.Worktree{}, err
	}
	wt, err := n.find(ctx, loc)
	return w, wt, err
}
