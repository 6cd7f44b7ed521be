package verdict

import (
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/agent-wt/git-agent-wt/git"
	"github.com/agent-wt/git-agent-wt/internal/repo/capture"
	"github.com/agent-wt/git-agent-wt/internal/state/store"
)

func TestPolicy(t *testing.T) {
	edited := Files{Changes: capture.Changes{Status: git.Status{Modified: []string{"a"}}}}
	used := func(user User) Facts { return Facts{Use: Use{Users: []User{user}}} }
	task, process := User{Role: store.Agent, Name: "t1"}, User{Role: Process, Name: "t1"}
	unpushed := Commits{Unpushed: []Commit{{}}}
	onHead := Commits{Unpushed: []Commit{{}}, HeadHolds: true, BranchHolds: true}
	baseline := &capture.Baseline{}
	for name, c := range map[string]struct {
		facts  Facts
		policy Policy
		want   []Code
	}{
		"the asking task":                      {used(task), Policy{Asker: "t1"}, nil},
		"another task":                         {used(task), Policy{Asker: "t2"}, []Code{InUse}},
		"a process with the asker's name":      {used(process), Policy{Asker: "t1"}, []Code{InUse}},
		"an owner, when nobody asks":           {used(User{Role: store.Owner}), Policy{EndsTasks: true, EndsProcesses: true}, []Code{InUse}},
		"a process that will be ended":         {used(process), Policy{EndsProcesses: true}, nil},
		"a task, when only processes end":      {used(task), Policy{EndsProcesses: true}, []Code{InUse}},
		"our MCP server":                       {used(User{Role: Process, isMCPServer: true}), Policy{ExceptMCPServer: true}, nil},
		"another server":                       {used(process), Policy{ExceptMCPServer: true}, []Code{InUse}},
		"edits from before the task":           {Facts{Files: edited}, Policy{Unchanged: baseline}, nil},
		"edits since":                          {Facts{Files: edited, SinceBaseline: "x"}, Policy{Unchanged: baseline}, []Code{Modified}},
		"pushed commits since":                 {Facts{SinceBaseline: "x"}, Policy{Unchanged: baseline}, []Code{Changed}},
		"what was staged in a deleted tree":    {Facts{Files: edited, Missing: true}, Policy{Unchanged: baseline}, []Code{Modified}},
		"all that was delivered":               {Facts{Files: edited, Commits: onHead}, Policy{Delivered: baseline}, nil},
		"output after the delivery":            {Facts{Files: edited, Commits: onHead, SinceBaseline: "x"}, Policy{Delivered: baseline}, []Code{Modified, Unpushed}},
		"commits that HEAD lacked":             {Facts{Commits: unpushed}, Policy{Delivered: baseline}, []Code{Unpushed}},
		"a deleted tree whose branch stays":    {Facts{Commits: onHead, Missing: true}, Policy{}, nil},
		"a deleted tree with detached commits": {Facts{Commits: unpushed, Missing: true}, Policy{}, []Code{Unpushed}},
		"not stale":                            {Facts{Ephemeral: true, LastActive: time.Now()}, Policy{OnlyStale: &Staleness{OlderThan: time.Hour}}, []Code{Recent}},
	} {
		var codes []Code
		for _, reason := range Judge(c.facts, c.policy).Reasons {
			codes = append(codes, reason.Code)
		}
		assert.Check(t, slices.Equal(codes, c.want), "%s: %v", name, codes)
	}
}
