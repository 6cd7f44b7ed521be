package clienthook

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

// beforeTool takes a checkpoint before a shell command, and refuses a file tool's write into another checkout.
func (e sessionEvent) beforeTool(ctx context.Context, loc *workspace.Location, wt workspace.Worktree) (string, error) {
	if e.Call == nil {
		return "", nil
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return "", err
	}
	if e.Call.IsShell {
		limited, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		options := checkpoint.Options{Reason: checkpoint.BeforeCommand, Command: e.Call.Command}
		return "", checkpoint.Auto(limited, w, wt, options)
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
