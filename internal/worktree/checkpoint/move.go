package checkpoint

import (
	"context"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Move is a plan for changing a worktree from its present state to a checkpoint's state.
type Move struct {
	from            Log
	wt              workspace.Worktree
	present, target *State
	// outerRules are those of the target.
	outerRules   []byte
	targetCopies []store.Copy
	// needsRefit is set if the target's files may name another ID or other ports.
	needsRefit bool
	// refitted lists the files that were given this worktree's ID and ports.
	refitted []string
	// only limits the move to these paths. HEAD then stays where it is.
	only    []string
	changes []change
	// ruleChanges are the .gitignore files that differ, also outside the chosen paths.
	ruleChanges []change
	// attributesDiffer is whether the present .gitattributes would write the target's files wrongly.
	attributesDiffer bool
	// Left lists the files that differ but are not changed, because a checkpoint skipped them, something is in their
	// way, or they are copied databases that are open.
	Left []string
	// index uses the next index, and ready says where the new content of each path waits. WriteAside sets both.
	index gitcmd.Git
	ready map[string]string
}

// PlanMove works out how to get from present, a checkpoint just taken, to target, a checkpoint of this log. It
// restores any of target's objects that git has pruned.
func (l Log) PlanMove(ctx context.Context, wt workspace.Worktree, present, target *Record, only []string) (m *Move, err error) {
	m = &Move{from: l, wt: wt, only: only, targetCopies: target.Copies, outerRules: target.OuterRules}
	m.needsRefit = !target.fits(wt)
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
	databases := unsettledDatabases(wt)
	mayBeOpen := lists.Set(append(companionsOf(databases), databases...))
	for _, one := range found {
		m.attributesDiffer = m.attributesDiffer || path.Base(one.path) == ".gitattributes"
		if path.Base(one.path) == ".gitignore" {
			m.ruleChanges = append(m.ruleChanges, one)
		}
		switch {
		case len(only) > 0 && !chosen.Meets(one.path):
		case skipped.Meets(one.path), mayBeOpen[one.path]:
			m.Left = append(m.Left, one.path)
			if slices.Contains(databases, one.path) {
				l.explainLeftDatabase(wt, one.path, target)
			}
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

// Removed lists those of Files that the move deletes.
func (m *Move) Removed(ctx context.Context) (removed []string, _ error) {
	var asCommitted []string
	for _, one := range m.changes {
		switch {
		case one.to != nil && *one.to == content{}, one.to == nil && one.committed != nil && one.committed.Deleted():
			removed = append(removed, one.path)
		case one.to == nil && one.committed == nil:
			asCommitted = append(asCommitted, one.path)
		}
	}
	if m.target.Head.Commit == "" {
		return append(removed, asCommitted...), nil
	}
	entries, err := m.wt.Git().TreeEntries(ctx, m.target.Head.Commit, asCommitted)
	return append(removed, slices.DeleteFunc(asCommitted, func(file string) bool { return entries[file].ID != "" })...), err
}

// ChangesAnything reports whether there is something to put back.
func (m *Move) ChangesAnything() bool {
	if len(m.changes) > 0 || len(m.only) > 0 {
		return len(m.changes) > 0
	}
	if m.target.Paused != nil && !reflect.DeepEqual(m.present.Paused, m.target.Paused) {
		return true
	}
	return m.present.Head != m.target.Head || m.present.BranchTip != m.target.BranchTip || !slices.Equal(m.present.Index, m.target.Index)
}

// MovesHead reports whether HEAD would end on another commit.
func (m *Move) MovesHead() bool {
	return len(m.only) == 0 && m.present.Head.Commit != m.target.Head.Commit
}

// Copies returns the records of setup's copies as they are after the move. A copy that is put back has the digest that
// it had at the checkpoint, so that it counts as edited only if it was edited then.
func (m *Move) Copies() []store.Copy {
	isWritten := lists.Set(lists.Except(m.Files(), m.Left))
	copies := slices.Clone(m.wt.Copies)
	for i, now := range copies {
		then := slices.IndexFunc(m.targetCopies, func(copied store.Copy) bool { return copied.Path == now.Path })
		if isWritten[now.Path] && then >= 0 && !slices.Contains(m.refitted, now.Path) {
			copies[i] = m.targetCopies[then]
		}
	}
	return copies
}

// Leave takes some files out of the move.
func (m *Move) Leave(paths []string) {
	isLeft := lists.Set(paths)
	m.changes = slices.DeleteFunc(m.changes, func(one change) bool { return isLeft[one.path] })
	m.Left = append(m.Left, paths...)
}
