package clienthook

import (
	"context"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
	"github.com/agent-wt/git-agent-wt/slug"
)

// TurnEndCommand is the internal command that calls SaveTurn with its arguments.
const TurnEndCommand = "__turn-end"

// startSavingTurn has a checkpoint taken for an agent that has no supervisor to take it.
// Another process does the work, so that the client does not wait. With background off, the hook does it.
func startSavingTurn(ctx context.Context, w *workspace.Workspace, wt *store.Record) error {
	if !w.Settings.Checkpoint.Auto || wt.ID == "" {
		return nil
	}
	if !w.Settings.Background {
		if w.Store.Held(store.NameLock(wt.Key())) { // the client must not wait for another command
			return nil
		}
		limited, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		return SaveTurn(limited, w, wt.Name, wt.ID)
	}
	cmd, err := workspace.Background(ctx, w.RepoDir(), TurnEndCommand, "--", wt.Name, wt.ID)
	if err != nil {
		return err
	}
	return proc.Launch(cmd)
}

// SaveTurn takes the checkpoint at the end of a turn. It waits for the worktree's lock, since sync and rewind write
// beside an idle agent.
func SaveTurn(ctx context.Context, w *workspace.Workspace, name, id string) error {
	return w.Store.With(ctx, store.NameLock(slug.Flatten(name)), func() error {
		record, err := w.ByID(name, id)
		if record == nil { // it has been removed meanwhile
			return err
		}
		return checkpoint.Auto(ctx, w, w.Check(record), checkpoint.Options{Reason: checkpoint.TurnEnd})
	})
}
