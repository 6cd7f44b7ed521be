package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
	"github.com/agent-wt/git-agent-wt/slug"
)

// Adopted is the result of adopt.
type Adopted struct {
	Worktrees []Info `json:"worktrees"`
}

// Adopt takes over other tools' worktrees, where they stand. It checks every path before it changes anything.
func Adopt(ctx context.Context, w *workspace.Workspace, paths []string) (*Adopted, error) {
	ours, _, err := w.All()
	if err != nil {
		return nil, err
	}
	known := slices.Concat(w.Foreign(ours), ours)
	var chosen []workspace.Worktree
	for _, path := range paths {
		path = disk.Canonical(disk.From(w.Cwd, path))
		at := slices.IndexFunc(known, func(s workspace.Worktree) bool { return s.Path == path && s.Presence == store.Present })
		if at < 0 {
			return nil, fault.New(fault.NotFound, "%s is not a linked worktree of this repository", path).Try("see 'git agent-wt list --all'")
		}
		if !slices.ContainsFunc(chosen, func(s workspace.Worktree) bool { return s.Path == path }) {
			chosen = append(chosen, known[at])
		}
	}
	if err := InferLines(ctx, w, chosen); err != nil {
		return nil, err
	}
	result := &Adopted{Worktrees: []Info{}}
	for _, wt := range chosen {
		if wt.Foreign {
			if err := AdoptOne(ctx, w, wt); err != nil {
				return result, err
			}
		}
		wt.Foreign = false
		result.Worktrees = append(result.Worktrees, QuickInfo(ctx, w.Location, wt))
	}
	return result, nil
}

// InferLines works out the branch, base and target that other tools' worktrees would have as ours.
func InferLines(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree) error {
	if !slices.ContainsFunc(worktrees, func(wt workspace.Worktree) bool { return wt.Foreign }) {
		return nil
	}
	headOf := gitcmd.Heads(ctx, w.Repo)
	main, _ := headOf(w.Repo.CommonDir)
	target, err := branch.FindTarget(ctx, w, store.Line{})
	if err != nil {
		return err
	}
	name := cmp.Or(target.Name, main.Branch)
	tips := target.Tips()
	if len(tips) == 0 {
		tips = lists.Distinct(main.Commit)
	}
	ephemeral := w.Settings.GC.Ephemeral()
	for _, wt := range worktrees {
		head, err := headOf(wt.GitDir)
		if !wt.Foreign || err != nil { // the verdict reports an unreadable HEAD
			continue
		}
		base := inferBase(ctx, w, wt, head.Commit, tips)
		wt.Line = store.Line{Branch: head.Branch, Target: name, BaseRef: name, BaseCommit: base}
		wt.StartCommit = base
		wt.Ephemeral = ephemeral(wt.Name)
	}
	return nil
}

// AdoptOne gives another tool's worktree a record, under a name that is free. Its branch stays the user's.
// The caller has run InferLines on it.
func AdoptOne(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) error {
	record := wt.Record
	stem := slug.Derive(filepath.Base(record.Path))
	head, _ := w.HeadIn(ctx, wt.GitDir) // the verdict reports an unreadable one
	number, err := branch.PullRequestIn(ctx, w, head.Commit)
	if err != nil {
		return err
	}
	record.PR, record.Untrusted = number, number != 0
	active := verdict.QuickFactsOf(ctx, w.Location, wt).LastActive
	for n := 1; ; n++ {
		record.Name = stem
		if n > 1 {
			record.Name = fmt.Sprintf("%s-%d", strings.TrimRight(stem[:min(len(stem), 60)], "./"), n)
		}
		taken := false
		err := w.Store.With(ctx, store.NameLock(record.Key()), func() error {
			return w.ChangeShared(ctx, func(gitcmd.Git) error {
				keys, err := w.Store.Worktrees().Keys()
				taken = slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, record.Key()) })
				if taken || err != nil {
					return err
				}
				return recordAdoption(w, wt, active)
			})
		})
		if !taken || err != nil {
			return err
		}
	}
}

func recordAdoption(w *workspace.Workspace, wt workspace.Worktree, active time.Time) error {
	record := wt.Record
	ours, unreadable, err := w.All()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(ours, func(other workspace.Worktree) bool { return other.GitDir == wt.GitDir }) {
		return fault.New(fault.Exists, "%s has just been adopted by another command", record.Path).Try("see 'git agent-wt list'")
	}
	// Another corrupt record must not keep this one from being fixed.
	unreadable = slices.DeleteFunc(unreadable, func(bad store.Unreadable) bool {
		return !store.IsNewer(bad.Err) && bad.Key != filepath.Base(record.Path)
	})
	if err := workspace.UnreadableRecord(wt, unreadable); err != nil {
		return err
	}
	record.ID = store.NewID()
	record.Adopted = true
	record.CreatedAt = store.Now()
	record.Setup = store.SetupSkipped
	record.RootID = store.RootID(filepath.Dir(record.Path))
	if err := assignSlot(w, record); err != nil {
		return err
	}
	if err := mark(wt.GitDir, record); err != nil {
		return err
	}
	if err := w.Save(record); err != nil {
		return err
	}
	// The record gets the time of the last activity, so that adopting does not make an idle worktree look active.
	return os.Chtimes(w.Store.Worktrees().File(record.Key()), time.Time{}, active)
}

// inferBase guesses the commit that a worktree started from. It prefers the start of the reflog, because a merge base
// cannot tell a worktree whose commits were merged from one that never had any.
func inferBase(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, head string, tips []string) string {
	var first string
	if log, _ := wt.Git().Reflog(ctx, "HEAD"); len(log) > 0 {
		first = log[0].To
	}
	for _, start := range lists.Distinct(first, head) {
		if base, _ := w.Git().MergeBase(ctx, start, tips...); base != "" {
			return base
		}
	}
	return ""
}
