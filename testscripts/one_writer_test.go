package testscripts

import (
	"go/types"
	"path/filepath"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
)

// writingCalls lists what replaces a checkout's files or index, and the packages or files besides edit that may use each.
// Those work on a checkout that nobody uses yet, or on one of our helper checkouts.
var writingCalls = map[string][]string{
	"gitcmd.Advance":           {"pool"},
	"gitcmd.AdvanceBeyondCone": {},
	"gitcmd.CheckOut":          {"pool", "checkout", "merge/build.go"},
	"gitcmd.CheckOutFiles":     {"pool", "checkout"},
	"gitcmd.CheckOutIndex":     {"pool", "checkout", "worktree/reattach.go"},
	"gitcmd.CheckOutMissing":   {"pool", "checkout"},
	"gitcmd.FollowSubmodule":   {},
	"gitcmd.ReapplyCone":       {},
	"gitcmd.Rebase":            {"pool"},
	"gitcmd.StartMerge":        {"gitcmd"},
	"gitcmd.StartMergeFrom":    {},
	"gitcmd.WriteFiles":        {"checkout"},
	"gitcmd.WriteSkippedFiles": {},
	// A checkpoint can be applied only with this lock.
	"gitdir.LockIndex": {},
	// merge --commit puts back the index that it found, and writes no file.
	"gitdir.ReplaceIndex": {"merge/source.go"},
}

func TestNothingGoesAroundEdit(t *testing.T) {
	t.Parallel()
	all := typedPackages(t)
	isUsed := map[string]bool{}
	for _, p := range all {
		user := shortName(p.PkgPath)
		for identifier, object := range p.TypesInfo.Uses {
			name := nameInModule(identifier, object)
			allowed, isWriting := writingCalls[name]
			if _, isFunction := object.(*types.Func); !isWriting || !isFunction || isTool(user) {
				continue
			}
			isUsed[name] = true
			position := p.Fset.Position(identifier.Pos())
			mayUse := user == "edit" || slices.Contains(allowed, user) || slices.Contains(allowed, user+"/"+filepath.Base(position.Filename))
			assert.Check(t, mayUse, "%s: %s changes a checkout without package edit", position, name)
		}
	}
	for name := range writingCalls {
		assert.Check(t, isUsed[name], "nothing uses %s", name)
	}
}
