package checkpoint

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Dir is the directory that holds all checkpoints.
func Dir(w *workspace.Workspace) string { return w.Store.Path(logsDir) }

// Pruning is a plan to delete every checkpoint that need not stay. Each worktree keeps its newest one, and the two
// around its latest loss of work.
type Pruning struct {
	logs []prunedLog
}

type prunedLog struct {
	Log
	dropped, kept []*Record
}

// Pruned is the result of checkpoint --prune.
type Pruned struct {
	Deleted int `json:"deleted"`
	Kept    int `json:"kept"`
}

// PlanPruning decides which checkpoints to delete, for one name or with "" for all. It changes nothing. A log that
// cannot be read is left out, with a warning.
//
// unfinished has the names or ids of the worktrees whose sync or rewind is not over. They keep all their checkpoints,
// which may be needed to undo that command.
func PlanPruning(w *workspace.Workspace, name string, unfinished map[string]bool) Pruning {
	logs := allLogs(w)
	if name != "" {
		logs = []Log{Of(w, name)}
	}
	plan := Pruning{}
	for _, l := range logs {
		records, err := l.All()
		if err != nil {
			w.Warn("%v", err)
			continue
		}
		pruned := prunedLog{Log: l}
		staysWhole := unfinished[l.key] ||
			slices.ContainsFunc(records, func(r *Record) bool { return unfinished[r.WorktreeID] })
		for i, rating := range worths(records) {
			if staysWhole || rating == essential {
				pruned.kept = append(pruned.kept, records[i])
			} else {
				pruned.dropped = append(pruned.dropped, records[i])
			}
		}
		plan.logs = append(plan.logs, pruned)
	}
	return plan
}

// Count is how many checkpoints the plan deletes.
func (p Pruning) Count() (count int) {
	for _, l := range p.logs {
		count += len(l.dropped)
	}
	return count
}

// Files lists the files that the plan deletes.
func (p Pruning) Files() (files []string) {
	for _, l := range p.logs {
		for _, record := range l.dropped {
			files = append(files, l.records().File(record.ID()))
		}
		for _, id := range lists.Except(l.objectsOfAll(l.dropped), l.objectsOfAll(l.kept)) {
			files = append(files, l.object(id))
		}
	}
	return files
}

func (l Log) objectsOfAll(records []*Record) (all []string) {
	for _, record := range records {
		ids, _ := l.objects(record) // a damaged state still names some
		all = append(all, ids...)
	}
	return lists.Distinct(all...)
}

// Apply deletes the planned checkpoints for good. It waits for a sync or a rewind that is running.
func (p Pruning) Apply(ctx context.Context) (*Pruned, error) {
	result := &Pruned{}
	var problems []error
	for _, l := range p.logs {
		result.Kept += len(l.kept)
		if len(l.dropped) == 0 {
			continue
		}
		problems = append(problems, l.w.Store.With(ctx, store.NameLock(l.key), func() error {
			if err := l.drop(ctx, l.dropped); err != nil {
				return err
			}
			result.Deleted += len(l.dropped)
			return nil
		}))
	}
	return result, errors.Join(problems...)
}
