package merge

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// leaveOutCopies takes what setup copied out of the uncommitted work. Git shows such a file once the worktree's
// ignore rules no longer cover it.
func (m *merging) leaveOutCopies(ctx context.Context, work *source) error {
	copies, err := m.copiesAmong(ctx, work.changes.Files())
	if err != nil || len(copies) == 0 {
		return err
	}
	if inIndex := lists.Except(copies, work.changes.Untracked); len(inIndex) > 0 {
		committed, err := work.TreeEntries(ctx, work.Head.Commit, inIndex)
		if err != nil {
			return err
		}
		staged := slices.DeleteFunc(inIndex, func(file string) bool { return committed[file].ID != "" })
		if len(staged) > 0 {
			return fault.New(fault.Refused, "%s has staged what setup copied: %s", m.wt.Name, phrase.Few(staged)).
				Try("unstage it with 'git rm --cached', or commit it yourself")
		}
	}
	if left := lists.Among(work.changes.Untracked, copies); len(left) > 0 {
		m.Note("left out what setup copied, which %s no longer ignores: %s", m.wt.Name, phrase.Few(left))
	}
	work.changes.Untracked = lists.Except(work.changes.Untracked, copies)
	return nil
}

// copiesAmong returns the files that setup copied. The record lists single files only. A file in a copied directory
// is recognised by its original, which the main checkout ignores.
func (m *merging) copiesAmong(ctx context.Context, files []string) ([]string, error) {
	recorded := m.wt.CopyDigests()
	configured := lists.NewPaths(m.Settings.Setup.Copy)
	var copies, withOriginal []string
	for _, file := range files {
		if _, isRecorded := recorded[file]; isRecorded {
			copies = append(copies, file)
			continue
		}
		original, own := filepath.Join(m.Main, file), filepath.Join(m.wt.Path, file)
		if m.Main != "" && (configured.Meets(file) || disk.SameContent(original, own)) {
			withOriginal = append(withOriginal, file)
		}
	}
	if len(withOriginal) == 0 {
		return copies, nil
	}
	gitDir, err := gitdir.Of(m.Main)
	if err != nil {
		return nil, err
	}
	ignored, err := gitcmd.Checkout(m.Main, gitDir).CheckIgnore(ctx, withOriginal)
	return append(copies, ignored...), err
}
