// Package verdict decides whether a worktree may go.
//
// Gather collects facts, and Judge is a pure function of them. A check that
// fails becomes a fact too, so that an error always means keep.
package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-wt/git-agent-wt/internal/sys/phrase"
)

// Code names a reason to keep a worktree.
type Code string

// The reasons, as docs/safety.md lists them.
const (
	Modified   Code = "modified"
	Untracked  Code = "untracked"
	HiddenEdit Code = "hidden-edit"
	EditedCopy Code = "edited-copy"
	NestedRepo Code = "nested-repo"
	Submodule  Code = "submodule"
	Operation  Code = "operation"
	Unpushed   Code = "unpushed"
	InUse      Code = "in-use"
	Locked     Code = "locked"
	Unknown    Code = "unknown"
	// Changed is for a worktree that holds no work, but differs from the policy's baseline.
	Changed Code = "changed"
)

// Reason is why a worktree stays.
type Reason struct {
	Code   Code     `json:"code"`
	Detail string   `json:"detail"`
	Paths  []string `json:"paths"`
}

// Because makes a reason that names no file.
func Because(code Code, format string, args ...any) Reason {
	return Reason{Code: code, Detail: fmt.Sprintf(format, args...), Paths: []string{}}
}

// String names the first few files too.
func (r Reason) String() string {
	if len(r.Paths) == 0 {
		return r.Detail
	}
	return r.Detail + ": " + phrase.Few(r.Paths)
}

// IsWork reports whether the reason is something that a removal would discard.
func (c Code) IsWork() bool { return c != InUse && c != Locked && c != Unknown }

// Verdict is the judgement of one worktree.
type Verdict struct {
	Removable bool     `json:"removable"`
	Reasons   []Reason `json:"reasons"`
}

// Has reports whether one of the reasons has the code.
func (v Verdict) Has(code Code) bool {
	return slices.ContainsFunc(v.Reasons, func(r Reason) bool { return r.Code == code })
}

// Judge lists the reasons to keep a worktree, apart from those that the policy overrides.
func Judge(f Facts, policy Policy) Verdict {
	f = policy.counted(f)
	files := func(code Code, paths []string, noun, rest string) Reason {
		return Reason{Code: code, Detail: phrase.Count(len(paths), noun) + rest, Paths: paths}
	}
	rules := []struct {
		applies bool
		reason  Reason
	}{
		{len(f.Modified) > 0, files(Modified, f.Modified, "modified file", "")},
		{len(f.Untracked) > 0, files(Untracked, f.Untracked, "untracked file", "")},
		{len(f.Hidden) > 0, files(HiddenEdit, f.Hidden, "edit", " under assume-unchanged or skip-worktree")},
		{len(f.EditedCopies) > 0, files(EditedCopy, f.EditedCopies, "copied file", " edited since setup")},
		{len(f.NestedWork) > 0, files(NestedRepo, f.NestedWork, "nested repository", " with work")},
		{len(f.SubmoduleWork) > 0, files(Submodule, f.SubmoduleWork, "submodule", " with work")},
		{f.Operation != "", Because(Operation, "a paused %s", f.Operation)},
		{len(f.Unpushed) > 0, Because(Unpushed, "%s", f.describeUnpushed())},
		{len(f.Users) > 0, Because(InUse, "in use by %s", phrase.Few(f.describeUsers()))},
		{f.Locked, Because(Locked, "%s", strings.TrimSuffix("locked: "+f.LockReason, ": "))},
		{len(f.Unknown) > 0, Because(Unknown, "%s", strings.Join(f.Unknown, "; "))},
	}
	reasons := []Reason{}
	for _, rule := range rules {
		if passed := policy.Force || policy.DiscardChanges && rule.reason.Code.IsWork(); rule.applies && !passed {
			reasons = append(reasons, rule.reason)
		}
	}
	if len(reasons) == 0 && f.SinceBaseline != "" {
		reasons = append(reasons, Because(Changed, "%s", f.SinceBaseline))
	}
	if policy.OnlyStale != nil {
		if stale, reason := Stale(f, *policy.OnlyStale); !stale {
			reasons = append(reasons, reason)
		}
	}
	return Verdict{Removable: len(reasons) == 0, Reasons: reasons}
}

func (f Facts) describeUnpushed() string {
	if len(f.Unpushed) == 0 {
		return ""
	}
	newest := ", the newest"
	if len(f.Unpushed) == 1 {
		newest = ","
	}
	detail := fmt.Sprintf("%s%s %.72q", phrase.Count(len(f.Unpushed), "unpushed commit"), newest, f.Unpushed[0].Subject)
	if f.PushesUnseen {
		detail += " (in a bare or single-branch clone a push leaves no tracking ref, so pushed commits look the same)"
	}
	return detail
}

func (f Facts) describeUsers() []string {
	users := make([]string, len(f.Users))
	for i, user := range f.Users {
		users[i] = user.String()
	}
	return users
}
