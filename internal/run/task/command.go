package task

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/branch"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

func (r *Run) facts(ctx context.Context) hooks.Facts {
	if !r.isolated() {
		return hooks.Facts{Main: r.RepoDir}
	}
	if wt, err := r.FindWorktree(r.Loc); err == nil {
		return branch.VettedFacts(context.WithoutCancel(ctx), r.Loc, wt.Record, r.RepoDir)
	}
	facts := workspace.HookFacts(r.Worktree.record(), r.RepoDir)
	facts.Untrusted = true // without its record, nothing vouches for what is at that path
	return facts
}

func (r *Run) command(ctx context.Context, facts hooks.Facts) *exec.Cmd {
	args := r.args()
	if strings.HasSuffix(r.NoticeFlag, "=") {
		args = append(args, r.NoticeFlag+r.Notice)
	} else if r.NoticeFlag != "" {
		args = append(args, r.NoticeFlag, r.Notice)
	}
	args[0] = ownProgram(facts, args[0])
	// The task does not inherit the caller's session, so that it cannot exit that session.
	environ := slices.Concat(proc.Without(facts.Environ(), "AGENT_WT_SESSION"), r.variables(), []string{"AGENT_WT_NOTICE=" + r.Notice}, r.Env)
	cmd := proc.Command(context.WithoutCancel(ctx), r.Cwd, environ, args...)
	if r.Preset == nil || r.Preset.IsInteractive { // a headless agent would wait for the end of a pipe
		cmd.Stdin = os.Stdin
	} else if r.Input != "" {
		cmd.Stdin = strings.NewReader(r.Input)
	}
	cmd.Stdout = cmp.Or(r.stdout, os.Stdout)
	cmd.Stderr = os.Stderr
	return cmd
}

// ownProgram returns the worktree's copy of a program, if its virtualenv replaces that of the main checkout.
// It returns any other program as it is.
func ownProgram(facts hooks.Facts, program string) string {
	if _, own := facts.VirtualEnv(); own != "" && filepath.Base(program) == program {
		if path := filepath.Join(own, "bin", program); disk.Exists(path) {
			return path
		}
	}
	return program
}

func (r *Run) variables() []string {
	return []string{verdict.TaskMark(r.ID), "AGENT_WT_PARENT=" + r.Parent.Dir}
}

// confine wraps cmd in the sandbox of --confine. A missing program is not wrapped, so that it fails with the usual
// error.
func (r *Run) confine(ctx context.Context, cmd *exec.Cmd) error {
	w, loadErr := r.Loc.Load(ctx)
	if !r.isolated() {
		return fault.New(fault.Usage, "%s has no worktree to be confined to", r.Name).Try("start a new task with 'git agent-wt run'")
	}
	wt, findErr := r.FindWorktree(r.Loc)
	if err := cmp.Or(loadErr, findErr); err != nil || !disk.Exists(disk.From(cmd.Dir, cmd.Path)) {
		return err
	}
	return confine.Wrap(w, wt, cmd)
}
