package forge

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// gitHubCheck is a check run, or a commit status. Only a status has a Context and a State.
type gitHubCheck struct {
	// DatabaseID is also the id of the job, for a check of GitHub Actions.
	DatabaseID               int64
	Name, Status, Conclusion string
	Context, State           string
	StartedAt                time.Time
	CheckSuite               struct {
		WorkflowRun struct {
			Event    string
			Workflow struct{ Name string }
		}
	}
}

// gitHubRollup is the checks of a request's last commit.
type gitHubRollup struct {
	Nodes []struct {
		Commit struct {
			StatusCheckRollup struct{ Contexts page[gitHubCheck] }
		}
	}
}

func (r gitHubRollup) page() page[gitHubCheck] {
	if len(r.Nodes) == 0 {
		return page[gitHubCheck]{}
	}
	return r.Nodes[0].Commit.StatusCheckRollup.Contexts
}

// gitHubChecks is the field that fills a gitHubRollup.
func gitHubChecks(cursor string) string {
	const field = `statusCheckRollup: commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 100%s) {
nodes { ... on StatusContext { context state }
... on CheckRun { databaseId name status conclusion startedAt
checkSuite { workflowRun { event workflow { name } } } } }
pageInfo { hasNextPage endCursor } } } } } }`
	return fmt.Sprintf(field, after(cursor))
}

// allChecks returns a request's checks, and fetches those beyond the first page.
func (g gitHub) allChecks(ctx context.Context, request gitHubRequest) ([]gitHubCheck, error) {
	last := request.StatusCheckRollup.page()
	checks := last.Nodes
	for last.PageInfo.HasNextPage {
		more, err := g.askNumbers(ctx, []int{request.Number}, gitHubChecks(last.PageInfo.EndCursor))
		if err != nil || len(more) == 0 {
			return nil, err
		}
		last = more[0].StatusCheckRollup.page()
		checks = append(checks, last.Nodes...)
	}
	return checks, nil
}

// currentChecks leaves out each run that a newer one has superseded, as gh pr checks does.
func currentChecks(checks []gitHubCheck) (current []gitHubCheck) {
	type identity struct{ context, name, workflow, event string }
	seen := map[identity]bool{}
	newestFirst := func(a, b gitHubCheck) int { return b.StartedAt.Compare(a.StartedAt) }
	for _, check := range slices.SortedStableFunc(slices.Values(checks), newestFirst) {
		run := check.CheckSuite.WorkflowRun
		id := identity{check.Context, check.Name, run.Workflow.Name, run.Event}
		if !seen[id] {
			seen[id] = true
			current = append(current, check)
		}
	}
	return current
}

// stateOfChecks returns the first of failed, pending, cancelled and passed that any check is, as gh pr checks does.
// It returns "" if there are no checks.
func stateOfChecks(checks []gitHubCheck) string {
	seen := map[string]bool{}
	for _, check := range currentChecks(checks) {
		seen[check.outcome()] = true
	}
	for _, state := range []string{ciFailed, ciPending, ciCancelled, ciPassed} {
		if seen[state] {
			return state
		}
	}
	return ""
}

// outcome is failed, pending, cancelled or passed.
func (c gitHubCheck) outcome() string {
	result := c.State
	if c.Status == "COMPLETED" {
		result = c.Conclusion
	}
	switch result {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return ciPassed
	case "CANCELLED":
		return ciCancelled
	case "ERROR", "FAILURE", "TIMED_OUT", "ACTION_REQUIRED":
		return ciFailed
	}
	return ciPending
}
