package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// Options say why a checkpoint is taken.
type Options struct {
	Reason  Reason
	Message string
	// Command is the shell command that is about to run.
	Command string
	// IsNew skips the scan, for a worktree that only setup has touched.
	IsNew bool
	// Also are files to hold even if git ignores them.
	Also         []string
	RewoundTo    int
	RewoundPaths []string
}

// Auto takes an automatic checkpoint, unless checkpoint.auto is off.
func Auto(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) error {
	if !w.Settings.Checkpoint.Auto || wt.Kind != store.KindGit || wt.Foreign || wt.Usable() != nil {
		return nil
	}
	if _, err := Take(ctx, w, wt, options); err != nil {
		return fmt.Errorf("no checkpoint of %s could be taken: %w", wt.Name, err)
	}
	return nil
}

// Take returns a checkpoint of the present. If nothing has changed, that is the newest one.
func Take(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree, options Options) (record *Record, err error) {
	l := Of(w, wt.Name)
	var grewMuch bool
	err = w.Store.With(ctx, l.lock(), func() error {
		record, grewMuch, err = l.take(ctx, wt, options)
		return err
	})
	if err == nil && grewMuch {
		err = l.thin(ctx)
		err = errors.Join(err, Cap(ctx, w))
		if err == nil && !disk.Exists(l.records().File(record.ID())) {
			err = fault.New(fault.Failed, "the checkpoint is larger than checkpoint.max-size").Try("raise that setting")
		}
	}
	return record, err
}

func (l Log) take(ctx context.Context, wt workspace.Worktree, options Options) (record *Record, grewMuch bool, err error) {
	// Only the user may read the content, since it includes copied files such as .env.
	if err := os.MkdirAll(l.path("content"), 0o700); err != nil {
		return nil, false, err
	}
	previous, number, err := l.newest()
	if err != nil {
		return nil, false, err
	}
	s, state, err := l.scanBetweenGits(ctx, wt, options)
	if err != nil {
		return nil, false, err
	}
	data, err := json.Marshal(state)
	if err != nil {
		return nil, false, err
	}
	record = &Record{
		Number: number, At: store.Now(), Reason: options.Reason, Message: cmp.Or(options.Message, withoutArguments(options.Command)),
		RewoundTo: options.RewoundTo, RewoundPaths: options.RewoundPaths,
		WorktreeID: wt.ID, Line: wt.Line, Sparse: wt.Sparse, Untrusted: wt.Untrusted, Copies: wt.Copies,
		ResourceID: wt.Resources.ID, Slot: wt.Slot, Port: wt.Port, CommonDir: wt.CommonDir,
		Head: state.Head.Commit, Skipped: asNames(state.Skipped), HasWork: s.hasWork(state), OuterRules: outerRules(l.w),
	}
	record.State, _ = objectID(len(record.Head), int64(len(data)), bytes.NewReader(data)) // memory can always be read
	var before *State
	if previous != nil && previous.WorktreeID == wt.ID {
		before, _ = l.State(previous) // a damaged one is not built on
	}
	if before == nil {
		previous = nil
	} else if previous.State == record.State && options.Message == "" && options.RewoundTo == 0 {
		return previous, false, nil
	}
	if !options.IsNew {
		if record.Packs, err = l.savePacks(ctx, state, previous, before); err != nil {
			return nil, false, err
		}
		s.compare(ctx, record, before, state)
	}
	if err := l.write(record.State, bytes.NewReader(data)); err != nil {
		return nil, false, err
	}
	return record, number%thinEvery == 0 || l.isLarge(record, before, state), l.records().Put(record.ID(), record)
}

// isLarge reports whether a checkpoint has added enough that the limit should be checked now.
func (l Log) isLarge(record *Record, before, state *State) bool {
	added := objectsOf(record, state)
	if before != nil {
		added = lists.Except(added, objectsOf(&Record{Packs: record.Packs[:max(len(record.Packs)-1, 0)]}, before))
	}
	var size int64
	for _, id := range added {
		size += l.sizeOf(id)
	}
	return size > min(int64(l.w.Settings.Checkpoint.MaxSize)/100, 1e6)
}
