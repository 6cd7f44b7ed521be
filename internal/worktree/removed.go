package worktree

import (
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/sys/fault"
	"github.com/agent-wt/git-agent-wt/internal/worktree/verdict"
)

// Removed is a worktree that went. TrashID is nil in a dry run, and for one that a hook made.
type Removed struct {
	Name    string  `json:"name"`
	Path    string  `json:"path"`
	TrashID *string `json:"trashId"`
	// KeptBranch is its branch, if that is ours and still there.
	KeptBranch *string `json:"keptBranch"`
	// NewIgnored are the ignored paths that were written after the policy's baseline.
	NewIgnored []string `json:"-"`
}

// Kept is a worktree that stayed.
type Kept struct {
	Name    string           `json:"name"`
	Path    string           `json:"path"`
	Reasons []verdict.Reason `json:"reasons"`
}

// Removals is the result of remove.
type Removals struct {
	DryRun  bool      `json:"dryRun"`
	Removed []Removed `json:"removed"`
	Kept    []Kept    `json:"kept"`
}

type refusal struct {
	Kept
	hint string
}

func (r *refusal) Error() string {
	headline := " cannot be removed now"
	if slices.ContainsFunc(r.Reasons, func(reason verdict.Reason) bool { return reason.Code.IsWork() }) {
		headline = " holds work that exists nowhere else"
	}
	lines := []string{r.Name + headline}
	for _, reason := range r.Reasons {
		lines = append(lines, reason.String())
	}
	return strings.Join(lines, "\n")
}

func (r *refusal) Unwrap() error {
	return fault.New(fault.Refused, "%s", r.Error()).Try("%s", r.hint)
}

func notOurs(wt workspace.Worktree) error {
	return &refusal{
		Kept: Kept{Name: wt.Name, Path: wt.Path, Reasons: []verdict.Reason{verdict.Because(verdict.Unknown, "%s", wt.Problem)}},
		hint: "not even --force touches it; 'git agent-wt doctor --fix' forgets the record",
	}
}

// OnlyForWork reports whether the worktree could be removed if its work were discarded.
func (k Kept) OnlyForWork() bool {
	return !slices.ContainsFunc(k.Reasons, func(reason verdict.Reason) bool { return !reason.Code.IsWork() })
}
