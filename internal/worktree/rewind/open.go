package rewind

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// open returns the worktree to rewind, and whether it had to be made or restored. For such a one it also settles the target.
func (r *rewinding) open(ctx context.Context, name string) (workspace.Worktree, bool, error) {
	wt, err := r.Find(ctx, name)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return wt, false, err
	}
	isThere := err == nil && wt.Presence != store.Missing
	if isThere && r.As == "" {
		wt, err = worktree.FollowRenames(ctx, r.Workspace, wt)
		return wt, false, cmp.Or(err, wt.Usable())
	}
	isDefault := r.target == nil && r.As == "" && len(r.Paths) == 0
	if err := r.chooseAhead(ctx, wt, isThere); err != nil {
		return wt, false, err
	}
	state, err := r.log.State(r.target)
	if err == nil {
		err = r.log.Unpack(ctx, r.Git(), r.target, state)
	}
	if err != nil {
		return wt, false, err
	}
	added, err := r.bringBack(ctx, name, wt)
	if added == nil {
		return wt, false, err
	}
	if err != nil { // the files matter more than their setup
		r.Warn("%v", err)
	}
	if !isDefault {
		return added.Worktree, true, nil
	}
	return added.Worktree, true, r.preferNewerWork(ctx, added)
}

// preferNewerWork makes the present the target, if the trash or the branch has brought back work that no checkpoint has.
func (r *rewinding) preferNewerWork(ctx context.Context, added *worktree.Added) error {
	isFromTrash := added.Source == worktree.FromTrash
	if !isFromTrash && !r.isNewerThanCheckpoints(ctx, added.Worktree.StartCommit) {
		return nil
	}
	present, err := edit.SavePresent(ctx, r.Workspace, added.Worktree)
	if err != nil || isFromTrash && !present.HasWork {
		return err
	}
	if !isFromTrash {
		r.Note("%s has commits that no checkpoint has, and stays there; --to %s goes to the last one with work", added.Worktree.Branch, r.target.ID())
	}
	r.target = present
	return nil
}

func (r *rewinding) isNewerThanCheckpoints(ctx context.Context, commit string) bool {
	var heads []string
	for _, record := range r.records {
		heads = append(heads, record.Head)
	}
	heads, _ = r.Git().ExistingCommits(ctx, lists.Distinct(heads...)) // the target's is there
	isKnown, err := r.Git().Contains(ctx, commit, append(heads, r.target.Head)...)
	return err == nil && !isKnown
}

// mayContinue reports whether a worktree that is made again can be on its old branch, which the rewind will move.
func (r *rewinding) mayContinue(ctx context.Context, line store.Line) bool {
	if top, _, _ := branch.CheckoutOf(ctx, r.Workspace, line.Branch); top != "" {
		return false
	}
	tip, _ := r.Git().ResolveCommit(ctx, "refs/heads/"+line.Branch)
	if line.OwnsBranch || line.Renamed || tip == "" || !r.isNewerThanCheckpoints(ctx, tip) {
		return true
	}
	r.Note("%s has moved on and stays as it is, so the worktree gets a branch of its own", line.Branch)
	return false
}

// chooseAhead takes, for a worktree that is gone, the newest checkpoint that has work.
func (r *rewinding) chooseAhead(ctx context.Context, wt workspace.Worktree, isThere bool) error {
	if r.target != nil {
		return nil
	}
	if !isThere {
		hasWork := func(record *checkpoint.Record) bool {
			return record.HasWork && record.WorktreeID == r.records[0].WorktreeID
		}
		r.target = r.records[max(slices.IndexFunc(r.records, hasWork), 0)]
		return nil
	}
	present, err := edit.SavePresent(ctx, r.Workspace, wt)
	if err != nil {
		return err
	}
	r.target, err = r.newestThatDiffers(ctx, wt, present)
	if fault.Is(err, fault.NotFound) {
		r.target, err = present, nil
	}
	return err
}

// bringBack prefers the trash, which has the ignored files too. known has no record if the worktree was removed.
func (r *rewinding) bringBack(ctx context.Context, name string, known workspace.Worktree) (*worktree.Added, error) {
	line := r.target.Line
	if known.Record != nil && known.ID == r.target.WorktreeID { // its parent may have landed since
		line.Target, line.TargetID, line.Landed = known.Target, known.TargetID, known.Landed
		line.Branch, line.OwnsBranch, line.Renamed = known.Branch, known.OwnsBranch, known.Renamed
	}
	if base, _ := r.Git().ResolveCommit(ctx, line.BaseCommit); base == "" {
		line.BaseCommit = r.target.Head
	}
	options := worktree.AddOptions{Name: cmp.Or(r.As, name), Line: &line, Sparse: r.target.Sparse, New: true}
	if r.As != "" {
		return worktree.Add(ctx, r.Location, options)
	}
	if known.Record != nil {
		if err := r.checkLeft(ctx, known); err != nil {
			return nil, err
		}
		staged := r.stagedSince(ctx, known)
		policy := verdict.Policy{Allow: verdict.Allow{KeepBranch: true, Force: true}}
		if _, err := worktree.Remove(ctx, r.Workspace, []workspace.Worktree{known}, worktree.RemoveOptions{Policy: policy}); err != nil {
			return nil, err
		}
		if entry, _ := r.Trash().Find(name); entry != nil && len(staged) > 0 {
			r.Warn("staged since the checkpoint, and now in the trash: %s; 'git agent-wt restore %s --as NEW' brings that back", phrase.Few(staged), entry.ID())
		}
	} else if entry, _ := r.Trash().Find(name); entry != nil && !entry.Worktree.Removal.NoFiles {
		return worktree.Restore(ctx, r.Workspace, entry.ID(), "", nil)
	}
	since := r.target.At
	if known.Record != nil {
		since = known.CreatedAt
	}
	renamed, err := branch.RenamedTo(ctx, r.Git(), line.Branch, since)
	if err != nil {
		return nil, err
	}
	if renamed != "" {
		line.Branch, line.OwnsBranch, line.Renamed = renamed, false, line.OwnsBranch || line.Renamed
	}
	if r.mayContinue(ctx, line) {
		options.Branch = line.Branch
	}
	options.ResourceID = r.earlierResourceID(known)
	if len(r.Settings.Hooks.PostCreate) > 0 && line.PR == 0 {
		worktree.NoteRemade(r.Workspace, name)
	}
	added, err := worktree.Add(ctx, r.Location, options)
	if added == nil || known.Record == nil || known.ID != r.target.WorktreeID || options.Branch == "" {
		return added, err
	}
	added.Worktree.Published = known.Published
	return added, errors.Join(err, r.Save(added.Worktree.Record))
}

// earlierResourceID returns the AGENT_WT_ID of the worktree that is made again, or "" if it needs a new one.
func (r *rewinding) earlierResourceID(known workspace.Worktree) string {
	if known.Record != nil && known.ID == r.target.WorktreeID {
		return known.Resources.ID
	}
	if store.IsCopy(r.target.CommonDir, r.Repo.CommonDir) {
		return ""
	}
	return r.target.ResourceID
}

// checkLeft refuses while a task has a deleted worktree. Even an idle agent would stay in the old directory.
func (r *rewinding) checkLeft(ctx context.Context, deleted workspace.Worktree) error {
	if agent := worktree.AgentIn(ctx, r.Location, deleted); agent.State == worktree.AgentIdle && agent.Task != "" {
		return fault.New(fault.Refused, "the agent of %s still runs in its deleted directory", deleted.Name).
			Try("end it with 'git agent-wt stop %s', and rewind again", deleted.Name)
	}
	return worktree.CheckNotAtWork(ctx, r.Location, deleted)
}

// stagedSince lists the files that a deleted worktree's index has, and that the checkpoint's index has not.
func (r *rewinding) stagedSince(ctx context.Context, deleted workspace.Worktree) (paths []string) {
	state, err := r.log.State(r.target)
	if err != nil || deleted.GitDir == "" {
		return nil
	}
	saved := map[string]string{}
	for _, entry := range state.Index {
		saved[string(entry.Path)] = entry.ID
	}
	staged, _ := gitcmd.Checkout(deleted.GitDir, deleted.GitDir).ReadOnly().Staged(ctx, "HEAD") // only a warning depends on it
	for _, one := range staged {
		if saved[one.Path] != one.ID {
			paths = append(paths, one.Path)
		}
	}
	return paths
}
