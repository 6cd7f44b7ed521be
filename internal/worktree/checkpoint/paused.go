package checkpoint

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// paused is what a worktree's git dir holds of a paused rebase, merge, cherry-pick or revert.
type paused struct {
	// Files have paths that are relative to the git dir.
	Files []file `json:"files,omitempty"`
	// Refs are the operation's refs, which need not be files.
	Refs map[string]string `json:"refs,omitempty"`
	// Commits are those that the files and refs name.
	Commits []string `json:"commits,omitempty"`
}

var (
	pausedFiles = []string{"rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_RR"}
	pausedRefs  = []string{"REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_AUTOSTASH", "ORIG_HEAD"}
	hexWord     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b[0-9a-f]{40,64}\b`)
	})
)

// isResumable reports whether a checkpoint saves the operation.
func isResumable(operation string) bool { return operation != "" && operation != "bisect" }

// readPaused stores the paused operation. It returns nil if there is none.
func (s scanner) readPaused(ctx context.Context, operation string) (*paused, error) {
	if !isResumable(operation) {
		return nil, nil
	}
	p := &paused{Refs: map[string]string{}}
	for _, name := range pausedFiles {
		err := fs.WalkDir(os.DirFS(s.GitDir), name, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				err = s.storePausedFile(p, name)
			}
			if disk.Absent(err) { // the operation has no such file
				return nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	// The labels of rebase --rebase-merges are refs, which git lists in this file.
	labels, _ := os.ReadFile(filepath.Join(s.GitDir, "rebase-merge", "refs-to-delete"))
	for _, ref := range slices.Concat(pausedRefs, strings.Fields(string(labels))) {
		if !gitdir.Reftable(s.GitDir) && !disk.Exists(filepath.Join(s.GitDir, ref)) {
			continue
		}
		id, err := s.ResolveObject(ctx, ref)
		if err != nil {
			return nil, err
		}
		p.Refs[ref] = id
		p.Commits = append(p.Commits, id)
	}
	named := slices.DeleteFunc(lists.Sorted(p.Commits), func(id string) bool { return len(id) != len(s.Head.Commit) })
	existing, err := s.Offline().ExistingCommits(ctx, append(named, s.Head.Commit))
	p.Commits = lists.Sorted(existing)
	for ref, id := range p.Refs {
		if !slices.Contains(p.Commits, id) {
			delete(p.Refs, ref)
		}
	}
	return p, err
}

func (s scanner) storePausedFile(p *paused, name string) error {
	data, err := os.ReadFile(filepath.Join(s.GitDir, name))
	if err != nil {
		return err
	}
	id, _ := objectID(len(s.Head.Commit), int64(len(data)), bytes.NewReader(data)) // memory can always be read
	p.Files = append(p.Files, file{Path(name), content{0o666 &^ disk.Umask(), id}})
	p.Commits = append(p.Commits, hexWord().FindAllString(string(data), -1)...)
	return s.write(id, bytes.NewReader(data))
}

func (m *Move) pausedAside() string { return filepath.Join(m.aside(), "paused") }

func (m *Move) writePausedAside() error {
	if m.target.Paused == nil {
		return nil
	}
	for _, one := range m.target.Paused.Files {
		to := filepath.Join(m.pausedAside(), string(one.Path))
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := m.from.writeFile(to, one.content); err != nil {
			return err
		}
	}
	return nil
}

// setPaused replaces the present paused operation with the checkpoint's.
func (m *Move) setPaused(ctx context.Context, g gitcmd.Git) error {
	then, now := m.target, m.present
	if then.Paused == nil && isResumable(then.Operation) {
		if now.Operation == then.Operation && now.Head == then.Head {
			return nil
		}
		m.from.w.Warn("the paused %s is not put back, since an earlier release took this checkpoint", then.Operation)
	}
	if err := m.endPaused(ctx, g); err != nil || then.Paused == nil {
		return err
	}
	for ref, id := range then.Paused.Refs {
		if err := g.SetRef(ctx, ref, id, reason); err != nil {
			return err
		}
	}
	for _, one := range then.Paused.Files {
		// The git dir may be on another filesystem, so the file is not renamed.
		data, err := os.ReadFile(filepath.Join(m.pausedAside(), string(one.Path)))
		if err != nil {
			return err
		}
		to := filepath.Join(m.wt.GitDir, string(one.Path))
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(to, data, one.Mode); err != nil {
			return err
		}
	}
	m.from.w.Note("the %s is paused again, as it was at the checkpoint", then.Operation)
	return gitdir.RenamePausedBranch(m.wt.GitDir, then.Branch, m.wt.Branch)
}

// endPaused forgets the present paused operation.
func (m *Move) endPaused(ctx context.Context, g gitcmd.Git) error {
	if m.present.Paused == nil {
		return nil
	}
	// Quitting moves an autostash to the stash list. That is not wanted if the operation is only set back.
	if m.target.Paused == nil || m.target.Operation != m.present.Operation {
		if err := g.QuitOperation(ctx, m.present.Operation); err != nil {
			return err
		}
	}
	for ref := range m.present.Paused.Refs {
		if err := g.DropRef(ctx, ref); err != nil {
			return err
		}
	}
	for _, name := range pausedFiles {
		if err := disk.RemoveTree(filepath.Join(m.wt.GitDir, name)); err != nil {
			return err
		}
	}
	return nil
}

// rebaseDir returns the directory of the rebase that was put back, relative to the git dir, or "".
func (m *Move) rebaseDir() string {
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		if m.target.Paused != nil && disk.Exists(filepath.Join(m.wt.GitDir, dir, "head-name")) {
			return dir
		}
	}
	return ""
}

// rebasedBranch returns the branch of the rebase that was put back, and the commit at which that rebase began.
func (m *Move) rebasedBranch() (name, tip string) {
	dir := m.rebaseDir()
	name, isBranch := strings.CutPrefix(gitdir.Line(m.wt.GitDir, dir+"/head-name"), "refs/heads/")
	if dir == "" || !isBranch {
		return "", ""
	}
	return name, gitdir.Line(m.wt.GitDir, dir+"/orig-head")
}

// detachRebaseIfMoved keeps the rebase that was put back from writing a branch that has moved or is in use elsewhere.
func (m *Move) detachRebaseIfMoved(ctx context.Context, g gitcmd.Git) error {
	name, began := m.rebasedBranch()
	if name == "" {
		return nil
	}
	tip, _ := g.ResolveCommit(ctx, "refs/heads/"+name) // a branch that cannot be read counts as moved
	_, gitDir, err := branch.CheckoutOf(ctx, m.from.w, name)
	isOwn := name == m.wt.Branch || m.target.Branch == m.wt.Branch
	if err == nil && tip == began && gitDir == m.wt.GitDir && isOwn {
		return nil
	}
	m.from.w.Note("the rebase will end on a detached HEAD, since the branch %s has moved or is in use elsewhere", name)
	return os.WriteFile(filepath.Join(m.wt.GitDir, m.rebaseDir(), "head-name"), []byte("detached HEAD\n"), 0o666)
}
