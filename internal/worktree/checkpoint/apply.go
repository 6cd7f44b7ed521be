package checkpoint

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree/adapted"
)

// aside is the directory in which the new files wait.
func (m *Move) aside() string {
	if m.wt.RootID == "" {
		return filepath.Join(filepath.Dir(m.wt.Path), ".agent-wt-"+m.wt.ID)
	}
	return m.wt.Scratch()
}

// WriteAside does all that could find damage or lack space, and leaves the worktree as it is. Defer Discard if it succeeds.
func (m *Move) WriteAside(ctx context.Context, lock gitdir.IndexLock) (err error) {
	defer func() {
		if err != nil {
			m.Discard()
		}
	}()
	if err := disk.RemoveTree(m.aside()); err != nil {
		return err
	}
	next, err := lock.BeginNextIndex(ctx)
	if err != nil {
		return err
	}
	m.index = m.wt.Git().Writer(m.from.w.GitConfig).WithIndex(next)
	if err := m.index.SetMarks(ctx, asNames(m.present.AssumeUnchanged), asNames(m.present.SkipWorktree), false); err != nil {
		return err
	}
	if err := m.index.ReadTree(ctx, m.target.Head.Commit); err != nil {
		return err
	}
	if m.ready, err = m.writeFilesAside(ctx, m.index, m.aside(), m.changes); err != nil {
		return err
	}
	if m.needsRefit {
		if m.refitted, err = adapted.Refit(m.wt.GitDir, m.wt.Name, m.ready); err != nil {
			return err
		}
	}
	if len(m.refitted) > 0 {
		m.from.w.Note("the checkpoint had another ID or other ports, so the lines that post-create wrote stay in %s",
			phrase.Few(m.refitted))
	}
	if err := m.writePausedAside(); err != nil {
		return err
	}
	return m.spareIgnored(ctx)
}

// Discard deletes what WriteAside has written and Apply has not used.
func (m *Move) Discard() { _ = os.RemoveAll(m.aside()) }

// Apply changes the worktree, after WriteAside. It can be planned and applied again after a kill.
func (m *Move) Apply(ctx context.Context, lock gitdir.IndexLock) error {
	if err := m.replaceFiles(); err != nil {
		return err
	}
	if len(m.only) > 0 {
		return m.setSomeEntries(ctx, lock)
	}
	if err := m.target.index().AddTo(ctx, m.index); err != nil {
		return err
	}
	if err := m.placeSkippedAsStaged(ctx); err != nil {
		return err
	}
	if err := m.index.RefreshIndex(ctx); err != nil {
		return err
	}
	if err := lock.Install(); err != nil {
		return err
	}
	return m.setHead(ctx)
}

// writeFilesAside writes the new content of each path below aside, and returns where it is. A path that is not in the
// result is to be deleted.
func (m *Move) writeFilesAside(ctx context.Context, g gitcmd.Git, aside string, changes []change) (map[string]string, error) {
	if err := os.MkdirAll(filepath.Join(aside, "files"), 0o700); err != nil {
		return nil, err
	}
	ready := map[string]string{}
	var others []string
	for i, one := range changes {
		if one.to == nil {
			others = append(others, one.path)
		} else if one.to.ID != "" {
			ready[one.path] = filepath.Join(aside, strconv.Itoa(i))
			if err := m.from.writeFile(ready[one.path], *one.to); err != nil {
				return nil, err
			}
		}
	}
	committed, err := g.TreeEntries(ctx, m.target.Head.Commit, others)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(name string) bool { return asCheckedOut(committed[name]).ID == "" })
	for _, name := range others {
		ready[name] = filepath.Join(aside, "files", name)
	}
	if m.attributesDiffer { // in an empty tree, git reads those of the index
		g.Dir = filepath.Join(aside, "files")
		g.WorkTree = g.Dir
	}
	return ready, g.WriteFilesBelow(ctx, filepath.Join(aside, "files"), others)
}

// replaceFiles deletes the files that the target lacks, and moves the new files into place.
func (m *Move) replaceFiles() error {
	writes, deletions := m.writesAndDeletions()
	for _, name := range deletions {
		if err := disk.RemoveWithEmptyParents(m.wt.Path, name); err != nil {
			return err
		}
	}
	return m.place(writes, m.ready)
}

// writesAndDeletions divides the changes. It leaves out a deletion that has no file to delete.
func (m *Move) writesAndDeletions() (writes, deletions []string) {
	for _, one := range m.changes {
		if m.ready[one.path] != "" {
			writes = append(writes, one.path)
			continue
		}
		info, err := os.Lstat(filepath.Join(m.wt.Path, one.path))
		if err == nil && !info.IsDir() && !disk.Obstructed(m.wt.Path, one.path) {
			deletions = append(deletions, one.path)
		}
	}
	return writes, deletions
}

// placeSkippedAsStaged brings back the missing files that the checkpoint skipped, but that its index has.
func (m *Move) placeSkippedAsStaged(ctx context.Context) error {
	isSkipped := lists.Set(asNames(m.target.Skipped))
	aside := filepath.Join(m.aside(), "staged")
	ready := map[string]string{}
	var names []string
	for _, entry := range m.target.index().Entries {
		isFile := entry.Stage == 0 && asCheckedOut(entry.Entry).ID != ""
		if isFile && isSkipped[entry.Path] && !disk.Exists(filepath.Join(m.wt.Path, entry.Path)) {
			names = append(names, entry.Path)
			ready[entry.Path] = filepath.Join(aside, entry.Path)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if err := m.index.WriteFilesBelow(ctx, aside, names); err != nil {
		return err
	}
	m.from.w.Note("too large for a checkpoint, and so put back as staged: %s", phrase.Few(names))
	m.Left = lists.Except(m.Left, names)
	return m.place(names, ready)
}

func (m *Move) place(paths []string, ready map[string]string) error {
	for _, name := range paths {
		to := filepath.Join(m.wt.Path, name)
		if disk.Obstructed(m.wt.Path, name) || !removeIfEmpty(to) {
			m.Left = append(m.Left, name)
			continue
		}
		if err := m.dropStrayCompanions(name); err != nil {
			return err
		}
		if err := disk.Move(ready[name], to); err != nil {
			return err
		}
	}
	return nil
}

// removeIfEmpty makes room for a file by deleting a tree of empty directories at path. It reports false if a directory
// remains there.
func removeIfEmpty(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return true
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		removeIfEmpty(filepath.Join(path, entry.Name()))
	}
	return os.Remove(path) == nil
}
