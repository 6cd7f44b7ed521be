package hooks

import (
	"github.com/agent-wt/git-agent-wt/internal/state/store"
	"github.com/agent-wt/git-agent-wt/internal/sys/disk"
)

type approval struct {
	store.Format
	Digest string `json:"digest"`
}

func approvals(stateDir string) store.Table[approval, *approval] {
	return store.Open[approval](store.Store{Dir: stateDir}, "")
}

// Trusted reports whether content is exactly what the user last approved. stateDir holds the clone's approval.
func Trusted(stateDir, content string) bool {
	approved, _ := approvals(stateDir).Get("trust")
	return approved != nil && approved.Digest == disk.TextDigest(content)
}

// Trust approves content, in place of any earlier approval.
func Trust(stateDir, content string) error {
	if _, err := approvals(stateDir).Get("trust"); store.IsNewer(err) {
		return err
	}
	return approvals(stateDir).Put("trust", &approval{Digest: disk.TextDigest(content)})
}
