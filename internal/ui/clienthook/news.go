package clienthook

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// catchUp holds the agent back while one of our commands writes its worktree. For a prompt, it returns the answer
// that tells the model which files have changed since its last turn.
func (e sessionEvent) catchUp(ctx context.Context, s store.Store, key string) (string, error) {
	if e.PromptHook != "" && e.Subagent == "" {
		news, err := activity.TakeNews(ctx, s, key)
		return e.WithContext(news), err
	}
	if e.Status == agent.Working {
		activity.AwaitEdit(ctx, s, key)
	}
	return "", nil
}
