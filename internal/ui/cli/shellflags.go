package cli

import (
	"context"
	"os"

	"github.com/agent-wt/git-agent-wt/internal/run/session"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// ShellFlags are passed by awt, which then runs the script that the command has written.
type ShellFlags struct {
	Shell       string `hidden:""`
	ShellPID    int    `hidden:"" name:"shell-pid"`
	ShellScript string `hidden:""`
}

// leaveIfGone moves an awt shell out of a worktree that has just been removed.
func (f ShellFlags) leaveIfGone(ctx context.Context, s *invocation) {
	if f.Shell == "" || s.loc == nil || disk.Exists(s.loc.Cwd) {
		return
	}
	ctx = context.WithoutCancel(ctx)
	w, err := s.loc.Load(ctx)
	if err != nil {
		return
	}
	moved := &session.Move{Cwd: w.RepoDir()}
	if caller, err := session.Shell(s.loc, s.sessionHome(ctx), f.ShellPID); err == nil {
		if left, _ := session.Exit(ctx, s.loc, caller, session.ExitOptions{ByAwt: true}); left != nil {
			moved = left
		}
	}
	if err := os.WriteFile(f.ShellScript, []byte(moved.Script(f.Shell)), 0o600); err != nil {
		s.notify(true, "go to "+moved.Cwd+": "+err.Error())
	}
}
