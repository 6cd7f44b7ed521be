package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

type claudeSettings struct {
	Worktree struct {
		SymlinkDirectories []string `json:"symlinkDirectories"`
		SparsePaths        []string `json:"sparsePaths"`
		BaseRef            string   `json:"baseRef"`
	} `json:"worktree"`
}

// readClaude applies the worktree keys of Claude Code's settings. They are
// another program's files, so a fault in one is only a warning.
func (s *Settings) readClaude(main string) (warnings []string) {
	for _, name := range []string{"settings.json", "settings.local.json"} {
		path := filepath.Join(main, ".claude", name)
		if err := s.applyClaude(path); err != nil {
			warnings = append(warnings, fmt.Sprintf("ignoring the worktree settings of %s: %v", path, err))
		}
	}
	return warnings
}

func (s *Settings) applyClaude(path string) error {
	text, err := disk.ReadText(path)
	if err != nil || !strings.Contains(text, `"worktree"`) {
		return err
	}
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return err
	}
	var claude claudeSettings
	if err := json.Unmarshal(plain, &claude); err != nil {
		return err
	}
	keys := claude.Worktree
	if err := checkEntries("worktree.symlinkDirectories", keys.SymlinkDirectories); err != nil {
		return err
	}
	if err := checkEntries("worktree.sparsePaths", keys.SparsePaths); err != nil {
		return err
	}
	switch keys.BaseRef {
	case "":
	case "head":
		s.Base = "HEAD"
	case "fresh":
		s.Base = ""
	default:
		return fmt.Errorf(`worktree.baseRef is %q, and must be "fresh" or "head"`, keys.BaseRef)
	}
	// Claude Code joins the lists of its files.
	s.Setup.Symlink = slices.Concat(s.Setup.Symlink, keys.SymlinkDirectories)
	s.Setup.Sparse = slices.Concat(s.Setup.Sparse, keys.SparsePaths)
	return nil
}

// ClaudeLocalSettings is the file of Claude Code's settings that is not committed.
const ClaudeLocalSettings = ".claude/settings.local.json"
