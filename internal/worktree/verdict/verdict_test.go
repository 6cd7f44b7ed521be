package verdict

import (
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

var (
	keepBranch = Allow{KeepBranch: true}
	discard    = Allow{DiscardChanges: true}
	force      = Allow{Force: true}
)

func TestEachReasonAndTheFlagsThatPassIt(t *testing.T) {
	one, commits := []string{"a"}, []Commit{{Subject: "New"}, {Subject: "Old"}}
	for _, c := range []struct {
		facts        Facts
		code         Code
		passedBy     []Allow
		reason, step string
	}{
		{Facts{Files: Files{Changes: capture.Changes{Status: git.Status{Modified: one}}}}, Modified, []Allow{discard, force}, "1 modified file: a", "commit and push"},
		{
			Facts{Files: Files{Changes: capture.Changes{Status: git.Status{Untracked: []string{"a", "b\x1b", "c", "d", "e"}}}}},
			Untracked, []Allow{discard, force}, `5 untracked files: a, b\x1b, c and 2 more`, "--discard-changes",
		},
		{Facts{Files: Files{Hidden: one}}, HiddenEdit, []Allow{discard, force}, "1 edit under assume-unchanged or skip-worktree: a", "--discard-changes"},
		{Facts{Files: Files{EditedCopies: one}}, EditedCopy, []Allow{discard, force}, "1 copied file edited since setup: a", "somewhere safe"},
		{Facts{Files: Files{NestedWork: []string{"a", "b"}}}, NestedRepo, []Allow{discard, force}, "2 nested repositories with work: a, b", "--discard-changes"},
		{Facts{Files: Files{SubmoduleWork: one}}, Submodule, []Allow{discard, force}, "1 submodule with work: a", "--discard-changes"},
		{Facts{Operation: "rebase"}, Operation, []Allow{discard, force}, "a paused rebase", "finish or abort the rebase"},
		{
			Facts{Commits: Commits{Unpushed: commits, BranchHolds: true}},
			Unpushed, []Allow{keepBranch, discard, force}, `2 unpushed commits, the newest "New"`, "--keep-branch",
		},
		{Facts{Commits: Commits{Unpushed: commits[1:]}}, Unpushed, []Allow{discard, force}, `1 unpushed commit, "Old"`, "on a branch"},
		{Facts{Use: Use{Users: []User{{Role: Process, PID: 7, Name: "vim"}}}}, InUse, []Allow{force}, "in use by vim (pid 7)", "--stop"},
		{Facts{Use: Use{Users: []User{{Role: store.Agent, Name: "t1"}}}}, InUse, []Allow{force}, "in use by task t1", "--stop"},
		{Facts{Use: Use{Users: []User{{Role: store.Owner, PID: 7}}}}, InUse, []Allow{force}, "in use by its owner (pid 7)", "wait until"},
		{Facts{Locked: true}, Locked, []Allow{force}, "locked", "git worktree unlock"},
		{Facts{Locked: true, LockReason: "on a stick"}, Locked, []Allow{force}, "locked: on a stick", "--force"},
		{Facts{Unknown: []string{"this", "that"}}, Unknown, []Allow{force}, "this; that", "doctor"},
		{Facts{Unknown: []string{"a hook's"}, ByHook: true}, Unknown, []Allow{force}, "a hook's", "cannot be undone"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			verdict := Judge(c.facts, Policy{})
			assert.Assert(t, !verdict.Removable)
			assert.Assert(t, is.Len(verdict.Reasons, 1))
			assert.Equal(t, verdict.Reasons[0].Code, c.code)
			assert.Equal(t, verdict.Reasons[0].String(), c.reason)
			assert.Assert(t, verdict.Reasons[0].Paths != nil, "JSON must show []")
			assert.Assert(t, is.Contains(NextStep("api", c.facts, verdict), c.step))
			for _, allow := range []Allow{keepBranch, discard, force} {
				assert.Equal(t, Judge(c.facts, Policy{Allow: allow}).Removable, slices.Contains(c.passedBy, allow), "%+v", allow)
			}
		})
	}
}

func TestWhatIsNoReason(t *testing.T) {
	facts := Facts{
		Files:   Files{Changes: capture.Changes{Status: git.Status{Ignored: []string{"build/"}}}, Nested: []string{"build/dep"}},
		Commits: Commits{Ahead: new(3), Landed: new(false), PushesUnseen: true},
		Use:     Use{Abandoned: true, CallerInside: true},
	}
	assert.DeepEqual(t, Judge(facts, Policy{}), Verdict{Removable: true, Reasons: []Reason{}})
}

func TestAFlagLeavesTheOtherReasons(t *testing.T) {
	facts := Facts{Files: Files{Hidden: []string{"a"}}, Commits: Commits{Unpushed: []Commit{{}}, BranchHolds: true}, Locked: true}
	for allow, want := range map[Allow][]Code{{}: {HiddenEdit, Unpushed, Locked}, keepBranch: {HiddenEdit, Locked}, discard: {Locked}, force: nil} {
		var codes []Code
		for _, reason := range Judge(facts, Policy{Allow: allow}).Reasons {
			codes = append(codes, reason.Code)
		}
		assert.DeepEqual(t, codes, want)
	}
}

func TestStale(t *testing.T) {
	ago := func(d time.Duration) Facts { return Facts{Ephemeral: true, LastActive: time.Now().Add(-d)} }
	day := Staleness{OlderThan: 24 * time.Hour}
	for _, c := range []struct {
		facts Facts
		rule  Staleness
		stale bool
		why   string
	}{
		{ago(72 * time.Hour), day, true, "idle for 3 days"},
		{ago(time.Hour), day, false, "active 1 hour ago"},
		{ago(-48 * time.Hour), day, false, "active 0 seconds ago"},
		{Facts{Ephemeral: true, LastActive: time.Now(), Use: Use{Abandoned: true}}, day, true, "left by a dead task or owner"},
		{Facts{Ephemeral: true, IsCurrent: true}, day, false, "you are standing in it"},
		{Facts{Missing: true, LastActive: time.Now()}, day, true, "its directory is gone"},
		{Facts{Missing: true, LastActive: time.Now()}, Staleness{OlderThan: time.Hour, Automatic: true}, false, "it has no commits of its own"},
		{Facts{Commits: Commits{Landed: new(true)}}, Staleness{Merged: true}, true, "its commits have landed"},
		{Facts{Commits: Commits{Unlanded: 2, Target: "main"}}, Staleness{Merged: true}, false, "2 commits not in main"},
	} {
		stale, reason := Stale(c.facts, c.rule)
		assert.Equal(t, reason.Detail, c.why)
		assert.Equal(t, stale, c.stale, c.why)
	}
}

func TestDisposableSparesWhatMayHoldWork(t *testing.T) {
	facts := Facts{Files: Files{
		Changes:    capture.Changes{Status: git.Status{Ignored: []string{"build/", "config/", "notes.txt", "vendor/", "vendored/"}}},
		NestedWork: []string{"vendor/patched"},
	}}
	assert.DeepEqual(t, facts.Disposable([]store.Copy{{Path: "config/.env"}}), []string{"build", "vendored"})
	facts.Unknown = []string{"the walk failed"}
	assert.Assert(t, is.Len(facts.Disposable(nil), 0))
}
