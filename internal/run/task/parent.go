package task

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// mostParentFiles limits what a record keeps of the parent's uncommitted files.
const mostParentFiles = 1000

func (r *Run) rememberParent(parent *edits) {
	if parent != nil {
		r.ParentHead = parent.head.Commit
		r.ParentFiles = parent.uncommitted[:min(len(parent.uncommitted), mostParentFiles)]
	}
}

// reportParentChanges warns when the caller's checkout changed while the task's worktree did not. The agent may have
// worked in the wrong checkout.
func (r *Run) reportParentChanges(ctx context.Context, now *edits) {
	if now == nil || r.StartedAt.IsZero() || r.Parent.Top == r.Worktree.Path {
		return
	}
	var changed []string
	if r.ParentHead != "" && r.ParentHead != now.head.Commit && !r.parentMovedByMerges(ctx, now.head) {
		changed = append(changed, "HEAD")
	}
	before := lists.Set(r.ParentFiles)
	for _, name := range now.uncommitted {
		isNew := !before[name] && r.ParentHead != "" && len(r.ParentFiles) < mostParentFiles
		if isNew || disk.ModTime(filepath.Join(r.Parent.Top, name)).After(r.StartedAt) {
			changed = append(changed, name)
		}
	}
	changed = append(changed, slices.DeleteFunc(lists.Except(r.ParentFiles, now.uncommitted), func(name string) bool {
		return strings.ContainsRune(name, utf8.RuneError) // the record could not keep its name
	})...)
	if len(changed) > 0 {
		r.Loc.Warn("the task changed nothing in its worktree; meanwhile, these changed in %s: %s", r.Parent.Top, phrase.Few(changed))
	}
}

// parentMovedByMerges reports whether the reflog proves that only our own merges have moved the parent's HEAD since
// the task began.
func (r *Run) parentMovedByMerges(ctx context.Context, head gitdir.Head) bool {
	if head.Branch == "" {
		return false
	}
	log, _ := r.Loc.Git().Reflog(ctx, "refs/heads/"+head.Branch) // without a log, nothing is proved
	at := head.Commit
	for _, entry := range slices.Backward(log) {
		if at == r.ParentHead || entry.To != at || !strings.HasSuffix(entry.Message, gitdir.LandedMark) {
			break
		}
		at = entry.From
	}
	return at == r.ParentHead
}

// edits holds the HEAD and the uncommitted files of the caller's checkout. A nil value means that they could not be
// read.
type edits struct {
	uncommitted []string
	head        gitdir.Head
}

func (r *Run) parentEdits(ctx context.Context) <-chan *edits {
	found := make(chan *edits, 1)
	gitDir, err := gitdir.Of(r.Parent.Top)
	if r.Parent.Top == "" || err != nil {
		close(found)
		return found
	}

	go func() {
		defer close(found)
		head, _ := r.Loc.HeadIn(ctx, gitDir) // only a count of commits depends on it
		parent := capture.Checkout{Git: gitcmd.Checkout(r.Parent.Top, gitDir), Head: head}
		if changes, err := parent.Uncommitted(ctx); err == nil {
			found <- &edits{uncommitted: slices.Concat(changes.Modified, changes.Untracked), head: head}
		}
	}()
	return found
}
