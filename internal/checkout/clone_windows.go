package checkout

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/gitcmd"
)

func cloneFiles(context.Context, gitcmd.Git, string, []string) error { return nil }
