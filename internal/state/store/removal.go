package store

import "time"

// Removal is all that finishing a removal, or undoing it later, needs to know.
type Removal struct {
	TrashID string    `json:"trashId"`
	At      time.Time `json:"at"`
	// Dir receives the files. It is on the worktree's filesystem.
	Dir string `json:"dir"`
	// From is the phase that the record returns to if the removal is undone.
	From Phase `json:"from"`
	// NoFiles is set when the directory was already gone.
	NoFiles bool `json:"noFiles,omitempty"`

	HeadBranch string        `json:"headBranch"`
	HeadCommit string        `json:"headCommit"`
	Branches   []SavedBranch `json:"branches"`
	// Pin is a commit that a ref keeps alive. The trash entry's pack holds only the objects that Pin does not reach.
	Pin string `json:"pin"`
	// TargetPins are the target's tips. Refs keep them alive too, so that the pack need not copy their history.
	TargetPins []string `json:"targetPins,omitempty"`

	// KeepBranch leaves the branch alone. Otherwise the branch is deleted, provided that other refs contain
	// the commit MustBeHeld.
	KeepBranch bool   `json:"keepBranch"`
	MustBeHeld string `json:"mustBeHeld"`

	// Ignored lists the paths that git ignored. Disposable lists the ignored directories that hold no work.
	Ignored    []string `json:"ignored"`
	Disposable []string `json:"disposable"`
}

// SavedBranch is a branch as it stood at a removal.
type SavedBranch struct {
	Name   string          `json:"name"`
	Tip    string          `json:"tip"`
	Config []BranchSetting `json:"config"`
}

// BranchSetting is one branch.NAME.KEY line.
type BranchSetting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Restoring is all that finishing a restore needs to know.
type Restoring struct {
	TrashID string `json:"trashId"`
	// Branches has the name under which each saved branch comes back.
	Branches []string `json:"branches"`
}
