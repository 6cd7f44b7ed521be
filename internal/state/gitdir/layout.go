package gitdir

import (
	"os"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// PlainLayout reads core.bare without starting git. isPlain is true only if the repository's configuration has that
// key as git writes it, and has nothing that could be core.worktree or an include. Otherwise the caller must ask git.
func PlainLayout(common string) (isBare, isPlain bool) {
	text, err := os.ReadFile(ConfigFile(common))
	own, ownErr := os.ReadFile(WorktreeConfigFile(common))
	if err != nil || ownErr != nil && !disk.Absent(ownErr) {
		return false, false
	}
	var found []string
	for line := range strings.Lines(strings.ToLower(string(text) + "\n" + string(own))) {
		line = strings.Join(strings.Fields(line), "")
		key, _, _ := strings.Cut(line, "=")
		key = key[strings.LastIndexByte(key, ']')+1:] // a key may follow its section on the same line
		if strings.HasPrefix(key, "bare") || key == "worktree" || strings.HasPrefix(line, "[include") {
			found = append(found, line)
		}
	}
	all := strings.Join(found, "\n")
	return all == "bare=true", all == "bare=true" || all == "bare=false"
}
