package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Move is a plan for changing a worktree from its present state to a checkpoint's state.
type Move struct {
	from            Log
	wt              workspace.Worktree
	present, target *State
	// only limits the move to these paths. HEAD then stays where it is.
	only    []string
	changes []change
	// attributesDiffer is whether the present .gitattributes would write the target's files wrongly.
	attributesDiffer bool
	// Left lists the files that differ but are not changed, because a checkpoint skipped them or something is in their
	// way.
	Left []string
	// index uses the next index, and ready says where the new content of each path waits. WriteAside sets both.
	index gitcmd.Git
	ready map[string]string
}

// PlanMove works out how to get from present, a checkpoint just taken, to target, a checkpoint of this log. It
// restores any of target's objects that git has pruned.
func (l Log) PlanMove(ctx context.Context, wt workspace.Worktree, present, target *Record, only []string) (m *Move, err error) {
	m = &Move{from: l, wt: wt, only: only}
	if m.present, err = Of(l.w, wt.Name).State(present); err != nil {
		return nil, err
	}
	if m.target, err = l.State(target); err != nil {
		return nil, err
	}
	if err := l.Unpack(ctx, l.w.Git(), target, m.target); err != nil {
		return nil, err
	}
	found, err := changes(ctx, l.w.Git(), m.present, m.target)
	skipped := lists.NewPaths(asNames(slices.Concat(m.present.Skipped, m.target.Skipped)))
	chosen := lists.NewPaths(only)
	for _, one := range found {
		m.attributesDiffer = m.attributesDiffer || path.Base(one.path) == ".gitattributes"
		switch {
		case len(only) > 0 && !chosen.Meets(one.path):
		case skipped.Meets(one.path):
			m.Left = append(m.Left, one.path)
		default:
			m.changes = append(m.changes, one)
		}
	}
	for _, name := range asNames(m.target.Skipped) {
		isGone := !disk.Exists(filepath.Join(wt.Path, name))
		if isGone && (len(only) == 0 || chosen.Meets(name)) && !slices.Contains(m.Left, name) {
			m.Left = append(m.Left, name)
		}
	}
	return m, err
}

// Files lists the files that the move writes or deletes.
func (m *Move) Files() []string { return pathsOf(m.changes) }

// ChangesAnything reports whether there is something to put back.
func (m *Move) ChangesAnything() bool {
	if len(m.changes) > 0 || len(m.only) > 0 {
		return len(m.changes) > 0
	}
	return m.present.Head != m.target.Head || m.present.BranchTip != m.target.BranchTip || !slices.Equal(m.present.Index, m.target.Index)
}

// MovesHead reports whether HEAD would end on another commit.
func (m *Move) MovesHead() bool {
	return len(m.only) == 0 && m.present.Head.Commit != m.target.Head.Commit
}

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
	if err := os.MkdirAll(filepath.Join(m.aside(), "files"), 0o700); err != nil {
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
	m.ready, err = m.writeFilesAside(ctx, m.index, m.aside())
	return err
}

// Discard deletes what WriteAside has written and Apply has not used.
func (m *Move) Discard() { _ = os.RemoveAll(m.aside()) }

// Leave takes some files out of the move.
func (m *Move) Leave(paths []string) {
	isLeft := lists.Set(paths)
	m.changes = slices.DeleteFunc(m.changes, func(one change) bool { return isLeft[one.path] })
	m.Left = append(m.Left, paths...)
}

// Apply changes the worktree, after WriteAside. It can be planned and applied again after a kill.
func (m *Move) Apply(ctx context.Context, lock gitdir.IndexLock) error {
	if err := m.replaceFiles(ctx, m.ready); err != nil {
		return err
	}
	if len(m.only) > 0 {
		return m.setSomeEntries(ctx, lock)
	}
	if err := m.target.index().AddTo(ctx, m.index); err != nil {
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
func (m *Move) writeFilesAside(ctx context.Context, g gitcmd.Git, aside string) (map[string]string, error) {
	ready := map[string]string{}
	var others []string
	for i, one := range m.changes {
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

// replaceFiles moves the new files into place, and deletes the files that the target lacks. It restores .gitignore
// files first, because a file that was ignored at the checkpoint was not saved and must not be deleted.
func (m *Move) replaceFiles(ctx context.Context, ready map[string]string) error {
	var rules, writes, deletions []string
	for _, one := range m.changes {
		switch {
		case ready[one.path] == "":
			deletions = append(deletions, one.path)
		case path.Base(one.path) == ".gitignore" && !disk.Obstructed(m.wt.Path, one.path):
			rules = append(rules, one.path)
		default:
			writes = append(writes, one.path)
		}
	}
	if err := m.place(rules, ready); err != nil {
		return err
	}
	deletions = slices.DeleteFunc(deletions, func(name string) bool {
		info, err := os.Lstat(filepath.Join(m.wt.Path, name))
		return err != nil || info.IsDir() || disk.Obstructed(m.wt.Path, name)
	})
	ignored, err := m.ignoredThen(ctx, deletions, len(rules) > 0)
	if err != nil {
		return err
	}
	needed := lists.NewPaths(writes)
	ignored = slices.DeleteFunc(ignored, needed.Meets)
	for _, name := range lists.Except(deletions, ignored) {
		if err := disk.RemoveWithEmptyParents(m.wt.Path, name); err != nil {
			return err
		}
	}
	return m.place(writes, ready)
}

// ignoredThen returns the paths that the checkpoint's rules ignore, and that so must not be deleted. They appear in
// the move only because the rules have changed since, or because they were staged by force.
func (m *Move) ignoredThen(ctx context.Context, paths []string, rulesDiffer bool) ([]string, error) {
	isStaged := map[string]bool{}
	for _, entry := range m.present.Index {
		isStaged[string(entry.Path)] = true
	}
	deleted := m.target.byPath()
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		_, wasTracked := deleted[name]
		return wasTracked || !rulesDiffer && !isStaged[name]
	})
	return m.wt.Git().CheckIgnore(ctx, paths)
}

func (m *Move) place(paths []string, ready map[string]string) error {
	for _, name := range paths {
		to := filepath.Join(m.wt.Path, name)
		if disk.Obstructed(m.wt.Path, name) || !removeIfEmpty(to) {
			m.Left = append(m.Left, name)
		} else if err := disk.Move(ready[name], to); err != nil {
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
