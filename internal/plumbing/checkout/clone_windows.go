package checkout

import (
	"context"

	"github.com/agent-wt/git-agent-wt/internal/plumbing/gitcmd"
)

func cloneFiles(context.Context, gitcmd.Git, string, []string) error { return nil }
