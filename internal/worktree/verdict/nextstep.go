package verdict

import (
	"slices"
	"strings"
)

// NextStep says how to get past the reasons that Judge gave for the facts of the named worktree.
func NextStep(name string, f Facts, v Verdict) string {
	var steps []string
	switch work := slices.IndexFunc(v.Reasons, func(r Reason) bool { return r.Code.IsWork() }); {
	case work >= 0 && v.Reasons[work].Code == Unpushed && f.BranchHolds:
		keep := "keep the commits with --keep-branch"
		if !f.Missing && !v.Has(Operation) {
			keep = "land the commits with 'git agent-wt merge " + name + "', keep them with --keep-branch"
		}
		steps = append(steps, keep+", or drop them with --discard-changes")
	case v.Has(Operation):
		steps = append(steps, "finish or abort the "+f.Operation+", or drop the work with --discard-changes")
	case work >= 0 && v.Reasons[work].Code == Unpushed:
		steps = append(steps, "put the commits on a branch, or drop them with --discard-changes")
	case work >= 0 && v.Reasons[work].Code == EditedCopy:
		steps = append(steps, "copy the edits somewhere safe, or drop them with --discard-changes")
	case work >= 0:
		steps = append(steps, "commit and push the work, or drop it with --discard-changes")
	}
	if v.Has(InUse) {
		if slices.ContainsFunc(f.Users, User.Stoppable) {
			steps = append(steps, "end what runs there with --stop")
		} else {
			steps = append(steps, "wait until its owner or session ends ('awt exit' ends a shell's), or pass --force")
		}
	}
	if v.Has(Locked) {
		steps = append(steps, "unlock it with 'git worktree unlock', or pass --force")
	}
	if v.Has(Unknown) && f.ByHook {
		steps = append(steps, "look through it yourself, then pass --force, which cannot be undone here")
	} else if v.Has(Unknown) {
		steps = append(steps, "run 'git agent-wt doctor', or pass --force")
	}
	return strings.Join(steps, "; ")
}
