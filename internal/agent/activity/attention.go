package activity

import (
	"context"
	"fmt"

	"github.com/agent-wt/git-agent-wt/hooks"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
)

// CallForAttention starts hooks.attention. It does not wait for the hook, which would delay the agent's question.
func CallForAttention(ctx context.Context, w *workspace.Workspace, facts hooks.Facts, message string) error {
	commands := w.Settings.Hooks.Attention
	if len(commands) == 0 {
		return nil
	}
	cmd := workspace.Detached(ctx, w.RepoDir(), proc.InTurn("attention", commands)...)
	cmd.Env = detachedHookEnviron(facts, message)
	return proc.Launch(cmd)
}

// detachedHookEnviron is the environment of a hook that tells the user of an agent, and is no part of its task.
func detachedHookEnviron(facts hooks.Facts, message string) []string {
	message = phrase.Plain(fmt.Sprintf("%.1000s", message))
	environ := proc.Without(facts.Environ(), store.HeldEnv, workspace.TaskVariable)
	return append(environ, proc.DetachedVariable+"=1", "AGENT_WT_MESSAGE="+message)
}
