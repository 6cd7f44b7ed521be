package checkpoint

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/config"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// hasWork reports whether the state holds any commit or change beyond what add and setup made.
func (s scanner) hasWork(state *State) bool {
	copies := s.wt.CopyDigests()
	for _, one := range state.Files {
		copied, isCopy := copies[string(one.Path)]
		if !isCopy {
			return true
		}
		digest, _ := disk.Digest(filepath.Join(s.WorkTree, string(one.Path)))
		if digest != copied && one.Path != config.ClaudeLocalSettings {
			return true
		}
	}
	return len(state.Index) > 0 || state.Head.Commit != s.wt.StartCommit
}

// compare fills in the record's Changed and Lost by comparing the state with the previous state.
func (s scanner) compare(ctx context.Context, record *Record, before, now *State) {
	if before == nil {
		before = &State{Head: gitdir.Head{Commit: s.wt.StartCommit}}
	}
	found, err := changes(ctx, s.Git, before, now)
	if err != nil { // git gc has taken the commit that it was on
		found, _ = changes(ctx, s.Git, &State{Head: now.Head, Files: before.Files}, now)
		record.Lost = []string{"commits"}
	}
	record.Changed = pathsOf(found)
	if record.Reason == AfterRewind {
		return
	}
	surviving := map[string]bool{"": true}
	for _, one := range found {
		if one.to != nil {
			surviving[one.to.ID] = true
		} else if one.committed != nil {
			surviving[one.committed.ID] = true
		}
	}
	reverted := s.reverted(ctx, before.Head.Commit, found)
	skipped := lists.NewPaths(record.Skipped)
	for _, one := range found {
		isGone := one.to != nil && one.to.ID == "" || one.to == nil && (one.committed == nil || reverted[one.path])
		switch {
		case !isGone || skipped.Holds(one.path):
		case one.from != nil && !surviving[one.from.ID], one.from == nil && reverted[one.path] && !surviving[one.committed.OldID]:
			record.Lost = append(record.Lost, one.path)
		}
	}
}

// reverted returns the paths whose committed changes HEAD has dropped, as after a reset. A rebase or an amend that
// keeps the changes does not count.
func (s scanner) reverted(ctx context.Context, earlier string, found []change) map[string]bool {
	if earlier == s.Head.Commit {
		return nil
	}
	fork, _ := s.MergeBase(ctx, earlier, s.Head.Commit) // only a mark in the list depends on it
	if fork == earlier || fork == "" {
		return nil
	}
	since, _ := s.DiffTrees(ctx, fork, s.Head.Commit)
	committed := slices.DeleteFunc(slices.Clone(found), func(one change) bool { return one.committed == nil })
	return lists.Set(lists.Except(pathsOf(committed), gitcmd.Paths(since)))
}
