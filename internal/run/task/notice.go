package task

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// RemoteTop stands for the worktree's path in the notice of a remote task, until the host knows it.
const RemoteTop = "\x00"

// writeNotice chooses the command's directory, and writes the notice that tells the agent where it works.
func (r *Run) writeNotice(ctx context.Context, parent *edits) {
	if !r.isolated() {
		r.Cwd = cmp.Or(r.Parent.Redirect, r.Parent.Dir)
		r.Notice = fmt.Sprintf("You work in %s, without isolation: others may be editing the same files. Read a file again before you edit it.", r.Cwd)
		if r.ResumedFrom == FromParent {
			r.Notice = fmt.Sprintf("Warning: your worktree %s is gone, and your earlier edits are not here. %s", r.Worktree.Path, r.Notice)
		}
		return
	}
	r.rememberParent(parent)
	r.Cwd = workspace.SameSubdir(r.Worktree.Path, r.Parent.Subdir)
	top, from := r.Worktree.Path, cmp.Or(r.Parent.Top, r.Parent.Dir)
	if r.Isolation == Remote {
		top = RemoteTop
	}
	sentences := []string{fmt.Sprintf("You work in your own worktree, %s.", top)}
	if from != top {
		sentences = append(sentences, fmt.Sprintf("Your context came from %s, so read %s/PATH as %s/PATH, and change nothing under the former.", r.Parent.Dir, from, top))
		sentences = append(sentences, r.lacks(ctx, parent)...)
	}
	if r.ResumedFrom == FromBranch || r.ResumedFrom == FromBase {
		sentences = append(sentences, fmt.Sprintf("The worktree was made again from its %s, so your earlier uncommitted edits are not here.", r.ResumedFrom))
	}
	sentences = append(sentences, "Files may differ from what you saw: read each one again before you edit it.")
	if r.Isolation == Remote {
		sentences = append(sentences, "This is another machine. What HEAD holds and your uncommitted files go back to the parent; ignored files and other branches do not.")
		for _, gap := range r.remoteGaps() {
			r.Loc.Warn("on %s, %s", r.Host, gap)
			sentences = append(sentences, "Here, "+gap+".")
		}
	}
	if r.Worktree.Branch != "" {
		sentences = append(sentences, fmt.Sprintf("Your branch is %s. The stash, git's config and hooks, rerere and info/exclude are shared with every worktree: do not use git stash.", r.Worktree.Branch))
	}
	r.Notice = strings.Join(sentences, " ")
}

// remoteGaps says what the repository uses and the host lacks.
func (r *Run) remoteGaps() (gaps []string) {
	common := r.Loc.Repo.CommonDir
	for _, each := range []struct {
		applies bool
		gap     string
	}{
		{disk.Exists(filepath.Join(r.Worktree.Path, ".gitmodules")), "submodules are empty, and work inside them does not come back"},
		{disk.Exists(gitdir.LFSObjects(common)), "LFS files are only pointers, and a commit stores new ones whole"},
		{gitdir.HasCryptKeys(common), "git-crypt files stay encrypted, and a commit stores new ones in plain text"},
	} {
		if each.applies {
			gaps = append(gaps, each.gap)
		}
	}
	return gaps
}

func (r *Run) lacks(ctx context.Context, parent *edits) (sentences []string) {
	const shown = 20
	if parent == nil {
		return []string{"It may lack the parent's uncommitted edits."}
	}
	switch paths := parent.uncommitted; {
	case r.Add.Carry && r.Number == 1:
		return []string{"It has a copy of the parent's uncommitted edits."}
	case len(paths) == 0:
		sentences = append(sentences, "The parent has no uncommitted edits.")
	default:
		named := fmt.Sprintf("%q", paths[:min(len(paths), shown)])
		if len(paths) > shown {
			named += fmt.Sprintf(" and %d more", len(paths)-shown)
		}
		sentences = append(sentences, fmt.Sprintf("It lacks the parent's uncommitted edits to %s: %s.", phrase.Count(len(paths), "file"), named))
	}
	if r.Worktree.Branch != "" && parent.head.Commit != r.Worktree.Start {
		if count, _ := r.Loc.Git().CountCommits(ctx, parent.head.Commit, "refs/heads/"+r.Worktree.Branch); count > 0 {
			sentences = append(sentences, fmt.Sprintf("It lacks %s of the parent's.", phrase.Count(count, "commit")))
		}
	}
	return sentences
}
