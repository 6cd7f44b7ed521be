package branch

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/internal/dev/testenv"
	"github.com/agent-wt/git-agent-wt/internal/repo/workspace"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

func TestMain(m *testing.M) { testenv.InProcess(m) }

func TestPlan(t *testing.T) {
	const commit = "git commit -q --allow-empty -m More; "
	for name, c := range map[string]struct {
		script  string
		request Request
		// want is the base, the target, the branch and whether that is new. start is a revision.
		want, start string
	}{
		"the remote's default":    {commit, Request{}, "origin/main main worktree-a true", "origin/main"},
		"no remote":               {"git remote remove origin; git switch -qc topic", Request{}, "topic topic worktree-a true", "HEAD"},
		"from HEAD":               {"git switch -qc topic; " + commit, Request{FromHead: true}, "topic topic worktree-a true", "HEAD"},
		"a branch before a tag":   {"git tag v1; " + commit + "git branch v1", Request{Base: "v1"}, "v1 v1 worktree-a true", "heads/v1"},
		"a tag aims at main":      {"git tag v1; " + commit, Request{Base: "v1"}, "v1 main worktree-a true", "v1"},
		"a remote's branch":       {commit + "git push -q origin HEAD:fix", Request{Branch: "fix"}, "origin/main main fix true", "origin/fix"},
		"unlanded work continues": {"git switch -qc worktree-a; touch f; git add f; " + commit + "git switch -q main", Request{}, "origin/main main worktree-a false", "worktree-a"},
		"a landed branch stays":   {"git branch worktree-a; " + commit + "git push -q", Request{}, "origin/main main worktree-a-2 true", "origin/main"},
		"a pull request":          {commit + "git push -q origin HEAD:refs/pull/7/head", Request{PR: 7}, "pull/7 main worktree-a true", "HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world, plan, err := planAfter(t, c.script, c.request)
			assert.NilError(t, err)
			assert.Equal(t, fmt.Sprint(plan.BaseRef, " ", plan.Target, " ", plan.Branch, " ", plan.Create), c.want)
			assert.Equal(t, plan.Start, world.Git(world.Repo, "rev-parse", c.start))
		})
	}
}

func TestPlanRefuses(t *testing.T) {
	for want, request := range map[string]Request{
		"no branch, tag or commit":      {Base: "nowhere"},
		"not a valid branch name":       {Branch: "-f"},
		"while the branch main exists":  {Branch: "main/x"},
		"a branch of the remote origin": {Branch: "origin/main"},
		"publishes no pull request 9":   {PR: 9},
	} {
		_, _, err := planAfter(t, "", request)
		assert.ErrorContains(t, err, want)
	}
}

func planAfter(t *testing.T, script string, request Request) (*testenv.World, Plan, error) {
	world := testenv.NewWorld(t, t.TempDir(), nil)
	world.Sh(world.Repo, script)
	loc, err := workspace.Locate(world.Repo, workspace.Console{})
	assert.NilError(t, err)
	request.Name = "a"
	planner, err := NewPlanner(t.Context(), loc, request)
	assert.NilError(t, err)
	plan, err := planner.Plan(t.Context())
	return world, plan, err
}

func TestTargetOf(t *testing.T) {
	refs := Refs{
		"refs/heads/main": {ID: "m"}, "refs/remotes/origin/main": {ID: "om"}, "refs/remotes/upstream/main": {ID: "um"},
		"refs/heads/own": {ID: "o"}, "refs/remotes/origin/own": {ID: "oo"},
	}
	for want, line := range map[string]store.Line{
		"main origin/main [m om]":      {Target: "deleted"},
		"main upstream/main [m um om]": {Target: "main", BaseRef: "upstream/main"},
		"own origin/own [oo]":          {Target: "own", Branch: "own", OwnsBranch: true},
		"own origin/own [o oo]":        {Target: "own"},
	} {
		target := refs.TargetOf("origin", line)
		assert.Equal(t, fmt.Sprint(target.Name, " ", target.Upstream, " ", target.Tips()), want)
	}
}
