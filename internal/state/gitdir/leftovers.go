package gitdir

import (
	"errors"
	"path/filepath"
	"regexp"

	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

// ClearFinishedPick deletes the marker of a cherry-pick or a revert that has ended.
//
// To delete a ref, git locks packed-refs in the common dir. In a sandbox that keeps the common dir read-only,
// the marker therefore stays, and the next commit would take the picked commit's author. MERGE_MSG tells
// the two cases apart: git writes it before the marker, and deletes it when the pick is committed or given up.
func ClearFinishedPick(dir string) (err error) {
	for _, name := range []string{"CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		marker := filepath.Join(dir, name)
		if dir != "" && disk.Exists(marker) && !disk.Exists(filepath.Join(dir, "MERGE_MSG")) && !IndexLocked(dir) {
			err = errors.Join(err, disk.Remove(marker))
		}
	}
	return err
}

// BranchesLeft returns the branches that a checkout has switched away from, as far as the file with HEAD's reflog tells.
func BranchesLeft(dir string) (branches []string) {
	moves := regexp.MustCompile(`\tcheckout: moving from (\S+) to `)
	for _, match := range moves.FindAllStringSubmatch(Line(dir, "logs/HEAD"), -1) {
		branches = append(branches, match[1])
	}
	return branches
}
