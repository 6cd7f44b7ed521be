package clienthook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/confine"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/worktree/checkpoint"
)

var (
	shellTools = []string{"Bash", "PowerShell", "run_shell_command", "bash"}
	fileTools  = []string{"Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace", "write", "edit"}
)

// beforeTool takes a checkpoint before a shell command, and refuses a file tool's write into another checkout.
func (e sessionEvent) beforeTool(ctx context.Context, client string, loc *workspace.Location, wt workspace.Worktree) (string, error) {
	isShell := slices.Contains(shellTools, e.Tool)
	path := disk.From(cmp.Or(e.Cwd, wt.Path), disk.ExpandHome(cmp.Or(e.Input.FilePath, e.Input.NotebookPath)))
	if e.Kind != "PreToolUse" && e.Kind != "BeforeTool" || !isShell && !slices.Contains(fileTools, e.Tool) {
		return "", nil
	}
	w, err := loc.Load(ctx)
	if err != nil {
		return "", err
	}
	if isShell {
		limited, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		return "", checkpoint.Auto(limited, w, wt, checkpoint.Options{Reason: checkpoint.BeforeCommand, Command: e.Input.Command})
	}
	own, isOutside := confine.Redirect(w, wt, path)
	if !isOutside {
		return "", nil
	}
	reason := fmt.Sprintf("%s is in another checkout. You work in the worktree %s, so write to %s instead.", path, wt.Path, own)
	if own == path {
		reason = fmt.Sprintf("%s is a link into another checkout, and you work in the worktree %s. Ask the user before you change it.", path, wt.Path)
	}
	if client == agent.Gemini {
		return `{"decision": "deny", "reason": ` + quote(reason) + "}\n", nil
	}
	return `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": ` + quote(reason) + "}}\n", nil
}
