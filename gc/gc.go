// Package gc removes stale worktrees, and does the housekeeping that follows removals.
//
// Each worktree that it chooses is judged again, under its lock, by the same
// code that serves remove, and goes to the trash.
package gc

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/review/recovery"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Options say what to collect.
type Options struct {
	// Dir is any directory of the repository, by default the current one. The worktree around it is skipped.
	Dir    string
	DryRun bool
	// OlderThan replaces the gc.older-than setting.
	OlderThan *time.Duration
	// Merged adds the worktrees whose own commits have all landed.
	Merged bool
	// Idle adds the named worktrees that are idle.
	Idle bool
	// Fetch fetches first, in a dry run too.
	Fetch bool
	// Foreign adds other tools' worktrees whose names match the patterns.
	Foreign bool
	// PruneMissing then runs git worktree prune, for other tools' worktrees whose directories are gone.
	PruneMissing bool
	// Dismiss ends the reports of the teardowns with these IDs, and frees their slots. Nothing is collected then.
	Dismiss []string
	// Output receives what hooks print, and Warn each warning. Either may be nil.
	Output io.Writer
	Warn   func(text string)
}

// Result is what went, or would go, and what stays.
type Result struct {
	DryRun  bool      `json:"dryRun"`
	Removed []Removed `json:"removed"`
	Kept    []Kept    `json:"kept"`
	// Foreign counts the other tools' worktrees that Options.Foreign would have looked at.
	Foreign int `json:"foreign"`
	// Pruned is what Options.PruneMissing took, or would take. Without that option, Missing counts it.
	Pruned  []Pruned `json:"pruned"`
	Missing int      `json:"missing"`
	// Teardowns are left to the user. Dismissed are the IDs of those that Options.Dismiss ended, or would end.
	Teardowns []Teardown `json:"teardowns"`
	Dismissed []string   `json:"dismissed"`
}

// Removed is a worktree that went. TrashID is nil in a dry run.
type Removed struct {
	Name    string  `json:"name"`
	Path    string  `json:"path"`
	TrashID *string `json:"trashId"`
	// Size is the space that it took, in bytes.
	Size int64  `json:"size"`
	Why  string `json:"why"`
}

// Pruned is another tool's worktree that git has forgotten.
type Pruned struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// Kept is a worktree that was considered, and stays.
type Kept struct {
	Name    string   `json:"name"`
	Path    string   `json:"path"`
	Reasons []Reason `json:"reasons"`
}

// Reason is one of the verdict's reasons, or recent, current or not-landed.
type Reason struct {
	Code   string   `json:"code"`
	Detail string   `json:"detail"`
	Paths  []string `json:"paths"`
}

// Run plans a collection and, unless it is a dry run, applies that very plan.
// Like every command, it first settles a merge or a sync that was killed.
// A worktree that stays is no error. Housekeep finishes what it leaves in the trash.
func Run(ctx context.Context, options Options) (*Result, error) {
	console := workspace.Console{Output: options.Output, ListsTeardowns: true}
	if options.Warn != nil {
		console.Notify = func(_ bool, text string) { options.Warn(text) }
	}
	loc, err := recovery.Open(ctx, options.Dir, console)
	if err != nil {
		return nil, err
	}
	w, err := loc.LoadProject(ctx)
	if err != nil {
		return nil, err
	}
	result := newResult(options.DryRun)
	if len(options.Dismiss) > 0 {
		if err := worktree.DismissTeardowns(ctx, w, options.Dismiss, options.DryRun); err != nil {
			return nil, err
		}
		result.Dismissed = options.Dismiss
		return result, result.listTeardowns(w)
	}
	if options.Fetch && w.InGit() {
		records, _, _ := w.Store.Worktrees().All() // the collection reports what cannot be read
		var bases []string
		for _, record := range records {
			bases = append(bases, record.BaseRef)
		}
		if err := branch.Fetch(ctx, w, true, bases...); err != nil {
			return nil, err
		}
	}
	if !options.DryRun {
		if err := worktree.Recover(ctx, w); err != nil {
			w.Warn("%v", err)
		}
	}
	rule := verdict.Staleness{OlderThan: phrase.Or(options.OlderThan, time.Duration(w.Settings.GC.OlderThan)), Merged: options.Merged, Idle: options.Idle}
	candidates, err := result.findCandidates(ctx, w, rule, options.Foreign)
	if err != nil {
		return nil, err
	}
	collectErr := result.collect(ctx, w, candidates, rule)
	listErr := result.listTeardowns(w) // a collection that has failed may have left some too
	if err := cmp.Or(collectErr, listErr); err != nil {
		return result, err
	}
	if !options.PruneMissing {
		result.Missing, err = countMissing(ctx, w)
		return result, err
	}
	pruned, err := pruneMissing(ctx, w, result)
	result.Pruned = append(result.Pruned, pruned...)
	return result, err
}
