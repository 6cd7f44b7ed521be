package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/run/task"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/worktree"
)

// adoptPrepare writes the sender's prepare hook into the project's settings on this host. Housekeeping then prepares
// spares at the commit that was sent.
func (s *Server) adoptPrepare(ctx context.Context, job jobMessage) error {
	if job.Prepare == nil || len(job.Prepare.Commands)+len(s.w.Settings.Hooks.Prepare) == 0 {
		return nil
	}
	// A JSON list of strings is a TOML one too.
	commands, commandsErr := json.Marshal(phrase.List(job.Prepare.Commands))
	inputs, inputsErr := json.Marshal(phrase.List(job.Prepare.Inputs))
	if err := errors.Join(commandsErr, inputsErr); err != nil {
		return err
	}
	const format = "base = %q\n%sprepare = %s\n[setup]\ninputs = %s\n"
	text := fmt.Appendf(nil, format, job.Snapshot.Head, hostSettings, commands, inputs)
	if err := disk.WriteAtomic(s.w.Store.Path("config.toml"), text); err != nil {
		return err
	}
	reloaded, err := s.w.Reload(ctx)
	if err == nil {
		s.w = reloaded
	}
	return err
}

// skipPrepare takes the prepare hook out of the task, if its worktree already has the result.
func (s *Server) skipPrepare(ctx context.Context, run *task.Run, wt workspace.Worktree, job jobMessage) error {
	if job.Prepare == nil || wt.Prepared == nil || !slices.Equal(wt.Prepared.Commands, job.Prepare.Commands) {
		return nil
	}
	changed := job.Prepare.Sent
	if job.Snapshot.Files != job.Snapshot.Head {
		status, err := wt.Git().Status(ctx)
		if err != nil {
			return err
		}
		changed = slices.Concat(changed, status.Modified, status.Untracked)
	}
	worktree.NoteChanged(s.w, wt.Record, changed)
	if worktree.NeedsPrepare(s.w, wt.Record) {
		return nil
	}
	run.PostCreate = run.PostCreate[min(len(job.Prepare.Commands), len(run.PostCreate)):]
	return run.TakeBaseline(ctx)
}
