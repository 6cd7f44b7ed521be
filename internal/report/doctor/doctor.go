// Package doctor finds half-made, missing and moved worktrees. It fixes them with the code that adds, removes and
// restores worktrees, so a fix loses nothing.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"github.com/agent-wt/git-agent-wt/gc"
	"github.com/agent-wt/git-agent-wt/internal/repo/trash"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
	"github.com/agent-wt/git-agent-wt/internal/worktree/edit"
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Finding is one thing that is wrong.
type Finding struct {
	Code   string `json:"code"`
	Name   string `json:"name"`
	Detail string `json:"detail"`
	// Remedy is what --fix does when Fixable is set, and otherwise what the user can do.
	Remedy  string `json:"remedy"`
	Fixable bool   `json:"fixable"`
	Fixed   bool   `json:"fixed"`

	fix func() error
}

// Report is the result of doctor.
type Report struct {
	Spares   []pool.Spare `json:"spares"`
	Findings []Finding    `json:"findings"`
}

// Run examines the workspace, and with fix fixes what it can. It fails while anything is left wrong.
func Run(ctx context.Context, w *workspace.Workspace, fix bool) (*Report, error) {
	findings, err := examine(ctx, w)
	if err != nil {
		return nil, err
	}
	left, fixable := 0, false
	for i := range findings {
		finding := &findings[i]
		finding.Fixable = finding.fix != nil
		if fix && finding.Fixable {
			if err := finding.fix(); err != nil {
				finding.Fixable, finding.Remedy = false, fmt.Sprintf("tried to %s: %v\n%s", finding.Remedy, err, fault.From(err).Hint)
			} else {
				finding.Fixed = true
				continue
			}
		}
		left++
		fixable = fixable || finding.Fixable
	}
	report := &Report{Findings: phrase.List(findings), Spares: pool.Of(w).List()}
	switch {
	case left == 0:
		return report, nil
	case fixable:
		return report, fault.New(fault.Damaged, "found %s", phrase.Count(left, "problem")).Try("run 'git agent-wt doctor --fix'")
	}
	return report, fault.New(fault.Damaged, "found %s that --fix cannot fix", phrase.Count(left, "problem")).Try("follow the remedy of each")
}

func examine(ctx context.Context, w *workspace.Workspace) ([]Finding, error) {
	worktrees, unreadable, err := w.All()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, bad := range unreadable {
		finding := Finding{Code: "corrupt-record", Name: bad.Key, Detail: bad.Err.Error(), Remedy: "upgrade git-agent-wt"}
		if !store.IsNewer(bad.Err) {
			finding.Remedy, finding.fix = "set the record aside, and adopt the worktree again", func() error { return worktree.ReplaceCorruptRecord(ctx, w, bad.Key) }
		}
		findings = append(findings, finding)
	}
	var inPlace []workspace.Worktree
	for _, wt := range worktrees {
		if finding := diagnose(ctx, w, wt); finding.Code != "" {
			finding.Name = wt.Name
			findings = append(findings, finding)
		} else if wt.Kind == store.KindGit && wt.Settled() {
			inPlace = append(inPlace, wt)
		}
	}
	teardowns, err := examineTeardowns(w, worktrees)
	if err != nil {
		return nil, err
	}
	findings = append(findings, teardowns...)
	if !w.InGit() {
		return findings, nil
	}
	findings = append(findings, examineEdits(ctx, w)...)
	more, err := examineTrash(w)
	return slices.Concat(findings, examineContents(ctx, w, inPlace), more, examineShared(w, worktrees), examineGrants(w), examinePrepare(ctx, w), examineStores(ctx, w), examineHousekeeping(ctx, w)), err
}

// examineEdits reports the merges, syncs, rewinds and remote results that were killed and could not be recovered.
func examineEdits(ctx context.Context, w *workspace.Workspace) (findings []Finding) {
	for _, left := range edit.Recover(ctx, w.Location) {
		finding := Finding{Code: "interrupted", Name: left.Name, Detail: left.Problem.Message, Remedy: left.Problem.Hint}
		if left.CanAbandon() {
			finding.Remedy, finding.fix = "forget that change, and leave the files as they are", left.Abandon
		}
		findings = append(findings, finding)
	}
	return findings
}

func diagnose(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) Finding {
	unregister := func() error {
		_, err := worktree.Remove(ctx, w, []workspace.Worktree{wt}, worktree.RemoveOptions{})
		if fault.Is(err, fault.Refused) {
			return fault.From(err).Try("'git agent-wt remove --force %[1]s' and then 'git agent-wt restore %[1]s' bring back what git has of it", wt.Name)
		}
		return err
	}
	if !wt.Settled() {
		if w.Store.Held(store.NameLock(wt.Key())) {
			return Finding{}
		}
		return Finding{Code: "interrupted", Detail: "a command was killed while " + string(wt.Phase) + " it", Remedy: "finish or undo that step", fix: func() error { return worktree.Recover(ctx, w) }}
	}
	if wt.Presence == store.Present {
		if wt.Kind == store.KindGit && wt.CommonDir != w.Repo.CommonDir {
			return Finding{
				Code: "moved", Detail: "the repository was at " + wt.CommonDir, Remedy: "record where it is now",
				fix: func() error { return worktree.Relink(ctx, w, wt.Record, wt.Path) },
			}
		}
		if wt.MovedFrom != "" {
			return Finding{
				Code: "moved", Detail: "its installed files may still name " + wt.MovedFrom, Remedy: "rewrite that path in them",
				fix: func() error { return worktree.Relink(ctx, w, wt.Record, wt.Path) },
			}
		}
		if worktree.AwaitsInstall(wt) && !w.Store.Held(store.NameLock(wt.Key())) {
			return Finding{
				Code: "interrupted", Detail: "its restore has not put back its changes to installed files",
				Remedy: "run prepare, and put them on top", fix: func() error { return worktree.ResumeInstall(ctx, w, wt) },
			}
		}
		if wt.SetupUnfinished() && !w.Store.Held(store.NameLock(wt.Key())) {
			return Finding{Code: "setup-failed", Detail: "its setup did not finish", Remedy: "run 'git agent-wt add " + wt.Name + "'"}
		}
		return Finding{}
	}
	if wt.Presence == store.Missing {
		return Finding{Code: "missing", Detail: wt.Problem, Remedy: "unregister it, keeping any commits that only it has", fix: unregister}
	}
	if top := worktree.FindMoved(w, wt); top != "" {
		return Finding{Code: "moved", Detail: wt.Problem, Remedy: "link it again at " + top, fix: func() error { return worktree.Relink(ctx, w, wt.Record, top) }}
	}
	if wt.Presence == store.NotOurs {
		return Finding{Code: "not-ours", Detail: wt.Problem, Remedy: "forget it, and leave its files alone", fix: func() error { return worktree.Forget(ctx, w, wt.Record) }}
	}
	return Finding{
		Code: "out-of-sight", Detail: wt.Problem,
		Remedy: "run commands on it where it can be seen; if it is gone for good, 'git agent-wt remove --force " + wt.Name + "'",
	}
}

// examineContents reports each worktree whose verdict cannot be worked out, as with a damaged index or ref. It fixes
// nothing, since a fix would be a guess.
func examineContents(ctx context.Context, w *workspace.Workspace, worktrees []workspace.Worktree) []Finding {
	for _, wt := range worktrees {
		wt.Holders = nil // one that cannot be seen from here is no damage
	}
	inquiry := verdict.Inquiry{Workspace: w, Thorough: true}
	var findings []Finding
	for i, facts := range inquiry.Gather(ctx, worktrees) {
		if wt := worktrees[i]; len(facts.Unknown) > 0 && !w.Store.Held(store.NameLock(wt.Key())) {
			findings = append(findings, Finding{
				Code: "unreadable", Name: wt.Name, Detail: strings.Join(facts.Unknown, "; "),
				Remedy: "fix that in " + wt.Path + "; or 'git agent-wt remove --force " + wt.Name + "' moves its files to the trash",
			})
		}
	}
	return findings
}

func examineTrash(w *workspace.Workspace) ([]Finding, error) {
	entries, unreadable, err := w.Trash().All()
	var findings []Finding
	for _, bad := range unreadable {
		findings = append(findings, Finding{
			Code: "corrupt-record", Name: bad.Key, Detail: bad.Err.Error(),
			Remedy: fmt.Sprintf("take what you need from %s and %s, then delete them and the record",
				trash.EntryDir(w.Root(), bad.Key), w.Trash().StateDir(bad.Key)),
		})
	}
	for _, entry := range entries {
		if !entry.Reachable() && disk.Exists(w.Trash().StateDir(entry.ID())) && entry.Phase != trash.Deleting {
			findings = append(findings, Finding{
				Code: "out-of-sight", Name: entry.Worktree.Name, Detail: "its files in the trash are not at " + entry.Dir,
				Remedy: "if they are gone for good, 'git agent-wt trash empty " + entry.ID() + "'",
			})
		}
	}
	return append(findings, examineTrashSize(w, entries)...), err
}

// examineTrashSize reports a trash that stays over its limit, because what it holds cannot be made again.
func examineTrashSize(w *workspace.Workspace, entries []*trash.Entry) []Finding {
	limit := int64(w.Settings.Trash.MaxSize)
	kept := trash.Irreplaceable(entries, limit)
	if kept <= limit {
		return nil
	}
	return []Finding{{
		Code: "trash-over-limit", Name: "trash",
		Detail: fmt.Sprintf("it holds %s that cannot be made again, and trash.max-size is %s", humanize.Bytes(uint64(kept)), humanize.Bytes(uint64(limit))),
		Remedy: "'git agent-wt trash' shows each entry's size; delete one with 'git agent-wt trash empty ID', or raise trash.max-size",
	}}
}

func examineHousekeeping(ctx context.Context, w *workspace.Workspace) []Finding {
	text, _ := os.ReadFile(w.HousekeepingLog())
	if len(text) == 0 {
		return nil
	}
	return []Finding{{
		Code: "housekeeping", Name: "housekeeping", Detail: "its last round failed: " + strings.TrimSpace(string(text)), Remedy: "run it again",
		fix: func() error { return gc.Housekeep(ctx, gc.HousekeepOptions{Dir: w.RepoDir(), Wait: true}) },
	}}
}

func examineShared(w *workspace.Workspace, worktrees []workspace.Worktree) (findings []Finding) {
	naming := worktree.SharedHooksNaming(w, w.Root())
	for _, wt := range worktrees {
		naming = append(naming, worktree.SharedHooksNaming(w, wt.Path)...)
	}
	if len(naming) > 0 {
		findings = append(findings, Finding{
			Code: "shared-hooks", Name: "git hooks", Remedy: worktree.ReinstallHooks,
			Detail: "the hooks of all checkouts point into a worktree: " + phrase.Few(lists.Sorted(naming)),
		})
	}
	if left := store.Undeletable(w.Root()); disk.Exists(left) {
		findings = append(findings, Finding{
			Code: "undeletable", Name: "trash", Detail: "deleted worktrees left files that belong to another user",
			Remedy: "sudo rm -rf " + shellescape.Quote(left),
		})
	}
	return findings
}

func examinePrepare(ctx context.Context, w *workspace.Workspace) []Finding {
	failure := pool.LastPrepareFailure(w)
	if failure == nil {
		return nil
	}
	again := func() error {
		if err := pool.PrepareSpares(ctx, w, true); err != nil || pool.LastPrepareFailure(w) == nil {
			return err
		}
		return fault.New(fault.HookFailed, "%s", pool.LastPrepareFailure(w).Reason).Try("fix the hook")
	}
	detail := "a spare could not be prepared: " + failure.Reason + "\nthe hook's output is in " + pool.PrepareLog(w)
	return []Finding{{Code: "prepare-failed", Name: "spares", Detail: detail, Remedy: "prepare one again", fix: again}}
}
