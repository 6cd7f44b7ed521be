package clienthook

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/agent"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
	"github.com/agent-wt/git-agent-wt/internal/sys/proc"
	"github.com/agent-wt/git-agent-wt/internal/ui/app"
)

// openEntered opens to the client the one worktree that it has entered through its MCP server.
// It returns "" for every other event, and the client then asks the user as usual.
func (e sessionEvent) openEntered(ctx context.Context) string {
	if e.client != agent.ClaudeCode || !filepath.IsAbs(e.OutsidePath) {
		return ""
	}
	path := disk.Canonical(e.OutsidePath)
	_, wt, found := app.OpenAround(ctx, path)
	if !found || wt.Untrusted {
		return ""
	}
	// Claude Code has its own reasons to ask about hidden files, such as .git and its settings.
	if strings.Contains(filepath.ToSlash(strings.TrimPrefix(path, wt.Path)), "/.") {
		return ""
	}
	client := proc.Client()
	isClientsServer := func(server proc.ID) bool { return server.Life() == proc.Alive && proc.ClientOf(server.PID) == client }
	for _, holder := range wt.Holders {
		if holder.Role == store.Session && client.PID != 0 && slices.ContainsFunc(holder.Processes, isClientsServer) {
			return agent.OpenDirectory(wt.Path)
		}
	}
	return ""
}
