package gitcmd

import "strings"

// StoppedAtEdit reports whether Advance failed because a file was in its way. Git looks for those before
// it writes anything, and does not translate these two messages of its plumbing.
func StoppedAtEdit(err error) bool {
	if err == nil {
		return false
	}
	message := err.Error()
	return strings.Contains(message, "' not uptodate. Cannot merge.") || strings.Contains(message, "Untracked working tree file '")
}
