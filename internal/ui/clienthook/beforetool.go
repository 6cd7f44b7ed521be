package clienthook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/gitdir"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// beforeTool steps in before a tool call, and refuses a file tool's write into another checkout.
// Any event first clears what git could not delete from inside the client's sandbox.
func (e sessionEvent) beforeTool(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) (string, error) {
	_ = gitdir.ClearFinishedPick(wt.GitDir) // a marker that stays only keeps the worktree from being merged
	if e.Call == nil {
		return "", nil
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return "", err
	}
	if e.Call.IsShell {
		return e.beforeCommand(ctx, w, wt)
	}
	path := disk.From(cmp.Or(e.Cwd, wt.Path), disk.ExpandHome(e.Call.Path))
	own, isOutside := confine.Redirect(w, wt, path)
	if !isOutside {
		return "", nil
	}
	reason := fmt.Sprintf("%s is in another checkout. You work in the worktree %s, so write to %s instead.",
		path, wt.Path, own)
	if own == path {
		reason = fmt.Sprintf("%s is a link into another checkout, and you work in the worktree %s. "+
			"Ask the user before you change it.", path, wt.Path)
	}
	return e.client.Refusal(reason), nil
}

// beforeCommand refuses a shell command that would move another branch, and takes a checkpoint before any other.
func (e sessionEvent) beforeCommand(ctx context.Context, w *workspace.Workspace, wt workspace.Worktree) (string, error) {
	limited, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	// Only run lets an agent commit unasked.
	isTask := os.Getenv(workspace.TaskVariable) != ""
	command := confine.ShellCommand{Text: e.Call.Command, Dir: cmp.Or(e.Cwd, wt.Path), StaysOnBranch: isTask}
	branch, err := command.OtherBranch(limited, w, wt)
	if err != nil {
		return e.client.Refusal(fmt.Sprintf("This command may move another branch, and that could not be checked: %v", err)), nil
	}
	if branch != "" {
		const reason = "This command could move or delete the branch %s, which is not yours: you work in the worktree %s. " +
			"To look at that branch, use 'git switch --detach'. To change it, ask the user to do so."
		return e.client.Refusal(fmt.Sprintf(reason, branch, wt.Path)), nil
	}
	options := checkpoint.Options{Reason: checkpoint.BeforeCommand, Command: e.Call.Command}
	return "", checkpoint.Auto(limited, w, wt, options)
}
