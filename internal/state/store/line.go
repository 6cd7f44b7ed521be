package store

// Line describes a worktree's line of work: its branch, the base that it started from, and its target.
type Line struct {
	Branch string `json:"branch"`
	// OwnsBranch is whether we created Branch, and so may delete it.
	OwnsBranch bool `json:"ownsBranch"`
	// Renamed marks a branch of ours that the user has given another name, and so taken over.
	Renamed    bool   `json:"renamed,omitempty"`
	BaseRef    string `json:"baseRef"`
	BaseCommit string `json:"baseCommit"`
	Target     string `json:"target"`
	PR         int    `json:"pr,omitempty"`
	// PRRemote is the remote that add --pr fetched the request from.
	PRRemote string `json:"prRemote,omitempty"`
	// Landed is the part of the branch's history that the target already has under other commit ids.
	Landed Landed `json:"landed,omitzero"`
	// BranchID tells a branch that we created from others that have had its name. TargetID is the target's BranchID.
	BranchID string `json:"branchId,omitempty"`
	TargetID string `json:"targetId,omitempty"`
	// SyncedTo is the target's commit that sync last brought in. The line's own commits start there, or else at BaseCommit.
	SyncedTo string `json:"syncedTo,omitempty"`
	Aim      Aim    `json:"aim,omitempty"`
}

// Aim says how a line came by its target. It is empty if that was not recorded.
type Aim string

const (
	// Meant is the aim of a line that started from its target.
	Meant Aim = "meant"
	// Assumed is the aim of a line that started elsewhere, as from a tag or on a branch that existed.
	Assumed Aim = "assumed"
)

// IsStackedOn reports whether the line's target is parent's branch, and not an earlier branch of the same name.
func (l Line) IsStackedOn(parent Line) bool {
	if l.Target != parent.Branch || l.Target == l.Branch {
		return false
	}
	// A line that started from a new name before the rename was noticed has no TargetID.
	return parent.BranchID == "" || parent.BranchID == l.TargetID || parent.Renamed && l.TargetID == ""
}

// Landed says that the work up to Commit is in the target's commit As, as after a squash.
type Landed struct {
	Commit string `json:"commit"`
	As     string `json:"as"`
}

// Published is where publish last pushed a worktree's branch.
type Published struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Request is the number of the branch's pull request. Unlike Line.PR, it does not make the worktree untrusted.
	Request int `json:"request,omitempty"`
	// Since is a commit beyond which publish itself has pushed all of Commit's history.
	Since string `json:"since,omitempty"`
	// Project is the project that the user named for the request, with --repo.
	Project string `json:"project,omitempty"`
}

// KeptBranch remembers a branch of ours that outlived its worktree.
type KeptBranch struct {
	Format
	Line
	Tip string `json:"tip"`
}

// KeptBranches is the table of kept branches, by the worktree's flattened name.
func (s Store) KeptBranches() Table[KeptBranch, *KeptBranch] {
	return Open[KeptBranch](s, "branches")
}

// IsMadeForWorktree reports whether the branch was created for this worktree. Any other branch, such as
// develop, lives on after a merge.
func (l Line) IsMadeForWorktree() bool { return l.OwnsBranch || l.Renamed }
