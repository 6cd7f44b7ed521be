package workspace

import "github.com/agent-wt/git-agent-wt/hooks"

// Approval is the result of trust.
type Approval struct {
	Trusted bool `json:"trusted"`
	// Content is the part of the committed file that needs approval.
	Content string `json:"content"`
}

// Approval returns what the committed settings need approved, and whether it is.
func (w *Workspace) Approval() *Approval {
	return &Approval{Trusted: !w.Settings.Unapproved, Content: w.Settings.Gated}
}

// Approve trusts exactly the content that Approval returned.
func (w *Workspace) Approve() error {
	return hooks.Trust(w.Store.Dir, w.Settings.Gated)
}
