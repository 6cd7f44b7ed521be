package workspace

import (
	"sync"

	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

// postStarts are the worktrees whose post-start hook is due. They are kept in memory, and not in the
// store, because the hook must get the environment of the command that set the worktree up.
type postStarts struct {
	sync.Mutex
	due []*store.Record
}

// RequestPostStart marks a worktree's post-start hook as due.
// The hook starts before this command's agent or shell, or else when the command ends.
func (l *Location) RequestPostStart(record *store.Record) {
	l.postStarts.Lock()
	defer l.postStarts.Unlock()
	l.postStarts.due = append(l.postStarts.due, record)
}

// TakePostStarts returns the worktrees whose post-start hook is due, and forgets them.
func (l *Location) TakePostStarts() []*store.Record {
	l.postStarts.Lock()
	defer l.postStarts.Unlock()
	due := l.postStarts.due
	l.postStarts.due = nil
	return due
}
