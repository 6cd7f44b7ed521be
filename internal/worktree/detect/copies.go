package detect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/lists"
)

// worthCopying picks secrets and an agent's instructions from the ignored paths.
func worthCopying(main string, ignored []string) (copies []string) {
	if slices.Contains(ignored, ".claude/") {
		entries, _ := os.ReadDir(filepath.Join(main, ".claude"))
		for _, entry := range entries {
			ignored = append(ignored, ".claude/"+entry.Name())
		}
	}
	forAgents := []string{"CLAUDE.local.md", ".claude/settings.json", ".claude/CLAUDE.md", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/rules", ".claude/skills"}
	for _, entry := range ignored {
		path, isDir := strings.CutSuffix(entry, "/")
		name := filepath.Base(path)
		isSecret := !isDir && (name == ".env" || name == ".envrc" || strings.HasPrefix(name, ".env."))
		if isSecret && isPlain(path) || slices.Contains(forAgents, path) {
			copies = append(copies, path)
		}
	}
	return lists.Sorted(copies)
}
