package worktree

import (
	"github.com/agent-wt/git-agent-wt/internal/worktree/pool"
)

// These names have moved to package pool. They stay until their callers use the new names.
type (
	// Temporary is pool.Temporary.
	Temporary = pool.Temporary
	// ConflictError is pool.ConflictError.
	ConflictError = pool.ConflictError
)

// These functions have moved to package pool too.
var (
	NewTemporary = pool.NewTemporary
	Rebase       = pool.Rebase
)
